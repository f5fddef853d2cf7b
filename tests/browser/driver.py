"""Start the real server and work its page with real pointer events. The benchmarks use this too."""

import base64
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np
import psutil
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = int(os.environ.get("PRIORPAD_PATIENCE_MS", 120_000))
TAB = ".pp-plot[data-surface=tab]"
PLOT = f":is(.pp-pad .pp-plot, .pp-plot[data-surface=graph], body:not(:has(.pp-pad)) {TAB})"
GRAPH = f"document.querySelector('{PLOT} .pp-graph')"
CHROMIUM_NAMES = ("chromium-browser", "google-chrome", "chromium-headless-shell")
MARKUP = "<img src=x onerror=alert(1)> **b** :smile:"  # for the page to show as text
SERVE = (sys.executable, "-m", "priorpad", "serve", "--no-browser", "--port")


def find_chromium():
    names = [os.environ.get("PRIORPAD_CHROMIUM", "chromium"), *CHROMIUM_NAMES]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=["--disable-gpu"])
        yield browser
        browser.close()


class Server:
    def __init__(self, process, url, log):
        self.process = process
        self.url = url
        self._log = log

    @property
    def log(self):
        return self._log.read_text()

    def comes_to_rest(self):
        process = psutil.Process(self.process.pid)
        return any(process.cpu_percent(interval=1) < 10 for _ in range(30))


@contextmanager
def serving(command=SERVE, *after_port, base="", port=None, **options):
    with socket.create_server(("localhost", 0)) as free:
        port = port or free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log"
        with log.open("w") as output:
            arguments = [*command, str(port), *after_port]
            process = subprocess.Popen(arguments, stdout=output, stderr=output, **options)
        try:
            server = Server(process, f"http://localhost:{port}{base}", log)
            wait_until_up(server)
            yield server
        finally:
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill()


def wait_until_up(server, path="/_stcore/health"):
    for _ in range(900):
        assert server.process.poll() is None, server.log
        try:
            build_opener(ProxyHandler({})).open(f"{server.url}{path}", timeout=2).close()
            return
        except OSError:
            time.sleep(0.1)
    raise TimeoutError(server.log)


