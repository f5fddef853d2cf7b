"""A user's own work: it reaches a figure, and neither haste nor a slow line loses any of it."""

import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from playwright.sync_api import expect

import priorpad
from priorpad.core.loading.files import pack
from tests.browser.driver import PLOT, SERVE, serving
from tests.browser.slow_line import delayed
from tests.scenes import line, rises, rows


def opened_on(visit, url, scene, **options):
    return visit(f"{url}?scene={pack(scene)}", **options)


@pytest.mark.long
def test_a_users_own_csv_becomes_a_converged_figure(visitor, tmp_path):
    rng = np.random.default_rng(0)
    page = visitor.page
    doses = rng.uniform(0, 9, 30)
    cells = [f"{n + 1};{dose:.2f};{dose + rng.normal():.2f};Jo {n}" for n, dose in enumerate(doses)]
    with visitor.edit():
        visitor.drag((25, 50), (35, 50))
    visitor.drawer("Data")
    visitor.upload("Upload a table", "t.csv", "\n".join(["id;dose;effect;patient", *cells]).replace(".", ","))
    expect(page.get_by_text("removes what is about other columns: belief 1 and belief 2")).to_be_visible()
    with visitor.edit():
        visitor.button("Use these 30 rows").click()
    expect(page.locator(PLOT)).to_be_in_viewport(ratio=0.99)
    with visitor.edit():
        visitor.drag((1, 5), (8, 5))
    visitor.button("Export").click()
    visitor.button("A figure of this view").click()
    page.get_by_role("textbox", name="Label across").fill("$2x$")
    expect(page.locator(".st-key-caption")).to_contain_text(" converged")
    page.get_by_role("textbox", name="Title", exact=True).fill("My trial")
    content = visitor.download("SVG")
    (tmp_path / "mine.svg").write_bytes(content)
    assert b">My trial<" in content and b"$2x$<" not in content
    assert list(priorpad.load(tmp_path / "mine.svg").data.table.columns) == ["dose", "effect"]

    visitor.go_to("Sketch")
    visitor.wait_until_idle()
    visitor.go_to("Figure")
    expect(page.get_by_role("textbox", name="Title", exact=True)).to_have_value("My trial")


@pytest.mark.long
def test_on_a_slow_line_typing_is_kept_and_a_double_click_counts_once(visit, server):
    with delayed(server.url, 0.4) as url:
        scene = line(rises(expert="A"), experts=[{"name": "A"}], output={"range": [0, 10], "noise": 1})
        visitor = opened_on(visit, url, scene)
        page = visitor.page
        for name in ("Data", "Experts", "Add a belief by typing"):
            visitor.drawer(name)
        name = page.get_by_role("textbox", name="Expert 1")
        noise = page.get_by_role("spinbutton", name="Noise")
        for field, text in [(name, "Ann"), (noise, "2")]:
            field.wait_for()
            visitor.button("New seed").click()
            field.fill(text)
            field.press("Enter")
            page.wait_for_timeout(2_000)
            expect(field).to_have_value(text)
        name.fill("Anna")
        saved = visitor.saved_scene()
        assert (saved["experts"][0]["name"], saved["output"]["noise"]) == ("Anna", 2)

        visitor.button("Add an expert").dblclick()
        visitor.tool("point")
        page.mouse.dblclick(*visitor.pixels([(5, 5)])[0])
        saved = visitor.saved_scene()
        assert (len(saved["experts"]), len(saved["beliefs"]), len(saved["data"]["rows"])) == (2, 1, 1)

        page.goto(f"{url}?lesson=priors")
        visitor.button("Next").dblclick()
        page.wait_for_timeout(3_000)
        expect(page.locator(".pp-step")).to_contain_text("2 of 5")
        visitor.close()


@pytest.mark.long
def test_save_works_while_a_reloaded_page_is_restoring_its_work(visit, server):
    with delayed(server.url, 0.4) as url:
        visitor = opened_on(visit, url, line(rises(), seed=7))
        visitor.wait_until_kept()
        visitor.page.reload()
        visitor.page.wait_for_selector(".pp-keeper", state="attached")
        assert visitor.saved_scene()["seed"] == 7
        visitor.close()


@pytest.mark.long
def test_ctrl_z_follows_a_switch_of_scene_and_a_reload(visit, server):
    mine = line(rises(), title="Mine", data=rows((2, 3)), view={"show": "both"})
    visitor = opened_on(visit, server.url, mine)
    page = visitor.page
    visitor.example("Blank pad, one")
    page.keyboard.press("Control+z")
    expect(page.locator('[data-option="both"]')).to_have_attribute("aria-pressed", "true")
    visitor.go_to("Lessons")
    visitor.button("Start lesson 2").click()
    page.wait_for_function("location.search.includes('lesson=')")
    page.reload()
    expect(visitor.button("Undo")).to_be_enabled()
    page.keyboard.press("Control+z")
    expect(page.locator(".pp-subtitle")).to_have_text("Mine")
    expect(page.locator(".st-key-lesson")).to_have_count(0)


