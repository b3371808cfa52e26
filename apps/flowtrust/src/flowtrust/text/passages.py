"""The passages as the reader gets them: in an order of their own, and in parts that fit."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex
from relevance_shapley import sentence_spans

from flowtrust.text.terms import Terms

# A longer sentence, such as a line of JSON, is cut at a comma or a space if it has one.
_PIECE = regex.compile(r"(?s)\S.{0,319}$|\S.{119,318}[,;](?=\s)|\S.{0,318}\S(?=\s)|\S.{0,319}")


@dataclass(frozen=True)
class Unit:
    """A sentence of the passages, or a piece of a long one: the smallest source of a claim.

    Attributes:
        start: Where its text is in the passage. None for the passage's title.
        gap: The white space before it.
    """

    passage: int
    start: int | None
    text: str
    gap: str


@dataclass(frozen=True)
class Part:
    """Units that are read together."""

    units: tuple[Unit, ...]

    @cached_property
    def text(self) -> str:
        return "".join(unit.gap + unit.text for unit in self.units)[len(self.units[0].gap) :]

    @cached_property
    def spans(self) -> np.ndarray:
        """Where each unit is in `text`."""
        sizes = np.array([(len(unit.gap), len(unit.text)) for unit in self.units])
        return np.asarray(sizes.cumsum().reshape(-1, 2) - sizes[0, 0])

    @cached_property
    def terms(self) -> Terms:
        """No word reaches from one unit into the next."""
        each = [Terms.of(unit.text) for unit in self.units]
        spans = (
            (int(shift + start), int(shift + end))
            for shift, terms in zip(self.spans[:, 0], each, strict=True)
            for start, end in terms.spans
        )
        return Terms(self.text, tuple(spans), tuple(key for terms in each for key in terms.keys))

    @cached_property
    def unit_of(self) -> np.ndarray:
        """The unit of each word."""
        return np.searchsorted(self.spans[:, 1], np.array(self.terms.spans)[:, 0], "right")

    @cached_property
    def stems(self) -> np.ndarray:
        return np.array(self.terms.stems, object)

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """Stem -> the words that have it."""
        places = defaultdict(list)
        for at, stem in enumerate(self.terms.stems):
            places[stem].append(at)
        return dict(places)

    def holding(self, stems: Sequence[str]) -> np.ndarray:
        """[stem, unit]: whether the unit has the stem."""
        held = np.zeros((len(stems), len(self.units)), bool)
        for row, stem in zip(held, stems, strict=True):
            row[self.unit_of[self.places.get(stem, [])]] = True
        return held


def units_of(passages: Sequence[str], titles: Sequence[str | None] = ()) -> list[Unit]:
    """Sorted, and without repeats, so that neither their order nor a repeat moves a verdict."""
    first: dict[tuple[str, ...], list[Unit]] = {}
    for at, passage in enumerate(passages):
        title = " ".join((titles[at] or "").split()) if titles and passage.strip() else ""
        if units := [*_units(at, title, is_title=True), *_units(at, passage, titled=bool(title))]:
            first.setdefault(tuple(unit.text for unit in units), units)
    return [unit for key in sorted(first) for unit in first[key]]


def in_parts(units: Sequence[Unit], size: Callable[[str], int], most: int) -> list[Part]:
    """Parts of about equal size, which end where a passage does if one ends soon enough."""
    sizes = [size(unit.gap + unit.text) for unit in units]
    wanted = sum(sizes) / max(1, -(-sum(sizes) // most))
    parts: list[list[Unit]] = []
    used = 0
    for unit, own in zip(units, sizes, strict=True):
        if not parts or used + own > most or (used >= wanted and unit.gap == "\n\n"):
            parts.append([])
            used = 0
        parts[-1].append(unit)
        used += own
    return [Part(tuple(part)) for part in parts]


def _units(passage: int, text: str, is_title: bool = False, titled: bool = False) -> Iterator[Unit]:
    last = None
    for sentence in sentence_spans(text):
        for piece in _PIECE.finditer(text, *sentence):
            if last is None:
                gap = "\n" if titled else "\n\n"
            else:
                *breaks, indent = regex.split(r"\R", text[last : piece.start()])
                gap = "\n" + indent[:16] if breaks else " " * bool(indent)
            yield Unit(passage, None if is_title else piece.start(), piece[0], gap)
            last = piece.end()
