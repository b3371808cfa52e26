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
from relevance_shapley.surrogate import Attribution, attribute, most_informative
from relevance_shapley.text import word_spans

_LONGEST = 64  # words; a longer sentence is cut into equal parts
_MOST_CALLS = 2048  # in one sentence, as fitting its surrogate takes cubic time
_CANDIDATES, _MOST_PICKED = 256, 96  # in one sentence; picking pays most when calls are few


def focused(reading: Reading, calls: int) -> Attribution:
    """Value every word, with at most `calls` calls on parts of sentences."""
    units = [part for sentence in reading.sentence_words for part in _parts(sentence)]
    before = reading.evaluations
    alone = reading.scores([reading.tokens(unit) for unit in units])
    calls = max(calls - (reading.evaluations - before), calls // 2)
    credit, prior, rng = discount(alone), _prior(reading), np.random.default_rng(0)

    stakes = credit(alone, alone) - credit(alone.min(keepdims=True), alone) + 0.05
    counts = _apportion(calls, stakes, [min(2 ** len(unit) - 2, _MOST_CALLS) for unit in units])
    designs = [_design(prior[unit], count, rng) for unit, count in zip(units, counts, strict=True)]
    scores = reading.scores(
        [reading.tokens(u, kept) for u, rows in zip(units, designs, strict=True) for kept in rows]
    )

    values, links = np.zeros(len(prior)), np.zeros(len(prior) - 1)
    observed = np.split(scores, np.cumsum([len(design) for design in designs])[:-1])
    for unit, own, design, seen in zip(units, alone, designs, observed, strict=True):
        fit = attribute(design, credit(seen, own), prior[unit], refits=2 if len(design) > 2 else 0)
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
    # Five letters stand in for a stem.
    asked = {question[start:end].casefold()[:5] for start, end in word_spans(question)}
    words = [reading.context[start:end].casefold() for start, end in reading.words]
    shared = np.array([word[:5] in asked for word in words])
    weighty = np.array([len(word) > 3 or not word.isascii() for word in words])
    return np.where(shared, np.where(weighty, 8.0, 1.5), np.where(weighty, 1.0, 0.3))


def _apportion(total: int, stakes: Scores, limits: list[int]) -> list[int]:
    """Share `total` in proportion to the stakes (D'Hondt's rule), each within its limit."""
    given = [0] * len(stakes)
    heap = sorted((-stake, index) for index, stake in enumerate(stakes) if limits[index])
    while heap and total:
        _, index = heapq.heappop(heap)
        given[index] += 1
        total -= 1
        if given[index] < limits[index]:
            heapq.heappush(heap, (-stakes[index] / (given[index] + 1), index))
    return given


def _design(prior: Values, count: int, rng: np.random.Generator) -> Coalitions:
    """The empty and full coalitions and up to `count` more: the most telling, then random ones."""
    players = len(prior)
    if not count:
        return extremes(players)
    if count + 2 >= 2**players:
        return every_coalition(players)
    drawn = kernel_sample(players, 4 * count + _CANDIDATES, rng)
    paired = np.stack([drawn, ~drawn], axis=1).reshape(-1, players)
    distinct = paired[list({row.tobytes(): index for index, row in enumerate(paired)}.values())]
    pool = np.concatenate([extremes(players), distinct])
    picked = most_informative(pool[:_CANDIDATES], min(count + 2, len(pool), _MOST_PICKED), prior)
    return np.concatenate([pool[picked], np.delete(pool, picked, axis=0)])[: count + 2]
