import json

import pytest
from playwright.sync_api import expect

from priorpad.dashboard.session.lessons import builtin_lesson, lesson_names
from tests.browser.driver import MARKUP, PLOT
from tests.scenes import line


@pytest.mark.long
def test_a_lesson_is_walked_to_its_recap_and_on_to_the_next(visit, server):
    visitor = visit(f"{server.url}/lessons", ready=".st-key-gallery img")
    page = visitor.page
    expect(page.locator(".st-key-gallery img")).to_have_count(len(lesson_names()))
    visitor.button("Start lesson 8").click()
    lesson = builtin_lesson("no-likelihood").written
    for index, step in enumerate(lesson.steps):
        if index:
            visitor.button("Next").click()
        expect(page.locator(".pp-task")).to_have_text(step.task)
        page.wait_for_function(f"location.search == '?lesson=no-likelihood&step={index + 1}'")
        visitor.wait_for_samples(page.locator(".pp-keeper").get_attribute("data-kept"))
        if index == 1:
            expect(page.locator(".pp-status", has_text="rejection ABC:")).to_be_in_viewport()
    expect(page.locator(".pp-recap")).to_have_text(lesson.recap)
    visitor.button("Next lesson").click()
    page.wait_for_function("location.search == '?lesson=fairness&step=1'")
    visitor.button("Leave").click()
    expect(page.locator(".st-key-gallery")).to_be_visible()


@pytest.mark.long
def test_a_lecturers_own_lesson_is_dropped_presented_and_embedded(visit):
    visitor = visit()
    step = {"title": MARKUP, "text": MARKUP, "scene": line()}
    page = visitor.page
    with visitor.edit():
        visitor.drop(json.dumps({"kind": "lesson", "title": "Mine", "steps": [step]}).encode())
    expect(page.locator(".pp-title")).to_have_text(MARKUP)
    visitor.button("Present").click()
    page.get_by_text("Presenting").click()
    expect(page.locator("summary")).to_have_count(0)
    page.get_by_role("button", name="Drawing tools").click()
    expect(page.locator('[data-tool="rises"]')).to_be_hidden()
    expect(page.locator(".xtitle")).to_have_css("font-size", "24px")
    page.keyboard.press("Escape")
    visitor.button("Share").click()
    address = page.locator(".st-key-embed code").inner_text().split('"')[1].replace("&amp;", "&")

    phone = visit(address, viewport={"width": 390, "height": 800}, has_touch=True)
    expect(phone.page.locator(".pp-title")).to_have_text(MARKUP)
    expect(phone.page.get_by_role("button", name="Share")).to_have_count(0)
    box = phone.page.locator(PLOT).bounding_box()
    assert box["width"] > 350 and box["x"] + box["width"] <= 390 and box["y"] + box["height"] < 800
