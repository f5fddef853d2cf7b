"""The status line, findings with their remedies, and messages in the words of the page."""

from types import SimpleNamespace

import pytest

from priorpad import load
from priorpad.core.findings import Code, Finding, Remedy
from priorpad.dashboard.session.sketch_editor import SketchEditor
from priorpad.dashboard.session.status import in_words, status_texts
from tests.scenes import line, rises, rows


@pytest.mark.parametrize(
    ("message", "start"),
    [
        ("beliefs[1]: no.", "Belief 2: no"),
        ("beliefs[0].region: no.", "Belief 1, region: no"),
        ("inputs[0].range: no.", "Input 1, range: no"),
        ("prior_region: no.", "Prior region: no"),
        ("questions[2]: no.", "Question 3: no"),
        ("network.hidden[1]: no.", "Units in each hidden layer: no"),
        ("inference.samples_per_region: no.", "Samples per region: no"),
        ("inference.epsilon: no.", "ε: no"),
        ("data: rows[3], column 'a_b': no.", "Data: row 4, column 'a_b': no"),
        ("'a_b[1]' is no name: really.", "'a_b[1]' is no name"),
    ],
)
def test_messages_name_their_place_in_the_pages_words(message, start):
    assert in_words(message).startswith(start)


def texts(*findings, ended=True):
    job = SimpleNamespace(succeeded=ended, finished=ended, failed=False, paused=False, queued=False)
    return status_texts([job], findings, "still settling")


@pytest.mark.parametrize(
    ("severities", "ended", "style"),
    [
        ([], True, "good"),
        (["note"], True, "good"),
        (["note", "caution"], True, "doubt"),
        (["caution", "invalid"], True, "bad"),
        ([], False, "busy active"),
        (["invalid"], False, "bad active"),
    ],
)
def test_the_tick_is_green_only_if_nothing_stands_against_the_answer(severities, ended, style):
    found = texts(*(Finding(Code.NOT_CONVERGED, severity, "Words.") for severity in severities), ended=ended)
    assert found["status"][0].style == f"status {style}" and len(found["findings"]) == len(severities)


def test_a_remedy_comes_first_and_is_one_undo_step_and_only_the_runs_own_are_taken():
    editor = SketchEditor(load(line(rises(), data=rows((1, 2), (2, 3)))))
    before = editor.scene
    remedy = Remedy("Mend it", {"output.heavy_tails": True, "beliefs.0.enabled": False})
    findings = [
        Finding(Code.NOT_CONVERGED, "invalid", "Bad."),
        Finding(Code.LOW_ESS, "caution", "Odd.", remedy=remedy),
    ]
    label, key, _ = texts(*findings)["findings"][0].button
    editor.take_remedy(key, findings[:1])
    assert (label, editor.scene) == ("Mend it", before)
    editor.take_remedy(key, findings)
    assert editor.scene.output.heavy_tails and not editor.scene.beliefs[0].enabled
    editor.undo()
    assert editor.scene == before and not editor.can_undo
