"""`flowtrust score`: an output row for each row of a file, in order."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from itertools import chain, tee
from pathlib import Path
from typing import Any

from flowtrust.cli import terminal
from flowtrust.cli.options import Options
from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.files.locking import exclusively
from flowtrust.files.outputs import STANDARD, is_stream, refuse_to_overwrite, replacing
from flowtrust.files.reading import read_examples
from flowtrust.files.writing import write_rows
from flowtrust.labels.judgement import label
from flowtrust.labels.judges import load_judge
from flowtrust.pipeline import Pipeline
from flowtrust.recipe import Detail
from flowtrust.runs.keys import open_run
from flowtrust.runs.resuming import Resuming
from flowtrust.runs.workers import RecordSource
from flowtrust.verdict import Verdict


def score(
    file: Path, columns: Mapping[str, str], out: Path | None, judge_name: str, options: Options
) -> int:
    """Returns how many rows failed. A file is written anew each time; only extraction resumes."""
    out = out or STANDARD
    if out.is_dir():
        raise FlowtrustError(f"--out {out} is a folder; name a file.")
    refuse_to_overwrite(file, out)
    examples = read_examples(file, columns)
    # Reading the first row now reports a bad file before the models take their time to load.
    rows, work = tee(chain([next(examples)], examples))
    (calibrator, extractor), judge, failed = options.open(), load_judge(judge_name), 0
    detail = calibrator.detail(options.brief)

    def scored(row: Example | FlowtrustError, result: Verdict | FlowtrustError) -> dict[str, Any]:
        nonlocal failed
        advance(1)
        if isinstance(result, FlowtrustError):
            if result.kind == "calibrator":  # it would fail on every row
                raise result
            failed += 1
            return {"id": row.id, "error": terminal.worded(result)}
        assert isinstance(row, Example)
        judgement = label(row, result.answer, judge)
        correct = {} if judgement is None else {"correct": judgement.correct}
        return {"id": row.id, **result.to_dict(), **correct}

    with (
        nullcontext(extractor) if is_stream(out) else _resuming(extractor, out, detail) as source,
        replacing(out) as stream,
        terminal.progress("Scored rows") as advance,
    ):
        pipeline = Pipeline(calibrator, source)
        results = pipeline.results(work, options.max_risk, options.confidence_level, detail)
        write_rows((scored(*pair) for pair in zip(rows, results, strict=True)), stream, out.suffix)
    if failed:
        terminal.errors.print(f"Rows that failed: {failed}. Their 'error' says why.")
    return failed


@contextmanager
def _resuming(extractor: RecordSource, out: Path, detail: Detail) -> Iterator[Resuming]:
    """Keep records in `OUT.run`. That folder stays only if there is work to resume."""
    target = out.resolve()
    if not target.parent.is_dir():
        raise FlowtrustError(f"Can't write {out}: there is no folder {target.parent}.")
    try:
        with exclusively(target):
            resuming = Resuming(extractor, Path(f"{target}.run"))
            run = open_run(resuming.root, extractor.recipe, detail)
            if stored := len(run.keys()):
                terminal.errors.print(f"Resuming: {stored} rows are already extracted.")
            try:
                yield resuming
            except BaseException:
                if not run.keys():
                    run.delete()
                raise
            run.delete()
    except OSError as error:
        raise FlowtrustError(
            f"Can't write {out} ({error.strerror}); fix that and run again to resume."
        ) from error
