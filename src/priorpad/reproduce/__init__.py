"""The experiments of Du, Ross, Shavit and Doshi-Velez (2019), with their settings and with our defaults."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

import plotly.io

from priorpad.core.errors import InputError, quote, suggest
from priorpad.core.tables.builtin import FOLDER_VARIABLE, builtin_table
from priorpad.outputs import try_opening, write
from priorpad.reproduce import compas, figure_7, monotone, synthetic
from priorpad.reproduce.outcome import Outcome

EXPERIMENTS: dict[str, Callable[[int], Outcome]] = {
    "ambiguous-2d": figure_7.ambiguous_2d,
    "priors-1d": figure_7.priors_1d,
    "adult": monotone.adult,
    "concrete": monotone.concrete,
    "compas": compas.run,
    "synthetic-3d": synthetic.run,
}
_MOST_RESTARTS = 20


def reproduce(name: str | None, out: Path, data_dir: Path | None, restarts: int | None) -> None:
    """Run one experiment, or with no `name` all. The arguments are those of `priorpad reproduce`."""
    if name is not None and name not in EXPERIMENTS:
        raise InputError(f"there is no experiment {quote(name)}. {suggest(name, EXPERIMENTS)}")
    if restarts is not None and not 1 <= restarts <= _MOST_RESTARTS:
        raise InputError(f"--restarts: {restarts} is not between 1 and {_MOST_RESTARTS}.")
    if data_dir is not None:
        os.environ[FOLDER_VARIABLE] = str(data_dir.absolute())
    names = [name] if name else list(EXPERIMENTS)
    causes = {each: _missing_data(each) for each in names}
    missing = {each: cause for each, cause in causes.items() if cause}
    for each in [each for each in names if each not in missing]:
        try:
            out.mkdir(parents=True, exist_ok=True)
            try_opening(out / f"{each}.md")
        except OSError as error:
            raise InputError(f"--out: cannot write in the folder {str(out)!r}: {error.strerror}.") from None
        print(f"computing {each}", file=sys.stderr)
        _publish(each, EXPERIMENTS[each](restarts or (10 if each == "synthetic-3d" else 3)), out)
    if missing:
        raise InputError(" ".join(f"{each} was left out: {cause}" for each, cause in missing.items()))


def _missing_data(name: str) -> str | None:
    try:
        return None if name not in ("adult", "compas") or builtin_table(name).size else "it is empty."
    except InputError as error:
        return str(error)


def _publish(name: str, outcome: Outcome, out: Path) -> None:
    print(outcome.markdown(), flush=True)
    write(out / f"{name}.md", outcome.markdown())
    write(out / f"{name}.json", json.dumps(outcome.records(), indent=2))
    for stem, figure in outcome.figures.items():
        figure["layout"] |= {"paper_bgcolor": "white"}
        # The figures share one copy of plotly.js beside them, and so open offline.
        plotly.io.write_html(
            figure,
            out / f"{stem}.html",
            {"showSendToCloud": False},
            include_plotlyjs="directory",
            validate=False,
        )
    print(f"wrote {', '.join(str(out / f'{stem}.html') for stem in outcome.figures)}", file=sys.stderr)
