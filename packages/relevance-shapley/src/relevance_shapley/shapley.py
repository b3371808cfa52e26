"""Shapley values of any game, within a budget of evaluations."""

import operator
from dataclasses import dataclass

import numpy as np
from scipy.special import comb

from relevance_shapley.estimators import ESTIMATORS
from relevance_shapley.game import Game, Ledger, Values, every_coalition, extremes


@dataclass(frozen=True, eq=False)
class ShapleyValues:
    """Each player's value, the coalitions evaluated to find them, and whether that was all."""

    values: Values
    evaluations: int
    exact: bool


def shapley_values(
    game: Game, players: int, budget: int = 2048, seed: int = 0, estimator: str = "regression"
) -> ShapleyValues:
    """Share game(everyone) - game(no one) among the players (Shapley 1953).

    Args:
        game: maps coalitions, bool [n, players], to their scores, float [n].
        players: how many there are.
        budget: the most coalitions to evaluate. With 2**players or more the values are exact.
        seed: fixes the sampling.
        estimator: "regression" (paired KernelSHAP), "owen" (a hierarchy of neighbouring players,
            for when their order means something) or "captum" (permutation sampling).
    """
    players, budget = operator.index(players), operator.index(budget)
    if players < 1:
        raise ValueError(f"players must be at least 1, got {players}")
    if budget < 2:
        raise ValueError(f"budget must be at least 2, for no one and everyone, got {budget}")
    if estimator not in ESTIMATORS:
        raise ValueError(f"estimator must be one of {', '.join(ESTIMATORS)}, got {estimator!r}")
    ledger = Ledger(game, players)
    if budget >= 2**players:
        return ShapleyValues(_exact(ledger), len(ledger), exact=True)
    none, everyone = ledger(extremes(players))
    values = ESTIMATORS[estimator](ledger, budget, np.random.default_rng(seed))
    rounding = everyone - none - values.sum()
    return ShapleyValues(values + rounding / players, len(ledger), exact=False)


def _exact(game: Ledger) -> Values:
    coalitions = every_coalition(game.players)
    scores, sizes = game(coalitions), coalitions.sum(axis=1)
    weight = 1 / (game.players * comb(game.players - 1, np.arange(game.players)))
    return np.array(
        [weight[sizes[~member]] @ (scores[member] - scores[~member]) for member in coalitions.T]
    )
