"""Carries values from the generator's tokens to words, phrases or sentences, by character span."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

Spans: TypeAlias = Int[np.ndarray, "span 2"]


class Grouping:
    """Which tokens make up each of some ordered, disjoint spans.

    A token that reaches into several groups is split between them by its characters in each.
    """

    def __init__(self, tokens: Spans, groups: Spans | Sequence[tuple[int, int]]) -> None:
        bounds = np.asarray(groups).reshape(-1, 2)
        first = np.searchsorted(bounds[:, 1], tokens[:, 0], side="right")
        counts = (np.searchsorted(bounds[:, 0], tokens[:, 1]) - first).clip(0)
        token = np.repeat(np.arange(len(tokens)), counts)
        group = first[token] + np.arange(len(token)) - (counts.cumsum() - counts)[token]
        end = np.minimum(tokens[token, 1], bounds[group, 1])
        overlap = (end - np.maximum(tokens[token, 0], bounds[group, 0])).clip(1)
        share = overlap / np.bincount(token, overlap)[token]
        self._shares = sparse.csr_array((share, (group, token)), shape=(len(bounds), len(tokens)))

    @property
    def shares(self) -> Float[np.ndarray, "group token"]:
        """How much of each token belongs to each group."""
        return np.asarray(self._shares.toarray())

    def sum(self, values: Float[np.ndarray, "*n token"]) -> Float[np.ndarray, "*n group"]:
        return np.asarray(self._shares @ values.T).T

    def mean(self, values: Float[np.ndarray, " token"]) -> Float[np.ndarray, " group"]:
        """A group with no token gets the largest value, which for an order is last place."""
        sizes = self._shares.sum(1)
        means = self.sum(values) / np.maximum(sizes, 1e-9)
        return np.asarray(np.where(sizes > 0, means, values.max()))
