"""Sentences first, then the words of those that matter.

A reranker scores a passage much as it scores the passage's best sentence. In a game where that
holds, a word's Owen value (sentences being the unions) is its Shapley value inside its own
sentence, once scores are discounted by the other sentences that reach them. So every call reads
part of one sentence, and is short.
"""

import heapq
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from relevance_shapley.estimators import kernel_sample
from relevance_shapley.game import Coalitions, Scores, Values, every_coalition, extremes
from relevance_shapley.reading import Reading
from relevance_shapley.surrogate import Attribution, attribute
from relevance_shapley.text import word_spans

_LONGEST = 64  # words; a longer sentence is cut into equal parts
_MOST_PAIRS = 1024  # in one sentence, as fitting its surrogate takes cubic time


def focused(reading: Reading, calls: int) -> Attribution:
    """Value every word, with at most `calls` calls on parts of sentences."""
    units = [part for sentence in reading.sentence_words for part in _parts(sentence)]
    before = reading.evaluations
    alone = reading.scores([reading.tokens(unit) for unit in units])
    calls = max(calls - (reading.evaluations - before), calls // 2)
    credit, prior, rng = discount(alone), _prior(reading), np.random.default_rng(0)

    stakes = credit(alone, alone) - credit(alone.min(keepdims=True), alone) + 0.05
    pairs = _apportion(calls // 2, stakes, [min(2 ** (len(u) - 1) - 1, _MOST_PAIRS) for u in units])
    designs = [_design(prior[unit], count, rng) for unit, count in zip(units, pairs, strict=True)]
    scores = reading.scores(
        [reading.tokens(u, kept) for u, rows in zip(units, designs, strict=True) for kept in rows]
    )

    values, links = np.zeros(len(prior)), np.zeros(len(prior) - 1)
    observed = np.split(scores, np.cumsum([len(design) for design in designs])[:-1])
    for unit, own, design, seen in zip(units, alone, designs, observed, strict=True):
        fit = attribute(design, credit(seen, own), prior[unit])
        values[unit], links[unit[:-1]] = fit.values, fit.links
    return Attribution(values, links)


def discount(alone: Scores) -> Callable[[Scores, Scores], Scores]:
    """credit(score, own): the Shapley value, up to a constant, of a sentence that scores `score`.

    The game is the maximum over sentences, whose scores are `alone`; this one's was `own`. Each
    step up in score is shared equally by the sentences that reach it (Littlechild and Owen 1973).
    """
    levels = np.sort(alone)
    reach = np.arange(len(levels), 0, -1)
    counted = np.concatenate([[0], np.cumsum(np.diff(levels) / reach[1:])])
    joining = np.concatenate([[0], np.cumsum(np.diff(levels) / reach[:-1])])

    def credit(score: Scores, own: Scores) -> Scores:
        total: Scores = (
            np.minimum(score - levels[0], 0) / len(levels)
            + np.interp(np.minimum(score, own), levels, counted)
            + np.interp(np.maximum(score, own), levels, joining)
            - np.interp(own, levels, joining)
            + np.maximum(score - levels[-1], 0)
        )
        return total

    return credit


def _parts(sentence: range) -> list[range]:
    cuts = np.linspace(sentence.start, sentence.stop, 1 - (-len(sentence) // _LONGEST), dtype=int)
    return [range(start, end) for start, end in pairwise(cuts.tolist())]


def _prior(reading: Reading) -> Values:
    """How much each word is expected to matter: most if the question has it and it is long."""
    question = reading.question
    asked = {question[start:end].casefold()[:5] for start, end in word_spans(question)}
    words = [reading.context[start:end].casefold() for start, end in reading.words]
    shared = np.array([word[:5] in asked for word in words])
    weighty = np.array([len(word.encode()) > 3 or not word.isascii() for word in words])
    return np.where(shared, np.where(weighty, 30.0, 3.0), np.where(weighty, 1.0, 0.5))


def _apportion(total: int, stakes: Scores, limits: list[int]) -> list[int]:
    """Share `total` in proportion to the stakes (D'Hondt's rule), giving none more than its limit."""
    given = [0] * len(stakes)
    heap = sorted((-stake, index) for index, stake in enumerate(stakes) if limits[index])
    while heap and total:
        _, index = heapq.heappop(heap)
        given[index] += 1
        total -= 1
        if given[index] < limits[index]:
            heapq.heappush(heap, (-stakes[index] / (given[index] + 1), index))
    return given


def _design(prior: Values, pairs: int, rng: np.random.Generator) -> Coalitions:
    """The empty and full coalitions, and `pairs` more with their complements."""
    players = len(prior)
    if not pairs:
        return extremes(players)
    if 2 * pairs + 2 >= 2**players:
        return every_coalition(players)
    drawn = kernel_sample(players, pairs, rng)
    return np.concatenate([extremes(players), drawn, ~drawn])
