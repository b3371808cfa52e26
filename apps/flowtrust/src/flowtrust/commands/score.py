"""`flowtrust score`: a JSON line for each row of a file, in order."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, tee
from pathlib import Path
from typing import Any, TextIO

from flowtrust import terminal
from flowtrust.commands import Settings
from flowtrust.errors import BadRow, FlowtrustError
from flowtrust.example import Example
from flowtrust.judge import label, load_judge
from flowtrust.reading import read_examples
from flowtrust.runs import Workers

# Characters that JSON allows in a string, but that some readers of lines take for a line's end.
_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def score(
    file: Path, columns: Mapping[str, str], out: Path | None, judge_name: str, settings: Settings
) -> int:
    """Returns how many rows failed."""
    if out is not None and out.exists() and file.exists() and out.samefile(file):
        raise FlowtrustError(f"--out {out} is the input file; choose another.")
    source = read_examples(file, columns)
    # Reading the first row now reports a bad file before the models take their time to load.
    rows, work = tee(chain([next(source)], source))
    decider, judge = settings.decider(), load_judge(judge_name)
    failed = 0
    with _output(out) as stream, terminal.progress("Scored rows") as advance:
        results = Workers(settings.device, settings.ray).extract(decider.recipe, work)
        for result, row in zip(results, rows, strict=True):
            line: dict[str, Any] = {"id": row.id}
            if isinstance(result, BadRow):
                line["error"] = result.error
                failed += 1
            else:
                assert isinstance(row, Example)
                line |= decider.decide(
                    result, settings.max_risk, settings.confidence_level
                ).to_dict()
                if (judgement := label(row, result.answer, judge)) is not None:
                    line["correct"] = judgement.correct
            print(
                json.dumps(line, ensure_ascii=False).translate(_LINE_ENDS), file=stream, flush=True
            )
            advance(1)
    if failed:
        terminal.errors.print(f"Rows that failed: {failed}. Their lines say why.")
    return failed


@contextmanager
def _output(out: Path | None) -> Iterator[TextIO]:
    """A file takes its name only when it is whole, so an earlier one outlives a failed run."""
    if out is None:
        yield sys.stdout
        return
    if out.is_dir():
        raise FlowtrustError(f"--out {out} is a folder; name a file.")
    special = out.exists() and not out.is_file()  # such as a pipe, which must not be replaced
    draft = out if special else out.with_name(f"{out.name}.partial")
    try:
        stream = draft.open("w", encoding="utf-8", newline="\n")
    except OSError as error:
        raise FlowtrustError(f"Can't write {out}: {error.strerror}.") from error
    try:
        with stream:
            yield stream
    except BaseException:
        if not special and not draft.stat().st_size:
            draft.unlink()
        raise
    if not special:
        draft.replace(out)
