"""A visitor that speaks the page's two protocols without a browser, as a hundred of those would not fit."""

import json
import queue
import re
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

_MARKS = re.compile(r'"revision": (\d+), "samples": "(\w+)"')
_PATIENCE = 60
_PAINTING = 0.02


class Pupil:
    """`files` are what a browser with an empty cache fetches. It `waits` for its first samples."""

    def __init__(self, url: str, query: str, files: Sequence[str], *, waits: bool = True) -> None:
        self._query = query
        self._count = 0
        self.errors = list[str]()
        self._pad: dict[str, Any] = {}
        self._mounted = threading.Event()
        self._frames = queue.Queue[int]()
        with closing(HTTPConnection(urlsplit(url).netloc)) as connection:  # kept alive, as a browser's is
            for file in files:
                connection.request("GET", urlsplit(file).path, headers={"Accept-Encoding": "gzip"})
                connection.getresponse().read()
        address = url.replace("http", "ws")
        options = {"max_size": None, "proxy": None, "compression": None}
        self._page = connect(f"{address}/_stcore/stream", subprotocols=["streamlit"], **options).__enter__()
        threading.Thread(target=self._read_page, daemon=True).start()
        self._rerun()
        assert self._mounted.wait(_PATIENCE)
        self._live = connect(f"{address}/priorpad-live", **options).__enter__()
        self._live.send(self._pad["token"])
        threading.Thread(target=self._read_frames, daemon=True).start()
        self._revision = self._frames.get(timeout=_PATIENCE) if waits else 0

    def edit(self, event: dict[str, Any]) -> float:
        """The seconds until samples of the edited scene arrive. A lost edit raises queue.Empty."""
        started = time.perf_counter()
        self._count = self._count + 1
        self._revision = self._revision + 1
        self._rerun({"token": self._pad["token"], "events": [event | {"n": self._count}]})
        while self._frames.get(timeout=_PATIENCE) < self._revision:
            pass
        return time.perf_counter() - started

    def close(self) -> None:
        self._live.close()
        self._page.close()

    def _rerun(self, outbox: dict[str, Any] | None = None) -> None:
        message = BackMsg()
        message.rerun_script.query_string = self._query
        if outbox:
            message.rerun_script.widget_states.widgets.add(
                id=self._pad["id"], json_value=json.dumps({"outbox": outbox})
            )
        self._page.send(message.SerializeToString())

    def _read_page(self) -> None:
        with suppress(ConnectionClosed):
            for content in self._page:
                element = ForwardMsg.FromString(content).delta.new_element
                self.errors += [element.exception.message] * element.HasField("exception")
                if (spec := json.loads(element.bidi_component.json or "{}")).get("key") == "pad":
                    self._pad = spec | {"id": element.bidi_component.id}
                    self.errors += [spec["notice"]] * bool(spec["notice"])
                    self._mounted.set()

    def _read_frames(self) -> None:
        with suppress(ConnectionClosed):
            for text in map(str, self._live):
                self.errors += ["a run failed"] * ("The run failed" in text)
                if (marks := _MARKS.search(text)) and marks[2] != "stale":
                    self._frames.put(int(marks[1]))
                time.sleep(_PAINTING)
                self._live.send("next")
