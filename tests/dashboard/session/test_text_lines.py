"""Messages in the words of the page."""

import pytest

from priorpad.dashboard.session.text_lines import in_words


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
