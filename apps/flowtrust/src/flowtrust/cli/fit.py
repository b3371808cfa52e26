"""`flowtrust fit`: extract, label, tune, report on held-out rows, save."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from flowtrust.choosing import AUTO, verifier_for
from flowtrust.cli import terminal
from flowtrust.cli.display import describe
from flowtrust.cli.fit_checker import fit_checker
from flowtrust.cli.options import Options
from flowtrust.confidence.claims.fitting import Checked
from flowtrust.confidence.folders import save_calibrator, shipped_checker
from flowtrust.confidence.scope import ENOUGH_ROWS, Traits
from flowtrust.confidence.trees import fitting
from flowtrust.confidence.trees.adapting import adapt_trees
from flowtrust.confidence.trees.feature_sets import feature_set_named
from flowtrust.confidence.trees.probes import Labelled
from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.files.outputs import refuse_to_overwrite
from flowtrust.files.reading import read_examples
from flowtrust.labels.judgement import Judge, label
from flowtrust.recipe import Detail
from flowtrust.record import Record
from flowtrust.runs.resuming import Resuming

# The trees read the trace of a supplied answer only up to this many characters.
_SHORT = 200


def fit(
    file: Path,
    columns: Mapping[str, str],
    out: Path,
    judge_name: str,
    features: str,
    trials: int,
    options: Options,
    adapting: bool = False,
) -> int:
    """Returns how many rows failed, and so were left out."""
    feature_set, judge = feature_set_named(features), options.judge(judge_name)
    if out.exists() and not out.is_dir():
        raise FlowtrustError(f"--out {out} is a file; name a folder.")
    refuse_to_overwrite(file, out / "flowtrust.json", out / "calibrator.json")
    given = list(read_examples(file, columns))
    examples = _labellable(given)
    base, source = options.open()
    has_own = options.calibrator is not None and source.recipe.verifier != AUTO
    # One verifier reads all the rows. Probes, from an earlier release, can only be adapted.
    if source.recipe.verifier == AUTO or (source.recipe.verifier is None and not adapting):
        base, source = replace(options, verifier=verifier_for(AUTO, examples)).open()
    extractor, recipe = Resuming(source, Path(f"{out.resolve()}.run")), source.recipe
    for_checker = [one for one in examples if one.answer is not None]
    for_trees = _for_trees(examples, adapting)

    traced = dict(_extracted(extractor, for_trees, Detail.USUAL, judge))
    checked = dict(_extracted(extractor, for_checker, Detail.CHECK, judge))
    # The model's own answers of several sentences were checked as they were traced.
    checked |= {one: traced.pop(one) for one in [*traced] if traced[one][0].check}
    rows, answers = _worth_fitting(
        [_labelled(e, *one) for e, one in traced.items()], _answers(checked)
    )
    calibrator = replace(
        base, checker=base.checker if adapting and has_own else None, defaults=recipe
    )
    report = []
    with terminal.progress("Tuning"):
        if rows and adapting:
            calibrator = replace(adapt_trees(calibrator, rows, recipe), certified=True)
        elif rows:
            calibrator, metrics = fitting.fit(*fitting.hold_out(rows), recipe, feature_set, trials)
            calibrator = replace(calibrator, certified=True)
            report.append(describe(metrics))
    if answers:
        start = base.checker or shipped_checker(recipe.verifier)
        checker, lines = fit_checker(
            start, answers, recipe, adapting, extractor.root, options.device
        )
        calibrator, report = replace(calibrator, checker=checker), report + lines
    save_calibrator(calibrator, out)
    for one in calibrator if rows else None, calibrator.checker if answers else None:
        if one and one.scope and sum(one.scope.rows.values()) < ENOUGH_ROWS:
            report.append(
                f"With fewer than {ENOUGH_ROWS} rows, its verdicts will not count as calibrated."
            )
    labels = {example: correct for example, (_, correct) in (traced | checked).items()}
    _summarise([*labels.values()], [*dict.fromkeys(report)], out, extractor.root)
    if failed := len(given) - sum(example in labels for example in examples):
        terminal.errors.print(f"Rows that failed, and were left out: {failed}.")
    return failed


def _answers(checked: Mapping[Example, tuple[Record, bool]]) -> list[Checked]:
    every = (
        Checked(example, record.answer, record.check, correct, example.origin)
        for example, (record, correct) in checked.items()
        if record.check
    )
    return [one for one in every if one.informs]


def _worth_fitting(
    rows: list[Labelled], answers: list[Checked]
) -> tuple[list[Labelled], list[Checked]]:
    """Each kind, if it has enough answers. One of the two must.

    Rows that were drawn to certify are enough as they are: a good pipeline's may all be right.
    """
    drawn = any(one.example.use == "certify" for one in answers)
    enough = _enough(rows), drawn or _enough(answers)
    if not any(enough):
        labels = [one.correct for one in rows], [one.correct for one in answers]
        fitting.require_both_labels(max(labels, key=len))
    for name, some, usable in zip(("model's own", "checked"), (rows, answers), enough, strict=True):
        if some and not usable:
            terminal.errors.print(f"Too few of the {name} answers are right, or wrong, to fit on.")
    return rows * enough[0], answers * enough[1]


def _summarise(labels: Sequence[bool], report: Sequence[str], out: Path, kept: Path) -> None:
    correct = sum(labels)
    print(
        f"{len(labels)} rows: {correct} correct, {len(labels) - correct} wrong.", *report, sep="\n"
    )
    print(f"Saved to {out}; use it with --calibrator. The extracted rows are kept in {kept}.")


def _for_trees(examples: Sequence[Example], adapting: bool) -> list[Example]:
    """The trees judge the model's own answers. Short supplied ones can teach them too."""
    own = [one for one in examples if one.answer is None]
    if adapting or not own:
        return own
    return [
        one
        for one in examples
        if one.question.strip() and one.retrieved and len(one.answer or "") <= _SHORT
    ]


