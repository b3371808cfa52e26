"""A user's text for a page: cut at its marks, folded around them, and in its own direction."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias
from unicodedata import bidirectional

Mark: TypeAlias = tuple[int, int, int]  # start, end, and the number of what it belongs to
Pieces: TypeAlias = list[tuple[str, list[int]]]

_MARGIN, _SHORTEST_FOLD = 60, 80  # characters


def cut(text: str, marks: Sequence[Mark], shift: int = 0) -> Pieces:
    """The text, which begins at `shift`, in pieces, each with the numbers of the marks over it."""
    near = [(a - shift, b - shift, n) for a, b, n in marks if a < shift + len(text) and b > shift]
    inside = {at for mark in near for at in mark[:2] if 0 < at < len(text)}
    return [
        (text[start:end], sorted({n for a, b, n in near if a <= start and end <= b}))
        for start, end in pairwise(sorted({0, len(text), *inside}))
    ]


def folds(text: str, spans: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int, bool]]:
    """The text's runs, each with whether it is far from all the spans, and may be folded away."""
    bounds, near_until = [0], 0
    for start, end in [*sorted(spans), (len(text) + _MARGIN, len(text))]:
        left, right = near_until, start - _MARGIN
        if right - left >= _SHORTEST_FOLD:
            # Folds begin and end between words, in scripts that have spaces.
            left = max(left, text.find(" ", left, left + 20)) if left else 0
            right = right if right == len(text) else text.rfind(" ", right - 20, right) + 1 or right
            bounds += left, right
        near_until = max(near_until, end + _MARGIN)
    for at, (start, end) in enumerate(pairwise([*bounds, len(text)])):
        if start < end:
            yield start, end, at % 2 == 1


def excerpts(text: str, marks: Sequence[Mark]) -> list[tuple[bool, Pieces]]:
    """The text's runs, each with whether it is far from the marks, and cut at them."""
    runs = folds(text, [mark[:2] for mark in marks])
    return [(far, cut(text[start:end], marks, start)) for start, end, far in runs]


def direction(text: str) -> str:
    """By most of its letters. A browser goes by the first, which may be a foreign name's."""
    kinds = Counter(map(bidirectional, text))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"
