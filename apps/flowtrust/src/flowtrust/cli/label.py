"""`flowtrust label`: serve the labelling page until Ctrl-C."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from flowtrust.cli import terminal
from flowtrust.confidence.risk import checked_risk
from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.files.locking import exclusively
from flowtrust.files.outputs import refuse_to_overwrite
from flowtrust.files.reading import read_examples
from flowtrust.files.scored import read_logged
from flowtrust.labelling.labeller import Labeller
from flowtrust.labelling.sampling import Candidate
from flowtrust.labelling.server import Server

_NAMED = 3  # rows that are left out and said why


def label(
    file: Path,
    rows: Path | None,
    columns: Mapping[str, str],
    out: Path,
    max_risk: float,
    level: float,
    port: int,
) -> None:
    risk = checked_risk(max_risk, level)
    for source in filter(None, (file, rows)):
        refuse_to_overwrite(source, out)
    if out.suffix != ".jsonl" or not out.parent.is_dir():
        raise FlowtrustError(f"Can't write {out}; name a .jsonl file in a folder that exists.")
    found = [*_candidates(file, rows, columns)]
    candidates = [one for one in found if isinstance(one, Candidate)]
    faults = [one for one in found if isinstance(one, FlowtrustError)]
    for fault in faults[:_NAMED]:
        terminal.errors.print(f"Left out the row {fault.id!r}: {terminal.worded(fault)}")
    if not candidates:
        raise FlowtrustError(f"No row of {file} can be labelled.")
    with exclusively(out.resolve()), Server(Labeller(candidates, out, risk), port) as server:
        terminal.errors.print(
            f"{len(candidates):,} rows" + f", and {len(faults):,} left out" * bool(faults) + ".",
            f"Label them at {server.address} and end with Ctrl-C. Each is saved at once in {out}.",
        )
        with suppress(KeyboardInterrupt):
            server.serve_forever()


def _candidates(
    file: Path, rows: Path | None, columns: Mapping[str, str]
) -> Iterator[Candidate | FlowtrustError]:
    """`score` writes a row for each of its input's, in order, but without the passages."""
    inputs = read_examples(rows, columns) if rows else None
    for logged in read_logged(file, {} if rows else columns):
        given = next(inputs, None) if inputs else None
        if isinstance(logged, FlowtrustError):
            yield logged
            continue
        example, scored = given if rows else logged.example, logged.scored
        if not rows and example is None:
            raise FlowtrustError(
                f"{file} has no passages; name the file that was scored in --rows."
            )
        if isinstance(example, Example) and example.answer is None and scored.generated:
            example = replace(example, answer=logged.answer)
        if not isinstance(example, Example) or not scored.is_of(example.answer):
            raise FlowtrustError(f"The verdict of the row {logged.id!r} is not of its answer.")
        if rows and str(example.id) != str(logged.id).removeprefix("'"):  # as a table guards it
            raise FlowtrustError(f"{rows} has the row {example.id!r} in place of {logged.id!r}.")
        yield Candidate(example if rows else replace(example, id=logged.id), scored)
