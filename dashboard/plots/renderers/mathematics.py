"""TeX in labels. `$…$` is mathematics where it looks and parses like it; all else stays text."""

import html
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from unicodedata import normalize

from matplotlib.mathtext import MathTextParser
from pylatexenc.latex2text import LatexNodes2Text

# As in Pandoc, so that two prices in one label are no formula.
_DOLLARS = re.compile(r"\$(?=\S)([^$]{1,120})(?<=\S)\$(?!\d)")
# What stands between the dollar signs of two currencies, as in cost_$_to_$ or ($/kg)-($).
_BETWEEN_PRICES = re.compile(
    r"^[/)\]]|[-+/_^,(]$|^[^(]*\).*\(|^_\w{3}|(^|[\s_])(to|and|or|per|vs|from|in)([\s_]|$)|^\d\S*\s[A-Za-z]{4}"
)
# TeX's short names, which Matplotlib lacks.
_ALIASES = {
    "le": "leq",
    "ge": "geq",
    "land": "wedge",
    "lor": "vee",
    "lnot": "neg",
    "tfrac": "frac",
    "bm": "boldsymbol",
}
_SCRIPT = re.compile(r"([_^])(\{[^{}]*\}|\\[A-Za-z]+|.)")
_MOST_GROUPS = 8
_MARKS = {"_": ("\ue000", "\ue001"), "^": ("\ue002", "\ue003")}
_TAGS = str.maketrans({"\ue000": "<sub>", "\ue001": "</sub>", "\ue002": "<sup>", "\ue003": "</sup>"})


def for_matplotlib(words: str, width: int = 10_000) -> str:
    """A label in Matplotlib's mathtext, wrapped into lines of about `width` letters."""
    lines = []
    for paragraph in words.split("\n"):
        if any(is_maths for _, is_maths in _pieces(paragraph)):
            # Beside mathematics Matplotlib falls back on no other font, and few fonts have these.
            paragraph = re.sub("[₀-₉]+", lambda found: f"$_{{{normalize('NFKC', found[0])}}}$", paragraph)
        line = ""
        length = 0
        for text, is_maths in _pieces(paragraph):
            for word in [text] if is_maths else re.findall(r"\s*\S+|\s+", text):
                size = len(_spelled(word)) if is_maths else len(word)
                word = f"${word}$" if is_maths else word.replace("$", r"\$")
                if length + size > width and line and word[0] == " ":
                    lines.append(line)
                    line = ""
                    length = 0
                    word = word.lstrip()
                line += word
                length += size
        lines.append(re.sub(r"(?<!\\)\$\$", "", line))
    return "\n".join(lines)


def for_plotly(markup: str) -> str:
    """Escaped text with its mathematics as letters and scripts, which need no typesetter in the file."""
    return "".join(
        html.escape(_spelled(html.unescape(text))).translate(_TAGS) if is_maths else text
        for text, is_maths in _pieces(markup)
    )


def _pieces(words: str) -> Iterator[tuple[str, bool]]:
    words = "".join(letter if letter.isprintable() else " " for letter in words)
    start = 0
    for found in _DOLLARS.finditer(words):
        maths = _with_aliases(found[1])
        if _looks_like_maths(found) and _parses(maths):
            yield words[start : found.start()], False
            yield maths, True
            start = found.end()
    yield words[start:], False


def unset_mathematics(labels: Iterable[str]) -> list[str]:
    """A sentence on each piece that is meant as mathematics, but is printed as it stands."""
    pieces = [found for label in labels for found in _DOLLARS.finditer(label) if _looks_like_maths(found)]
    return [
        f"{text} is printed as it stands, as Matplotlib's subset of TeX cannot read it."
        for text in dict.fromkeys(found[0] for found in pieces if not _parses(_with_aliases(found[1])))
    ]


def _looks_like_maths(found: re.Match[str]) -> bool:
    text = found[1]
    before = found.string[: found.start()][-1:]
    if "\\" in text or "{" in text:
        return True
    # Within a word only a script is mathematics, as in CO$_2$. US$ is a currency.
    within_word = before == "_" or (before.isalnum() and text[0] not in "_^")
    return not within_word and not _BETWEEN_PRICES.search(text)


def _with_aliases(maths: str) -> str:
    return re.sub(r"\\([A-Za-z]+)", lambda found: "\\" + _ALIASES.get(found[1], found[1]), maths)


@lru_cache(256)
def _parses(text: str) -> bool:
    if text.count("{") > _MOST_GROUPS:  # the parser's time grows exponentially with their depth
        return False
    try:
        MathTextParser("path").parse(f"${text}$")
    except (ValueError, RecursionError):
        return False
    return True


def _spelled(maths: str) -> str:
    marked = _SCRIPT.sub(lambda found: f"{_MARKS[found[1]][0]}{{{found[2]}}}{_MARKS[found[1]][1]}", maths)
    return str(LatexNodes2Text().latex_to_text(marked))
