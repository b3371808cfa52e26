"""Rows as RAGAS, DeepEval, Phoenix, pandas and LangChain really leave them."""

import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from flowtrust.errors import FlowtrustError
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


@pytest.mark.parametrize("column", ["actual_output", "response", "output"])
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


def test_phoenixs_output_is_the_answer_and_its_bars_are_text(read):
    example = read(input="Q", output="A", context="mill | 1204")
    assert (example.answer, example.passages) == ("A", ("mill | 1204",))


def test_ideal_passages_alone_are_refused_beside_an_answer_unless_chosen(read, tmp_path):
    assert "the ideal passages" in str(read(user_input="Q", response="A", reference_contexts=A))
    [chosen] = read_examples(next(tmp_path.iterdir()), {"context": "reference_contexts"})
    assert chosen.passages == (A,)


CASE = {
    "input": "Q",
    "actualOutput": "A",
    "retrievalContext": [f"deepeval_source=mill, old.md,deepeval_context={A}\n{B}", B],
}
RUN = {"testCases": [CASE], "conversationalTestCases": [], "metricsScores": [{"metric": "m"}]}


@pytest.mark.parametrize("run", [RUN, {"testRunData": RUN}])
@pytest.mark.parametrize("indent", [None, 1])
def test_a_deepeval_run_gives_its_cases_with_sources_as_ids(tmp_path, run, indent):
    (file := tmp_path / "run.json").write_text(json.dumps(run, indent=indent))
    [example] = read_examples(file)
    assert (example.passages, example.passage_ids) == ((f"{A}\n{B}", B), ("mill, old.md", None))


@pytest.mark.parametrize("more", [{"conversationalTestCases": [{"turns": []}]}, {"dev": [CASE]}])
def test_a_second_list_of_rows_is_not_passed_over(tmp_path, more):
    (file := tmp_path / "run.json").write_text(json.dumps(RUN | more))
    with pytest.raises(FlowtrustError, match="several lists"):
        list(read_examples(file))


@pytest.fixture(params=["jsonl", "json", "csv", "parquet"])
def read_nested(request, tmp_path):
    """Reads one row whose cells are lists and objects."""

    def read(row, columns=None):
        path = tmp_path / f"a.{request.param}"
        if request.param == "parquet":
            pq.write_table(pa.Table.from_pylist([row]), path)
        elif request.param == "csv":
            with path.open("w", newline="") as file:
                csv.writer(file).writerows([row, map(json.dumps, row.values())])
        else:
            path.write_text(json.dumps(row))
        [example] = read_examples(path, columns)
        return example

    return read


@pytest.mark.parametrize(
    ("turns", "passages"),
    [
        ([("human", "Q"), ("ai", ""), ("tool", A), ("tool", B), ("ai", "A")], (A, B)),
        ([("human", "P"), ("tool", B), ("human", "Q"), ("tool", A), ("ai", "A")], (A,)),
        ([("human", "P"), ("tool", B), ("ai", "O"), ("human", "Q"), ("ai", "A")], (B,)),
        ([("human", "Q"), ("tool", A), ("ai", "A"), ("tool", B)], (A,)),
    ],
)
def test_the_tools_turns_before_the_answer_are_the_passages(read_nested, turns, passages):
    example = read_nested({"user_input": [{"type": who, "content": text} for who, text in turns]})
    assert (example.question, example.passages, example.answer) == ("Q", passages, "A")


def test_dots_reach_nested_fields(read_nested):
    row = {
        "Inputs": {"question": "Q", "rag.docs": [A, B], "run": 7},
        "outputs": {"choices": [{"text": "draft"}, {"text": "A"}]},
    }
    columns = {"question": "inputs.question", "context": "inputs.rag.docs", "id": "inputs.run"}
    example = read_nested(row, columns | {"answer": "outputs.choices.-1.text"})
    assert (example.question, example.passages, example.answer, example.id) == ("Q", (A, B), "A", 7)
    with pytest.raises(FlowtrustError, match=r"no row has the column 'outputs\.text'"):
        read_nested(row, columns | {"answer": "outputs.text"})
