"""Read verdicts back: the output of `score` in any of its formats, or the service's log."""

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
_FLAGS = ("calibrated", "correct", "generated", "judged")
_LISTS = ("sentences", "evidence", "caveats", "history", "unsupported")
_AS_JSON = (*_FLAGS, "confidence", "coverage", *_LISTS)
_NAMES = frozenset((*_TEXTS, *_AS_JSON, "verdict"))
_INPUT = "_input"  # where an output row's fields keep those of its input row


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
    judged: bool = False  # `correct` is a judge's comparison with gold answers
    calibrator: str | None = None
    # Known only where the input is beside the verdict, as in a log.
    question: str | None = None
    origin: str | None = None

    def is_of(self, answer: str | None) -> bool:
        return all((answer or "")[one.start : one.end] == one.text for one in self.sentences)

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
        example = _input_of(row)
        correct = example.label if example and is_missing(correct) else correct
        # A row that was picked for its doubt says nothing of how the others fare.
        unlabelled = is_missing(correct) or (example.use if example else row.get("use")) == "learn"
        return cls(
            row.get("id"),
            confidence,
            bool(calibrated),
            tuple(checked) or (whole,),
            caveats,
            row.get("decision"),
            None if unlabelled else bool(correct),
            None if row.get("group") is None else str(spelt(row["group"])),
            coverage,
            bool(row.get("generated")),
            bool(row.get("judged")),
            str(row["calibrator"]) if row.get("calibrator") else None,
            example.question if example else None,
            example.origin if example else None,
        )


@dataclass(frozen=True)
class Logged:
    """A verdict, with the row that it is of if the file holds that too."""

    id: str | int | None
    answer: str
    scored: Scored
    example: Example | None


def _input_of(row: Mapping[str, Any]) -> Example | None:
    given = row.get(_INPUT, {})
    return Example.from_row(given | {"answer": row.get("answer")}) if "context" in given else None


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


def read_logged(path: Path, columns: Mapping[str, str]) -> Iterator[Logged | FlowtrustError]:
    def build(fields: dict[str, Any]) -> Logged:
        if not _is_output(fields):
            raise FlowtrustError("It has no verdict; run `flowtrust score` on the file first.")
        answer = str(fields.get("answer") or "")
        return Logged(fields.get("id"), answer, Scored.from_row(fields), _input_of(fields))

    return read_rows(path, _EitherColumns(columns), build)


class _EitherColumns(Columns):
    def uses(self, column: str) -> bool:
        return column in _NAMES or super().uses(column)

    def lacking(self, header: Iterable[str]) -> list[str]:
        return [] if _is_output(names := [*header]) else super().lacking(names)

    def is_one_row(self, cells: Mapping[str, Any]) -> bool:
        return _is_output(_verdict_in(cells)) or super().is_one_row(cells)

    def fields(self, cells: Iterable[tuple[str, Any]]) -> dict[str, Any]:
        usual = super().fields(given := [*cells])
        own = dict(given)
        if _is_output(verdict := _verdict_in(own)):
            own = {"generated": "answer" not in usual} | verdict
        if not _is_output(own):
            return usual
        shared = {name: usual[name] for name in ("id", "group", "correct", "use") if name in usual}
        return own | shared | {_INPUT: usual}

    def fields_of_text(self, cells: Iterable[tuple[str, str]]) -> dict[str, Any]:
        if not _is_output(own := dict(given := [*cells])):
            return super().fields_of_text(given)
        return self.fields((name, _value(name, cell.strip())) for name, cell in own.items())


def _verdict_in(row: Mapping[str, Any]) -> dict[str, Any]:
    return row["verdict"] if isinstance(row.get("verdict"), dict) else {}


def _is_output(names: Iterable[str]) -> bool:
    present = set(names)
    return {"confidence", "calibrated"} <= present or present - {"kind", _INPUT} == {"id", "error"}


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