def _extracted(
    extractor: Resuming, examples: Sequence[Example], detail: Detail, judge: Judge
) -> Iterator[tuple[Example, tuple[Record, bool]]]:
    """Each row that can be read, with its record and its label."""
    results = []
    with terminal.progress("Extracted rows", len(examples)) as advance:
        for result in extractor.extract(examples, detail) if examples else ():
            results.append(result)
            advance(1)
    with terminal.progress("Labelled rows", len(examples)) as advance:
        for example, result in zip(examples, results, strict=True):
            if isinstance(result, FlowtrustError):
                _skip(result)
            elif (judgement := label(example, result.answer, judge)) is not None:
                yield example, (result, judgement.correct)
            advance(1)


def _labelled(example: Example, record: Record, correct: bool) -> Labelled:
    answerable = None if example.answers is None else bool(example.answers)
    return Labelled(record, correct, example.origin, answerable, Traits.of(example))


def _enough(rows: Sequence[Labelled] | Sequence[Checked]) -> bool:
    correct = sum(row.correct for row in rows)
    return min(correct, len(rows) - correct) >= fitting.MIN_PER_LABEL


def _labellable(rows: Sequence[Example | FlowtrustError]) -> list[Example]:
    """The rows that can get a label. If they are plainly too few, say so before extracting."""
    examples = []
    for row in rows:
        if isinstance(row, FlowtrustError):
            _skip(row)
        elif row.label is None and row.answers is None:
            _skip(
                FlowtrustError("It has neither 'answers' nor 'correct' nor 'unsupported'.").about(
                    row.id
                )
            )
        else:
            examples.append(row)
    if any(example.use == "certify" for example in examples):
        return examples
    ready = [example.label for example in examples if example.label is not None]
    if len(ready) == len(examples):
        fitting.require_both_labels(ready)
    elif len(examples) < 2 * fitting.MIN_PER_LABEL:
        raise FlowtrustError(
            f"Fitting needs at least {fitting.MIN_PER_LABEL} correct and {fitting.MIN_PER_LABEL} "
            f"wrong answers, but there are only {len(examples)} usable rows."
        )
    return examples


def _skip(row: FlowtrustError) -> None:
    terminal.errors.print(f"Skipped the row {row.id!r}: {terminal.worded(row)}")
