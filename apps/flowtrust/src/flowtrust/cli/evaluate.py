"""`flowtrust eval`: one figure for a file of answers, and a gate on it."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

from rich.console import Console

from flowtrust import report
from flowtrust.cli import terminal
from flowtrust.cli.display import show_audit
from flowtrust.cli.options import Options
from flowtrust.confidence.audit import audit
from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.files.outputs import refuse_to_overwrite, replacing
from flowtrust.files.scored import Scored, read_either


def evaluate(
    file: Path,
    columns: Mapping[str, str],
    most: float | None,
    by_group: bool,
    as_json: bool,
    html: Path | None,
    judge_name: str,
    options: Options,
) -> bool:
    """Returns whether the file passes. It never does if a row failed, as that may be the worst."""
    if html is not None:
        refuse_to_overwrite(file, html)
        if html.is_dir() or not html.parent.is_dir():
            raise FlowtrustError(f"Can't write {html}; name a file in a folder that exists.")
    rows, failed = [], 0
    for row in _scored(read_either(file, columns), judge_name, options):
        if isinstance(row, FlowtrustError):
            failed += 1
            terminal.errors.print(f"The row {row.id!r} failed: {terminal.worded(row)}")
        else:
            rows.append(row)
    if not rows:
        raise FlowtrustError("No row has a verdict.")
    if options.max_risk is not None and not any(row.decision for row in rows):
        raise FlowtrustError("These rows are scored with no decisions; give --max-risk to `score`.")
    if by_group and not any(row.group for row in rows):
        raise FlowtrustError("No row has a 'group'; name its column with --column group=COLUMN.")
    found = audit(rows, failed, by_group)
    expected = found.overall.unsupported.value
    within = most is None or expected <= most
    if html is not None:
        with replacing(html) as stream:
            stream.write(report.audit_page(found, file.name).encode())
    if as_json:
        gate = {"max_unsupported": most, "passed": within and not failed}
        print(json.dumps(_without_nan(asdict(found)) | gate, ensure_ascii=False))
    else:
        show_audit(found, Console(highlight=False, soft_wrap=True))
    if not within:
        terminal.errors.print(
            f"Failed: {expected:.2%} unsupported is over the limit of {most:.2%}."
        )
    return within and not failed


def _scored(
    rows: Iterator[Example | Scored | FlowtrustError], judge_name: str, options: Options
) -> Iterator[Scored | FlowtrustError]:
    """Rows that `score` wrote pass as they are. From the first input row on, the models run."""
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
    pipeline, judge = Pipeline(*options.open()), options.judge(judge_name)
    for out in output_rows(chain([row], rest), pipeline, judge, options):
        yield mixed.about(out["id"], out["error"]) if "error" in out else Scored.from_row(out)


def _without_nan(value: Any) -> Any:
    """JSON has no NaN, which is the bound of an interval that can't be had."""
    if isinstance(value, dict):
        return {name: _without_nan(one) for name, one in value.items()}
    return None if isinstance(value, float) and math.isnan(value) else value
