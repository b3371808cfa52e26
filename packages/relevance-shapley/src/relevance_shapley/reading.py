"""One question and one context, tokenized once, as a game whose players are the words."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Protocol

import numpy as np
from jaxtyping import Bool, Int

from relevance_shapley.game import Scores
from relevance_shapley.text import sentence_spans, words_in

Tokens = Int[np.ndarray, " token"]


class Reranker(Protocol):
    """What an Explainer needs of a model. It works on token ids, so text is tokenized once."""

    @property
    def name(self) -> str:
        """What to record beside results."""

    @property
    def mask_id(self) -> int:
        """The token that stands in for a hidden one."""

    def tokenize(self, text: str) -> tuple[Tokens, Int[np.ndarray, "token 2"]]:
        """The ids of `text`, with no special token, and their character spans."""

    def room(self, question: str) -> int:
        """How many tokens of a document fit beside `question`."""

    def score(self, question: str, documents: Sequence[Tokens]) -> Scores:
        """The relevance of each document. Each fits the room, and may be empty."""


_LEAST_ROOM = 16


class Reading:
    """Scores the context and its parts, and counts the reranker's calls.

    Attributes:
        words, sentences: character spans.
        sentence_words: each sentence's range of words.
        edges: word i owns tokens edges[i]:edges[i + 1], the punctuation after it included.
        baseline, score, sentence_scores: of no context, all of it, and each sentence alone.
    """

    def __init__(self, reranker: Reranker, question: str, context: str) -> None:
        self.reranker, self.question, self.context = reranker, question, context
        self.room = reranker.room(question)
        if self.room < _LEAST_ROOM:
            raise ValueError(
                f"question is too long for {reranker.name}: it must leave room for "
                f"{_LEAST_ROOM} tokens of context, and is {_LEAST_ROOM - self.room} tokens over"
            )
        self.sentences = sentence_spans(context)
        grouped = [words_in(context, sentence) for sentence in self.sentences]
        self.words = tuple(word for group in grouped for word in group)
        firsts = np.cumsum([0, *map(len, grouped)]).tolist()
        self.sentence_words = [range(start, end) for start, end in pairwise(firsts)]

        self.ids, offsets = reranker.tokenize(context)
        starts = np.array(self.words)[:, 0]
        starts[firsts[:-1]] = np.array(self.sentences)[:, 0]  # an opening quote is its sentence's
        # A token goes by its last character, as its first may be the space before the word.
        last = np.maximum.accumulate(np.maximum(offsets[:, 0], offsets[:, 1] - 1))
        self.edges = np.concatenate([[0], np.searchsorted(last, starts[1:]), [len(self.ids)]])

        self._seen: dict[bytes, float] = {}
        alone = [self.tokens(words) for words in self.sentence_words]
        scores = self.scores([self.ids[:0], self.ids, *alone])
        self.baseline, self.score = float(scores[0]), float(scores[1])
        self.sentence_scores = scores[2:]

    @property
    def evaluations(self) -> int:
        """How many inputs the reranker has scored."""
        return len(self._seen)

    def tokens(self, words: range, kept: Bool[np.ndarray, " word"] | None = None) -> Tokens:
        """The tokens of a range of words, less those of the words that are not kept."""
        edges = self.edges[words.start : words.stop + 1]
        ids = self.ids[edges[0] : edges[-1]]
        return ids if kept is None else ids[kept.repeat(np.diff(edges))]

    def windows(self, length: int) -> list[slice]:
        """Windows that cover `length` tokens, and overlap by at least a quarter."""
        spare = max(0, length - self.room)
        starts = np.linspace(0, spare, 1 - (-spare // (self.room * 3 // 4)), dtype=int)
        return [slice(start, start + self.room) for start in starts.tolist()]

    def scores(self, documents: Sequence[Tokens]) -> Scores:
        """Each document's score, which is its best window's. No input is scored twice."""
        parts = [[ids[window] for window in self.windows(len(ids))] for ids in documents]
        inputs = {ids.tobytes(): ids for part in parts for ids in part}
        if new := {key: ids for key, ids in inputs.items() if key not in self._seen}:
            scores = self.reranker.score(self.question, list(new.values()))
            if not np.isfinite(scores).all():
                raise ValueError(f"{self.reranker.name} gave a non-finite score; try float32")
            self._seen.update(zip(new, map(float, scores), strict=True))
        return np.array([max(self._seen[ids.tobytes()] for ids in part) for part in parts])
