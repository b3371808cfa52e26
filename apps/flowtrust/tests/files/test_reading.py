import io
import json
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.files import formats
from flowtrust.files.reading import read_examples

ROWS = [
    {"id": "007", "question": "Who?", "context": ["NA"], "answers": ["é"], "correct": True},
    {"id": None, "question": "Why?", "context": ["a", "b"], "answers": [], "correct": None},
]
ROWS = [row | {"answer": answer} for row, answer in zip(ROWS, ["A", None], strict=True)]
CLEAN = [
    Example("Who?", ("NA",), "007", "A", answers=("é",), correct=True),
    Example("Why?", ("a", "b"), 2, answers=()),
]
JSONL = "".join(json.dumps(row) + "\n" for row in ROWS)
CSV = "id,question,context,answers,correct,answer\n007,Who?,NA,é,TRUE,A\n,Why?,['a' 'b'],[],,\n"
GOOD = '{"question": "Q", "context": "C"}\n'


@pytest.fixture
def read(tmp_path):
    def read(name, content, columns=None):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_examples(path, columns))

    return read


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", JSONL),
        ("a.JSONL", "\ufeff\n" + JSONL.replace("\n", "\r\n \r\n")),
        ("a.json", JSONL),
        ("a.json", json.dumps(ROWS, indent=1)),
        ("a.json", json.dumps({"version": 1, "data": ROWS})),
        ("a.json", json.dumps({"data": ROWS}, indent=1)),
        ("a.jsonl", json.dumps(ROWS)),
        ("a.jsonl", json.dumps(ROWS, indent=1)),
        ("a.json", json.dumps({name: [row[name] for row in ROWS] for name in ROWS[0]})),
        ("a.json", json.dumps({name: {0: ROWS[0][name], 1: ROWS[1][name]} for name in ROWS[0]})),
        ("a.csv", CSV),
        ("a.csv", "sep=;\r" + CSV.replace(",", ";").replace("\n", "\r")),
        ("a.csv", "," + CSV.replace("TRUE", "1").replace("\n", "\n0,", 2)),
        ("a.csv", CSV.replace("['a' 'b']", '"[""a"", ""b""]"')),
        ("a.csv", CSV.replace("['a' 'b']", "\"['a', 'b']\"")),
        ("a.csv", "\ufeff" + CSV.replace(",", ";").replace("\n", "\r\n;;;;\r\n")),
        ("a.csv", "Our questions, May\n\n" + CSV.replace("question", " Question ")),
        ("a.tsv", CSV.replace(",", "\t")),
    ],
)
def test_every_form_gives_the_clean_rows_from_a_file_or_a_pipe(read, monkeypatch, name, text):
    assert read(name, text) == CLEAN
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert list(read_examples("-")) == CLEAN
    assert not sys.stdin.closed


def test_parquet(tmp_path):
    pq.write_table(pa.Table.from_pylist(ROWS), tmp_path / "a.parquet")
    assert list(read_examples(tmp_path / "a.parquet")) == CLEAN


def test_json_lines_stream(monkeypatch):
    pipe = io.BytesIO(GOOD.encode() * 10_000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(pipe))
    assert next(read_examples("-")).question == "Q"
    assert pipe.tell() < 1000 * len(GOOD)


@pytest.mark.parametrize(
    "names",
    [
        ("user_input", "retrieved_contexts", "response", "reference", "reference_contexts"),
        ("question", "contexts", "answer", "ground_truth", "notes"),
        ("input", "retrieval_context", "actual_output", "expected_output", "context"),
    ],
)
def test_ragas_and_deepeval_names(read, names):
    row = dict(zip(names, ["Q", ["found"], "A", "G", ["ideal"]], strict=True))
    assert read("a.jsonl", json.dumps(row)) == [Example("Q", ("found",), 1, "A", ("G",))]


