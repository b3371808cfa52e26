"""The strategies that show the reranker the whole context in every call."""

import numpy as np

from relevance_shapley.game import Coalitions, Ledger, Scores
from relevance_shapley.reading import Reading
from relevance_shapley.shapley import shapley_values
from relevance_shapley.surrogate import Attribution, attribute

_MOST_FITTED = 2048  # coalitions, as fitting the surrogate takes cubic time


def whole(reading: Reading, calls: int, *, estimator: str, masked: bool) -> Attribution:
    """Value the words of the window that gave the score; the others are worth nothing.

    An absent word is deleted, or its tokens are `masked`. Either way no word at all is the empty
    context, so that every strategy has the same baseline.
    """
    values, links = np.zeros(len(reading.words)), np.zeros(len(reading.words) - 1)
    if not len(reading.ids):
        return Attribution(values, links)
    windows = reading.windows(len(reading.ids))
    best = windows[reading.scores([reading.ids[window] for window in windows]).argmax()]
    ids, owner = reading.ids[best], np.arange(len(values)).repeat(np.diff(reading.edges))[best]
    words = range(owner[0], owner[-1] + 1)

    def game(coalitions: Coalitions) -> Scores:
        return reading.scores(
            [
                np.where(kept, ids, reading.reranker.mask_id) if masked and any(kept) else ids[kept]
                for kept in coalitions[:, owner - words.start]
            ]
        )

    ledger = Ledger(game, len(words))
    # The empty and the full coalition are already paid for.
    values[words] = shapley_values(ledger, len(words), calls + 2, estimator=estimator).values
    coalitions, scores = ledger.history()
    prior = values[words] ** 2 + np.mean(values[words] ** 2) + 1e-12
    links[words[:-1]] = attribute(coalitions[:_MOST_FITTED], scores[:_MOST_FITTED], prior).links
    return Attribution(values, links)
