"""The loop that grows a run, with a stand-in for an engine that simulates nothing."""

from dataclasses import dataclass, field, replace

import pytest

from priorpad.core.romc.driver import Budget, Progress, drive
from priorpad.core.romc.result import SimulatorResult

SEEDS_A_ROUND = 10
CALLS_A_ROUND = 1_000


@dataclass
class SteadyEngine:
    budget: Budget
    ess_a_round: float
    waiting: bool = False  # whether it has accepted seeds that are not yet sampled
    rounds: int = 0
    run: SimulatorResult = field(default_factory=lambda: SimulatorResult(None, ()))

    def prepare(self):
        yield replace(self.run, doing="pilot")
        return self

    def progress(self):
        ess = self.rounds * self.ess_a_round
        return Progress(
            ess,
            promising=ess > 0 or self.waiting,
            seeds=self.rounds * SEEDS_A_ROUND,
            simulator_calls=self.rounds * CALLS_A_ROUND,
        )

    def grow(self):
        self.rounds += 1
        yield replace(self.run, doing=f"round {self.rounds}")

    def finish(self):
        self.run = replace(self.run, recorded=("finished",))
        yield replace(self.run, doing="finishing")


@pytest.mark.parametrize(
    ("budget", "ess_a_round", "reason", "rounds"),
    [
        (Budget(100), 25, "enough", 4),
        (Budget(100), 30, "enough", 4),
        (Budget(0), 30, "enough", 0),
        (Budget(100, most_rounds=4), 25, "enough", 4),
        (Budget(100, hopeless_seeds=30), 0, "hopeless", 3),
        (Budget(100, hopeless_rounds=8), 0, "hopeless", 8),
        (Budget(100, hopeless_seeds=30, most_seeds=70), 0.01, "budget", 7),
        (Budget(100, most_rounds=5), 1, "budget", 5),
        (Budget(100, most_calls=2_500), 1, "budget", 3),
        (Budget.exactly(seeds=60), 1e9, "budget", 6),
        (Budget.exactly(seeds=60), 0, "budget", 6),
    ],
)
def test_a_run_stops_at_the_first_round_that_gives_a_reason(budget, ess_a_round, reason, rounds):
    engine = SteadyEngine(budget, ess_a_round)
    *_, result = drive(engine.prepare())
    assert result.stop_reason == reason
    assert engine.rounds == rounds


def test_a_run_whose_accepted_seeds_still_wait_is_not_hopeless():
    engine = SteadyEngine(Budget(100, hopeless_seeds=30, most_seeds=70), 0, waiting=True)
    *_, result = drive(engine.prepare())
    assert result.stop_reason == "budget"


def test_every_snapshot_is_passed_on_and_only_the_last_is_done():
    *earlier, result = drive(SteadyEngine(Budget(2), 1).prepare())
    assert [run.doing for run in earlier] == ["pilot", "round 1", "round 2", "finishing"]
    assert not any(run.done or run.stop_reason for run in earlier)
    assert result.done
    assert result.recorded == ("finished",)


def test_nothing_grows_until_the_next_snapshot_is_asked_for():
    engine = SteadyEngine(Budget(100), 1)
    snapshots = drive(engine.prepare())
    next(snapshots)
    assert engine.rounds == 0
    next(snapshots)
    assert engine.rounds == 1
