"""Table 1 and figure 6: monotone beliefs on the Adult and Concrete tables."""

import json
from typing import Any

from priorpad.core.checks.verdicts import SENTENCES
from priorpad.core.loading import builtin_scenes
from priorpad.core.results.result import Result
from priorpad.dashboard.plots.description import grid_plot
from priorpad.dashboard.plots.renderers.plotly_figure import PlotlyDict, to_plotly
from priorpad.dashboard.plots.style import LIGHT
from priorpad.dashboard.plots.tables.fit import belief_panels
from priorpad.reproduce.outcome import (
    OURS,
    PAPER,
    PAPER_NETWORK,
    PLAIN_NOISE,
    Outcome,
    fitted,
    spread,
    with_height,
)

_PAPER_STRENGTH = 1_000  # the paper gives none
# Each row of Table 1: its name, where our figure is, and the reported train and test accuracy.
_TABLE_1 = [
    ("Logistic regression", "cosine", "linear", "84.66 ± 0.00", "84.65 ± 0.00"),
    ("Gaussian prior", "cosine", "without_beliefs", "85.81 ± 0.05", "84.96 ± 0.06"),
    ("Monotone, by cosine", "cosine", "network", "85.84 ± 0.07", "84.98 ± 0.07"),
    ("Monotone, by hints", "hint", "network", "85.86 ± 0.05", "85.05 ± 0.10"),
]


def scene(name: str, settings: str, form: str = "cosine", seed: int = 0) -> dict[str, Any]:
    given: dict[str, Any] = json.loads(builtin_scenes(downloads=True)[name].read_bytes())
    strength = _PAPER_STRENGTH if settings == PAPER else None
    return given | {
        "seed": seed,
        "output": given["output"] | (PLAIN_NOISE if name == "concrete" else {}),
        "network": PAPER_NETWORK if settings == PAPER else {"warp": False},
        "inference": {"method": "map"} if name == "concrete" else {},
        "beliefs": [
            belief | {"form": form, "strength": strength, "firm": False} for belief in given["beliefs"]
        ],
    }


def _fits(name: str, settings: str, form: str, restarts: int) -> list[Result]:
    return [
        fitted(scene(name, settings, form, i), f"{settings}, {form}, start {i + 1}") for i in range(restarts)
    ]


def _scores(results: list[Result], model: str, rows: str, metric: str) -> list[float]:
    return [result.summary["metrics"][model][rows][metric] for result in results]


def adult(restarts: int) -> Outcome:
    found = Outcome(
        "Adult (Table 1)", ["Settings", "Model", "Train %", "Test %", "Reported train", "Reported test"]
    )
    for settings in (PAPER, OURS):
        fits = {form: _fits("adult", settings, form, restarts) for form in ("cosine", "hint")}
        for name, form, model, *reported in _TABLE_1:
            ours = [
                spread(_scores(fits[form], model, rows, "accuracy"), factor=100)
                for rows in ("fitted", "held_out")
            ]
            found.rows.append([settings, name, *ours, *(reported if settings == PAPER else ["", ""])])
        _note_verdicts(found, settings, fits["cosine"][0])
        found.count_unconverged([each.converged for results in fits.values() for each in results])
        found.figures.setdefault("figure-6-adult", _figure_6(fits["cosine"][0]))
    return found


def concrete(restarts: int) -> Outcome:
    columns = ["Settings", "RMSE with the belief", "Without", "Linear", "Positive cosines without it, %"]
    found = Outcome("Concrete", columns)
    for settings in (PAPER, OURS):
        fits = _fits("concrete", settings, "cosine", restarts)
        errors = [
            spread(_scores(fits, m, "held_out", "rmse")) for m in ("network", "without_beliefs", "linear")
        ]
        positive = [each.summary["beliefs"][0]["without_beliefs"]["positive"] for each in fits]
        found.rows.append([settings, *errors, spread(positive, 1, 100)])
        _note_verdicts(found, settings, fits[0])
        found.count_unconverged([each.converged for each in fits])
        found.figures.setdefault("figure-6-concrete", _figure_6(fits[0]))
    found.notes.append("Each restart holds out another 20%. The paper reports that the belief already holds.")
    return found


def _note_verdicts(found: Outcome, settings: str, result: Result) -> None:
    said = "; ".join(f"{each['words']}: {SENTENCES[each['verdict']]}" for each in result.summary["beliefs"])
    found.notes.append(f"Settings: {settings}, first start. {said[0].upper()}{said[1:]}.")


def _figure_6(result: Result) -> PlotlyDict:
    assert result.report is not None
    guides = [str(belief.guide).replace("`", "") for belief in result.scene.beliefs]
    panels = [
        p for i, name in enumerate(guides) for p in belief_panels(result.model, result.report, i, LIGHT, name)
    ]
    return with_height(to_plotly(grid_plot(panels, 2, LIGHT, gaps=(0.06, 0.08))), max(520, 260 * len(guides)))
