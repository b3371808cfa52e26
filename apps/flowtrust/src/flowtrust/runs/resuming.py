"""Extraction that keeps its records on disk, so that a stopped run can go on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, tee
from pathlib import Path

from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.extractor import chunked
from flowtrust.recipe import Detail, Recipe
from flowtrust.record import Record
from flowtrust.runs.keys import key_of, open_run
from flowtrust.runs.workers import RecordSource

# Holds the place of a row that needs no work, so that the others stay in their chunks.
_KNOWN = FlowtrustError("This row is already extracted.")


@dataclass(frozen=True)
class Resuming:
    """Serves the records that are stored under `root`, and has `source` extract the others."""

    source: RecordSource
    root: Path

    @property
    def recipe(self) -> Recipe:
        return self.source.recipe

    def missing(self, examples: Iterable[Example], detail: Detail = Detail.USUAL) -> list[Example]:
        """Those that are not stored yet."""
        known = open_run(self.root, self.recipe, detail).keys()
        return [one for one in examples if key_of(one, detail, self.recipe) not in known]

    def extract(
        self, rows: Iterable[Example | FlowtrustError], detail: Detail = Detail.USUAL
    ) -> Iterator[Record | FlowtrustError]:
        """A chunk is stored whole or not at all. Errors are not stored."""
        run = open_run(self.root, self.recipe, detail)
        known = run.keys()
        errors: dict[str, FlowtrustError] = {}

        def planned(row: Example | FlowtrustError) -> tuple[Example | FlowtrustError, str, bool]:
            """The row, its key, and whether it needs work."""
            if isinstance(row, FlowtrustError):
                return row, "", False
            is_new = (key := key_of(row, detail, self.recipe)) not in known
            known.add(key)
            return row, key, is_new

        ahead, behind = tee(map(planned, rows))
        work = (row if is_new else _KNOWN for row, _, is_new in ahead)
        results = self.source.extract(work, detail)
        for chunk in chunked(behind):
            part = []
            for (_, key, is_new), result in zip(chunk, islice(results, len(chunk)), strict=True):
                if isinstance(result, Record):
                    part.append({"key": key, **result.to_stored()})
                elif is_new:
                    errors[key] = result
            run.append(part)
            stored = iter(run.get(key for _, key, _ in chunk if key and key not in errors))
            for row, key, _ in chunk:
                if isinstance(row, FlowtrustError):
                    yield row
                elif key in errors:
                    yield errors[key].about(row.id)
                else:
                    yield Record.from_stored(next(stored))
        next(results, None)  # lets the workers shut down
