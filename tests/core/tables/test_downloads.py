"""Against a server of our own on loopback."""

import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from priorpad import InputError
from priorpad.core.tables import builtin

ROW = "39, ?, 7, Bachelors, 13, Single, Clerical, Alone, White, Male, 0, 0, 40, Cuba, "
FILES = {"adult.data": f"{ROW}<=50K\n{ROW}>50K\n", "adult.test": f"|1x3 Cross validator\n{ROW}>50K.\n"}


@pytest.fixture
def published(tmp_path, monkeypatch):
    folder = tmp_path / "published"
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        for name, text in FILES.items():
            (folder / name).write_bytes(text.encode())
            source = f"http://127.0.0.1:{server.server_port}/", hashlib.sha256(text.encode()).hexdigest()
            monkeypatch.setitem(builtin.SOURCES, name, source)
        monkeypatch.setenv("PRIORPAD_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv(builtin.FOLDER_VARIABLE)
        yield folder
        server.shutdown()
    builtin._read.cache_clear()


def test_a_table_is_downloaded_once(published):
    assert builtin.builtin_table("adult").cells("income") == ["<=50K", ">50K", ">50K"]
    (published / "adult.data").unlink()
    builtin._read.cache_clear()
    table = builtin.builtin_table("adult")
    assert (table.cells("test"), table.cells("workclass")[0]) == ([0, 0, 1], "not given")


@pytest.mark.parametrize(("content", "cause"), [("changed", "checksum"), (None, "failed")])
def test_a_bad_download_says_where_to_put_the_file(published, tmp_path, content, cause):
    (published / "adult.data").write_text(content) if content else (published / "adult.data").unlink()
    with pytest.raises(InputError, match=f"{cause}.*put it in .*cache.*PRIORPAD_DATA_DIR"):
        builtin.builtin_table("adult")
    assert not (tmp_path / "cache" / "data" / "adult.data").exists()


def test_a_named_folder_takes_the_place_of_the_download(published, monkeypatch):
    monkeypatch.setenv(builtin.FOLDER_VARIABLE, str(published))
    assert builtin.builtin_table("adult").size == 3
    with pytest.raises(InputError, match=r"no compas-scores-two-years\.csv in .*published"):
        builtin.builtin_table("compas")
