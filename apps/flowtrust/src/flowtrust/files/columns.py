"""Turn another tool's column names and cells into the fields of an input row."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from flowtrust.errors import FlowtrustError
from flowtrust.files.lists import between_bars, parsed
from flowtrust.text.shapes import is_conversation, is_document

# Each field's names here, in RAGAS, DeepEval and Phoenix. The first that holds a value counts, so
# what was retrieved wins over DeepEval's `context` and RAGAS's `reference_contexts`, the ideals.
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
    "answer": ("answer", "response", "actual_output", "output"),
    "answers": ("answers", "reference", "ground_truth", "ground_truths", "expected_output"),
    "correct": ("correct",),
    "group": ("group",),
    "history": ("history",),
    "unsupported": ("unsupported",),
    "use": ("use",),
}
_RETRIEVED = ("retrieval_context", "retrieved_contexts", "contexts")
# DeepEval also writes its names as `actualOutput`.
_RUN_TOGETHER = {n.replace("_", ""): n for n in ("actual_output", "expected_output", _RETRIEVED[0])}
_REQUIRED = ("question", "context")
_LABELS = {
    **dict.fromkeys(("true", "yes", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "0", "0.0"), False),
}
_BY_BARS = ("retrieval_context", "context")  # in DeepEval's files, which have an `input`


class Columns:
    """Which columns give which fields. Case, and spaces for underscores, make no difference.

    Args:
        chosen: Field -> the column that holds it, in place of the usual names. Dots lead into a
            nested value, as in `inputs.question` or `choices.0.text`.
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
        self._ideal = "" if "context" in chosen else "reference_contexts"
        self._paths = sorted(name for name in self._known if "." in name)

    def uses(self, column: str) -> bool:
        return _plain(column) in self._known or bool(self._paths_into(column))

    def is_one_row(self, cells: Mapping[str, Any]) -> bool:
        """Whether lists or objects in these cells are a row's own, and not whole columns."""
        asked = (cell for name, cell in cells.items() if _plain(name) in self._names["question"])
        return any(map(is_conversation, asked)) or any(map(self._paths_into, cells))

    def _paths_into(self, column: str) -> list[str]:
        return [path for path in self._paths if path.startswith(f"{_plain(column)}.")]

    def lacking(self, header: Iterable[str]) -> list[str]:
        """Name the columns that a table with this header would still need."""
        present = {name for one in header for name in (_plain(one), *self._paths_into(one))}
        absent = {field for field, names in self._names.items() if present.isdisjoint(names)}
        required = [field for field in _REQUIRED if field in absent]
        if required == ["question"] and "answer" not in absent:  # as with summaries
            required = []
        if "user_input" in present and "answer" in absent:  # a conversation may hold its passages
            required = [field for field in required if field != "context"]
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
        for name, value in [*values.items()]:
            for path in self._paths_into(name):
                with suppress(LookupError):
                    values.setdefault(path, _inside(value, path[len(name) + 1 :]))
        self._unseen -= values.keys()

        sources = {field: self._source(field, values) for field in self._names}
        row = {field: values[name] for field, name in sources.items() if name is not None}
        if isinstance(label := row.get("correct"), str):
            row["correct"] = _LABELS.get(label.strip().casefold(), label)
        if "answer" in row and self._retrieved_nothing(values, sources["context"]):
            row["context"] = []
        elif "answer" in row and sources["context"] == self._ideal:
            raise FlowtrustError(
                "The row has only 'reference_contexts', the ideal passages, and not those that its "
                "answer was written from; add 'retrieved_contexts', as [] if there were none.",
                setting="columns",
            )
        if isinstance(context := row.get("context"), str):
            is_deepeval = sources["question"] == "input" and sources["answer"] != "output"
            by_bars = sources["context"] in _BY_BARS[: 1 + is_deepeval]
            row["context"] = _passages(context, by_bars)
        if isinstance(gold := row.get("answers"), str) and gold.lstrip().startswith("["):
            row["answers"] = parsed("answers", gold)
        elif gold == "nan" and sources["answers"] != "answers":  # as RAGAS writes a missing one
            del row["answers"]
        return row

    def fields_of_text(self, cells: Iterable[tuple[str, str]]) -> dict[str, Any]:
        """The same for a CSV row, where lists are spelt out and a blank cell is "not given".

        But a blank where another tool logs its pipeline's answer is an empty answer.
        """
        logged = set(self._names["answer"]) & set(_NAMES["answer"][1:])
        row = self.fields(
            (column, cell if cell.strip() or _plain(column) in logged else None)
            for column, cell in cells
        )
        texts = {field: cell for field, cell in row.items() if isinstance(cell, str)}
        if "id" in texts:
            row["id"] = texts["id"].strip()
        for field in {"history", "unsupported"} & texts.keys():
            row[field] = parsed(field, texts[field])
        if (question := texts.get("question", "")).lstrip().startswith("[{"):
            turns = parsed("question", question)
            row["question"] = turns if is_conversation(turns) else question
        if isinstance(gold := row.get("answers"), str):
            if gold.startswith("{'"):
                raise FlowtrustError("The field 'answers' is a printed dict; write it as JSON.")
            row["answers"] = parsed("answers", gold)
        return row

    def _source(self, field: str, values: Mapping[str, Any]) -> str | None:
        """Other tools write "" for "not given". An answer of "" is an empty one, though."""
        present = [name for name in self._names[field] if values.get(name) is not None]
        filled = [name for name in present if name == field or values[name] != ""]
        return next(iter(filled or present * (field == "answer")), None)

    def _retrieved_nothing(self, values: Mapping[str, Any], source: str | None) -> bool:
        """Whether the column of what was retrieved is null. The ideal passages don't stand in."""
        names = self._names["context"]
        earlier = names[: names.index(source)] if source else names
        return source not in _RETRIEVED and any(n in values and n in _RETRIEVED for n in earlier)


def _passages(cell: str, by_bars: bool) -> Any:
    """A list of data, such as numbers or records, is one passage."""
    items = parsed("context", cell)
    if isinstance(items, list) and len(items) == 1 and isinstance(items[0], list):
        items = items[0]
    if isinstance(items, list) and all(map(_is_passage, items)):
        return [item or "" for item in items]
    return between_bars(cell) if by_bars and isinstance(items, str) else cell


def _is_passage(value: Any) -> bool:
    return value is None or isinstance(value, str) or is_document(value)


def _inside(value: Any, path: str) -> Any:
    """Follow a dotted path through objects, lists, and cells that spell them."""
    if isinstance(value, str):
        value = parsed(path, value)
    if isinstance(value, list):
        value = {str(at): value[at] for at in range(-len(value), len(value))}
    for key, inner in value.items() if isinstance(value, dict) else ():
        if (name := _plain(str(key))) == path:
            return inner
        if path.startswith(f"{name}."):  # a key may have dots of its own
            with suppress(LookupError):
                return _inside(inner, path[len(name) + 1 :])
    raise LookupError(path)


def _plain(column: str) -> str:
    name = "_".join(column.replace("\ufeff", "").casefold().split())
    return _RUN_TOGETHER.get(name, name)
