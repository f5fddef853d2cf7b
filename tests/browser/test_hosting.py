import json
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.driver import SERVE, serving
from tests.scenes import line

CONFIG = Path(__file__).parents[2] / "docs" / "nginx.conf"


@pytest.mark.long
def test_the_manuals_nginx_serves_two_replicas_under_a_path_and_outlives_one(nginx, visit, tmp_path):
    with ExitStack() as stack:
        options = "--base-path", "class", "--host", "127.0.0.1"
        replicas = [stack.enter_context(serving(SERVE, *options, base="/class")) for _ in range(2)]
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        site = CONFIG.read_text().replace("listen 8080", f"listen 127.0.0.1:{port}")
        for usual, replica in zip(("8501", "8502"), replicas, strict=True):
            site = site.replace(f":{usual};", f":{urlsplit(replica.url).port};")
        folders = "".join(
            f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        log = "log_format replica $upstream_addr; access_log replicas replica;"
        whole = f"daemon off; master_process off; pid pid; events {{}} http {{ {folders} {log} {site} }}"
        (tmp_path / "nginx.conf").write_text(whole)
        proxy = stack.enter_context(
            subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "errors"])
        )
        stack.callback(proxy.terminate)

        visitor = visit(f"http://127.0.0.1:{port}/class/")
        with visitor.edit():
            visitor.drop(json.dumps(line()).encode())
        with visitor.edit():
            visitor.drag((2, 5), (6, 5))
        assert len(visitor.saved_scene()["beliefs"]) == 1
        visitor.wait_until_kept()
        (used,) = set((tmp_path / "replicas").read_text().split())

        next(each for each in replicas if used.endswith(f":{urlsplit(each.url).port}")).process.kill()
        visitor.page.reload()
        visitor.wait_until_settled()
        expect(visitor.page.locator(".pp-claim")).to_contain_text("rises")
