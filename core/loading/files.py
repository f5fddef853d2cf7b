"""Reading and writing scenes: as files, and packed into one word for an address or a figure's metadata.

What a scene may name depends on where it came from. A packed one is "1." and zlib-compressed JSON in
base64url.
"""

import base64
import binascii
import json
import os
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from priorpad.assets import ROOT

from .. import limits
from ..errors import InputError, at, quote, suggest
from ..scene.code import look_in, refuse_code
from ..scene.data import Data
from ..scene.fields import validate
from ..scene.schema import FORMAT_VERSION, Scene
from ..scene.simulator import AnyScene, SimulatorScene
from ..tables import decode, read_bytes
from ..tables.files import is_workbook
from .migrations import migrated
from .resolve import resolve
from .resolve_simulator import resolve_simulator

SceneSource: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | AnyScene

_KINDS: dict[str, type[AnyScene]] = {"network": Scene, "simulator": SimulatorScene}

_VERSION = "1"
_MARK = "priorpad-figure:"
_CUT_SHORT = "it is cut short, so the scene in it cannot be read. Ask for the whole of it, or for the file."
_DAMAGED = "it is damaged, so the scene in it cannot be read. Ask for it again, or for the file."


def builtin_scenes(*, downloads: bool = False) -> dict[str, Path]:
    """The built-in scenes' files by name. With `downloads`, also those whose table has to be fetched."""
    return {
        path.stem: path for path in sorted((ROOT / "scenes").glob("**/*.json" if downloads else "*.json"))
    }


def load(source: SceneSource) -> AnyScene:
    """Read a scene, check it, and fill in its defaults.

    Args:
        source: A path to a scene or to a figure that carries one, a built-in scene's name, a dict, or a
            scene. It is trusted: it may name a data file or Python code.

    Returns:
        A `Scene` or a `SimulatorScene`, resolved.

    Raises:
        InputError: It is bad. The message names the key and the cause.
    """
    folder = Path.cwd()
    if isinstance(source, str | os.PathLike):
        path = _locate(os.fspath(source))
        if is_figure(content := read_bytes(path)):
            return load_untrusted(content)
        source = parse_json(content)
        folder = path.parent
    scene = source if isinstance(source, AnyScene) else _validate(source)
    if isinstance(scene, SimulatorScene):
        if scene.simulator.function is not None:
            look_in(str(folder.absolute()))
        return resolve_simulator(scene)
    if isinstance(scene.model.users_code, str):
        look_in(str(folder.absolute()))
    if scene.data is not None and scene.data.file is not None:
        file = (folder / scene.data.file).absolute()
        scene = scene.model_copy(update={"data": Data(**scene.data.model_dump() | {"file": str(file)})})
    return resolve(scene)


def load_untrusted(source: bytes | Mapping[str, Any]) -> AnyScene:
    """As `load`, for a visitor's scene, which cannot name a file or code on the server.

    Args:
        source: A scene's JSON text or plain values, or a figure's file, of which the first panel is taken.
    """
    if isinstance(source, bytes):
        source = carried(source)["panels"][0]["scene"] if is_figure(source) else parse_json(source)
    if isinstance(source, Mapping):
        refuse_code(source)
    scene = _validate(source)
    if isinstance(scene, SimulatorScene):
        return resolve_simulator(scene)
    if scene.data is not None and scene.data.file is not None:
        raise InputError(
            "data.file: a scene from the page, a link or a figure cannot name a file. "
            "Upload the table itself, or start the page with `priorpad serve SCENE`."
        )
    return resolve(scene)


def carried(figure: bytes) -> dict[str, Any]:
    """What an exported figure holds: its `style`, and its `panels`, each with a `scene`."""
    with at("the figure"):
        document = parse_json(stamped(figure))
        match document:
            case {"panels": [{"scene": dict()}, *_]}:
                return document
        raise InputError("what it carries has no panel with a scene.")


def dumps(scene: AnyScene) -> str:
    """JSON that is pleasant to read: one line for each key, belief and row."""

    def write(value: Any, indent: str) -> str:
        flat = json.dumps(value, ensure_ascii=False)
        inner = indent + "  "
        if len(flat) < 100 or len(indent) >= 6 or not isinstance(value, dict | list):
            return flat
        if isinstance(value, list):
            return "[\n" + ",\n".join(inner + write(item, inner) for item in value) + f"\n{indent}]"
        lines = (
            f"{inner}{json.dumps(key, ensure_ascii=False)}: {write(v, inner)}" for key, v in value.items()
        )
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"

    return write(scene.to_dict(), "") + "\n"


def _locate(name: str) -> Path:
    builtins = builtin_scenes(downloads=True)
    if re.fullmatch(r"[\w-]{1,80}", name) and not Path(name).is_file():
        if name not in builtins:
            raise InputError(f"there is no file or built-in scene {quote(name)}. {suggest(name, builtins)}")
        return builtins[name]
    return Path(name)


