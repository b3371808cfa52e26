"""Questions with many passages, as a retriever would return them."""

import random
from collections.abc import Sequence
from dataclasses import replace

from flowtrust import Example


def one_per_passage(examples: Sequence[Example]) -> list[Example]:
    """The first question on each passage."""
    first: dict[tuple[str, ...], Example] = {}
    for example in examples:
        first.setdefault(example.passages, example)
    return list(first.values())


def among_others(example: Example, pool: Sequence[Example], passages: int) -> Example:
    """The question's own passage at a random place among others, from its own article first."""
    draw = random.Random(example.question)
    others = [one for one in one_per_passage(pool) if one.passages != example.passages]
    draw.shuffle(others)
    others.sort(key=lambda one: one.group != example.group)
    texts = [example.passages[0], *(one.passages[0] for one in others[: passages - 1])]
    draw.shuffle(texts)
    return replace(example, passages=tuple(texts))
