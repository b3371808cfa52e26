"""All the units of an example's passages, and those that bear on one statement."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import regex
from jaxtyping import Float

from flowtrust.sources.splitting import units_of
from flowtrust.sources.unit import Unit
from flowtrust.text.terms import Terms

Embed: TypeAlias = Callable[[Sequence[str]], Float[np.ndarray, "text width"]]

_LIKENESS = 2.0  # the gain for each standard deviation, where a rare word gains about 4
_LEANS_BACK = regex.compile(
    r"(?i)(?:\w+,? ){0,2}(?:it|its|they|their|he|his|she|her|this|that|these|those|however|but)\b"
)


@dataclass(frozen=True)
class Premise:
    """Units as one text. Each has its passage, and where it starts in `text`."""

    text: str
    placed: tuple[tuple[int, Unit, int], ...]


class Library:
    """The passages are sorted and repeats are dropped, so that neither moves a verdict.

    With `embed`, units can also be found by their meaning.
    """

    def __init__(
        self, passages: Sequence[str], titles: Sequence[str | None] = (), embed: Embed | None = None
    ) -> None:
        self._embed = embed
        names = [title or "" for title in titles] or [""] * len(passages)
        keys = [(" ".join(text.split()), name) for text, name in zip(passages, names, strict=True)]
        first: dict[tuple[str, str], int] = {}
        self.first_copy = [first.setdefault(key, at) for at, key in enumerate(keys)]
        order = [first[key] for key in sorted(first)]
        found = [(at, unit) for at in order for unit in units_of(passages[at], names[at])]
        self.passage = np.array([at for at, _ in found], int)
        self.units = [unit for _, unit in found]
        self._sizes = np.array([len(unit.text) + 2 for unit in self.units], int)
        self._holding: dict[str, dict[int, float]] = defaultdict(dict)
        for at, unit in enumerate(self.units):
            for text, weight in (unit.scope, 0.6), (unit.text, 1.0):
                for term in terms_of(text):
                    self._holding[term][at] = weight

    def has(self, term: str) -> bool:
        return term in self._holding

    def holding(self, terms: Sequence[str]) -> Float[np.ndarray, "term unit"]:
        """1 where a unit has the term, and less where only its scope does."""
        held = np.zeros((len(terms), len(self.units)), np.float32)
        for row, term in zip(held, terms, strict=True):
            places = self._holding.get(term, {})
            row[list(places)] = list(places.values())
        return held

    def likeness(self, texts: Mapping[str, float], room: int) -> np.ndarray | float:
        """Each unit's gain for meaning what these weighted texts do. None gains if all fit."""
        if self._embed is None or self._sizes.sum() <= room:
            return 0
        alike = self._vectors @ (np.array([*texts.values()]) @ self._embed([*texts]))
        return np.asarray(_LIKENESS * np.maximum(alike - alike.mean(), 0) / (alike.std() + 1e-9))

    @cached_property
    def _vectors(self) -> Float[np.ndarray, "unit width"]:
        assert self._embed is not None
        return self._embed([f"{unit.scope} {unit.text}".strip() for unit in self.units])

    def choose(
        self,
        wanted: Mapping[str, float],
        room: int,
        passages: Collection[int] | None = None,
        given: Sequence[int] = (),
        likeness: np.ndarray | float = 0,
    ) -> list[int]:
        """Units of about `room` characters in all, best first.

        Each is the one with most of the wanted terms, by their rarity. A term counts for less each
        time that it is found, and a unit for more if its neighbour was chosen.

        Args:
            wanted: A weight for each term.
            passages: Choose only from these.
            given: Units that are chosen already.
            likeness: Is added to each unit's gain.
        """
        if not self.units:
            return []
        terms = sorted(term for term in wanted if term in self._holding)
        held = self.holding(terms)
        rarity = np.log1p(len(self.units) / np.maximum(held.sum(1), 1))
        weights = np.array([wanted[term] for term in terms]) * rarity
        free = np.ones(len(self.units), bool)
        if passages is not None:
            free = np.isin(self.passage, list(passages))
        brevity = (120 / np.maximum(self._sizes, 120)) ** 0.25
        near = np.zeros(len(self.units))
        chosen: list[int] = []
        scopes: set[str] = set()
        queue = list(given)
        while queue or (free := free & (self._sizes <= room)).any():
            gains = weights @ held * brevity + likeness
            at = queue.pop(0) if queue else int(np.where(free, gains + near, -1).argmax())
            unit, free[at] = self.units[at], False
            chosen.append(at)
            room -= self._sizes[at] + len(unit.scope) * (unit.scope not in scopes)
            scopes.add(unit.scope)
            weights = weights * (1 - 0.6 * held[:, at])
            for before, after in (at - 1, at), (at, at + 1):
                if (
                    before >= 0
                    and after < len(free)
                    and self.passage[before] == self.passage[after]
                ):
                    share = 0.35 if _LEANS_BACK.match(self.units[after].text) else 0.15
                    near[[before, after]] += share * gains[at] + 0.01
        return chosen

    def premise(self, chosen: Collection[int], numbered: bool = False) -> Premise:
        """The units in the order of their passages. With `numbered`, each passage is named."""
        order = sorted(chosen, key=lambda at: (self.passage[at] * numbered, at))
        text, placed, last = "", [], (-1, "")
        for at in order:
            passage, unit = int(self.passage[at]), self.units[at]
            if numbered and passage != last[0]:
                text += f"Passage {passage + 1}: "
            if (
                unit.scope
                and (passage, unit.scope) != last
                and not text.endswith(f"{unit.scope}. ")
            ):
                text += f"({unit.scope}) "
            placed.append((passage, unit, len(text)))
            text += unit.text + (". " if unit.text[-1:].isalnum() else " ")
            last = passage, unit.scope
        return Premise(text.rstrip(), tuple(placed))


def stems_of(text: str) -> list[str]:
    """Of a text's content words, in order."""
    terms = Terms.of(text)
    return [_singular(terms.stems[at]) for at in terms.content]


def terms_of(text: str) -> set[str]:
    """The stems, and each two that stand together."""
    stems = stems_of(text)
    return {*stems, *map(" ".join, pairwise(stems))}


def _singular(stem: str) -> str:
    return stem[:4] if len(stem) == 5 and stem[4] in "se" else stem.removesuffix("s") or stem
