"""Passages with some of their words taken out, which remember where those were."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from typing import Self

from flowtrust import Evidence, Example, FlowtrustError


@dataclass(frozen=True)
class Cuts:
    """`removed` holds (passage, character) in the passages of `whole`."""

    whole: Example
    removed: frozenset[tuple[int, int]] = frozenset()

    @property
    def example(self) -> Example:
        """What is left."""
        passages = range(len(self.whole.passages))
        left = ("".join(text for text, cut in self.pieces(at) if not cut) for at in passages)
        return replace(self.whole, passages=tuple(left))

    def pieces(self, passage: int) -> Iterator[tuple[str, bool]]:
        """A passage in runs, each with whether it was removed."""
        characters = enumerate(self.whole.passages[passage])
        for cut, run in groupby(characters, lambda one: (passage, one[0]) in self.removed):
            yield "".join(character for _, character in run), cut

    def marks(self, passage: int) -> list[tuple[int, int, int]]:
        """What was removed from a passage, as the report's marks."""
        runs = [*self.pieces(passage)]
        ends = accumulate(len(text) for text, _ in runs)
        return [
            (end - len(text), end, 0) for end, (text, cut) in zip(ends, runs, strict=True) if cut
        ]

    def without(self, span: Evidence) -> Self:
        """`span` is a span of what is left."""
        places = [(span.passage, at) for at in range(len(self.whole.passages[span.passage]))]
        gone = [place for place in places if place not in self.removed][span.start : span.end]
        cuts, every = replace(self, removed=self.removed | {*gone}), range(len(self.whole.passages))
        if not any(text.strip() for at in every for text, cut in cuts.pieces(at) if not cut):
            raise FlowtrustError("Nothing would be left of the passages without that evidence.")
        return cuts