@pytest.mark.long
def test_waiting_downloads_freeze_nobody_and_a_paused_run_gives_a_figure(visit, held_server):
    for _ in range(2):
        author = opened_on(visit, held_server.url, line(rises()))
        author.button("Export").click()
        for name in ["NumPyro", "PyMC", "Draws for ArviZ", "A record"]:
            author.button(name).click()
            expect(author.button(name)).to_be_disabled()
    other = opened_on(visit, held_server.url, line(rises(), seed=5))
    other.button("Pause").click()
    expect(other.page.locator(".pp-status")).to_contain_text("paused")
    held_server.release(5)
    assert other.saved_scene()["seed"] == 5
    other.button("Export").click()
    other.button("A figure of this view").click()
    expect(other.page.locator(".st-key-caption")).to_contain_text("seed 5")


@pytest.mark.long
def test_a_dial_wipes_no_typing_and_new_formulas_get_their_own_epsilon(visit, server):
    visitor = visit(f"{server.url}/simulators")
    page = visitor.page
    visitor.drawer("Simulator, prior and observation")
    outputs = page.get_by_role("textbox", name="Outputs")
    outputs.fill("y = 100 * (theta + u)")
    page.mouse.wheel(0, -2_000)
    page.wait_for_timeout(500)
    for dial in ("epsilon", "observation"):
        visitor.turn(dial, 0.7)
    expect(page.get_by_role("textbox", name="Observed")).not_to_have_value("0")
    expect(outputs).to_have_value("y = 100 * (theta + u)")
    assert "epsilon" in visitor.saved_scene()["inference"]
    visitor.button("Apply").click()
    saved = visitor.saved_scene()
    assert saved["simulator"]["outputs"] == {"y": "100 * (theta + u)"} and "epsilon" not in saved["inference"]
    seed = page.get_by_role("spinbutton", name="Look at a seed")
    seed.fill("999999")
    seed.press("Enter")
    expect(page.locator(".pp-refusal")).to_contain_text("can be looked at")


@pytest.mark.long
def test_a_finger_scrolls_over_a_dial_and_moves_it_only_sideways(visit, server):
    phone = visit(f"{server.url}/simulators", viewport={"width": 390, "height": 800}, has_touch=True)
    phone.wait_until_settled()
    dial = phone.page.locator('[data-surface="epsilon"]')
    touch = phone.context.new_cdp_session(phone.page)

    def swipe(across, up):
        dial.evaluate("(dial) => dial.scrollIntoView({block: 'center'})")
        phone.page.wait_for_timeout(500)
        x = 150
        y = dial.bounding_box()["y"] + 30
        for step in range(11):
            point = {"x": x + across * step / 10, "y": y - up * step / 10}
            touch.send(
                "Input.dispatchTouchEvent",
                {"type": "touchMove" if step else "touchStart", "touchPoints": [point]},
            )
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        phone.page.wait_for_timeout(1_000)
        return y - dial.bounding_box()["y"] - 30

    assert swipe(10, -150) < -50 and "epsilon" not in phone.saved_scene()["inference"]
    assert swipe(80, 0) == 0 and "epsilon" in phone.saved_scene()["inference"]


@pytest.mark.parametrize("width", [1280, 1024])
@pytest.mark.long
def test_the_legend_is_whole(visit, server, width):
    scene = priorpad.load("cars").to_dict() | {"view": {"show": "both", "band": "data"}}
    visitor = opened_on(visit, server.url, scene, viewport={"width": width, "height": 800})
    visitor.wait_until_settled()
    legend = visitor.page.locator(f"{PLOT} .legend .bg").bounding_box()
    plot = visitor.page.locator(PLOT).bounding_box()
    assert legend["y"] >= plot["y"] and legend["y"] + legend["height"] <= visitor.pixels([(0, 160)])[0][1] + 1


@pytest.mark.long
def test_a_bad_lesson_is_refused_in_view_and_a_large_one_is_shared_whole(visit, server):
    visitor = visit(f"{server.url}/lessons", ready=".st-key-gallery img")
    page = visitor.page
    visitor.drawer("Open or write a lesson of your own")
    page.get_by_text("A lesson's file").scroll_into_view_if_needed()
    visitor.upload("A lesson's file", "l.json", '{"kind": "lesson", "title": "T"}')
    expect(page.locator(".pp-refusal")).to_be_in_viewport(ratio=1)
    words = [np.random.default_rng(step).bytes(900).hex() for step in range(8)]
    lesson = {"title": "T", "steps": [{"title": "S", "text": text, "scene": "blank"} for text in words]}
    visitor.upload("A lesson's file", "l.json", json.dumps(lesson))
    page.wait_for_selector(f"{PLOT}[data-samples]")
    visitor.button("Share").click()
    assert json.loads(visitor.download("Download the lesson"))["steps"] == lesson["steps"]


@pytest.mark.long
def test_uploads_work_in_a_frame_on_another_site(browser, tmp_path):
    with serving(SERVE, "--cross-site") as server, browser.new_context() as context:
        address = f"{server.url}/?mode=embed&controls=data&embed=true"
        (tmp_path / "index.html").write_text(f'<iframe src="{address}" width="1200" height="700"></iframe>')
        site = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{site.server_port}")
        frame = page.frame_locator("iframe")
        frame.locator(f"{PLOT}[data-samples]").wait_for(timeout=120_000)
        frame.locator("summary").click()
        file = {"name": "t.csv", "mimeType": "text/csv", "buffer": b"a,b\n1,2\n3,5\n"}
        frame.get_by_label("Upload a table").locator("input").set_input_files(file)
        expect(frame.get_by_role("button", name="Use these 2 rows")).to_be_visible()
        assert context.request.put(f"{server.url}/_stcore/upload_file/a/b").status == 403
        site.shutdown()
