"""A server whose runs stay under way until a test lets them go, so that no click races a run's end."""

import os
import sys
import time
from pathlib import Path

import numpy as np

from priorpad.cli import main

SERVE_HELD = (sys.executable, __file__, "serve", "--no-browser", "--port")
RELEASED = "PRIORPAD_RELEASED_SEEDS"  # names a folder, with a file for each seed whose runs may go on


def has_something_to_show(snapshot):
    sweep = snapshot.scene.evaluation and snapshot.scene.evaluation.sweep
    return bool(snapshot.trials) if sweep else snapshot.showable


def held(stream, released):
    """A held run repeats its snapshot. Like a real one, it works on without holding the GIL."""
    numbers = np.random.default_rng(0).random(500_000)

    def held_stream(model, focus, **options):
        for snapshot in stream(model, focus, **options):
            yield snapshot
            while has_something_to_show(snapshot) and not (released / str(model.scene.seed)).exists():
                np.sort(numbers)
                time.sleep(0.01)
                yield snapshot

    return held_stream


if __name__ == "__main__":
    from priorpad.dashboard.server import jobs

    jobs.stream = held(jobs.stream, Path(os.environ[RELEASED]))
    main()
