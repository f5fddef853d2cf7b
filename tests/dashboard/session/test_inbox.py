"""Events from the browser."""

from priorpad.dashboard.session.editor import Inbox


def test_resent_events_are_taken_once_and_only_for_their_own_visit():
    inbox = Inbox("mine")
    assert inbox.take({"token": "mine", "events": [{"n": 1}]}) == [{"n": 1}]
    assert inbox.take({"token": "mine", "events": [{"n": 1}, {"n": 2}]}) == [{"n": 2}]
    assert inbox.take({"token": "other", "events": [{"n": 3}]}) == []
