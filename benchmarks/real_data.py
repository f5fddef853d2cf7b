"""Cross-validation beside a Gaussian process and a GAM: `python -m benchmarks.real_data [NAME…]`.

PRIORPAD_PEERS names a Python that has scikit-learn and pyGAM.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

from benchmarks.data import DATA
from benchmarks.real_tables import CASES, Case, Scores, mean_and_error, our_scores, scored, table_of
from priorpad.core.arrays import Floats

FOLDS = 5
MODELS = ("ours", "GP", "GAM", "ours, belief", "GAM, belief")
_DRAWS = 4_000


def _sizes(case: Case, rows: pd.DataFrame) -> Floats:
    column = case.output.get("trials") or case.output.get("exposure")
    return rows[column].to_numpy(float) if column else np.ones(len(rows))


def _task(case: Case, fitted: pd.DataFrame, held: pd.DataFrame) -> dict[str, Any]:
    """The peers get the same log axes as we do."""
    x = pd.get_dummies(pd.concat([fitted, held])[case.inputs], drop_first=True).to_numpy(float)
    x = np.log(x) if case.log_input else x
    y = fitted[case.output["name"]].to_numpy(float)
    guide = case.guide
    return {
        "family": case.output.get("type", "regression"),
        "x": x[: len(fitted)].tolist(),
        "y": (np.log(y) if "scale" in case.output else y).tolist(),
        "size": _sizes(case, fitted).tolist(),
        "new": x[len(fitted) :].tolist(),
        "monotone": guide
        and [case.inputs.index(guide.lstrip("-")), "monotonic_dec" if "-" in guide else "monotonic_inc"],
    }


def _ask_peers(python: str, tasks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        asked = Path(folder) / "tasks.json"
        answered = Path(folder) / "answers.json"
        asked.write_text(json.dumps(tasks))
        script = Path(__file__).with_name("peers_side.py")
        subprocess.run([python, script, asked, answered], check=True, stdout=subprocess.DEVNULL)
        return json.loads(answered.read_text())


def _peer_scores(case: Case, answer: dict[str, Any], held: pd.DataFrame) -> Scores:
    y = held[case.output["name"]].to_numpy(float)
    mean = np.array(answer["mean"])
    deviation = np.hypot(answer["sd"], answer["noise"])
    rng = np.random.default_rng(0)
    family = case.output.get("type")
    if family is None:
        law = (
            stats.lognorm(deviation, scale=np.exp(mean))
            if "scale" in case.output
            else stats.norm(mean, deviation)
        )
        return scored(law.logpdf(y)[None], law.rvs((_DRAWS, len(y)), rng), y)
    linear = np.clip(mean + deviation * stats.norm.ppf((np.arange(_DRAWS)[:, None] + 0.5) / _DRAWS), -30, 20)
    size = _sizes(case, held)
    law = (
        stats.poisson(size * np.exp(linear))
        if family == "count"
        else stats.binom(size.astype(int), expit(linear))
    )
    return scored(law.logpmf(y), law.rvs(random_state=rng), y)


def cross_validate(name: str, python: str) -> tuple[dict[str, Scores], int]:
    """Each model's scores for all rows, and how many of our fits did not converge."""
    case = CASES[name]
    table = table_of(name)
    fold = np.random.default_rng(0).permutation(len(table)) % FOLDS
    splits = [(table[fold != each], table[fold == each]) for each in range(FOLDS)]
    answers = _ask_peers(python, [_task(case, *split) for split in splits])
    found = defaultdict(list)
    unsettled = 0
    for (fitted, held), peers in zip(splits, answers, strict=True):
        for label, (scores, converged) in our_scores(name, fitted, held).items():
            found[label].append(scores)
            unsettled += not converged
        for label, answer in peers.items():
            found[label].append(_peer_scores(case, answer, held))
    return {label: Scores(*np.concatenate(parts, axis=1)) for label, parts in found.items()}, unsettled


def _lead(scores: dict[str, Scores], ours: str, peers: tuple[str, ...]) -> Floats:
    """Row by row, over the peer that has the better mean."""
    best = max(peers, key=lambda peer: scores[peer].log_score.mean())
    return scores[ours].log_score - scores[best].log_score


def _cell(scores: Scores) -> str:
    return f"{scores.log_score.mean():.2f}, {scores.covered.mean():.0%}"


def main() -> None:
    python = os.environ.get("PRIORPAD_PEERS")
    if python is None or not (DATA / "real").is_dir():
        print("This needs PRIORPAD_PEERS and the real tables: see docs/benchmarks.md.")
        return
    print("| Table |", " | ".join(MODELS), "| Lead | Lead, belief | Not converged |\n" + "|---" * 9 + "|")
    leads = []
    for name in sys.argv[1:] or CASES:
        scores, unsettled = cross_validate(name, python)
        cells = [_cell(scores[label]) if label in scores else "" for label in MODELS]
        leads.append(_lead(scores, "ours", ("GP", "GAM")))
        believed = CASES[name].guide and mean_and_error(_lead(scores, "ours, belief", ("GP", "GAM, belief")))
        print(
            "|",
            " | ".join([name, *cells, mean_and_error(leads[-1]), believed or "", str(unsettled)]),
            "|",
            flush=True,
        )
    ahead = sum(lead.mean() > 0 for lead in leads)
    level = sum(lead.mean() >= -stats.sem(lead) for lead in leads)
    print(f"\nWith no belief: ahead on {ahead} of {len(leads)}, and no more than an error behind on {level}.")
    sys.exit(int(level < len(leads) or 2 * ahead < len(leads)))


if __name__ == "__main__":
    main()