class Visitor:
    """One browser tab. Places are in the axes' own units."""

    def __init__(self, browser, url, ready=f'{PLOT}[data-samples]:not([data-samples="stale"])', **options):
        self.context = browser.new_context(**{"viewport": {"width": 1366, "height": 768}} | options)
        self.page = self.context.new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.errors = []
        self.requests = []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(url)
        self.page.wait_for_selector(ready)

    def close(self):
        self.context.close()

    @property
    def revision(self):
        return int(self.page.locator(PLOT).get_attribute("data-revision"))

    @property
    def claims(self):
        return self.page.locator(".pp-claim").all_inner_texts()

    def wait_for_samples(self, revision):
        try:
            self.page.wait_for_selector(f'{PLOT}[data-revision="{revision}"]:not([data-samples="stale"])')
        except PlaywrightTimeout as error:
            shown = self.page.locator(f"{PLOT}, .pp-keeper, .pp-status").evaluate_all(
                "(all) => all.map((each) => [{...each.dataset}, each.textContent.slice(0, 80)])"
            )
            raise AssertionError(f"no samples of revision {revision}; the page has {shown}") from error

    def wait_until_settled(self):
        self.page.wait_for_selector(f'{PLOT}[data-samples="done"]')
        self.page.wait_for_selector(".pp-status.pp-good")

    def wait_until_idle(self):
        self.page.wait_for_selector(".pp-status:not(.pp-active)")

    @contextmanager
    def edit(self, count=1):
        """Whatever is done inside makes `count` edits; wait for samples of the last."""
        before = self.revision
        yield
        self.wait_for_samples(before + count)
        # The samples come by their own channel, and may be ahead of the shapes that the next drag needs.
        self.page.wait_for_selector('.pp-pad:not([data-waiting="0"])', state="detached")

    def button(self, name):
        return self.page.get_by_role("button", name=name).first

    def drawer(self, name):
        """Waits for it to unfold, as a click on a moving button can miss."""
        self.wait_for_page()
        self.page.locator("summary").filter(has=self.page.get_by_text(name, exact=True)).click()
        self.page.wait_for_timeout(100)
        self.wait_for_page()

    def tab(self, label, name):
        """Opens it, and waits for its finished plot, whose `name` is that in a scene's view."""
        self.wait_for_page()
        self.page.get_by_role("radio", name=label, exact=True).click()
        self.wait_for_tab(name)

    def wait_for_tab(self, name):
        self.page.wait_for_selector(f'{TAB}[data-tab="{name}"][data-samples="done"]')

    def wait_for_page(self):
        self.page.wait_for_selector('[data-test-script-state="notRunning"]')
        self.page.wait_for_function(
            "document.getAnimations().every((a) => !a.effect.target.closest('details'))"
        )

    def choose(self, label, option):
        """Scrolls first, as a scroll that is reported after the click closes the list again."""
        box = self.page.get_by_role("combobox", name=label, exact=True)
        box.wait_for()
        self.wait_for_page()
        box.evaluate("""(box) => {
            box.scrollIntoView({block: "center", behavior: "instant"});
            return new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
        }""")
        box.click()
        self.page.get_by_role("option", name=option).click()

    def example(self, title):
        with self.edit():
            self.button("Examples").click()
            self.page.get_by_role("menuitem", name=title).click()

    def tool(self, name):
        self.page.locator(f'[data-tool="{name}"]').click()

    def switch(self, option):
        self.page.locator(f'[data-option="{option}"]').click()
        self.page.wait_for_selector(f'[data-option="{option}"][aria-pressed="true"]')

    def pixels(self, points):
        """Worked out from the drawn frame of the axes, so as not to share the pad's own arithmetic."""
        script = f"""() => {{
            const graph = {GRAPH};
            const frame = graph.querySelector('.xy .xlines-above').getBoundingClientRect();
            return [frame.toJSON(), graph.layout.xaxis.range, graph.layout.yaxis.range];
        }}"""
        frame, (left, right), (bottom, top) = self.page.evaluate(script)
        return [
            (
                frame["left"] + 1 + (frame["width"] - 2) * (x - left) / (right - left),
                frame["bottom"] - 0.5 - (frame["height"] - 1) * (y - bottom) / (top - bottom),
            )
            for x, y in np.asarray(points, dtype=float).tolist()
        ]

    def drag(self, *points, steps=4):
        first, *rest = self.pixels(points)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for pixel in rest:
            self.page.mouse.move(*pixel, steps=steps)
        self.page.mouse.up()

    def turn(self, dial, *shares, row=0.5):
        """Drag over a dial, through these shares of its width. It is drawn only once a run has its ε."""
        self.page.wait_for_function(f"document.querySelector('[data-surface={dial}]')?.plot.ready")
        box = self.page.locator(f'[data-surface="{dial}"]').bounding_box()
        first, *rest = [(box["x"] + share * box["width"], box["y"] + row * box["height"]) for share in shares]
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for pixel in rest:
            self.page.mouse.move(*pixel, steps=8)
        self.page.mouse.up()
        self.page.wait_for_selector(f'[data-surface="{dial}"][data-waiting="0"]')

    def trace(self, meta, axis, plot=PLOT):
        """The numbers that are drawn for a trace."""
        script = f"""([meta, axis]) => Array.from(
            document.querySelector('{plot}').plot.traces.find((trace) => trace.meta === meta)[axis],
            (v) => v.length ? Array.from(v) : v)"""
        return np.array(self.page.evaluate(script, [meta, axis]), dtype=float)

    def curves(self, name):
        """The grid, and the sample curves on it."""
        x = self.trace(f"{name} draws", "x")
        y = self.trace(f"{name} draws", "y")
        length = int(np.isnan(x).argmax())
        return x[:length], y.reshape(-1, length + 1)[:, :-1]

    def download(self, name):
        with self.page.expect_download() as download:
            self.button(name).click()
        return Path(download.value.path()).read_bytes()

    def upload(self, label, name, text):
        chooser = self.page.get_by_label(label).locator("input")
        expect(chooser).to_have_count(1)  # the last file's chooser stays until the script's run has ended
        chooser.set_input_files({"name": name, "mimeType": "text/plain", "buffer": text.encode()})

    def drop(self, content, name="file"):
        """A file, on the middle of the page."""
        script = """([text, name]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([Uint8Array.from(atob(text), (c) => c.charCodeAt(0))], name));
            return transfer;
        }"""
        transfer = self.page.evaluate_handle(script, [base64.b64encode(content).decode(), name])
        self.wait_for_page()
        self.page.dispatch_event(".stApp", "drop", {"dataTransfer": transfer})

    def go_to(self, page):
        self.page.get_by_role("link", name=page).first.click()

    def wait_until_kept(self):
        self.page.wait_for_selector(f'.pp-keeper[data-kept="{self.revision}"]', state="attached")

    def saved_scene(self):
        return json.loads(self.download("Save"))
