"""Shared runs, their turns, and visitors' holds on them."""

import threading
import time
import weakref
from itertools import count
from types import SimpleNamespace

import pytest

from priorpad.dashboard.server import jobs, runs
from priorpad.dashboard.server.jobs import Job, ReportOn, Runner
from priorpad.dashboard.server.runs import Scheduler
from priorpad.dashboard.session.status import status_texts


def ignore():
    pass


@pytest.fixture(autouse=True)
def started(monkeypatch):
    """A subject is a function that gives the snapshots. Lists those that were started."""
    subjects = []
    monkeypatch.setattr(jobs, "_SERVER", runs.Runs())
    monkeypatch.setattr(
        jobs, "stream", lambda subject, focus, evaluate: subjects.append(subject) or subject()
    )
    return subjects


def follow(runner, subject):
    return runner.follow([subject], ignore)[0]


def until(condition):
    assert any(condition() or time.sleep(0.01) for _ in range(3_000))


def threads():
    return sum(thread.name == "priorpad-run" for thread in threading.enumerate())


def test_a_newer_subject_retires_the_older_run_and_stop_ends_the_last():
    runner = Runner()
    before = threads()
    first = follow(runner, count)
    assert follow(runner, count) is first
    second = follow(runner, lambda: count(1))
    assert (first.retired, second.finished) == (True, False)
    runner.stop()
    until(lambda: threads() <= before)


def test_a_report_starts_from_the_finished_fit_and_stops_without_it(started):
    ending = threading.Event()

    def fit():
        while not ending.wait(0.01):
            yield None
        yield count

    runner = Runner()
    fitting, report = runner.follow([fit, ReportOn(fit)], ignore)
    until(lambda: started)
    assert report.blocked and started == [fit]
    ending.set()
    until(lambda: report.latest)
    assert started == [fit, count] and runner.follow([fit], ignore) == [fitting] and report.retired


def test_visitors_with_one_scene_share_a_run_that_goes_on_while_any_of_them_wants_it(started):
    one = Runner()
    other = Runner()
    paused = follow(one, count)
    going = follow(other, count)
    paused.toggle_pause()
    held = paused.latest
    until(lambda: (going.latest or 0) > (held or 0) + 5)
    assert (paused.latest, paused.paused, started) == (held, True, [count])
    going.toggle_pause()
    time.sleep(0.2)
    reached = going._run.latest
    time.sleep(0.2)
    assert going._run.latest == reached
    one.stop()
    going.toggle_pause()
    until(lambda: going.latest > reached)
    other.stop()


def test_finished_runs_are_kept_within_bounds(started):
    def finish(subject):
        job = follow(Runner(), subject)
        job.wait(30)
        return job.latest

    subjects = [lambda n=n: [n] for n in range(runs.KEPT_RUNS + 1)]
    assert [finish(subject) for subject in [*subjects, subjects[-1], subjects[0]]][-2:] == [runs.KEPT_RUNS, 0]
    assert started == [*subjects, subjects[0]]

    def huge():
        return [SimpleNamespace(nbytes=runs.KEPT_BYTES + 1)]

    runner = Runner()
    first = follow(runner, huge)
    first.wait(30)
    follow(runner, "".split)
    assert follow(runner, huge) is first
    finish(huge)
    assert started.count(huge) == 2


@pytest.mark.long
def test_kept_runs_are_bounded_by_their_bytes_and_the_least_recently_used_goes(started):
    first, second, third = [lambda: [SimpleNamespace(nbytes=0.4 * runs.KEPT_BYTES)] for _ in range(3)]
    for subject in [first, second, first, third, first, second]:
        follow(Runner(), subject).wait(30)
    assert started == [first, second, third, second]


def test_first_frames_go_in_order_before_refinement_and_then_whoever_has_had_least(monkeypatch):
    monkeypatch.setattr("priorpad.dashboard.server.runs._LONG_TURN", 300)
    turns = Scheduler(seats=1)
    order = []

    def take(name, refining, used):
        turns.take(name, refining=refining, used=used, on_wait=lambda: True)
        order.append(name)
        turns.leave(name)

    places = [
        ("heavy", True, 9.0),
        ("light", True, 0.1),
        ("early", False, 0.2),
        ("late", False, 0),
    ]
    waiting = [threading.Thread(target=take, args=place) for place in places]
    turns.take("first", refining=True, used=0, on_wait=lambda: True)
    for queued, thread in enumerate(waiting, start=1):
        thread.start()
        until(lambda queued=queued: len(turns._queue) == queued)
    take("first", True, 1.0)
    for thread in waiting:
        thread.join(30)
    assert order == ["early", "late", "light", "first", "heavy"]


@pytest.mark.parametrize(
    ("own", "others", "charged"), [(0.1, 1.9, 0.1), (2, 2, 2), (0, 0, 2)], ids=["crowded", "busy", "waiting"]
)
def test_a_first_frame_is_not_charged_for_other_threads(monkeypatch, own, others, charged):
    clocks = dict.fromkeys(["monotonic", "thread_time", "process_time"], 5)
    for name in clocks:
        monkeypatch.setattr(runs, name, lambda name=name: clocks[name])
    cost = runs._stopwatch()
    clocks.update(monotonic=7, thread_time=5 + own, process_time=5 + own + others)
    assert cost() == pytest.approx(charged)


def test_a_run_that_has_to_wait_says_so_until_its_turn_comes(monkeypatch):
    monkeypatch.setattr("priorpad.dashboard.server.runs._LONG_TURN", 300)
    monkeypatch.setattr("priorpad.dashboard.server.runs._PATIENCE", 0)
    jobs._SERVER._scheduler = Scheduler(seats=1)
    release = threading.Event()
    entered = threading.Event()
    follow(Runner(), lambda: [entered.set(), release.wait(60)])
    entered.wait(30)
    job = follow(Runner(), lambda: [1])
    until(lambda: job.queued)
    assert "waiting its turn" in status_texts([job], [], "starting")["status"][0].text
    release.set()
    job.wait(30)
    assert (job.latest, job.queued) == (1, False)


def test_runs_stuck_in_long_turns_do_not_keep_a_newcomer_out():
    release = threading.Event()
    stuck = [follow(Runner(), lambda: [release.wait(60)]) for _ in range(3)]
    newcomer = follow(Runner(), lambda: [1])
    newcomer.wait(30)
    assert newcomer.latest == 1 and not any(job.finished for job in stuck)
    release.set()


def test_a_failure_is_logged_and_flagged(caplog):
    job = Job("subject", lambda run: [1 / 0], ignore)
    job.wait(30)
    assert job.failed
    assert "ZeroDivisionError" in caplog.text


def test_a_closed_tab_keeps_no_snapshot_of_its_unfinished_run():
    class Snapshot:
        pass

    runner = Runner()
    job = follow(runner, lambda: (Snapshot() for _ in count()))
    until(lambda: job.latest)
    job.toggle_pause()
    shown = weakref.ref(job.latest)
    runner.stop()
    until(lambda: shown() is None)
