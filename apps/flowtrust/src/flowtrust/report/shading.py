"""The answer as words to choose from, and the context shaded by use and by relevance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Literal, TypeAlias

import numpy as np
from jaxtyping import Float
from relevance_shapley import word_spans

from flowtrust.report.excerpting import folds
from flowtrust.report.view import View
from flowtrust.text.alignment import Grouping

Shade: TypeAlias = tuple[tuple[str, float], ...]
Difference: TypeAlias = Literal["used", "relevant"]

_FAINTEST, _UNFOLDED = 0.05, 0.6  # depths of colour
# A sentence stands out with this share on either side. The sides differ if the other has less
# than a third as much.
_NOTABLE, _TIMES = 0.2, 3
_SOURCES, _EMERGED = 3, 10


@dataclass(frozen=True)
class Piece:
    """A word, or the text between two. `word` counts the words of the answer or of the context."""

    text: str
    word: int | None = None


@dataclass(frozen=True)
class Stretch:
    """A sentence that stands out, or a run of others, with its share on each side."""

    passage: int
    pieces: list[Piece]
    used: float
    relevant: float
    notable: bool
    mostly: Difference | None


class Shading:
    """What the page needs of a view, by word.

    Attributes:
        answer: The answer's pieces.
        parts: Which word of the answer each target predicts.
        used: Each context word's share of what was read: by the whole answer, then by each word.
        relevant: Each context word's share of the reranker's positive Shapley values.
    """

    def __init__(self, answer: str, view: View) -> None:
        self.view, self._words = view, np.array(view.relevance.spans)
        words = word_spans(answer) if len(view.answer_spans) and answer.strip() else ()
        self.answer = [*_pieces(answer, 0, len(answer), words)]
        # A space or a quotation mark is predicted on the way to the next word, so it joins that.
        ends = [end for _, end in words]
        tokens = view.answer_spans.copy() if words else np.array([[0, 1]] * len(view.reads))
        tokens[:, 1] = np.maximum(tokens[:, 1], tokens[:, 0] + 1)
        self.parts = Grouping(tokens, [*zip([0, *ends], ends, strict=False)])
        self.used = _shares(np.vstack([view.reads.sum(0), self.parts.sum(view.reads.T).T]))
        self.relevant = _shares(view.relevance.values.clip(0))
        self._use, self._relevance = depths(self.used), depths(self.relevant[None])

    def use_of(self, word: int) -> Shade:
        return shade(self._use[:, word])

    def relevance_of(self, word: int) -> Shade:
        return shade(self._relevance[:, word])

    def sources(self, part: int) -> list[tuple[str, float]]:
        """The context words that one word of the answer read most, with their shares."""
        shares = self.used[part + 1]
        best = np.argsort(-shares)[:_SOURCES]
        return [(self._text(at), float(shares[at])) for at in best if shares[at] > 0]

    def readers(self, stretch: Stretch) -> list[int]:
        """The words of the answer whose first source is in this stretch."""
        own = [piece.word for piece in stretch.pieces if piece.word is not None]
        return [*map(int, np.flatnonzero(np.isin(self.used[1:].argmax(1), own)))]

    def emerged(self) -> list[str]:
        """The first context words to emerge."""
        return [self._text(at) for at in np.argsort(self.view.order, kind="stable")[:_EMERGED]]

    def stretches(self) -> Iterator[Stretch]:
        prompt, sentences = self.view.prompt, self.view.relevance.sentences
        grouping = Grouping(self._words, sentences)
        used, relevant = grouping.sum(self.used[0]), grouping.sum(self.relevant)
        notable = np.maximum(used, relevant) >= _NOTABLE

        def stretch_of(at: int) -> tuple[int, int | None]:
            return prompt.passage_at(sentences[at][0]), at if notable[at] else None

        for (passage, alone), members in groupby(range(len(sentences)), stretch_of):
            run = list(members)
            start, end = sentences[run[0]][0], sentences[run[-1]][1]
            first, last = np.searchsorted(self._words[:, 0], [start, end]).tolist()
            pieces = _pieces(prompt.context, start, end, self._words[first:last].tolist(), first)
            shares = float(used[run].sum()), float(relevant[run].sum())
            mostly = None if alone is None else _difference(*shares)
            yield Stretch(passage, [*pieces], *shares, alone is not None, mostly)

    def folded(self, stretch: Stretch) -> Iterator[tuple[bool, list[Piece]]]:
        """Its pieces in runs, each with whether it is far from every word that is shaded deeply."""
        deep = np.vstack([self._use, self._relevance]).max(0) >= _UNFOLDED
        bounds = [*accumulate((len(piece.text) for piece in stretch.pieces), initial=0)]
        placed = [*zip(bounds, bounds[1:], stretch.pieces, strict=False)]
        spans = [(a, b) for a, b, piece in placed if piece.word is not None and deep[piece.word]]
        for start, end, far in folds("".join(piece.text for piece in stretch.pieces), spans):
            yield far, [piece for at, _, piece in placed if start <= at < end]

    def _text(self, word: int) -> str:
        return self.view.prompt.context[slice(*self._words[word])]


def depths(values: Float[np.ndarray, "choice item"]) -> Float[np.ndarray, "choice item"]:
    """From 0 to 1 for each choice, with the weaker values lifted so that they can be seen."""
    return np.asarray((values / values.max(1, keepdims=True).clip(1e-12)) ** 0.7)


def shade(depth: Float[np.ndarray, " choice"]) -> Shade:
    """CSS variables: `all` for the whole answer, then `w0`, `w1`, ... for each of its words."""
    return tuple(
        (f"w{at - 1}" if at else "all", round(float(depth[at]), 2))
        for at in np.flatnonzero(depth >= _FAINTEST)
    )


def _difference(used: float, relevant: float) -> Difference | None:
    if used > _TIMES * relevant:
        return "used"
    return "relevant" if relevant > _TIMES * used else None


def _pieces(
    text: str, start: int, end: int, words: Sequence[Sequence[int]], first: int = 0
) -> Iterator[Piece]:
    for word, (left, right) in enumerate(words, first):
        yield Piece(text[start:left])
        yield Piece(text[left:right], word)
        start = right
    yield Piece(text[start:end])


def _shares(values: np.ndarray) -> np.ndarray:
    return np.asarray(values / values.sum(-1, keepdims=True).clip(1e-12))
