import csv
import io
import json

import pyarrow.parquet as pq
import pytest
from flowtrust import Evidence, Rival, Sentence, Verdict
from flowtrust.files.writing import write_rows
from hypothesis import given, settings
from hypothesis import strategies as st

SPAN = Evidence(0, 4, 9, "Rollo; =1", 0.5)
VERDICT = Verdict(
    "Zürich,\n\u2028it is",
    0.25,
    True,
    (SPAN,),
    {"relevance": -1.5},
    rivals=(Rival("Odo", 0.1, None, False),),
    sentences=(Sentence(0, 1, "Z", (SPAN,)),),
    votes=(0.5,),
)
ROWS = [{"id": "007", **VERDICT.to_dict(), "correct": False}, {"id": -2, "error": "Line 2: bad."}]
PLAIN = json.loads(json.dumps(ROWS))


def written(rows, suffix):
    stream = io.BytesIO()
    write_rows(iter(rows), stream, suffix)
    return stream.getvalue()


def cells(rows, suffix=".csv", separator=","):
    text = io.StringIO(written(rows, suffix).decode(), newline="")
    return list(csv.DictReader(text, delimiter=separator))


@pytest.mark.parametrize("suffix", [".jsonl", ".txt", ""])
def test_json_lines_are_the_default(suffix):
    assert list(map(json.loads, written(ROWS, suffix).decode().splitlines())) == PLAIN


def test_json_is_one_list():
    assert json.loads(written(ROWS, ".JSON")) == PLAIN


@pytest.mark.parametrize(("suffix", "separator"), [(".csv", ","), (".tsv", "\t")])
def test_a_table_holds_text_as_it_is_and_other_values_as_json(suffix, separator):
    for line, row in zip(cells(ROWS, suffix, separator), PLAIN, strict=True):
        assert line.keys() == {*PLAIN[0], "error", "group", "use", "generated", "judged"}
        for name, cell in line.items():
            value = row.get(name)
            assert (cell if isinstance(value, str) else json.loads(cell or "null")) == value


def test_parquet_has_typed_columns_even_if_the_first_row_failed():
    table = pq.read_table(io.BytesIO(written(ROWS[::-1], ".parquet")))
    bad, good = table.to_pylist(maps_as_pydicts="strict")
    assert good == PLAIN[0] | dict.fromkeys(["error", "group", "use", "generated", "judged"])
    assert bad == dict.fromkeys(good) | {"id": "-2", "error": "Line 2: bad."}


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("+44 20", "'+44 20"),
        ("-2+3", "'-2+3"),
        ("@SUM(A1)", "'@SUM(A1)"),
        (" \n=1", "' \n=1"),
        ("\tx", "'\tx"),
        ("＝1", "'＝1"),
        ("a;=1", "a;'=1"),
        ("1-2=3", "1-2=3"),
    ],
)
def test_a_formula_is_written_as_text(text, cell):
    [line] = cells([{"id": text, "answer": text, "error": text}])
    assert line["id"] == line["answer"] == line["error"] == cell


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.text("=+-@;,\t\r\n \"'a"))
def test_no_cell_begins_a_formula(text):
    [line] = cells([{"id": text, "evidence": [{"text": text}]}])
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in line.values())
    assert line["id"].replace("'", "") == text.replace("'", "")
    assert json.loads(line["evidence"]) == [{"text": text}]
