from random import Random

import pytest
from repro.data.claims.fact_edits import edit
from repro.data.claims.rewording import reword
from repro.data.claims.statements import as_statement


@pytest.mark.parametrize(
    ("kind", "sentence", "more", "expected"),
    [
        ("number-digits", "The hall has 27 doors.", "", "The hall has [72] doors."),
        ("number-passage", "The hall has 27 doors.", "We met 35 men.", "The hall has [35] doors."),
        ("unit", "The trip takes 3 hours.", "", "The trip takes 3 [days]."),
        ("name-passage", "It was made in Peru.", "Chile is far.", "It was made in [Chile]."),
        ("negation-removed", "The team did not win it.", "", "The team [won] it."),
        ("antonym", "It is an easy climb.", "", "It is a [difficult] climb."),
        ("swapped-roles", "Spain sold it to Peru.", "", "[Peru] sold it to [Spain]."),
        ("unseen:compass", "It lies north of here.", "", "It lies [south] of here."),
        ("number-digits", "The hall has over 72 doors.", "", None),
        ("number-digits", "The hall has 27 doors.", "Now the hall has 72 doors.", None),
        ("swapped-roles", "Spain and Peru signed it.", "", None),
        ("negation-added", "Some doors are red.", "", None),
        ("negation-removed", "The hall is not open yet.", "", None),
    ],
)
def test_an_edit_is_marked_exactly_and_never_made_if_it_may_be_true(kind, sentence, more, expected):
    edited = edit(kind, sentence, f"{sentence} {more}", Random(0))
    text = edited and edited.text
    for fault in reversed(edited.faults if edited else ()):
        text = f"{text[: fault.start]}[{text[fault.start : fault.end]}]{text[fault.end :]}"
    assert text == expected


def test_rewording_varies_the_words_and_keeps_the_facts():
    sentence = "In 1901, the town built 12 bridges (all of stone)."
    wordings = {reword(sentence, sentence, Random(seed)) for seed in range(60)}
    assert "The town constructed twelve bridges in 1901." in wordings
    assert all("1901" in text and ("12" in text or "twelve" in text) for text in wordings)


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
