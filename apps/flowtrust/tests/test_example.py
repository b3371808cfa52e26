import pytest
from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.limits import MAX_CHARACTERS, MAX_PASSAGES

ROW = {"question": "Who?", "context": "Rollo."}


def test_a_full_row_keeps_its_blank_passage():
    row = {"context": ["", "Rollo."], "id": "007", "answer": 3, "correct": 0, "group": 2, "x": 1}
    assert Example.from_row(ROW | row) == Example(
        "Who?", ("", "Rollo."), "007", "3", None, False, "2"
    )


@pytest.mark.parametrize(
    ("given", "gold"),
    [
        (None, None),
        (float("nan"), None),
        ([], ()),
        ("", None),
        ([" "], None),
        ("Rollo", ("Rollo",)),
        (0, ("0",)),
        ([1969.0, 3.5, "x"], ("1969", "3.5", "x")),
        ({"text": ["a", "b"], "answer_start": [0, 1]}, ("a", "b")),
        ({"text": []}, ()),
        ([{"text": "a", "answer_start": 0}], ("a",)),
    ],
)
def test_forms_of_gold_answers(given, gold):
    assert Example.from_row(ROW | {"answers": given}).answers == gold


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("question", None, "missing"),
        ("question", " \n", "empty"),
        ("question", 7, "must be text"),
        ("question", "a\ud800", "character 2 is the lone surrogate"),
        ("context", [], "empty"),
        ("context", ["", " "], "empty"),
        ("context", ["a", None], "not null"),
        ("context", 7, "list of texts"),
        ("context", {"text": "a", "title": "t" * 1_000_000}, "title' has 1,000,000 characters"),
        ("context", {"text": "a", "id": "i" * 2001}, "id' has 2,001 characters"),
        ("correct", True, "but no 'answer'"),
        ("unsupported", [], "but no 'answer'"),
        ("context", ["a"] * (MAX_PASSAGES + 1), "10,001 entries"),
        ("context", ["a" * MAX_CHARACTERS, "b"], "2,000,001 characters"),
        ("id", True, "whole number"),
        ("answer", ["a"], "must be text"),
        ("answers", {"value": "a"}, "must be text"),
        ("correct", 2, "true, false, 1 or 0"),
        ("group", "\udc80", "surrogate"),
    ],
)
def test_an_error_names_the_field_and_cause(field, value, cause):
    with pytest.raises(FlowtrustError, match=f"'{field}.*{cause}"):
        Example.from_row(ROW | {field: value})


def test_a_label_may_say_what_it_is_for():
    labelled = ROW | {"answer": "Rollo.", "correct": True}
    assert Example.from_row(labelled | {"use": " Learn"}).use == "learn"
    assert Example.from_row(ROW | {"use": "outdoors"}).use is None
    with pytest.raises(FlowtrustError, match="'use' must be"):
        Example.from_row(labelled | {"use": "certfy"})


def test_blank_groups_do_not_become_one_group():
    assert [Example.from_row(ROW | {"group": g}).group for g in (" ", " a ")] == [None, "a"]


def test_a_string_is_not_taken_for_its_characters():
    with pytest.raises(FlowtrustError, match="tuple of texts"):
        Example("Who?", "Rollo.")
