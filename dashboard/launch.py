"""Start the server with the settings of streamlit_config.toml, which Streamlit would not read itself."""

import gc
import re
import socket
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from priorpad.core.errors import InputError, at
from priorpad.core.resources import Resources

from .server import options

_HERE = Path(__file__).resolve().parent


def settings() -> dict[str, Any]:
    """The configuration file, flattened to Streamlit's dotted keys."""
    return _flatten(tomllib.loads((_HERE.parent / "streamlit_config.toml").read_text(encoding="utf-8")))


def launch(
    scene: str | None,
    *,
    port: int | None,
    host: str,
    base_path: str,
    open_browser: bool,
    cross_site: bool,
    rooms: Path | None,
    resources: Resources,
) -> None:
    """Serve until stopped. The arguments are those of `priorpad serve`; a bad one raises InputError."""
    gc.disable()  # startup.py turns it on again, once all is imported
    _check_address(host, port)
    if not re.fullmatch(r"[\w/-]*", base_path, re.ASCII):
        raise InputError("--base-path: write letters, digits, - and /, such as class/priorpad.")
    options.resources = replace(resources, keeps_seeds=True)
    if rooms is not None:
        from .server.room_store import RoomStore

        with at("--rooms"):
            RoomStore(rooms).purge()
        options.rooms = rooms
    options.opening = None if scene is None else _read_opening(scene)
    config = settings() | {"server.address": host, "server.headless": True}
    options.opens_browser = open_browser
    if base_path:
        config["server.baseUrlPath"] = base_path.strip("/")
    if cross_site:  # browsers withhold the XSRF cookie from a frame otherwise
        config |= {"server.xsrfCookieSameSite": "none", "server.xsrfCookiePartitioned": True}
    if port is not None:
        config["server.port"] = port

    from .app import app

    app.run(config=config)


def _read_opening(source: str) -> Any:
    """Checked now, so that bad input is refused at the command line."""
    from priorpad.core.editing import edits
    from priorpad.core.editing.opening import scene_of_table
    from priorpad.core.loading import load
    from priorpad.core.loading.files import is_figure, parse_json
    from priorpad.core.scene import SimulatorScene
    from priorpad.core.scene.code import serve_code
    from priorpad.core.tables import read_bytes

    from .session.lessons import is_lesson
    from .session.visit import Visit, read_file

    if (table := scene_of_table(Path(source))) is not None:
        return table
    content = read_bytes(Path(source)) if Path(source).is_file() else b"{}"
    is_scene = not (is_figure(content) or is_lesson(parse_json(content)))
    opened = edits.self_contained(load(source)) if is_scene else read_file(content)
    Visit().open(opened)
    if isinstance(opened, SimulatorScene):
        serve_code(opened.to_dict())
    return opened


def _check_address(host: str, port: int | None) -> None:
    if port is not None and not 1 <= port <= 65_535:
        raise InputError(f"--port: {port} is not between 1 and 65535.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port or 0), family=family).close()
    except (OSError, UnicodeError) as error:
        place = host if port is None else f"{host}, port {port}"
        raise InputError(f"cannot listen on {place}: {str(error).split(' (while')[0]}.") from None


def _flatten(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
