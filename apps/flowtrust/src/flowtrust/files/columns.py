"""Turn another tool's column names and cells into the fields of an input row."""

import ast
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from flowtrust.errors import FlowtrustError
from flowtrust.text.shapes import TEXT_NAMES, is_conversation

# Each field's names here, in RAGAS and in DeepEval. The first that holds a value counts, so what
# was retrieved wins over DeepEval's `context` and RAGAS's `reference_contexts`, the ideal ones.
_NAMES = {
    "question": ("question", "user_input", "input"),
    "context": (
        "retrieval_context",
        "retrieved_contexts",
        "context",
        "contexts",
        "reference_contexts",
    ),
    "id": ("id",),
    "answer": ("answer", "response", "actual_output"),
    "answers": ("answers", "reference", "ground_truth", "ground_truths", "expected_output"),
    "correct": ("correct",),
    "group": ("group",),
    "history": ("history",),
    "unsupported": ("unsupported",),
}
_REQUIRED = ("question", "context")
_LABELS = {
    **dict.fromkeys(("true", "yes", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "0", "0.0"), False),
}
_STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_PRINTED_LIST = re.compile(rf"\[\s*+(?:{_STRING}[\s,]*+)*+\]")


class Columns:
    """Which columns give which fields. Case, and spaces for underscores, make no difference.

    Args:
        chosen: Field -> the column that holds it, in place of the usual names.
    """

    def __init__(self, chosen: Mapping[str, str]) -> None:
        for field in chosen.keys() - _NAMES.keys():
            raise FlowtrustError(f"There is no field '{field}'; choose from {', '.join(_NAMES)}.")
        self._unseen = {_plain(column) for column in chosen.values()}
        self._names = {
            field: [_plain(chosen[field])]
            if field in chosen
            else [name for name in names if name not in self._unseen]
            for field, names in _NAMES.items()
        }
        self._known = {name for names in self._names.values() for name in names}

    def uses(self, column: str) -> bool:
        return _plain(column) in self._known

    def lacking(self, header: Iterable[str]) -> list[str]:
        """Name the columns that a table with this header would still need."""
        present = set(map(_plain, header))
        absent = {field for field, names in self._names.items() if present.isdisjoint(names)}
        required = [field for field in _REQUIRED if field in absent]
        if required == ["question"] and "answer" not in absent:  # as with summaries
            required = []
        return sorted(self._unseen - present) or required

    def never_seen(self) -> list[str]:
        """Name the chosen columns that no row has had so far."""
        return sorted(self._unseen)

    def fields(self, cells: Iterable[tuple[str, Any]]) -> dict[str, Any]:
        """Gather (column, value) pairs under the names that `Example.from_row` reads."""
        values: dict[str, Any] = {}
        for column, value in cells:
            name = _plain(column)
            if name in self._known and name in values:
                raise FlowtrustError(f"Two columns are named '{name}'; remove one.")
            values[name] = value
        self._unseen -= values.keys()

        row = {}
        for field, names in self._names.items():
            # Other tools write "" for "not given"; under our own names it is an empty value.
            given = (n for n in names if values.get(n) not in (None, None if n == field else ""))
            if (source := next(given, None)) is not None:
                row[field] = values[source]
        if isinstance(label := row.get("correct"), str):
            row["correct"] = _LABELS.get(label.strip().casefold(), label)
        return row

    def fields_of_text(self, cells: Iterable[tuple[str, str]]) -> dict[str, Any]:
        """The same for a CSV row, where a blank cell is "not given" and lists are spelt out."""
        row = self.fields((column, cell if cell.strip() else None) for column, cell in cells)
        if "id" in row:
            row["id"] = row["id"].strip()
        if "context" in row:
            passages = _parsed(row["context"])
            if isinstance(passages, list) and all(map(_is_passage, passages)):
                row["context"] = passages
        for field in {"history", "unsupported"} & row.keys():
            row[field] = _parsed(row[field])
        if is_conversation(turns := _parsed(row.get("question", ""), literal=True)):
            row["question"] = turns
        if "answers" in row:
            row["answers"] = _parsed(row["answers"])
            if isinstance(row["answers"], str) and row["answers"].startswith(("{'", "[{'")):
                raise FlowtrustError("The field 'answers' is a printed dict; write it as JSON.")
        return row


def _is_passage(value: Any) -> bool:
    return isinstance(value, str) or (
        isinstance(value, dict) and not {*TEXT_NAMES}.isdisjoint(value)
    )


def _plain(column: str) -> str:
    return "_".join(column.replace("\ufeff", "").casefold().split())


def _parsed(cell: str, literal: bool = False) -> Any:
    """Read a cell that holds JSON, or a list of strings as Python or NumPy prints it."""
    text = cell.strip()
    if text.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        if literal and text.startswith("[{"):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return ast.literal_eval(text)
        if _PRINTED_LIST.fullmatch(text):
            # One string at a time: NumPy prints no commas, and Python would join the neighbours.
            with suppress(ValueError, SyntaxError):
                return [ast.literal_eval(item) for item in re.findall(_STRING, text)]
    return cell
