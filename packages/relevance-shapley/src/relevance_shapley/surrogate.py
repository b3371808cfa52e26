"""A Gaussian process over coalitions, whose Shapley values and interactions have closed forms.

With s_i = +1 or -1 for a player present or absent, the kernel is prod_i (1 + theta_i s_i t_i):
a set of players interacts with a prior variance that is the product of their thetas. The
posterior mean is multilinear, so a Shapley value is the integral of one partial derivative along
the diagonal from no one to everyone (Owen 1972), and an interaction that of a mixed one.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy.linalg
from jaxtyping import Float
from threadpoolctl import ThreadpoolController

from relevance_shapley.game import Coalitions, Scores, Values

_Signs = Float[np.ndarray, "coalition player"]

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_NOISE = 1e-4  # keeps the solve stable when two coalitions differ only in players that weigh little
_TIED = 1e-6
_TURN = threading.Lock()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def _on_one_thread() -> Iterator[None]:
    """BLAS's idle threads spin on after a call, and would slow the reranker that runs next."""
    with _TURN, _blas().limit(limits=1):
        yield


@dataclass(frozen=True, eq=False)
class Attribution:
    """Each player's Shapley value, and its Shapley interaction index with the next player."""

    values: Values
    links: Float[np.ndarray, " player-1"]


@_on_one_thread()
def attribute(
    coalitions: Coalitions, scores: Scores, prior: Values, refits: int = 0
) -> Attribution:
    """Fit the process to the scores of the coalitions.

    `prior` is each player's expected squared value, to any scale. A refit takes half of its prior
    from the last fit's values, so that a player that proves to matter is given room to.
    """
    signs = 2.0 * coalitions - 1
    belief = prior = prior / prior.sum()
    for _ in range(refits + 1):
        theta = _theta(belief)
        alpha = scipy.linalg.solve(_gram(signs, theta), scores - scores.mean(), assume_a="pos")
        values, links = np.zeros(len(theta)), np.zeros(len(theta) - 1)
        for kernel, slopes in _diagonal(signs, theta):
            values += alpha * kernel @ slopes
            links += 2 * alpha * kernel @ (slopes[:, :-1] * slopes[:, 1:])
        found = values**2 + 1e-12
        belief = prior + found / found.sum()
    return Attribution(values, links)


@_on_one_thread()
def most_informative(candidates: Coalitions, count: int, prior: Values) -> list[int]:
    """Pick `count` candidates, each the one that most lowers the variance of the Shapley values.

    The first two, which are the empty and the full coalition, are always picked. Variances do not
    depend on scores, so a whole design is known before its first call and can run in batches.

    Players of equal prior make ties. The first candidate wins, so that rounding decides nothing.
    """
    signs, theta = 2.0 * candidates - 1, _theta(prior)
    among = _gram(signs, theta)
    with_values = np.sum(
        [kernel[:, None] * slopes for kernel, slopes in _diagonal(signs, theta)], 0
    )
    picked: list[int] = []
    for step in range(count):
        gain = (with_values**2).sum(axis=1) / np.maximum(among.diagonal(), _NOISE)
        gain[picked] = -1
        best = int((gain >= (1 - _TIED) * gain.max()).argmax())
        picked.append(pick := step if step < 2 else best)
        explained = among[:, pick] / among[pick, pick]
        with_values -= np.outer(explained, with_values[pick])
        among -= np.outer(explained, among[pick])
    return picked


def _theta(prior: Values) -> Values:
    theta: Values = np.tanh(prior / prior.sum())
    return theta


def _gram(signs: _Signs, theta: Values) -> Float[np.ndarray, "coalition coalition"]:
    """The kernel, scaled to 1 on its diagonal. Its logarithm is linear in s_i t_i."""
    rates = np.arctanh(theta)
    gram: np.ndarray = np.exp((signs * rates) @ signs.T - rates.sum()) + _NOISE * np.eye(len(signs))
    return gram


def _diagonal(signs: _Signs, theta: Values) -> Iterator[tuple[Scores, _Signs]]:
    """At each quadrature node: the weighted kernel with each coalition, and its log's slopes."""
    for z, weight in zip(_NODES, _WEIGHTS, strict=True):
        factors = 1 + z * theta * signs
        yield weight * (factors / (1 + theta)).prod(axis=1), theta * signs / factors
