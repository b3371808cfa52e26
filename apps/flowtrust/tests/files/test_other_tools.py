"""Rows as RAGAS, DeepEval, pandas and LangChain really leave them."""

import csv
import json

import pytest
from flowtrust.files.reading import read_examples

A, B = "Odo built the mill.", "It's of stone [sic]."
TABLE = "| part | year |\n|---|:-:|\n| mill | 1204 |"


@pytest.fixture(params=["jsonl", "csv"])
def read(request, tmp_path):
    """Reads one row, whose strings are the same in both formats."""

    def read(**row):
        with (path := tmp_path / f"a.{request.param}").open("w", newline="") as file:
            if request.param == "csv":
                csv.writer(file).writerows([row, row.values()])
            else:
                json.dump(row, file)
        [example] = read_examples(path)
        return example

    return read


@pytest.mark.parametrize(
    ("cell", "passages"),
    [
        (repr([A, B]), (A, B)),
        (f"[{A!r}\n {B!r}]", (A, B)),
        (f"[np.str_({A!r}), np.str_({B!r})]", (A, B)),
        (repr([A, None, B]), (A, "", B)),
        (repr([[A, B]]), (A, B)),
        (repr([{"page_content": A, "metadata": {"page": 1}}, {"text": B}]), (A, B)),
        (f"[Document(metadata={{}}, page_content={A!r}), Document(page_content={B!r})]", (A, B)),
        ("[]", ()),
    ],
)
def test_a_printed_list_gives_its_passages(read, cell, passages):
    assert read(question="Q", contexts=cell, answer="A").passages == passages


@pytest.mark.parametrize(
    "text",
    ["[1] Odo.", '["Stop"] he said.', "[[Odo]] built it.", "[1, 2]", '[{"port": 80}]', "a|b"],
)
def test_text_that_only_looks_like_a_list_stays_one_passage(read, text):
    assert read(question="Q", context=text).passages == (text,)


@pytest.mark.parametrize(
    ("cell", "fault"),
    [
        (repr([A, A])[:-6], "is cut off"),
        (f"[{A!r} ... {B!r}]", "is cut off"),
        (f"[{A!r}, ...]", "is cut off"),
        (f"[{A!r}, open('x', 'w')]", "can't be read"),
    ],
)
def test_a_broken_list_is_never_one_raw_passage(read, cell, fault):
    assert f"'context' is a printed list that {fault}" in str(read(question="Q", contexts=cell))


@pytest.mark.parametrize(
    "passages", [(A, B), (TABLE,), (A, TABLE, B), (f"Years:\n{TABLE}\nNo more.", A), (TABLE, TABLE)]
)
@pytest.mark.parametrize("column", ["retrieval_context", "retrievalContext", "context"])
def test_deepevals_bars_part_passages_and_leave_tables_whole(read, passages, column):
    example = read(input="Q", actualOutput="A", expectedOutput="G", **{column: "|".join(passages)})
    assert (example.passages, example.answer, example.answers) == (passages, "A", ("G",))


@pytest.mark.parametrize("nothing", [None, "", [], [""]])
def test_the_ideal_passages_never_stand_in_for_an_empty_retrieval(read, nothing):
    assert not read(input="Q", actual_output="A", retrieval_context=nothing, context=A).retrieved
    ragas = {"retrieved_contexts": nothing, "reference_contexts": A}
    assert not read(user_input="Q", response="A", **ragas).retrieved


def test_with_no_answer_the_model_answers_from_the_ideal_passages(read):
    assert read(input="Q", retrieval_context=None, context=A).passages == (A,)


@pytest.mark.parametrize("column", ["actual_output", "response"])
def test_an_empty_answer_is_not_replaced(read, column):
    assert read(question="Q", context=A, **{column: ""}).answer == ""


@pytest.mark.parametrize(
    ("gold", "answers"),
    [
        ("['1204', 'in 1204']", ("1204", "in 1204")),
        ("[]", ()),
        (" ", None),
        ([""], None),
        ("nan", None),
    ],
)
def test_gold_answers_in_a_string_and_blank_ones(read, gold, answers):
    assert read(question="Q", context=A, ground_truth=gold).answers == answers
