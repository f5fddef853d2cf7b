"""The one error that bad input raises, and helpers to word it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause and the place."""


@contextmanager
def at(place: str) -> Iterator[None]:
    """Prefix any InputError raised inside with the place it concerns."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


@contextmanager
def users_code(place: str) -> Iterator[None]:
    """Whatever the user's own code raises inside becomes bad input, with the original as its cause."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{place} {raised(error)}") from error


def raised(error: BaseException) -> str:
    """An exception on one line, as in "raised KeyError: 'a'"."""
    first_line = str(error).strip().partition("\n")[0]
    return f"raised {type(error).__name__}: {first_line[:200]}"


def listed(items: Iterable[object], most: int = 6) -> str:
    """Items in words, as in "a, b and c". Those past `most` are only counted."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quote(value: object, limit: int = 60) -> str:
    """A user's value, on one line and short enough for a message."""
    text = repr(value)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or lists them."""
    names = list(known)
    by_case = {name.casefold(): name for name in names}
    nearest = get_close_matches(word[:100].casefold(), by_case, n=1)
    if nearest:
        return f"Did you mean {quote(by_case[nearest[0]])}?"
    first = ", ".join(quote(name) for name in names[:12]) + (", …" if len(names) > 12 else "")
    return f"Known here: {first or 'none'}."
