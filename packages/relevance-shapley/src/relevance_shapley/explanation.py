"""A reranker's score shared among words, and the same shares on any other spans."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from relevance_shapley.text import Span


@dataclass(frozen=True, eq=False)
class Explanation:
    """The relevance layout of one context. Spans are (start, end) in characters.

    Attributes:
        score: the relevance of the context; of its best window, if it needs several.
        baseline: the score of the empty context.
        spans: the words.
        values: each word's share of score - baseline.
        phrases: runs of words that interact in the score. Each word is in exactly one.
        sentences: the sentences. Each phrase is inside one.
        sentence_scores: the score of each sentence alone.
        evaluations: how many inputs the reranker scored.
    """

    score: float
    baseline: float
    spans: tuple[Span, ...]
    values: Float[np.ndarray, " word"]
    phrases: tuple[Span, ...]
    sentences: tuple[Span, ...]
    sentence_scores: Float[np.ndarray, " sentence"]
    evaluations: int

    def over(self, spans: Sequence[Span] | Int[np.ndarray, "span 2"]) -> Float[np.ndarray, " span"]:
        """The values on other spans, such as another model's tokens, or `phrases`.

        A word's value is spread evenly over its characters, and a character's evenly over the
        spans that hold it. So the total is kept whenever the spans cover the words.
        """
        bounds = np.asarray(spans, dtype=np.int64) if len(spans) else np.empty((0, 2), np.int64)
        if bounds.shape != (len(spans), 2):
            raise ValueError(f"spans must have shape [n, 2], got {list(bounds.shape)}")
        if (bad := (bounds[:, 0] < 0) | (bounds[:, 0] > bounds[:, 1])).any():
            raise ValueError(f"a span needs 0 <= start <= end, got {bounds[bad][0].tolist()}")
        words = np.array(self.spans)
        length = words[-1, 1]
        starts, ends = np.minimum(bounds, length).T
        holders = np.cumsum(
            np.bincount(starts, minlength=length + 1) - np.bincount(ends, minlength=length + 1)
        )
        # Runs alternate between a gap, which is worth nothing, and a word.
        runs = np.diff(words.ravel(), prepend=0)
        density = np.column_stack([np.zeros(len(words)), self.values / runs[1::2]]).ravel()
        shares = density.repeat(runs) / np.maximum(holders[:-1], 1)
        running = np.concatenate([[0], np.cumsum(shares)])
        values: Float[np.ndarray, " span"] = running[ends] - running[starts]
        return values
