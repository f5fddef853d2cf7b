"""What a true monotone belief is worth at 5, 10, 20 and 50 rows: `python -m benchmarks.learning_curve`.

The noise is constant, as so few rows could not show it vary.
"""

import sys

import numpy as np

from benchmarks.data import DATA
from benchmarks.real_tables import mean_and_error, our_scores, table_of

TABLES = ("auto", "dnase", "gag")
SIZES = (5, 10, 20, 50)
REPEATS = 8


def main() -> None:
    if not (DATA / "real").is_dir():
        print("The real tables are not here: see docs/benchmarks.md.")
        return
    print("| Table | Rows | Log score, coverage | With the belief | Gain, nats a row | Not converged |")
    print("|---" * 6 + "|")
    for name in sys.argv[1:] or TABLES:
        table = table_of(name)
        for size in SIZES:
            runs = []
            for repeat in range(REPEATS):
                shuffled = table.sample(frac=1, random_state=repeat)
                runs.append(our_scores(name, shuffled[:size], shuffled[max(SIZES) :], noise_varies=False))
            # (repeats, 2): the mean log score and the coverage.
            free, believed = (
                np.array([np.mean(run[label][0], axis=1) for run in runs])
                for label in ("ours", "ours, belief")
            )
            cells = [f"{each[:, 0].mean():.2f}, {each[:, 1].mean():.0%}" for each in (free, believed)]
            unsettled = sum(not converged for run in runs for _, converged in run.values())
            gain = mean_and_error(believed[:, 0] - free[:, 0])
            print(f"| {name} | {size} | {' | '.join(cells)} | {gain} | {unsettled} |", flush=True)


if __name__ == "__main__":
    main()
