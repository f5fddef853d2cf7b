"""Retake the pictures in the docs from the real page: `python -m docs.screenshots`."""

from pathlib import Path

from tests.browser.driver import Visitor, chromium, serving

IMAGES = Path(__file__).parent / "images"


def shoot(visitor: Visitor, name: str) -> None:
    visitor.wait_until_settled()
    visitor.wait_until_idle()
    visitor.page.mouse.move(0, 0)
    visitor.page.screenshot(path=IMAGES / name, clip={"x": 0, "y": 0, "width": 1366, "height": 700})


if __name__ == "__main__":
    with serving() as server, chromium() as browser:
        visitor = Visitor(browser, server.url)
        visitor.tool("flat")
        with visitor.edit():
            visitor.drag((28, 50), (35, 50))
        shoot(visitor, "sketch-1d.png")
        visitor.example("Penguins")
        shoot(visitor, "sketch-2d.png")
        visitor.example("dose response")
        shoot(visitor, "elicitation.png")
        visitor = Visitor(browser, f"{server.url}/simulators")
        shoot(visitor, "simulators.png")
        visitor = Visitor(browser, f"{server.url}/tables")
        visitor.page.get_by_role("radio", name="Effects").click()
        visitor.page.wait_for_selector('[data-tab="Effects"]')
        shoot(visitor, "tables.png")
