"""The command line. Each command imports what it needs, so that `--help` is quick."""

import json as jsonlib
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter

from priorpad.core.errors import InputError

app = App(
    name="priorpad",
    help="Draw what you believe about a function, and watch Bayesian inference obey it.",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)


@app.default
@app.command
def serve(
    scene: str | None = None, /, *, port: int | None = None, host: str = "localhost", no_browser: bool = False
) -> None:
    """Open the dashboard.

    Parameters
    ----------
    scene
        A scene file, or the name of a built-in scene, to open on.
    port
        The port to listen on. Left out, the first free one from 8501.
    host
        The address to listen on. 0.0.0.0 lets a class connect.
    no_browser
        Do not open a browser.
    """
    from priorpad.dashboard.launch import launch

    launch(scene, port=port, host=host, open_browser=not no_browser)


@app.command
def run(
    scene: str, /, *, json: bool = False, out: Annotated[Path | None, Parameter(alias="-o")] = None
) -> None:
    """Compute a scene and print its summary.

    Parameters
    ----------
    scene
        A scene file, or the name of a built-in scene.
    json
        Print the summary as JSON.
    out
        Also write the summary to this file, as JSON.
    """
    from priorpad.core.scene import load

    loaded = load(scene)
    if out is not None:
        _check_writable(out, scene)
    from priorpad.terminal import compute, report

    summary = compute(loaded).summary
    document = jsonlib.dumps(summary, indent=2, allow_nan=False)
    print(document if json else report(summary))
    if out is not None:
        try:
            out.write_text(document + "\n", encoding="utf-8")
        except OSError as error:
            raise InputError(f"--out: cannot write {str(out)!r}: {error.strerror}.") from None


def _check_writable(out: Path, scene: str) -> None:
    """Before the run, so that a slip costs neither the wait nor the scene."""
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"--out: {str(out)!r} is not a file in an existing folder.")
    if out.resolve() == Path(scene).resolve():
        raise InputError(f"--out: {str(out)!r} is the scene itself, which would be lost.")


def main() -> None:
    try:
        app(exit_on_error=False, print_error=False)
    except (InputError, CycloptsError) as error:
        print(f"priorpad: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
