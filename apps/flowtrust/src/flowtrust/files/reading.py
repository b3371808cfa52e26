"""Read a file of questions, one example or one error for each row."""

import io
import json
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO, Any, Literal, TypeVar

from flowtrust.errors import FlowtrustError
from flowtrust.example import Example, usable_id
from flowtrust.files import formats
from flowtrust.files.columns import Columns
from flowtrust.limits import MAX_JSON_BYTES, MAX_ROW_BYTES

_LINES, _TABLES = (".jsonl", ".ndjson"), (".csv", ".tsv")
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")
_SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")
_LIST_OF_ROWS = re.compile(r"\[\s*(\{|$)")

Built = TypeVar("Built")


def read_examples(
    path: Path | Literal["-"], columns: Mapping[str, str] | None = None
) -> Iterator[Example | FlowtrustError]:
    """Stream the rows of a UTF-8 JSON Lines, JSON, CSV or TSV file, or of a Parquet file.

    A row without an id gets its number, counted from 1 without blank rows and headers.

    Args:
        path: The file, or "-" for text on standard input.
        columns: Field -> column, such as `{"question": "prompt"}`. The names that RAGAS,
            DeepEval and Phoenix use need no entry.

    Raises:
        FlowtrustError: The file as a whole can't be read, or has no rows.
    """
    return read_rows(path, Columns(columns or {}), Example.from_row)


def read_rows(
    path: Path | Literal["-"], names: Columns, build: Callable[[dict[str, Any]], Built]
) -> Iterator[Built | FlowtrustError]:
    """Like `read_examples`, for any dataclass with an `id` that `build` makes of a row's fields."""
    piped, number = str(path) == "-", 0
    source = "standard input" if piped else str(path)
    try:
        with nullcontext(sys.stdin.buffer) if piped else Path(path).open("rb") as file:
            for number, raw in enumerate(_rows(file, Path(path).suffix.lower(), names), 1):
                yield _built(raw, number, build)
        if not number:
            raise FlowtrustError("It has no rows.")
        if unseen := names.never_seen():
            raise FlowtrustError(f"No row has the column '{unseen[0]}'.")
    except OSError as error:
        raise FlowtrustError(f"Can't read {source}: {error.strerror}.") from error
    except FlowtrustError as error:
        raise error.about(None, f"Can't read {source}: {_clause(error)}") from error


def _rows(file: IO[bytes], suffix: str, columns: Columns) -> Iterator[formats.RawRow]:
    if suffix in _PACKED:
        raise FlowtrustError("It is compressed; unpack it, or pipe it to standard input.")
    if suffix in _SPREADSHEETS:
        raise FlowtrustError('It is a spreadsheet; save it as "CSV UTF-8".')
    if suffix in (".parquet", ".pq"):
        yield from formats.parquet_rows(file, columns)
        return
    text = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape", newline="")
    try:
        if suffix in _TABLES:
            yield from formats.table_rows(formats.text_lines(text, MAX_ROW_BYTES), columns)
        else:
            yield from _by_first_line(text, suffix, columns)
    finally:
        text.detach()  # standard input isn't ours to close


def _by_first_line(text: IO[str], suffix: str, columns: Columns) -> Iterator[formats.RawRow]:
    """Read JSON or JSON Lines, which often have each other's name, or text with no known name."""
    blank = 0
    for first in formats.text_lines(text, MAX_ROW_BYTES if suffix in _LINES else MAX_JSON_BYTES):
        if start := first.strip():
            break
        blank += 1
    else:
        return

    def lines(limit: int) -> Iterator[str]:
        return chain(["\n"] * blank, [first], formats.text_lines(text, limit, first))

    if start.startswith("PAR1\x15"):  # its index is at its end, out of a pipe's reach
        raise FlowtrustError("It is Parquet, which needs a file whose name ends in .parquet.")
    if suffix in _LINES:
        is_lines = not _LIST_OF_ROWS.match(start)
    else:
        is_lines = start.startswith("{") and _is_row(start, suffix, columns)
    if is_lines:
        yield from formats.jsonl_rows(lines(MAX_ROW_BYTES), columns)
    elif start.startswith(("{", "[")) or suffix == ".json":
        yield from formats.json_rows(lines(MAX_JSON_BYTES), columns)
    else:
        yield from formats.table_rows(lines(MAX_ROW_BYTES), columns)


def _is_row(line: str, suffix: str, columns: Columns) -> bool:
    """Whether a line that opens an object is a row of JSON Lines, or the start of a document."""
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        # A pipe usually carries JSON Lines, and one broken line must not lose the others.
        return suffix != ".json" and not line.endswith(("{", "["))
    return not formats.tables_in(row, columns) and not formats.is_by_column(row, columns)


def _built(raw: formats.RawRow, number: int, build: Callable[[dict[str, Any]], Any]) -> Any:
    place, read_fields = raw
    fields: dict[str, Any] = {}
    try:
        fields = read_fields()
        row = build(fields)
    except FlowtrustError as error:
        own = usable_id(fields)
        return error.about(number if own in (None, "") else own, f"{place}: {_clause(error)}")
    return replace(row, id=number) if row.id in (None, "") else row


def _clause(error: FlowtrustError) -> str:
    """Fit an error's sentence after a colon."""
    return str(error)[:1].lower() + str(error)[1:]
