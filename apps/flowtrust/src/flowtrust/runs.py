"""Extraction of many rows: here or on a Ray cluster, and kept on disk so that it can resume."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from flowtrust.errors import BadRow
from flowtrust.example import Example
from flowtrust.extraction import Extraction, Extractor
from flowtrust.features import VERSION
from flowtrust.recipe import Recipe
from flowtrust.store import Run

_PART_ROWS = 16  # a kill loses at most this many


@dataclass(frozen=True)
class Workers:
    """Where extraction runs: in this process, or on Ray ("local", or a cluster's address)."""

    device: str = "auto"
    ray: str | None = None

    def extract(
        self, recipe: Recipe, rows: Iterable[Example | BadRow]
    ) -> Iterator[Extraction | BadRow]:
        if self.ray is None:
            return Extractor.load(recipe, self.device).extract(rows)
        from flowtrust.cluster import extract_on_ray

        return extract_on_ray(recipe, rows, self.ray, self.device)


def open_run(root: Path, recipe: Recipe) -> Run:
    return Run(root, asdict(recipe) | {"features": VERSION})


def key_of(example: Example) -> str:
    """Names an example by what extraction reads, so that an edited row is never served stale."""
    content = json.dumps([example.question, example.passages, example.answer])
    return hashlib.sha256(content.encode()).hexdigest()[:24]


def extract_resumably(
    examples: Sequence[Example],
    recipe: Recipe,
    root: Path,
    workers: Workers,
    advance: Callable[[int], None] = lambda _: None,
) -> list[Extraction | BadRow]:
    """A result for each example. Models load only if the run under `root` lacks some.

    `advance` is told how many more examples are done.
    """
    run, keys = open_run(root, recipe), [key_of(example) for example in examples]
    stored = run.keys()
    missing = {key: one for key, one in zip(keys, examples, strict=True) if key not in stored}
    advance(len(examples) - len(missing))
    errors: dict[str, str] = {}
    if missing:
        part = []
        try:
            for key, result in zip(missing, workers.extract(recipe, missing.values()), strict=True):
                if isinstance(result, BadRow):
                    errors[key] = result.error
                else:
                    part.append({"key": key, **result.to_row()})
                if len(part) == _PART_ROWS:
                    full, part = part, []
                    run.append(full)
                advance(1)
        finally:
            run.append(part)
    rows = iter(run.get(key for key in keys if key not in errors))
    return [
        BadRow(example.id, errors[key]) if key in errors else Extraction.from_row(next(rows))
        for key, example in zip(keys, examples, strict=True)
    ]
