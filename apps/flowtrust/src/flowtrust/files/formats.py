"""Split JSON Lines, JSON, CSV and Parquet into rows, within limits on size and nesting."""

import csv
import json
import re
import reprlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import IO, Any

from flowtrust.errors import FlowtrustError
from flowtrust.files.columns import Columns
from flowtrust.limits import MAX_DEPTH, MAX_JSON_BYTES, MAX_ROW_BYTES

_HEADER_LINES = 50  # how far down a table's header may be
_UNDECODED = re.compile("[\udc80-\udcff]")  # what "surrogateescape" leaves of a stray byte
_NOT_UTF8 = "The text is not UTF-8; save the file as UTF-8."
_TOO_LONG = f"The row is longer than the limit of {MAX_ROW_BYTES >> 20} MiB."

RawRow = tuple[str, Callable[[], dict[str, Any]]]
"""A row's place, such as "Line 7", and a call that gives its fields or says what is wrong."""


def text_lines(file: IO[str], limit: int, after: str = "\n") -> Iterator[str]:
    """Yield the lines. Of one that is over the limit, keep only enough to show that it is.

    `after` is the line that was read last, whose rest is skipped if it was cut short.
    """
    while line := file.readline(limit + 1):
        if after.endswith(("\n", "\r")):
            yield line
        after = line[-1]


def jsonl_rows(lines: Iterable[str], columns: Columns) -> Iterator[RawRow]:
    def fields(line: str) -> dict[str, Any]:
        if _size(line) > MAX_ROW_BYTES:
            raise FlowtrustError(_TOO_LONG, kind="too_large")
        try:
            return object_fields(loads(line), columns)
        except json.JSONDecodeError as error:
            raise FlowtrustError(f"Invalid JSON at column {error.pos + 1} ({error.msg}).") from None

    for number, line in enumerate(lines, 1):
        if line.strip():
            yield f"Line {number}", partial(fields, line)


def json_rows(lines: Iterable[str], columns: Columns) -> Iterator[RawRow]:
    """Read a list of rows, an object that wraps one such list, one of columns, or a single row."""
    kept, size = [], 0
    for line in lines:
        if (size := size + _size(line)) > MAX_JSON_BYTES:
            raise FlowtrustError(
                f"The JSON is over {MAX_JSON_BYTES >> 20} MiB; use JSON Lines.", kind="too_large"
            )
        kept.append(line)
    try:
        rows = loads("".join(kept).rstrip() or "[]")
    except json.JSONDecodeError as error:
        raise invalid_json(error) from None
    if isinstance(rows, dict) and (tables := tables_in(rows, columns)):
        if len(tables) > 1:
            names = " and ".join(repr(name[:30]) for name in [*tables][:2])
            raise FlowtrustError(
                f"It has several lists that may be the rows, as {names}; keep one."
            )
        [rows] = tables.values()
    elif isinstance(rows, dict) and is_by_column(rows, columns):
        rows = _by_row({name: cells for name, cells in rows.items() if columns.uses(name)})
    for number, row in enumerate(rows if isinstance(rows, list) else [rows], 1):
        yield f"Row {number}", partial(object_fields, row, columns)


def tables_in(document: dict[str, Any], columns: Columns) -> dict[str, list[Any]]:
    """The lists that may be the rows, in an object that is no row itself."""
    if not columns.lacking(document):
        return {}
    if isinstance(document.get("testRunData"), dict):  # DeepEval's latest run
        document = document["testRunData"]
    lists = {
        name: items
        for name, items in document.items()
        if isinstance(items, list) and items and isinstance(items[0], dict)
    }
    # DeepEval's conversations can't be read, but must not be passed over in silence.
    return {
        name: items
        for name, items in lists.items()
        if not columns.lacking(items[0]) or name == "conversationalTestCases"
    } or lists


def is_by_column(document: dict[str, Any], columns: Columns) -> bool:
    """Whether it maps each column to all its cells, as pandas and `datasets` write a table."""
    used = [cells for name, cells in document.items() if columns.uses(name)]
    is_table = not columns.lacking(document) and not columns.is_one_row(document)
    return is_table and {type(cells) for cells in used} in ({list}, {dict})


def _by_row(table: dict[str, Any]) -> list[dict[str, Any]]:
    keyed = {name: c if isinstance(c, dict) else dict(enumerate(c)) for name, c in table.items()}
    (first, keys), *others = keyed.items()
    for name, cells in others:
        if cells.keys() != keys.keys():
            raise FlowtrustError(
                f"The columns '{first}' and '{name}' don't hold the same rows: they have "
                f"{len(keys)} and {len(cells)} cells."
            )
    return [{name: cells[key] for name, cells in keyed.items()} for key in keys]


