"""A Gaussian process over coalitions, whose Shapley values and interactions have closed forms.

With s_i = +1 or -1 for a player present or absent, the kernel is prod_i (1 + theta_i s_i t_i):
a set of players interacts with a prior variance that is the product of their thetas. The
posterior mean is multilinear, so a Shapley value is the integral of one partial derivative along
the diagonal from no one to everyone (Owen 1972), and an interaction that of a mixed one.
"""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
from jaxtyping import Float

from relevance_shapley.game import Coalitions, Scores, Values

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_NOISE = 1e-4  # keeps the solve stable when two coalitions differ only in players that weigh little


@dataclass(frozen=True, eq=False)
class Attribution:
    """Each player's Shapley value, and its Shapley interaction index with the next player."""

    values: Values
    links: Float[np.ndarray, " player-1"]


def attribute(coalitions: Coalitions, scores: Scores, prior: Values) -> Attribution:
    """Fit the process to the scores. `prior` is each player's expected squared value, to scale."""
    theta = 0.9 * prior / prior.sum()
    signs = 2.0 * coalitions - 1
    gram = np.exp((signs * np.arctanh(theta)) @ signs.T - np.arctanh(theta).sum())
    gram[np.diag_indices_from(gram)] += _NOISE
    alpha = scipy.linalg.solve(gram, scores - scores.mean(), assume_a="pos")

    values, links = np.zeros(len(theta)), np.zeros(len(theta) - 1)
    for z, weight in zip(_NODES, _WEIGHTS, strict=True):
        factors = 1 + z * theta * signs
        terms = weight * alpha * (factors / (1 + theta)).prod(axis=1)
        slopes = theta * signs / factors
        values += terms @ slopes
        links += 2 * terms @ (slopes[:, :-1] * slopes[:, 1:])
    return Attribution(values, links)
