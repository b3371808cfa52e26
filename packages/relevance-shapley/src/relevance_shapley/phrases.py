"""Phrases: runs of neighbouring words that interact in the reranker's score."""

import numpy as np

from relevance_shapley.reading import Reading
from relevance_shapley.surrogate import Attribution
from relevance_shapley.text import Span

_THRESHOLD = 0.02


def phrase_spans(reading: Reading, attribution: Attribution) -> tuple[Span, ...]:
    """Join neighbours in a sentence whose interaction, of either sign, is large.

    Large is over 2% of the largest word value. The interaction is the Shapley interaction index
    of the surrogate, which is fitted to calls already made, so phrases cost none.
    """
    joined = np.abs(attribution.links) > _THRESHOLD * np.abs(attribution.values).max() + 1e-9
    joined[[words.start - 1 for words in reading.sentence_words[1:]]] = False
    words = np.array(reading.words)
    starts, ends = words[np.append(True, ~joined), 0], words[np.append(~joined, True), 1]
    return tuple(zip(starts.tolist(), ends.tolist(), strict=True))
