"""The few edges of a principal flow that are worth drawing."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from jaxtyping import Float, Int

if TYPE_CHECKING:  # a page is drawn without numba
    from emergence.order import PrincipalFlow

_MOST_EDGES = 48


@dataclass(frozen=True, eq=False)
class Edges:
    """Edges between different tokens, heaviest first, in one target's principal flow.

    `carried` is the part of that target's final state which passed along each.
    """

    layer: Int[np.ndarray, " edge"]
    target: Int[np.ndarray, " edge"]
    source: Int[np.ndarray, " edge"]
    carried: Float[np.ndarray, " edge"]


def heaviest_edges(flow: "PrincipalFlow", layers: int, target: int) -> Edges:
    """Send the target's state down through the flow, and keep the edges that carry the most."""
    share, carried = np.zeros(target + 1), np.zeros(len(flow.weight))
    share[target] = 1
    bounds = np.searchsorted(flow.layer, np.arange(layers + 1))
    for layer in reversed(range(layers)):
        own = slice(*bounds[layer : layer + 2])
        carried[own] = share[flow.target[own]] * flow.weight[own]
        share[:] = np.bincount(flow.source[own], carried[own], target + 1)
    crossing = np.flatnonzero((flow.source != flow.target) & (carried > 0))
    if len(crossing) > _MOST_EDGES:
        crossing = crossing[np.argpartition(-carried[crossing], _MOST_EDGES)[:_MOST_EDGES]]
    kept = crossing[np.argsort(-carried[crossing])]
    return Edges(flow.layer[kept], flow.target[kept], flow.source[kept], carried[kept])
