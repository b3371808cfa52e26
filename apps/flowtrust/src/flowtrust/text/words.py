"""Which of a context's sentences use the words of some other text."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float
from relevance_shapley import word_spans

_STEM = 5  # letters that stand in for a stem, in any language


def stems(text: str) -> set[str]:
    words = (text[start:end].casefold() for start, end in word_spans(text))
    return {word[:_STEM] if word.isalpha() else word for word in words} if text.strip() else set()


class Wording:
    def __init__(self, context: str, sentences: Sequence[tuple[int, int]]) -> None:
        self.sentences = [stems(context[start:end]) for start, end in sentences]
        self.context: set[str] = set().union(*self.sentences)

    def coverage(self, words: set[str]) -> Float[np.ndarray, " sentence"]:
        """The share of `words` that each sentence has, a long word counting for more."""
        return np.array([share(words, sentence) for sentence in self.sentences])


def share(words: set[str], among: set[str]) -> float:
    """The share of the letters of `words` that are in words of `among`; 0 if there are none."""
    return sum(map(len, words & among)) / max(1, sum(map(len, words)))
