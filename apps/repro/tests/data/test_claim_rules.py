from random import Random

import pytest
from repro.data.claims.fact_edits import edit
from repro.data.claims.statements import as_statement


@pytest.mark.parametrize(
    ("kind", "sentence", "more", "expected"),
    [
        ("number-digits", "The hall has 27 doors.", "", "The hall has [72] doors."),
        ("unit", "The trip takes 3 hours.", "", "The trip takes 3 [days]."),
        ("number-digits", "The hall has over 72 doors.", "", None),
        ("number-digits", "The hall has 27 doors.", "Now the hall has 72 doors.", None),
    ],
)
def test_an_edit_is_marked_exactly_and_never_made_if_it_may_be_true(kind, sentence, more, expected):
    edited = edit(kind, sentence, f"{sentence} {more}", Random(0))
    text = edited and edited.text
    for fault in reversed(edited.faults if edited else ()):
        text = f"{text[: fault.start]}[{text[fault.start : fault.end]}]{text[fault.end :]}"
    assert text == expected


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("Who built the mill?", "Ada Holm", "Ada Holm built the mill."),
        ("When did the mill open?", "1901", "The mill opened in 1901."),
        ("When was the mill sold?", "3 May 1950", "The mill was sold on 3 May 1950."),
        ("How many wheels does the mill have?", "Two", "The mill has two wheels."),
        ("Why did the mill close?", "a flood", None),
    ],
)
def test_statements(question, answer, expected):
    assert as_statement(question, answer) == expected
