"""Finding things on the `page` of conftest.py."""


def control(controls, label):
    return next(each for each in controls if each.label == label)


def editor(page):
    return page.session_state["visit"].editor("sketch")


def scene(page):
    return editor(page).scene
