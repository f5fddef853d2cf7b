"""The command line. Each command imports what it needs, so that `--help` is quick."""

import io
import json as jsonlib
import os
import signal
import sys
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn

from cyclopts import App, CycloptsError, Parameter

from priorpad.core.errors import InputError

app = App(
    name="priorpad",
    help="Draw what you believe about a function, and watch Bayesian inference obey it.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)


@app.default
@app.command
def serve(
    scene: str | None = None,
    /,
    *,
    port: int | None = None,
    host: str = "localhost",
    no_browser: bool = False,
    base_path: str = "",
    cross_site: bool = False,
    rooms: Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    checkpoint: Path | None = None,
) -> None:
    """Open the dashboard.

    Args:
        scene: A scene, table, lesson or exported figure, or the name of a built-in scene, to open on.
        port: The port to listen on. Left out, the first free one from 8501.
        host: The address to listen on. 0.0.0.0 lets a class connect.
        no_browser: Do not open a browser.
        base_path: The path under which a proxy passes the page on.
        cross_site: Let uploads work where another site embeds the page. The page then has to be reached by
            HTTPS.
        rooms: The SQLite file that keeps rooms and their answers. Left out, one in your folder for programs'
            data.
        workers: For a simulator without gradients: how many local processes. Left out, one for each core.
        scheduler: The address of a Dask scheduler, in place of local processes.
        checkpoint: A file for its simulations. Left out, they are kept in the cache until the run ends.
    """
    from priorpad.core.resources import resources_of
    from priorpad.dashboard.launch import launch

    resources = resources_of(workers, scheduler, checkpoint)
    launch(
        scene,
        port=port,
        host=host,
        base_path=base_path,
        open_browser=not no_browser,
        cross_site=cross_site,
        rooms=rooms,
        resources=resources,
    )


@app.command
def run(
    scene: str,
    /,
    *,
    json: bool = False,
    out: Annotated[Path | None, Parameter(alias="-o")] = None,
    predictions: Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    checkpoint: Path | None = None,
) -> None:
    """Compute a scene and print its summary.

    Args:
        scene: A scene file, the name of a built-in scene, or a table to fit on its likeliest columns.
        json: Print the summary as JSON.
        out: Also write the summary to this file, as JSON.
        predictions: Write a prediction for each row of the data to this file, as CSV.
        workers: For a simulator without gradients: how many local processes. Left out, one for each core.
        scheduler: The address of a Dask scheduler, in place of local processes.
        checkpoint: A file for its simulations. Left out, they are kept in the cache until the run ends.
    """
    from priorpad.core.editing.opening import rows_in_words, scene_of_table
    from priorpad.core.loading import load
    from priorpad.core.resources import resources_of
    from priorpad.core.scene import Scene
    from priorpad.outputs import check_writable, write

    table = scene_of_table(Path(scene))
    loaded = table or load(scene)
    check_writable({"--out": out, "--predictions": predictions, "--checkpoint": checkpoint}, scene, loaded)
    if predictions is not None and not (isinstance(loaded, Scene) and loaded.data and loaded.data.table.size):
        raise InputError("--predictions: that needs a function's scene with data.")
    from priorpad.core.evaluation.scores import predictions_csv
    from priorpad.terminal import compute, printable, report

    if table is not None:
        print(printable(rows_in_words(table)), file=sys.stderr)
    result: Any = compute(loaded, resources_of(workers, scheduler, checkpoint))
    document = jsonlib.dumps(result.summary, indent=2, allow_nan=False)
    print(document if json else report(result.summary))
    if out is not None:
        write(out, document + "\n")
    if predictions is not None:
        write(predictions, predictions_csv(result.posterior))
    if result.summary.get("stopped") == "interrupted":
        _stop(signal.SIGINT)


@app.command
def calibrate(
    scene: str,
    /,
    *,
    runs: int = 100,
    json: bool = False,
    out: Annotated[Path | None, Parameter(alias="-o")] = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> None:
    """Fit a simulator scene to observations simulated from its prior, and test the true values' ranks.

    Args:
        scene: A scene file, or the name of a built-in scene.
        runs: How many observations to fit.
        json: Print the verdict and the ranks as JSON.
        out: Also draw the ranks to this file: .svg, .pdf, .png or .html.
        workers: For a simulator without gradients: how many local processes. Left out, one for each core.
        scheduler: The address of a Dask scheduler, in place of local processes.
    """
    from priorpad.core.loading import load
    from priorpad.core.resources import resources_of
    from priorpad.core.romc.calibration import CalibrationPlan
    from priorpad.core.romc.fit import problem_of
    from priorpad.core.scene import SimulatorScene
    from priorpad.dashboard.export.files import kind_of
    from priorpad.outputs import check_writable
    from priorpad.terminal import calibrated, printable

    resources = resources_of(workers, scheduler, None)
    loaded = load(scene)
    if not isinstance(loaded, SimulatorScene):
        raise InputError("calibrate: that needs a simulator scene.")
    check_writable({"--out": out}, scene, loaded)
    if out is not None:
        kind_of(out)
    found = calibrated(CalibrationPlan(problem_of(loaded, resources), runs))
    print(jsonlib.dumps(found.summary, indent=2) if json else printable(found.verdict))
    if out is not None:
        found.figure().save(out)


@app.command
def figure(
    scene: str,
    /,
    *more: str,
    out: Annotated[Path, Parameter(alias="-o")],
    preset: Literal["column", "page", "slide"] | None = None,
    width: str | None = None,
    height: str | None = None,
    dpi: int | None = None,
    title: str | None = None,
    panel_title: list[str] | None = None,
    x_label: str | None = None,
    y_label: str | None = None,
    font: Literal["sans", "serif", "mono"] | None = None,
    font_size: float | None = None,
    legend: Literal["below", "right", "none"] | None = None,
    hide: list[str] | None = None,
    greyscale: bool = False,
    columns: int | None = None,
    plot: str | None = None,
    show: Literal["prior", "posterior", "both"] | None = None,
    carry: Literal["shown", "all", "no-data", "nothing"] | None = None,
    caption: Path | None = None,
    csv: Path | None = None,
) -> None:
    """Draw a scene for a paper or a slide, and print a caption for it.

    Args:
        scene: A scene file, the name of a built-in scene, or a figure that priorpad exported.
        more: More of these, for more panels.
        out: The file to write: .svg, .pdf, .png or .html.
        preset: The size, type size and dpi. Left out, a full page's.
        width: Such as 85mm or 3.3in.
        height: Likewise.
        dpi: Of a PNG, and of maps within an SVG or PDF.
        title: Above the figure. Titles and labels take mathematics between dollar signs.
        panel_title: Once for each panel.
        x_label: In place of the horizontal axis's name.
        y_label: In place of the vertical axis's name.
        font: The kind of typeface.
        font_size: In points.
        legend: Where it goes.
        hide: A layer to leave out: a legend's entry, beliefs, headings or grid. Can be repeated.
        greyscale: Use no colour.
        columns: How many panels stand side by side.
        plot: Another of the scene's plots, such as map, gallery, corner, convergence or effects.
        show: Which draws.
        carry: What the file holds for reopening: the scene with the rows that are shown in full, with all
            rows in use, or with no data; or nothing. Left out, shown.
        caption: Also write the caption to this file.
        csv: Also write the plotted numbers to this file.
    """
    from priorpad.figures import make_figure

    size = {"preset": preset, "width": width, "height": height, "dpi": dpi, "columns": columns}
    words = {"title": title, "x_label": x_label, "y_label": y_label, "font": font, "font_size": font_size}
    style = size | words | {"legend": legend, "hide": hide, "greyscale": greyscale, "carry": carry}
    files = {"--out": out, "--caption": caption, "--csv": csv}
    make_figure([scene, *more], files, style, {"plot": plot, "show": show}, panel_title or [])


@app.command
def export(
    scene: str,
    /,
    *,
    to: Literal["numpyro", "pymc", "stan", "csv", "arviz", "record"],
    out: Annotated[Path, Parameter(alias="-o")],
    compact: Annotated[bool | None, Parameter(negative="--no-compact")] = None,
) -> None:
    """Write the prior as code of its own, the draws, or a record of the elicitation.

    Args:
        scene: A scene file, or the name of a built-in scene.
        to: numpyro, pymc or stan for the prior as code; csv or arviz for draws; record for an HTML file.
        out: The file to write.
        compact: A close prior that can be sampled forwards, or else the full one, for MCMC
            alone. Left out, compact wherever there is such a form.
    """
    from priorpad.core.loading import load
    from priorpad.outputs import check_writable, write

    loaded = load(scene)
    check_writable({"--out": out}, scene, loaded)
    from priorpad.core.export.code import shortfalls
    from priorpad.core.findings import finding_lines
    from priorpad.dashboard.export import formats
    from priorpad.terminal import compute, printable

    name = formats.form_of(to, loaded, compact=compact)
    if compact and name not in formats.COMPACT:
        raise InputError("--compact: that goes with --to numpyro, pymc or stan.")
    if compact is False and name not in formats.FULL:
        raise InputError("--no-compact: that goes with --to numpyro or pymc.")
    if needed := formats.lacking(name, loaded):
        raise InputError(f"--to {to}: that needs {needed}.")
    if cause := formats.missing(name):
        raise InputError(cause)
    until: Any = "prior" if name in formats.COMPACT else "odds" if name in formats.FULL else "end"
    result: Any = compute(loaded, until=until)
    name = formats.form_of(to, result.scene, compact=compact)  # the rows may have chosen another model
    is_compact = name in formats.COMPACT
    write(out, formats.FORMATS[name].make(result))
    for line in finding_lines([*result.findings, *(shortfalls(result) if is_compact else ())]):
        print(printable(line), file=sys.stderr)


@app.command
def collect(scene: str, answer: str, /, *more: str, out: Annotated[Path, Parameter(alias="-o")]) -> None:
    """Write the scene with an expert for each answer.

    Args:
        scene: A scene file, or the name of a built-in scene.
        answer: A saved scene on the same axes, or a link to one. It is named by its one expert, or else by
            its file.
        more: More answers.
        out: The file to write.
    """
    from priorpad.core.editing import edits
    from priorpad.core.editing.answers import scene_in_link, with_saved_answers
    from priorpad.core.errors import at
    from priorpad.core.loading import dumps, load, load_untrusted
    from priorpad.core.tables import read_bytes
    from priorpad.outputs import check_writable, write
    from priorpad.terminal import printable

    loaded = load(scene)
    check_writable({"--out": out}, scene, loaded)
    saved = []
    for number, source in enumerate([answer, *more], start=1):
        is_link = source.startswith(("http://", "https://"))
        name = f"link {number}" if is_link else Path(source).name
        if not is_link and Path(source).resolve() == out.resolve():
            raise InputError(f"--out: {str(out)!r} is one of the answers, which would be lost.")
        with at(name):  # somebody else made it, so it may name no file and no code
            saved.append(
                (name, scene_in_link(source) if is_link else load_untrusted(read_bytes(Path(source))))
            )
    found = with_saved_answers(edits.self_contained(loaded), saved)
    write(out, dumps(found.scene))
    for line in found.remarks:
        print(printable(line), file=sys.stderr)


@app.command
def reproduce(
    name: str | None = None,
    /,
    *,
    out: Annotated[Path, Parameter(alias="-o")] = Path("reproduced"),
    data_dir: Path | None = None,
    restarts: int | None = None,
) -> None:
    """Compute the experiments of the paper on controlled direct effect priors.

    Args:
        name: One of synthetic-3d, ambiguous-2d, priors-1d, adult, concrete and compas. Left out, all of them.
        out: The folder for the figures and tables.
        data_dir: A folder that holds the Adult and COMPAS files. Left out, they are downloaded once.
        restarts: How many starts each fit has. Left out, 10 for synthetic-3d and 3 elsewhere.
    """
    from priorpad.reproduce import reproduce

    reproduce(name, out, data_dir, restarts)


def _stop(number: int) -> NoReturn:
    """Without Python's own shutdown, which would wait for a run's threads, or crash on them."""
    if workers := sys.modules.get("priorpad.core.romc.black_box.workers"):
        workers.stop_local_workers()
    if processes := sys.modules.get("multiprocessing.util"):
        # Frees the semaphores of queues that a thread still holds. Lower priorities would join threads.
        processes._run_finalizers(0)
    if sys.stderr.isatty():
        sys.stderr.write("\x1b[?25h\n")  # the cursor, which the progress line hides
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(128 + number)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # For users' names, on a terminal that lacks their letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, lambda number, _: _stop(number))
    try:
        app(exit_on_error=False, print_error=False)
    except (InputError, CycloptsError) as error:
        print(f"priorpad: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        _stop(signal.SIGINT)
