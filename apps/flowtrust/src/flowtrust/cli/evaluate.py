"""`flowtrust eval`: one figure for a file of answers, and a gate on it."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from itertools import chain, tee
from pathlib import Path
from typing import Any

from rich.console import Console

from flowtrust import report
from flowtrust.cli import terminal
from flowtrust.cli.display import show_audit
from flowtrust.cli.gate import Gate
from flowtrust.cli.options import Options
from flowtrust.errors import FlowtrustError
from flowtrust.evaluating.audit import audit
from flowtrust.evaluating.comparing import Comparison, compare
from flowtrust.evaluating.correcting import corrected, with_labels
from flowtrust.example import Example
from flowtrust.files.outputs import refuse_to_overwrite, replacing
from flowtrust.files.reading import read_examples
from flowtrust.files.scored import Scored, read_either
from flowtrust.report.figures import share

_LISTED = 10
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

    def grade(self, file: Path, called: str) -> tuple[list[Scored], int]:
        """The rows with a verdict, and how many failed. Each failure is reported."""
        rows, failed = [], 0
        for row in self._scored(map(self._answered, read_either(file, self.columns))):
            if isinstance(row, FlowtrustError):
                failed += 1
                terminal.errors.print(f"{called} {row.id!r} failed: {terminal.worded(row)}")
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
        inputs, work = tee(chain([row], rest))
        outputs = output_rows(work, pipeline, judge, self.options)
        for given, out in zip(inputs, outputs, strict=True):
            if isinstance(given, Example) and "error" not in out:
                yield replace(Scored.from_row(out), question=given.question, origin=given.origin)
            else:
                yield mixed.about(out["id"], out["error"])


def evaluate(
    file: Path,
    baseline: Path | None,
    labels: Path | None,
    grader: Grader,
    gate: Gate,
    by_group: bool,
    as_json: bool,
    html: Path | None,
) -> bool:
    """Returns whether the file passes. It never does if a row failed, as that may be the worst."""
    if html is not None:
        for source in filter(None, (file, baseline, labels)):
            refuse_to_overwrite(source, html)
        if html.is_dir() or not html.parent.is_dir():
            raise FlowtrustError(f"Can't write {html}; name a file in a folder that exists.")
    given = [*read_examples(labels)] if labels else None
    earlier = grader.grade(baseline, "The earlier row")[0] if baseline else None
    rows, failed = grader.grade(file, "The row")
    rows = with_labels(rows, given) if given else rows
    if grader.options.max_risk is not None and not any(row.decision for row in rows):
        raise FlowtrustError("These rows are scored with no decisions; give --max-risk to `score`.")
    if by_group and not any(row.group for row in rows):
        raise FlowtrustError("No row has a 'group'; name its column with --column group=COLUMN.")
    found = audit(rows, failed, by_group)
    by_scores, by_labels = found.overall.unsupported, corrected(rows, by_group)
    found = replace(found, overall=replace(found.overall, unsupported=by_labels or by_scores))
    comparison = compare(earlier, rows, by_group) if earlier else None
    objections = [*gate.objections(rows, found.overall.unsupported.value, comparison)]
    passed = not objections and not failed
    if html is not None:
        with replacing(html) as stream:
            stream.write(report.audit_page(found, file.name).encode())
    if as_json:
        outcome = asdict(gate) | {"objections": objections, "passed": passed}
        more = {
            "uncorrected": by_labels and asdict(by_scores),
            "comparison": comparison and asdict(comparison),
        }
        print(json.dumps(_without_nan(asdict(found) | more) | outcome, ensure_ascii=False))
    else:
        console = Console(highlight=False, soft_wrap=True, markup=False, emoji=False)
        show_audit(found, console)
        if by_labels:
            console.print(f"\nThe labels corrected the share. Scores alone: {share(by_scores)}.")
        if comparison:
            console.print("", *_in_words(comparison), sep="\n")
    for objection in objections:
        terminal.errors.print(f"Failed: {objection}")
    return passed


def _in_words(comparison: Comparison) -> Iterator[str]:
    """Users' text is shown by `repr`, so that its control characters can't steer the terminal."""
    change, worse = comparison.change, comparison.worse
    interval = f" [{100 * change.low:+.1f}, {100 * change.high:+.1f}]" * (change.low <= change.high)
    yield f"Change        {100 * change.value:+.1f}{interval} points, in {comparison.pairs:,} pairs"
    if comparison.only_earlier or comparison.only_now:
        yield f"Unpaired      {comparison.only_earlier:,} earlier, {comparison.only_now:,} now"
    yield f"Got worse     {len(worse):,}" + "; --json lists them all" * (len(worse) > _LISTED)
    for one in worse[:_LISTED]:
        yield f"Row {one.id!r}: {one.before:.0%} to {one.after:.0%}  {one.sentence.text!r}"


def _without_nan(value: Any) -> Any:
    """JSON has no NaN, which is the bound of an interval that can't be had."""
    if isinstance(value, dict):
        return {name: _without_nan(one) for name, one in value.items()}
    return None if isinstance(value, float) and math.isnan(value) else value