def table_rows(lines: Iterator[str], columns: Columns) -> Iterator[RawRow]:
    """Read a table whose header, wherever it is, also shows the separator."""
    top, separator, header = _find_header(lines, columns)
    size = 0

    def within_limit() -> Iterator[str]:
        nonlocal size
        for line in lines:
            if (size := size + _size(line)) > MAX_ROW_BYTES:
                # Inside a quoted cell there is no telling where the next row begins.
                raise _row_too_long(place)
            yield line

    def fields(cells: list[str] | csv.Error) -> dict[str, Any]:
        if isinstance(cells, csv.Error):
            raise FlowtrustError(f"A quotation mark is unmatched or not doubled ({cells}).")
        if any(map(_UNDECODED.search, cells)):
            raise FlowtrustError(_NOT_UTF8)
        if any(cell.strip() for cell in cells[len(header) :]):
            raise FlowtrustError(
                f"The row has {len(cells)} cells but the header has {len(header)}; put quotation "
                f"marks around cells that hold {separator!r}."
            )
        return columns.fields_of_text(zip(header, cells, strict=False))

    reader = csv.reader(within_limit(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        place, size = f"Line {top + reader.line_num + 1}", 0
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield place, partial(fields, error)
            continue
        trimmed = _trimmed(cells)
        if trimmed and trimmed != header:  # joined files repeat their header
            yield place, partial(fields, cells)


def parquet_rows(file: IO[bytes], columns: Columns) -> Iterator[RawRow]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def fields(row: pa.RecordBatch) -> dict[str, Any]:
        if row.nbytes > MAX_ROW_BYTES:
            raise FlowtrustError(_TOO_LONG, kind="too_large")
        return object_fields(row.to_pylist()[0], columns)

    try:
        table = pq.ParquetFile(file)
        names = table.schema_arrow.names
        if lacking := columns.lacking(names):
            raise _no_column(lacking, names)
        for group in map(table.metadata.row_group, range(table.num_row_groups)):
            if group.total_byte_size > MAX_ROW_BYTES * max(group.num_rows, 1):
                raise FlowtrustError(
                    f"Its rows are over the limit of {MAX_ROW_BYTES >> 20} MiB.", kind="too_large"
                )
        batches = table.iter_batches(8, columns=list(filter(columns.uses, names)))
        rows = (batch.slice(index, 1) for batch in batches for index in range(len(batch)))
        for number, row in enumerate(rows, 1):
            yield f"Row {number}", partial(fields, row)
    except (pa.ArrowException, OSError) as error:
        raise FlowtrustError("It is damaged, or is not a Parquet file.") from error


def _find_header(lines: Iterator[str], columns: Columns) -> tuple[int, str, list[str]]:
    """Consume lines up to the header, and return its line number, separator and names."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES + 1))
    closest: list[str] = []
    for number, line in enumerate(islice(lines, _HEADER_LINES), 1):
        if _size(line) > MAX_ROW_BYTES:
            raise _row_too_long(f"Line {number}")
        for separator in ",\t;|":
            cells = _trimmed(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
            if not columns.lacking(cells):
                return number, separator, cells
            closest = max(closest, cells, key=lambda c: (sum(map(columns.uses, c)), len(c)))
        if number == 1 and "\0" in line:  # UTF-16, or a spreadsheet's own format
            raise FlowtrustError(_NOT_UTF8)
    if not closest:
        raise FlowtrustError("It has no header and no rows.")
    raise _no_column(columns.lacking(closest), closest)


def _row_too_long(place: str) -> FlowtrustError:
    return FlowtrustError(
        f"{place} begins a row over the limit of {MAX_ROW_BYTES >> 20} MiB.", kind="too_large"
    )


def _no_column(lacking: list[str], header: list[str]) -> FlowtrustError:
    found = ", ".join(repr(name[:30]) for name in header[:12]) or "none"
    return FlowtrustError(
        f"There is no column {' or '.join(map(repr, lacking))} (found {found}); rename a column, "
        "or say which one to use.",
        setting="columns",
    )


def _trimmed(cells: list[str]) -> list[str]:
    """Strip the cells, and drop the blank ones at the end."""
    cells = [cell.strip("\ufeff").strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _size(line: str) -> int:
    return len(line) if line.isascii() else len(line.encode(errors="surrogateescape"))


def loads(text: str) -> Any:
    if _UNDECODED.search(text) or "\0" in text[:4]:
        raise FlowtrustError(_NOT_UTF8)
    try:
        return json.loads(text.lstrip("\ufeff"), object_pairs_hook=_unique, strict=False)
    except RecursionError:
        raise _too_deep() from None
    except (json.JSONDecodeError, FlowtrustError):
        raise
    except ValueError:
        raise FlowtrustError("A number has too many digits to read.") from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found:
            raise FlowtrustError(f"The key {name[:30]!r} appears twice in one object.")
        found[name] = value
    return found


def object_fields(row: object, columns: Columns) -> dict[str, Any]:
    if not isinstance(row, dict):
        raise FlowtrustError(f"A row must be an object with named fields, not {reprlib.repr(row)}.")
    level: list[Any] = [row]
    for _ in range(MAX_DEPTH):
        inside = chain.from_iterable(v.values() if isinstance(v, dict) else v for v in level)
        if not (level := [value for value in inside if isinstance(value, dict | list)]):
            return columns.fields(row.items())
    raise _too_deep()


def invalid_json(error: json.JSONDecodeError) -> FlowtrustError:
    return FlowtrustError(
        f"Invalid JSON at line {error.lineno}, column {error.colno} ({error.msg})."
    )


def _too_deep() -> FlowtrustError:
    return FlowtrustError(
        f"Lists and objects are nested deeper than the limit of {MAX_DEPTH}.", kind="too_large"
    )
