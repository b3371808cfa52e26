"""Which sentences of the passages a statement came from: by the flow, and by its words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Bool, Float

from flowtrust.text.alignment import Grouping
from flowtrust.text.passages import Part
from flowtrust.text.terms import Terms
from flowtrust.tracing.reader import Read

_MOST_SOURCES = 3
# A further source must add this much: in its share of the flow, and of the words still missing.
_WORTH_READING = 0.15
_PREMISE_CHARACTERS = 520


@dataclass(frozen=True, eq=False)
class Match:
    """A statement beside one part of the passages.

    Attributes:
        asked: The stems of the question and of the turns before it.
        short: Whether the statement needs those to make sense.
        context: Carries values from the part's tokens to its words.
    """

    terms: Terms
    read: Read
    part: Part
    context: Grouping
    asked: frozenset[str]
    short: bool

    @cached_property
    def tokens(self) -> Float[np.ndarray, "word token"]:
        """Averages over each content word's tokens."""
        return averaging(self.read.spans, self.terms)

    @cached_property
    def flow(self) -> Float[np.ndarray, "2 word source"]:
        """What each content word took from each word of the part: as it was written, and after."""
        reads = self.read.reading.reads
        return np.stack([self.context.sum(self.tokens @ reads[:, side]) for side in range(2)])

    @cached_property
    def unit_flow(self) -> Float[np.ndarray, " unit"]:
        """Each unit's share of what the statement took from the part."""
        totals = np.bincount(self.part.unit_of, self.flow.sum((0, 1)), len(self.part.units))
        return np.asarray(totals / max(totals.sum(), 1e-12))

    @cached_property
    def held(self) -> Bool[np.ndarray, "word unit"]:
        """Which units have each content word."""
        return self.part.holding([self.terms.stems[at] for at in self.terms.content])

    @cached_property
    def coverage(self) -> Float[np.ndarray, " unit"]:
        return np.asarray(self.held.mean(0))

    @cached_property
    def held_of_question(self) -> Bool[np.ndarray, "word unit"]:
        """Which units have each word that only the question has. There is at least one row."""
        return self.part.holding(sorted(self.asked - self.terms.content_stems) or [""])

    @cached_property
    def sources(self) -> list[int]:
        return list(self.explained)

    @cached_property
    def explained(self) -> dict[int, float]:
        """The best unit, then those that explain what it leaves open, and how much each adds."""
        held, weights = self.held, np.full(len(self.held), 1 / len(self.held))
        if self.short:
            asked = self.held_of_question
            held = np.vstack([held, asked])
            weights = np.append(weights, np.full(len(asked), 0.5 / len(asked)))
        chosen: list[int] = []
        shares, most = [], weights.sum() + 1
        sizes = np.diff(self.part.spans)[:, 0]
        while len(chosen) < _MOST_SOURCES:
            gains = weights @ held + (0.5 if chosen else 1) * self.unit_flow
            if chosen:
                gains[chosen] = 0
                gains[sizes > _PREMISE_CHARACTERS - sizes[chosen].sum()] = 0
                if gains.max() < _WORTH_READING:
                    break
            chosen.append(int(gains.argmax()))
            shares.append(float(gains.max() / most))
            weights = weights * ~held[:, chosen[-1]]
        return dict(zip(chosen, shares, strict=True))

    def text_of(self, units: list[int]) -> str:
        return " ".join(self.part.units[at].text for at in sorted(units))

    def best_in(self, passage: int) -> list[int]:
        """The two units of a passage with most of the statement's words, if it has any."""
        own = [at for at, unit in enumerate(self.part.units) if unit.passage == passage]
        return sorted((at for at in own if self.coverage[at]), key=lambda at: -self.coverage[at])[
            :2
        ]

    def challenger(self) -> int | None:
        """A unit of another passage that is on the very same matter, but lacks some word."""
        about = self.held_of_question.mean(0) if self.short else self.coverage
        passages = np.array([unit.passage for unit in self.part.units])
        first = self.sources[0]
        lacking = (self.held[:, [first]] & ~self.held).any(0)
        elsewhere = ~np.isin(passages, passages[[first]])
        close = elsewhere & lacking & (about >= max(0.6, 0.75 * about[first]))
        return int(np.where(close, about, -1).argmax()) if close.any() else None


def averaging(tokens: np.ndarray, terms: Terms) -> Float[np.ndarray, "word token"]:
    """Weights that average over the tokens of each content word."""
    words = np.array(terms.spans)[list(terms.content)]
    touch = (tokens[:, 0] < words[:, 1:]) & (tokens[:, 1] > words[:, :1])
    return np.asarray(touch / np.maximum(touch.sum(1, keepdims=True), 1), np.float32)