def _validate(document: Any) -> AnyScene:
    if isinstance(document, Mapping):
        document = dict(document)
        version = document.get("priorpad")
        # Before anything else: a later format's new keys are no mistake of the user's.
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError(
                f"priorpad: the scene has format version {version}, but this priorpad reads "
                f"up to version {FORMAT_VERSION}. Upgrade priorpad to open it."
            )
        kind = document.get("kind", "simulator" if "simulator" in document else "network")
        if kind == "lesson":
            raise InputError("kind: this is a lesson, not a scene. `priorpad serve` opens it.")
        if not isinstance(kind, str) or kind not in _KINDS:
            raise InputError(f"kind: {quote(kind)} is not available. {suggest(str(kind), _KINDS)}")
        return validate(_KINDS[kind], migrated(document, kind))
    return validate(Scene, document)


def is_table(content: bytes) -> bool:
    """Whether a file is a workbook or delimited text, and so no scene."""
    if is_workbook(content):
        return True
    lines = decode(content).lstrip()[:10_000].splitlines()[:5]
    delimited = sum(bool(re.search("[,;\t|]", line)) for line in lines)
    return delimited > 1 and not re.search("[{}]", "".join(lines)) and not lines[0].startswith("[")


def parse_json(content: bytes) -> dict[str, Any]:
    """A scene's JSON object. Raises InputError with the cause, and the place where there is one."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                raise InputError(f"the key {quote(key)} stands twice in one object.")
            found[key] = value
        return found

    if is_table(content):
        raise InputError(
            "it is a table, not a scene. On the page, upload it under Data. "
            'In a scene, name it as "data": {"file": …}.'
        )
    try:
        document = json.loads(decode(content), object_pairs_hook=unique)
        json.dumps(document, ensure_ascii=False).encode()
    except InputError:
        raise
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(
            f"the scene is not valid JSON: {error.msg.removesuffix(' at')} at {place}."
        ) from None
    except UnicodeEncodeError:
        raise InputError("the scene holds half of a \\u escape pair, which is no character.") from None
    except (RecursionError, ValueError):
        raise InputError("the scene is nested too deeply or holds an enormous number.") from None
    if not isinstance(document, dict):
        raise InputError(f"a scene is a JSON object in braces, not {quote(document)}.")
    return document


def pack(document: Any) -> str:
    """JSON values as a word that `unpack` accepts, however well they compress."""
    text = json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode()
    packed = zlib.compress(text, 9 if len(text) < 100_000 else 1)
    if len(text) > _most_unpacked(len(packed)):
        weaker = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
        packed = weaker.compress(text) + weaker.flush()
    return f"{_VERSION}.{base64.urlsafe_b64encode(packed).decode().rstrip('=')}"


def unpack(word: str) -> bytes:
    """The JSON text in a word. Raises InputError if it is damaged, cut short or too large."""
    version, _, body = word.strip().partition(".")
    if version != _VERSION:
        later = re.fullmatch(r"[2-9]\d?", version) and body
        raise InputError("a later priorpad made it. Upgrade to open it." if later else _DAMAGED)
    try:
        body = body[:-1] if len(body) % 4 == 1 else body
        packed = base64.b64decode(body + "=" * (-len(body) % 4), b"-_", validate=True)
        reader = zlib.decompressobj()
        most = _most_unpacked(len(packed))
        text = reader.decompress(packed, most + 1)
    except (binascii.Error, ValueError, zlib.error):
        raise InputError(_DAMAGED) from None
    if len(text) > most:
        raise InputError(f"it unpacks to more than {most:,} bytes, which is past the limit.")
    if not reader.eof:
        raise InputError(_CUT_SHORT)
    return text


def stamp(document: Any) -> str:
    """What a figure's metadata holds. It is found again by its mark, with no parser for any format."""
    return f"{_MARK}{pack(document)}!"


def is_figure(content: bytes) -> bool:
    """Whether the file begins as a PNG, PDF, SVG or HTML file does."""
    return content[:200].removeprefix(b"\xef\xbb\xbf").lstrip().startswith((b"\x89PNG", b"%PDF", b"<"))


def stamped(content: bytes) -> bytes:
    """The JSON text that `stamp` put into a figure's file."""
    found = re.search(re.escape(_MARK.encode()) + rb"([0-9]+\.[\w-]*)!", content)
    if found is None:
        raise InputError(
            "it carries no scene. Its author left the scene out, or another program has saved it since."
        )
    return unpack(found[1].decode())


def _most_unpacked(size: int) -> int:
    return min(limits.FILE_BYTES, max(limits.UNPACKED_BYTES, limits.UNPACKED_RATIO * size))
