"""Write output rows as JSON Lines, JSON, CSV, TSV or Parquet."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from itertools import islice
from types import UnionType
from typing import IO, Any, Literal, TypeAlias, Union, get_args, get_origin, get_type_hints

import pyarrow as pa
import pyarrow.parquet as pq

from flowtrust.verdict import Verdict

OutputRows: TypeAlias = Iterable[Mapping[str, Any]]

# A table has every column in every row. Its ids are text, as a file may mix text and numbers.
_COLUMNS = {
    "id": str,
    **{one.name: one.type for one in fields(Verdict) if one.name != "coverage"},
    "correct": bool,
    "error": str,
    "group": str,
    "coverage": float,  # new ones go last, as a reader may count on the other columns' places
    "use": str,
    "generated": bool,
    "judged": bool,
}
_SCALARS = {str: pa.string(), bool: pa.bool_(), int: pa.int64(), float: pa.float64()}
_GROUP_ROWS = 1024
# Characters that JSON allows in a string, but that some readers of lines take for a line's end.
_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
# Where a spreadsheet would see a formula begin: at a cell's start, or after a semicolon or a tab,
# which it may take for the separator.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t]))(?=(?:[^\S\t]|[\0"])*+[=+\-@＝＋－＠])|^(?=[\t\r])""")


def write_rows(rows: OutputRows, stream: IO[bytes], suffix: str = "") -> None:
    """Stream `rows` in the format that a file's suffix names; for any other, as JSON Lines."""
    _WRITERS.get(suffix.lower(), _write_jsonl)(rows, stream)


def _write_jsonl(rows: OutputRows, stream: IO[bytes]) -> None:
    for row in rows:
        stream.write(f"{_json(row)}\n".encode())
        stream.flush()


def _write_json(rows: OutputRows, stream: IO[bytes]) -> None:
    stream.write(b"[")
    for number, row in enumerate(rows):
        stream.write(f"{',' if number else ''}\n{_json(row)}".encode())
    stream.write(b"\n]\n")


def _write_table(rows: OutputRows, stream: IO[bytes], separator: str) -> None:
    def write(cells: Iterable[Any]) -> None:
        line = io.StringIO()
        csv.writer(line, delimiter=separator).writerow(cells)
        stream.write(line.getvalue().encode())

    write(_COLUMNS)
    for row in rows:
        write(_cell(row.get(name)) for name in _COLUMNS)


def _write_parquet(rows: OutputRows, stream: IO[bytes]) -> None:
    schema = pa.schema({name: _arrow_type(hint) for name, hint in _COLUMNS.items()})
    source = ({**row, "id": str(row["id"])} for row in rows)
    with pq.ParquetWriter(stream, schema, compression="zstd") as writer:
        while group := list(islice(source, _GROUP_ROWS)):
            writer.write_table(pa.Table.from_pylist(group, schema))


_WRITERS: dict[str, Callable[[OutputRows, IO[bytes]], None]] = {
    ".json": _write_json,
    ".csv": partial(_write_table, separator=","),
    ".tsv": partial(_write_table, separator="\t"),
    ".parquet": _write_parquet,
}


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False).translate(_LINE_ENDS)


def _cell(value: Any) -> str:
    """Text with an apostrophe before any formula, and every other value as JSON."""
    if isinstance(value, str):
        return _FORMULA.sub("'", value)
    return "" if value is None else _json(value).replace(";", "\\u003b")


def _arrow_type(hint: Any) -> pa.DataType:
    origin, inside = get_origin(hint), get_args(hint)
    if origin is Literal:
        return _arrow_type(type(inside[0]))
    if origin in (Union, UnionType):  # with None, which any Arrow type allows
        return _arrow_type(inside[0])
    if origin is tuple:
        return pa.list_(_arrow_type(inside[0]))
    if origin is Mapping:
        return pa.map_(*map(_arrow_type, inside))
    if is_dataclass(hint):
        return pa.struct({name: _arrow_type(own) for name, own in get_type_hints(hint).items()})
    return _SCALARS[hint]
