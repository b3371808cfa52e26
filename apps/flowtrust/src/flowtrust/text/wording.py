"""Which of a context's sentences use the words of some other text."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from flowtrust.text.terms import share, stems


class Wording:
    """The stems of each sentence, and of the whole context."""

    def __init__(self, context: str, sentences: Sequence[tuple[int, int]]) -> None:
        self.sentences = [stems(context[start:end]) for start, end in sentences]
        self.context: set[str] = set().union(*self.sentences)

    def coverage(self, words: set[str]) -> Float[np.ndarray, " sentence"]:
        """The share of `words` that each sentence has, a long word counting for more."""
        return np.array([share(words, sentence) for sentence in self.sentences])
