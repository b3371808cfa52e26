"""Read the output of `score` back, in any of the formats that it writes."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.files.columns import Columns
from flowtrust.files.reading import read_rows
from flowtrust.text.shapes import is_missing, spelt, wrong_type
from flowtrust.verdict import Doubt, Evidence, Sentence

_TEXTS = ("id", "answer", "decision", "group", "use", "calibrator", "error")
_FLAGS = ("calibrated", "correct", "generated")
_AS_JSON = (*_FLAGS, "confidence", "coverage", "sentences", "evidence", "caveats")
_NAMES = frozenset((*_TEXTS, *_AS_JSON))


@dataclass(frozen=True)
class Scored:
    """What an audit needs of an output row. An answer with no checked sentences is one sentence."""

    id: str | int | None
    confidence: float
    calibrated: bool
    sentences: tuple[Sentence, ...]
    caveats: tuple[str, ...]
    decision: str | None
    correct: bool | None
    group: str | None
    coverage: float | None
    generated: bool = False  # the open model wrote the answer, as the input row had none

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> Self:
        if row.get("error"):
            raise FlowtrustError(f"It could not be scored. {row['error']}")
        confidence, calibrated, correct = map(row.get, ("confidence", "calibrated", "correct"))
        confidence = _share("confidence", confidence)
        coverage = None if row.get("coverage") is None else _share("coverage", row["coverage"])
        if calibrated not in (True, False):
            raise wrong_type("calibrated", "true or false", calibrated)
        if not is_missing(correct) and correct not in (True, False):
            raise wrong_type("correct", "true or false", correct)
        answer = str(row.get("answer") or "")
        try:
            checked = [_sentence(one) for one in row.get("sentences") or () if one.get("state")]
            whole = Sentence(0, len(answer), answer, _spans(row.get("evidence")), confidence)
            caveats = tuple(map(str, row.get("caveats") or ()))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise FlowtrustError(
                "Its sentences or evidence are not as `score` wrote them."
            ) from error
        return cls(
            row.get("id"),
            confidence,
            bool(calibrated),
            tuple(checked) or (whole,),
            caveats,
            row.get("decision"),
            None if is_missing(correct) else bool(correct),
            None if row.get("group") is None else str(spelt(row["group"])),
            coverage,
            bool(row.get("generated")),
        )


def _share(name: str, value: object) -> float:
    if not isinstance(value, int | float) or not 0 <= value <= 1:
        raise wrong_type(name, "a number from 0 to 1", value)
    return value


def read_either(
    path: Path, columns: Mapping[str, str]
) -> Iterator[Example | Scored | FlowtrustError]:
    """Input rows or output rows, whichever the file has."""

    def build(fields: dict[str, Any]) -> Example | Scored:
        return Scored.from_row(fields) if _is_output(fields) else Example.from_row(fields)

    return read_rows(path, _EitherColumns(columns), build)


class _EitherColumns(Columns):
    def uses(self, column: str) -> bool:
        return column in _NAMES or super().uses(column)

    def lacking(self, header: Iterable[str]) -> list[str]:
        return [] if _is_output(names := [*header]) else super().lacking(names)

    def fields(self, cells: Iterable[tuple[str, Any]]) -> dict[str, Any]:
        usual = super().fields(given := [*cells])
        if not _is_output(own := dict(given)):
            return usual
        return own | {name: usual[name] for name in ("id", "group", "correct") if name in usual}

    def fields_of_text(self, cells: Iterable[tuple[str, str]]) -> dict[str, Any]:
        if not _is_output(own := dict(given := [*cells])):
            return super().fields_of_text(given)
        return self.fields((name, _value(name, cell.strip())) for name, cell in own.items())


def _is_output(names: Iterable[str]) -> bool:
    present = set(names)
    return {"confidence", "calibrated"} <= present or present - {"kind"} == {"id", "error"}


def _value(name: str, cell: str) -> Any:
    """A spreadsheet writes `true` back as TRUE. What is not JSON is left for validation."""
    try:
        return (
            json.loads(cell.lower() if len(cell) < 6 else cell)
            if name in _AS_JSON
            else cell or None
        )
    except (ValueError, RecursionError):
        return cell or None


def _sentence(one: Mapping[str, Any]) -> Sentence:
    doubts = tuple(Doubt(**span) for span in one["doubtful"])
    place = int(one["start"]), int(one["end"]), str(one["text"])
    return Sentence(*place, _spans(one["evidence"]), float(one["confidence"]), one["state"], doubts)


def _spans(spans: Any) -> tuple[Evidence, ...]:
    return tuple(Evidence(**span) for span in spans or ())
