"""Extraction in chunks of neighbouring rows, each of which owes nothing to the chunks before it.

Batching and shared prefixes change floats in their last digits. A chunk always holds the same
places of the input and starts afresh, so a resumed run gives exactly an unbroken one's results.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TypeVar

import torch

from flowtrust.errors import BadRow
from flowtrust.example import Example
from flowtrust.recipe import Recipe
from flowtrust.signals.extractor import Extraction, Extractor

_CHUNK_ROWS = 16  # a kill loses at most this many
_TOO_LARGE = (
    "There is not enough memory for this row; shorten its context, or pass --keep 64 to store "
    "less of its trace."
)

Item = TypeVar("Item")


def chunked(items: Iterable[Item]) -> Iterator[list[Item]]:
    source = iter(items)
    return iter(lambda: list(islice(source, _CHUNK_ROWS)), [])


class ChunkExtractor:
    """Loads the models when a row first needs them."""

    def __init__(self, recipe: Recipe, device: str) -> None:
        self._recipe, self._device = recipe, device

    @cached_property
    def _extractor(self) -> Extractor:
        return Extractor.load(self._recipe, self._device)

    def extract(self, chunk: Sequence[Example | BadRow]) -> Iterator[Extraction | BadRow]:
        """One result for each row, in order. A row too large for memory fails alone."""
        if len(bad := [row for row in chunk if isinstance(row, BadRow)]) == len(chunk):
            yield from bad
            return
        extractor, done = self._extractor, 0
        extractor.answerer.tracer.forget()
        try:
            for result in extractor.extract(chunk):
                done += 1
                yield result
        except (MemoryError, RuntimeError) as error:
            if not _is_out_of_memory(error):
                raise
        if len(chunk) == 1 and not done:
            yield BadRow(chunk[0].id, _TOO_LARGE)
        else:
            for row in chunk[done:]:
                yield from self.extract([row])


def _is_out_of_memory(error: Exception) -> bool:
    # On a CPU, torch has no class for it.
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or (
        "can't allocate memory" in str(error)
    )