def test_a_chosen_column_serves_only_its_field(read):
    rows = read(
        "a.csv", "My Prompt,context,answer\nQ,[1],G", {"question": "my prompt", "answers": "answer"}
    )
    assert rows == [Example("Q", ("[1]",), 1, answers=("G",))]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{oops", "invalid JSON at column 2"),
        (b"[1]", "must be an object"),
        (b'{"question": "caf\xe9"}', "not UTF-8"),
        (b'{"question": "Q", "question": "R"}', "appears twice"),
        (b'{"question": "Q", "Question": "R"}', "two columns"),
        (b'{"id": "\\ud800", "question": "Q", "context": "C"}', "'id' is not valid Unicode"),
        (b'{"id": ' + b"9" * 5000 + b"}", "too many digits"),
        (b'{"x": ' + b"[" * 32 + b"]" * 32 + b"}", "limit of 32"),
        (b"[" * 100_000, "limit of 32"),
        (b"x" * (formats.MAX_ROW_BYTES + 9), "limit of 16 MiB"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_a_bad_line_is_named_and_the_others_go_on(read, line, cause):
    first, bad, last = read("a.jsonl", GOOD.encode() + b"\n" + line + b"\n" + GOOD.encode())
    assert (first.id, bad.id, last.id) == (1, 2, 3)
    assert str(bad).startswith("Line 3: ")
    assert cause in str(bad)


def test_an_overlong_first_line_is_one_bad_row(read):
    bad, good = read("a.jsonl", "x" * (formats.MAX_ROW_BYTES + 9) + "\n" + GOOD)
    assert (str(bad), good.id) == ("Line 1: the row is longer than the limit of 16 MiB.", 2)


def test_bad_table_rows_name_the_line_where_they_begin(read):
    text = 'Title\nid,question,context\na,Q,"two\nlines"\nb,Q,\nc,Q,x,y\nd,Q,C\ne,Q,"open\nmore'
    first, empty, wide, good, unclosed = read("a.csv", text)
    assert (first.passages, good.id) == (("two\nlines",), "d")
    assert (empty.id, str(empty)) == ("b", "Line 5: the field 'context' is missing.")
    assert str(wide).startswith("Line 6: the row has 4 cells but the header has 3")
    assert str(unclosed).startswith("Line 8: a quotation mark")


def test_a_long_cell_is_read(read):
    assert len(read("a.csv", "question,context\nQ," + "x" * 500_000)[0].passages[0]) == 500_000


@pytest.mark.parametrize(
    ("name", "content", "columns", "cause"),
    [
        ("a.jsonl", "\n", None, "no rows"),
        ("a.csv", "", None, "no rows"),
        ("a.json", "[\n{},\n]", None, "line 3, column 1"),
        ("a.csv", "question;text\nQ;C", None, "no column 'context' .found 'question', 'text'"),
        ("a.csv", CSV.encode("utf-16"), None, "not UTF-8"),
        ("a.csv", CSV, {"answers": "gold"}, "no column 'gold'"),
        ("a.jsonl", JSONL, {"answers": "gold"}, "no row has the column 'gold'"),
        ("a.jsonl", JSONL, {"query": "q"}, "no field 'query'"),
        ("a.parquet", "text", None, "not a Parquet file"),
        ("a.bin", b"PAR1\x15\x04\x15", None, "is Parquet, which needs a file whose name"),
        ("a.jsonl.gz", b"\x1f\x8b", None, "compressed; unpack it"),
        ("a.xlsx", b"PK\x03\x04", None, "spreadsheet; save it as"),
        ("a.json", '{"question": ["Q", "R"], "context": ["C"]}', None, "have 2 and 1 cells"),
    ],
)
def test_an_unreadable_file_gets_one_sentence(read, name, content, columns, cause):
    with pytest.raises(FlowtrustError, match=cause):
        read(name, content, columns)


@pytest.mark.parametrize(
    ("limit", "name", "text", "cause"),
    [
        ("MAX_JSON_BYTES", "a.json", json.dumps(ROWS, indent=1), "use JSON Lines"),
        ("MAX_ROW_BYTES", "a.csv", 'question,context\nQ,"' + "x\n" * 99, "line 2 begins a row"),
        ("MAX_ROW_BYTES", "a.txt", "x" * 200, "line 1 begins a row"),
    ],
    ids=["json", "csv", "header"],
)
def test_limits_hold_across_lines(read, monkeypatch, limit, name, text, cause):
    monkeypatch.setattr(formats, limit, 100)
    with pytest.raises(FlowtrustError, match=cause):
        read(name, text)


def test_a_missing_file(tmp_path):
    with pytest.raises(FlowtrustError, match="No such file"):
        list(read_examples(tmp_path / "a.csv"))
