"""What is shown live in the panel that checks a fit."""

from collections.abc import Iterator
from typing import Any

from priorpad.core.romc.calibration import RankCalibration
from priorpad.core.romc.predictive_check import value_names
from priorpad.core.romc.result import SimulatorResult

from ...plots.renderers.plotly_figure import to_plotly
from ...plots.romc.dials import MOST_ROWS
from ...plots.romc.ranks import ranks_plot
from ...plots.style import Palette
from ...server.frames import FramePart
from ...server.jobs import Job
from ...session.text_lines import Line, failure

_UNUSUAL = 0.01


def trust_texts(run: SimulatorResult | None, job: Job[RankCalibration] | None) -> dict[str, list[Line]]:
    """By the slot that each goes into."""
    found = {"check": list(_shares(run))}
    if job is not None and job.failed:
        found["calibration"] = [failure(job.cause)]
    elif job is not None and (latest := job.latest) is not None:
        style = "busy" if not latest.done else "good" if latest.passed else "bad"
        found["calibration"] = [Line(latest.verdict, style)]
    return found


def ranks_part(found: RankCalibration, palette: Palette) -> FramePart:
    def frame() -> dict[str, Any]:
        return {"figure": to_plotly(ranks_plot(found, palette, in_a_column=True))}

    return FramePart((found, palette), frame)


def _shares(run: SimulatorResult | None) -> Iterator[Line]:
    if run is None or run.check is None:
        yield Line("There is no finished posterior to simulate from.", "aside")
        return
    shares = list(zip(value_names(run.problem), run.check.tolist(), strict=True))
    if len(shares) > MOST_ROWS:
        yield Line(f"The {MOST_ROWS} furthest out of {len(shares)}:", "aside")
        shares = sorted(shares, key=lambda each: -abs(each[1] - 0.5))[:MOST_ROWS]
    for name, share in shares:
        unusual = min(share, 1 - share) < _UNUSUAL
        yield Line(f"{name}: {share:.0%}" + ", which is far out" * unusual, "warning" if unusual else "plain")
