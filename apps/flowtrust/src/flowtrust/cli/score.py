"""`flowtrust score`: an output row for each row of a file, in order."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from itertools import chain, tee
from pathlib import Path
from typing import Any

from flowtrust.cli import terminal
from flowtrust.cli.options import Settings
from flowtrust.errors import BadRow, FlowtrustError
from flowtrust.example import Example
from flowtrust.files.locking import exclusively
from flowtrust.files.outputs import STANDARD, is_stream, refuse_to_overwrite, replacing
from flowtrust.files.reading import read_examples
from flowtrust.files.writing import write_rows
from flowtrust.labels.judges import label, load_judge
from flowtrust.recipe import Recipe
from flowtrust.runs.resuming import Workers, open_run, resume
from flowtrust.runs.store import Run
from flowtrust.signals.extractor import Extraction


def score(
    file: Path, columns: Mapping[str, str], out: Path | None, judge_name: str, settings: Settings
) -> int:
    """Returns how many rows failed. A file is written anew each time; only extraction resumes."""
    out = out or STANDARD
    if out.is_dir():
        raise FlowtrustError(f"--out {out} is a folder; name a file.")
    refuse_to_overwrite(file, out)
    source = read_examples(file, columns)
    # Reading the first row now reports a bad file before the models take their time to load.
    rows, work = tee(chain([next(source)], source))
    decider, judge = settings.decider(), load_judge(judge_name)
    recipe, workers, failed = decider.recipe, Workers(settings.device, settings.ray), 0

    def scored(row: Example | BadRow, result: Extraction | BadRow) -> dict[str, Any]:
        nonlocal failed
        advance(1)
        if isinstance(result, BadRow):
            failed += 1
            return {"id": row.id, "error": result.error}
        assert isinstance(row, Example)
        verdict = decider.decide(result, settings.max_risk, settings.confidence_level)
        judgement = label(row, result.answer, judge)
        correct = {} if judgement is None else {"correct": judgement.correct}
        return {"id": row.id, **verdict.to_dict(), **correct}

    with (
        nullcontext() if is_stream(out) else _run_beside(out, recipe) as run,
        replacing(out) as stream,
        terminal.progress("Scored rows") as advance,
    ):
        results = resume(run, work, recipe, workers) if run else workers.extract(recipe, work)
        write_rows((scored(*pair) for pair in zip(rows, results, strict=True)), stream, out.suffix)
    if failed:
        terminal.errors.print(f"Rows that failed: {failed}. Their 'error' says why.")
    return failed


@contextmanager
def _run_beside(out: Path, recipe: Recipe) -> Iterator[Run]:
    """`OUT.run`, which is this process's alone, and is kept only if there is work to resume."""
    target = out.resolve()
    if not target.parent.is_dir():
        raise FlowtrustError(f"Can't write {out}: there is no folder {target.parent}.")
    try:
        with exclusively(target):
            run = open_run(Path(f"{target}.run"), recipe)
            if stored := len(run.keys()):
                terminal.errors.print(f"Resuming: {stored} rows are already extracted.")
            try:
                yield run
            except BaseException:
                if not run.keys():
                    run.delete()
                raise
            run.delete()
    except OSError as error:
        raise FlowtrustError(
            f"Can't write {out} ({error.strerror}); fix that and run again to resume."
        ) from error
