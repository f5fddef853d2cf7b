import threading
from itertools import count

from priorpad.dashboard.jobs import Job, Runner


def test_a_newer_subject_retires_the_older_run_and_stop_ends_the_last():
    runner, subject = Runner(), object()
    first = runner.follow(subject, count, lambda: None)
    assert runner.follow(subject, count, lambda: None) is first
    second = runner.follow(object(), count, lambda: None)
    first.wait(30)
    assert (first.finished, second.finished) == (True, False)
    runner.stop()
    second.wait(30)
    assert second.finished


def test_coming_back_to_a_finished_run_stops_the_other_and_computes_nothing():
    runner, subject = Runner(), object()
    first = runner.follow(subject, lambda: [1], lambda: None)
    first.wait(30)
    other = runner.follow("another page", count, lambda: None)
    assert runner.follow(subject, count, lambda: None) is first
    other.wait(30)
    assert other.finished


def test_a_paused_job_holds_its_snapshot_until_resumed():
    go, seen = threading.Event(), threading.Event()

    def snapshots():
        go.wait()
        yield from range(5)

    job = Job(snapshots, seen.set)
    job.toggle_pause()
    go.set()
    seen.wait(30)
    job.wait(0.2)
    assert (job.paused, job.latest) == (True, 0)
    job.toggle_pause()
    job.wait(30)
    assert (job.finished, job.latest) == (True, 4)


def test_a_failure_is_logged_and_flagged(caplog):
    job = Job(lambda: [1 / 0], lambda: None)
    job.wait(30)
    assert job.failed
    assert "ZeroDivisionError" in caplog.text
