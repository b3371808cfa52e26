"""Extraction of many rows: here or on a Ray cluster, and kept on disk so that it can resume."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import chain, islice, tee
from pathlib import Path

from flowtrust.errors import BadRow
from flowtrust.example import Example
from flowtrust.recipe import Recipe
from flowtrust.runs.chunks import ChunkExtractor, chunked
from flowtrust.runs.store import Run
from flowtrust.signals.extractor import Extraction
from flowtrust.signals.features import VERSION

# Holds the place of a row that needs no work, so that the others stay in their chunks.
_KNOWN = BadRow(None, "This row is already extracted.")


@dataclass(frozen=True)
class Workers:
    """Where extraction runs: in this process, or on Ray ("local", or a cluster's address)."""

    device: str = "auto"
    ray: str | None = None

    def extract(
        self, recipe: Recipe, rows: Iterable[Example | BadRow]
    ) -> Iterator[Extraction | BadRow]:
        if self.ray is None:
            extractor = ChunkExtractor(recipe, self.device)
            return chain.from_iterable(map(extractor.extract, chunked(rows)))
        from flowtrust.runs.cluster import extract_on_ray

        return extract_on_ray(recipe, rows, self.ray, self.device)


def open_run(root: Path, recipe: Recipe) -> Run:
    settings = asdict(recipe) | {"features": VERSION}
    # Training into the same folder makes another model under the same name.
    if weights := _weight_files(recipe.model) + _weight_files(recipe.reranker):
        settings["weights"] = weights
    return Run(root, settings)


def _weight_files(name: str) -> list[tuple[str, int, int]]:
    """The name, size and time of a local model's weights; nothing for a model on the hub."""
    files = sorted([*Path(name).glob("model*.safetensors"), *Path(name).glob("pytorch_model*.bin")])
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def key_of(example: Example) -> str:
    """Names an example by what extraction reads, so that an edited row is never served stale."""
    content = json.dumps([example.question, example.passages, example.answer])
    return hashlib.sha256(content.encode()).hexdigest()[:24]


def resume(
    run: Run, rows: Iterable[Example | BadRow], recipe: Recipe, workers: Workers
) -> Iterator[Extraction | BadRow]:
    """Stream a result for each row, extracting and storing those that `run` lacks.

    Models load only if it lacks some. A chunk is stored whole or not at all.
    """
    known = run.keys()
    errors: dict[str, str] = {}

    def work(row: Example | BadRow) -> Example | BadRow:
        if isinstance(row, BadRow) or (key := key_of(row)) in known:
            return _KNOWN
        known.add(key)
        return row

    ahead, behind = tee(rows)
    results = workers.extract(recipe, map(work, ahead))
    for chunk in chunked(behind):
        keys = [None if isinstance(row, BadRow) else key_of(row) for row in chunk]
        part = []
        for key, result in zip(keys, islice(results, len(chunk)), strict=True):
            if isinstance(result, Extraction):
                part.append({"key": key, **result.to_row()})
            elif key is not None and result != _KNOWN:
                errors[key] = result.error
        run.append(part)
        stored = iter(run.get(key for key in keys if key is not None and key not in errors))
        for key, row in zip(keys, chunk, strict=True):
            if isinstance(row, BadRow):
                yield row
            elif key in errors:
                yield BadRow(row.id, errors[key])
            else:
                yield Extraction.from_row(next(stored))
    next(results, None)  # lets the workers shut down


def extract_resumably(
    examples: Sequence[Example],
    recipe: Recipe,
    root: Path,
    workers: Workers,
    advance: Callable[[int], None] = lambda _: None,
) -> list[Extraction | BadRow]:
    """All that `resume` gives for the run under `root`. `advance` is told of each row done."""
    results = []
    for result in resume(open_run(root, recipe), examples, recipe, workers):
        results.append(result)
        advance(1)
    return results
