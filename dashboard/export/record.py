"""The record of an elicitation, as one HTML file that needs no network."""

import datetime
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.metadata import version
from typing import Any

from priorpad.core.fitting.pooling import PooledResult
from priorpad.core.fitting.result import Result
from priorpad.core.fitting.words import answer_lines, figures, influence_text
from priorpad.core.loading import dumps
from priorpad.core.scene.columns import without_unused_columns
from priorpad.core.wording import rounded

from ..plots.sketch import sketch_figure
from ..plots.style import LIGHT
from ..plots.view import View
from .offline_html import figure_html, page_html


def record_html(result: Result) -> str:
    title = f"Record of elicitation: {result.scene.title or result.scene.output_name}"
    return page_html(title, "\n".join([_element("h1", title), *_sections(result)]))


def _sections(result: Result) -> Iterator[str]:
    scene = result.scene
    summary = result.summary
    data = "The data were hidden." if scene.hides_data else f"{summary['rows']:,} data rows were used."
    yield _element("p", scene.note or "")
    yield _element(
        "p", f"{datetime.date.today()} · priorpad {version('priorpad')} · seed {scene.seed}. {data}"
    )
    yield from (f'<p class="warning">{escape(text)}</p>' for text in summary["warnings"])
    yield "<h2>Statements</h2>"
    columns = ["", "Statement", "Rationale", "Stated", "Achieved", "Without beliefs", "With the data"]
    yield _table(columns[: 6 + bool(result.posterior)], _statements(result))
    if scene.experts:
        yield "<h2>Experts</h2>"
        yield _table(
            ["Name", "Weight in the pool"],
            ([each["name"], f"{each['weight']:.0%}"] for each in summary["experts"]),
        )
    for name in result.distributions:
        view = View("prior" if name == "prior" else "posterior", "mean")
        yield f"<h2>The {name}</h2>"
        yield figure_html(sketch_figure(result.model, result.distributions, view, LIGHT))
    if summary["answers"]:
        lines = (line for each in summary["answers"] for line in answer_lines(each["question"], each))
        yield f"<h2>Read back</h2><ul>{''.join(_element('li', line) for line in lines)}</ul>"
    yield "<h2>Diagnostics</h2>"
    runs = result.experts if isinstance(result, PooledResult) else {"": result}
    rows = (
        [f"{expert} {name}", "yes" if draws.converged else "NO", ", ".join(figures(draws))]
        for expert, run in runs.items()
        for name, draws in run.distributions.items()
    )
    yield _table(["Distribution", "Converged", "Sampler"], rows)
    yield "<h2>The scene</h2><p>Save this as a .json file to open it in priorpad.</p>"
    yield f'<pre id="scene">{escape(dumps(without_unused_columns(scene)))}</pre>'


def _statements(result: Result) -> Iterator[list[Any]]:
    for number, (belief, found) in enumerate(
        zip(result.scene.beliefs, result.summary["beliefs"], strict=True), start=1
    ):
        stated = (
            f"{100 * belief.probability:.4g}%"
            if belief.probability
            else f"strength {rounded(belief.strength or 0, 6)}"
        )
        shares = [f"{found['holds'][name]:.0%}" for name in ("prior", "prior_without_beliefs")]
        later = [influence_text(found["influence"]) if found["influence"] else ""] * bool(result.posterior)
        yield [
            number,
            found["words"],
            belief.note or "",
            stated if belief.enabled else "switched off",
            *shares,
            *later,
        ]


def _table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [
        [_element("th", name) for name in columns],
        *([_element("td", cell) for cell in row] for row in rows),
    ]
    return f"<table>{''.join('<tr>' + ''.join(cells) + '</tr>' for cells in lines)}</table>"


def _element(tag: str, text: object) -> str:
    return f"<{tag}>{escape(str(text))}</{tag}>"
