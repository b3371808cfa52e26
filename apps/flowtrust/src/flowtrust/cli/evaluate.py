"""`flowtrust eval`: one figure for a file of answers, and a gate on it."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from rich.console import Console

from flowtrust import report
from flowtrust.cli import terminal
from flowtrust.cli.display import show_audit
from flowtrust.cli.options import Options
from flowtrust.confidence.audit import audit
from flowtrust.confidence.gate import Gate
from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.files.outputs import refuse_to_overwrite, replacing
from flowtrust.files.scored import Scored, read_either

_NO_ANSWER = FlowtrustError(
    "It has no answer of yours to grade. Name the answers' column with --column answer=COLUMN, or "
    "grade the open model's own with --own-answers."
)


@dataclass(frozen=True)
class Grader:
    """How a file's rows get their verdicts."""

    columns: Mapping[str, str]
    judge: str
    options: Options
    own_answers: bool

    def grade(self, file: Path) -> tuple[list[Scored], int]:
        """The rows with a verdict, and how many failed. Each failure is reported."""
        rows, failed = [], 0
        for row in self._scored(map(self._answered, read_either(file, self.columns))):
            if isinstance(row, FlowtrustError):
                failed += 1
                terminal.errors.print(f"The row {row.id!r} failed: {terminal.worded(row)}")
            else:
                rows.append(row)
        if not rows:
            raise FlowtrustError(f"No row of {file} has a verdict.")
        return rows, failed

    def _answered(
        self, row: Example | Scored | FlowtrustError
    ) -> Example | Scored | FlowtrustError:
        if self.own_answers or isinstance(row, FlowtrustError):
            return row
        stand_in = row.generated if isinstance(row, Scored) else row.answer is None
        return _NO_ANSWER.about(row.id) if stand_in else row

    def _scored(
        self, rows: Iterator[Example | Scored | FlowtrustError]
    ) -> Iterator[Scored | FlowtrustError]:
        """Scored rows pass as they are. From the first input row on, the models run."""
        for row in rows:
            if isinstance(row, Example):
                break
            yield row
        else:
            return
        from flowtrust.cli.score import output_rows
        from flowtrust.pipeline import Pipeline

        mixed = FlowtrustError("It is already scored, but a row before it is not.")
        rest = (mixed.about(one.id) if isinstance(one, Scored) else one for one in rows)
        pipeline, judge = Pipeline(*self.options.open()), self.options.judge(self.judge)
        for out in output_rows(chain([row], rest), pipeline, judge, self.options):
            yield mixed.about(out["id"], out["error"]) if "error" in out else Scored.from_row(out)


def evaluate(
    file: Path, grader: Grader, gate: Gate, by_group: bool, as_json: bool, html: Path | None
) -> bool:
    """Returns whether the file passes. It never does if a row failed, as that may be the worst."""
    if html is not None:
        refuse_to_overwrite(file, html)
        if html.is_dir() or not html.parent.is_dir():
            raise FlowtrustError(f"Can't write {html}; name a file in a folder that exists.")
    rows, failed = grader.grade(file)
    if grader.options.max_risk is not None and not any(row.decision for row in rows):
        raise FlowtrustError("These rows are scored with no decisions; give --max-risk to `score`.")
    if by_group and not any(row.group for row in rows):
        raise FlowtrustError("No row has a 'group'; name its column with --column group=COLUMN.")
    found = audit(rows, failed, by_group)
    objections = [*gate.objections(rows, found.overall.unsupported.value)]
    passed = not objections and not failed
    if html is not None:
        with replacing(html) as stream:
            stream.write(report.audit_page(found, file.name).encode())
    if as_json:
        outcome = asdict(gate) | {"objections": objections, "passed": passed}
        print(json.dumps(_without_nan(asdict(found)) | outcome, ensure_ascii=False))
    else:
        show_audit(found, Console(highlight=False, soft_wrap=True))
    for objection in objections:
        terminal.errors.print(f"Failed: {objection}")
    return passed


def _without_nan(value: Any) -> Any:
    """JSON has no NaN, which is the bound of an interval that can't be had."""
    if isinstance(value, dict):
        return {name: _without_nan(one) for name, one in value.items()}
    return None if isinstance(value, float) and math.isnan(value) else value
