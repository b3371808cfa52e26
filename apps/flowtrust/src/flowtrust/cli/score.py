"""`flowtrust score`: an output row for each row of a file, in order."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from itertools import chain, tee
from pathlib import Path
from typing import Any

from flowtrust.cli import terminal
from flowtrust.cli.options import Options
from flowtrust.confidence.shortfall import Tally
from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.files.locking import exclusively
from flowtrust.files.outputs import STANDARD, is_stream, refuse_to_overwrite, replacing
from flowtrust.files.reading import read_examples
from flowtrust.files.rows import output_row
from flowtrust.files.writing import write_rows
from flowtrust.labels.judgement import Judge, label
from flowtrust.pipeline import Pipeline
from flowtrust.recipe import Detail
from flowtrust.runs.keys import open_run
from flowtrust.runs.resuming import Resuming
from flowtrust.runs.workers import RecordSource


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
    rows = chain([next(examples)], examples)
    (calibrator, extractor), judge, failed = options.open(), options.judge(judge_name), 0
    detail, tally = options.detail(calibrator), Tally()

    def counted(row: dict[str, Any]) -> dict[str, Any]:
        nonlocal failed
        failed += "error" in row
        tally.count(row.get("decision"), row.get("coverage"))
        return row

    with (
        nullcontext(extractor) if is_stream(out) else _resuming(extractor, out, detail) as source,
        replacing(out) as stream,
        closing(output_rows(rows, Pipeline(calibrator, source), judge, options)) as scored,
    ):
        write_rows(map(counted, scored), stream, out.suffix)
    if warning := tally.shortfall:
        terminal.errors.print(warning)
    if failed:
        terminal.errors.print(f"Rows that failed: {failed}. Their 'error' says why.")
    return failed


def output_rows(
    rows: Iterable[Example | FlowtrustError], pipeline: Pipeline, judge: Judge, options: Options
) -> Generator[dict[str, Any], None, None]:
    (rows, work), detail = tee(rows), options.detail(pipeline.calibrator)
    results = pipeline.results(work, options.max_risk, options.confidence_level, detail)
    with terminal.progress("Scored rows") as advance:
        for row, result in zip(rows, results, strict=True):
            advance(1)
            if isinstance(result, FlowtrustError):
                if result.kind == "calibrator":  # it would fail on every row
                    raise result
                yield {"id": row.id, "error": terminal.worded(result)}
            else:
                assert isinstance(row, Example)
                judgement = label(row, result.answer, judge)
                yield output_row(row, result, judgement.correct if judgement else None)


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
