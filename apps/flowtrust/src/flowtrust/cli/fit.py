"""`flowtrust fit`: extract, label, tune, report on held-out rows, save."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from flowtrust.cli import terminal
from flowtrust.cli.display import describe
from flowtrust.cli.options import Options
from flowtrust.confidence import fitting
from flowtrust.confidence.feature_sets import feature_set_named
from flowtrust.confidence.folders import save_calibrator
from flowtrust.confidence.probes import Labelled
from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.files.outputs import refuse_to_overwrite
from flowtrust.files.reading import read_examples
from flowtrust.labels.judgement import label
from flowtrust.labels.judges import load_judge
from flowtrust.runs.resuming import Resuming


def fit(
    file: Path,
    columns: Mapping[str, str],
    out: Path,
    judge_name: str,
    features: str,
    trials: int,
    options: Options,
) -> int:
    """Returns how many rows failed, and so were left out."""
    feature_set, judge = feature_set_named(features), load_judge(judge_name)
    if out.exists() and not out.is_dir():
        raise FlowtrustError(f"--out {out} is a file; name a folder.")
    refuse_to_overwrite(file, out / "flowtrust.json", out / "calibrator.json")
    given = list(read_examples(file, columns))
    examples = _labellable(given)
    extractor, results = Resuming(options.open()[1], Path(f"{out.resolve()}.run")), []
    with terminal.progress("Extracted rows", len(examples)) as advance:
        for result in extractor.extract(examples):
            results.append(result)
            advance(1)
    rows = []
    with terminal.progress("Labelled rows", len(examples)) as advance:
        for example, result in zip(examples, results, strict=True):
            if isinstance(result, FlowtrustError):
                _skip(result)
            elif (judgement := label(example, result.answer, judge)) is not None:
                answerable = None if example.answers is None else bool(example.answers)
                rows.append(Labelled(result, judgement.correct, _group(example), answerable))
            advance(1)
    with terminal.progress("Tuning"):
        calibrator, metrics = fitting.fit(
            *fitting.hold_out(rows), extractor.recipe, feature_set, trials
        )
    save_calibrator(calibrator, out)
    correct = sum(row.correct for row in rows)
    print(f"{len(rows)} rows: {correct} correct, {len(rows) - correct} wrong.")
    print(describe(metrics))
    kept = f"The extracted rows are kept in {extractor.root}."
    print(f"Saved to {out}; use it with --calibrator. {kept}")
    if failed := len(given) - len(rows):
        terminal.errors.print(f"Rows that failed, and were left out: {failed}.")
    return failed


def _labellable(rows: Sequence[Example | FlowtrustError]) -> list[Example]:
    """The rows that can get a label. If they are plainly too few, say so before extracting."""
    examples = []
    for row in rows:
        if isinstance(row, FlowtrustError):
            _skip(row)
        elif row.correct is None and row.answers is None:
            _skip(FlowtrustError("It has neither 'answers' nor 'correct'.").about(row.id))
        else:
            examples.append(row)
    ready = [example.correct for example in examples if example.correct is not None]
    if len(ready) == len(examples):
        fitting.require_both_labels(ready)
    elif len(examples) < 2 * fitting.MIN_PER_LABEL:
        raise FlowtrustError(
            f"Fitting needs at least {fitting.MIN_PER_LABEL} correct and {fitting.MIN_PER_LABEL} "
            f"wrong answers, but there are only {len(examples)} usable rows."
        )
    return examples


def _group(example: Example) -> str:
    """Rows without a group are grouped by their context, so that no passage is on both sides."""
    return example.group or hashlib.sha256("\n".join(example.passages).encode()).hexdigest()


def _skip(row: FlowtrustError) -> None:
    terminal.errors.print(f"Skipped the row {row.id!r}: {terminal.worded(row)}")
