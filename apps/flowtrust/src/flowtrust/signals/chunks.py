"""Rows are extracted, stored and sent to workers in chunks of neighbours."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

_CHUNK_ROWS = 16  # a kill loses at most this many

Item = TypeVar("Item")


def chunked(items: Iterable[Item], chunks: int = 1) -> Iterator[list[Item]]:
    """Lists of as many items as that many chunks hold."""
    source = iter(items)
    return iter(lambda: list(islice(source, chunks * _CHUNK_ROWS)), [])
