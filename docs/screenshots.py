"""Retake the pictures of the docs and the lessons from the real page: `python -m docs.screenshots`."""

import io
import json
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Browser

from priorpad.cli import app
from priorpad.dashboard.session.lessons import FOLDER, lesson_names
from tests.browser.driver import PLOT, TAB, Visitor, chromium, serving
from tests.browser.guests import Guest, ask
from tests.studies import DATA

IMAGES = Path(__file__).parent / "images"
SCREEN = {"x": 0, "y": 0, "width": 1366, "height": 700}
# The step that stands for each lesson.
COVERS = (2, 2, 2, 3, 7, 2, 2, 4, 3, 3, 3, 2, 2, 1)
# A screenshot has no pointer in it.
POINTER = """() => {
    const dot = document.body.appendChild(document.createElement("div"));
    dot.style = "position:fixed;z-index:9999999;width:18px;height:18px;margin:-9px;border-radius:50%;"
        + "border:2px solid #1c2330;pointer-events:none;left:-99px";
    addEventListener("pointermove", ({ x, y }) => (dot.style.inset = `${y}px auto auto ${x}px`), true);
}"""


def settle(visitor: Visitor) -> None:
    visitor.page.wait_for_selector(f'{PLOT}[data-samples="done"]')
    visitor.wait_until_idle()
    visitor.page.mouse.move(0, 0)


def shoot(visitor: Visitor, name: str) -> None:
    settle(visitor)
    visitor.page.screenshot(path=IMAGES / name, clip=SCREEN)


def animate(visitor: Visitor) -> None:
    """Each frame lasts as long as it did on the screen."""
    frames: list[tuple[float, bytes]] = []

    def film() -> None:
        frames.append((time.monotonic(), visitor.page.screenshot(clip=SCREEN)))

    visitor.tool("flat")
    settle(visitor)
    visitor.page.evaluate(POINTER)
    mouse = visitor.page.mouse
    path = visitor.pixels([(27 + step, 40) for step in range(9)])
    mouse.move(*path[0])
    film()
    time.sleep(0.6)
    mouse.down()
    for pixel in path:
        mouse.move(*pixel)
        film()
    mouse.up()
    lifted = time.monotonic()
    while time.monotonic() - lifted < 2.5:
        film()
    pictures = [
        Image.open(io.BytesIO(png)).convert("RGB").resize((976, 500), Image.LANCZOS) for _, png in frames
    ]
    pauses = [1_000 * (after[0] - before[0]) for before, after in pairwise(frames)] + [1_500]
    pictures[0].save(
        IMAGES / "stroke.webp", save_all=True, append_images=pictures[1:], duration=pauses, loop=0, quality=75
    )


def cover(visitor: Visitor, name: str) -> None:
    settle(visitor)
    plot = visitor.page.locator(f"{PLOT}, {TAB}").last
    picture = Image.open(io.BytesIO(plot.screenshot(style=".pp-corner { display: none }")))
    picture.convert("RGB").resize((600, 320), Image.LANCZOS).quantize(128).save(
        FOLDER / f"{name}.png", optimize=True
    )
    visitor.close()


def room(browser: Browser, url: str) -> None:
    """Forty made-up guesses, after the reveal."""
    host = Visitor(browser, url)
    link = ask(host, "How far does a car of the 1920s go before it stops?")
    rng = np.random.default_rng(0)
    x = np.linspace(0, 35, 30)
    for number in range(40):
        guest = Guest(link)
        guest.draw(
            "curve", np.column_stack([x, rng.uniform(40, 160) * (x / 35) ** rng.uniform(0.7, 2.5)]).tolist()
        )
        guest.send(f"Guest {number + 1}")
    host.button("Reveal the data").click()
    host.page.wait_for_selector(".pp-score")
    host.page.mouse.move(0, 0)
    host.page.wait_for_timeout(1_000)
    host.page.screenshot(path=IMAGES / "room.png", clip=SCREEN)
    host.close()


def plan(visitor: Visitor) -> None:
    visitor.drawer("Plan a study")
    visitor.page.wait_for_selector('[data-surface="assurance"][data-samples="done"]')
    visitor.wait_until_idle()
    visitor.page.locator('[data-testid="stExpander"]', has_text="Plan a study").screenshot(
        path=IMAGES / "plan.png"
    )
    visitor.close()


def figure(folder: Path) -> None:
    flags = [
        "-o",
        str(IMAGES / "figure.png"),
        "--dpi",
        "200",
        "--x-label",
        "$x$",
        "--y-label",
        "$f_\\theta(x)$",
    ]
    base = {
        "inputs": [{"name": "x", "range": [0, 10]}],
        "output": {"name": "y", "range": [0, 10], "noise": 0.4},
    }
    base["data"] = {"rows": [{"x": 1, "y": 3}, {"x": 2.5, "y": 4.5}, {"x": 5, "y": 6}]}
    beyond = {"guide": "x", "region": {"box": {"x": [5, 10]}}}
    for kind in ("no belief", "monotone", "invariant"):
        path = folder / f"{kind}.json"
        path.write_text(json.dumps(base | {"beliefs": [beyond | {"type": kind}] * (kind != "no belief")}))
        flags += [str(path), "--panel-title", kind]
    app(["figure", *flags])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        figure(Path(scratch))
    with serving() as server, chromium() as browser:
        for name, step in zip(lesson_names(), COVERS, strict=True):
            visitor = Visitor(browser, f"{server.url}/?lesson={name}&step={step}")
            if name == "guess":
                with visitor.edit():
                    visitor.drag((0, 0), (10, 30), (20, 75), (30, 150))
            cover(visitor, name)
        room(browser, server.url)
        animate(Visitor(browser, server.url))
        visitor = Visitor(browser, server.url)
        visitor.example("Penguins")
        shoot(visitor, "sketch-2d.png")
        visitor.example("dose response")
        shoot(visitor, "elicitation.png")
        visitor.example("Emax")
        shoot(visitor, "emax.png")
        plan(Visitor(browser, f"{server.url}/?lesson=trial-size&step=2"))
        visitor.example("Bills")
        with visitor.edit():
            visitor.drag((34, 15), (56, 15))
        shoot(visitor, "slices.png")
        visitor = Visitor(browser, server.url)
        with visitor.edit():
            visitor.drop((DATA / "sleep.csv").read_bytes(), "sleep.csv")
        settle(visitor)
        visitor.page.mouse.click(*visitor.pixels([(9, 466.35)])[0])
        visitor.switch("new subject")
        shoot(visitor, "subjects.png")
        shoot(Visitor(browser, f"{server.url}/simulators"), "simulators.png")
        visitor = Visitor(browser, server.url)
        visitor.example("Concrete")
        visitor.tab("Effects", "effects")
        shoot(visitor, "tables.png")
        visitor = Visitor(browser, f"{server.url}/lessons", ready=".st-key-offer-fairness img")
        visitor.page.wait_for_timeout(1_000)
        visitor.page.screenshot(path=IMAGES / "lessons.png", clip=SCREEN)
