"""JSON as one word of plain letters, for an address or a figure's metadata: "1." and zlib in base64url."""

import base64
import binascii
import json
import re
import zlib
from typing import Any

from .. import limits
from ..errors import InputError

_VERSION = "1"
_MARK = "priorpad-figure:"
_CUT_SHORT = "it is cut short, so the scene in it cannot be read. Ask for the whole of it, or for the file."
_DAMAGED = "it is damaged, so the scene in it cannot be read. Ask for it again, or for the file."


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
