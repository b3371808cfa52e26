"""What a trace says about one answer, once its matrices are no longer needed."""

from dataclasses import dataclass

import numpy as np
from emergence import PrincipalFlow, auto_emergence
from flow_attrib import Generation, direct_contributions, layouts, layouts_by_depth
from jaxtyping import Float, Int

# Edges are only for drawing. A few are enough, and listing them can outweigh a long prompt's
# matrices.
MOST_DRAWN_TARGETS, MOST_DRAWN_TOKENS = 16, 2048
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


@dataclass(frozen=True, eq=False)
class Flow:
    """Orders and layouts over the prompt. A target is a position that predicts an answer token."""

    order: Float[np.ndarray, "target token"]
    contribution: Float[np.ndarray, "target token"]
    principal: Float[np.ndarray, "target token"]
    # Each target's row of each layer's matrix: what it read in one step.
    direct: Float[np.ndarray, "layer target token"]
    # The contribution layout below each depth, averaged over the targets.
    by_depth: Float[np.ndarray, "layer token"]
    # What the question's tokens read in one step, averaged over the layers.
    question: Float[np.ndarray, "question token"]
    # For each of the first targets; for none if the prompt is very long.
    edges: tuple[Edges, ...] = ()


def follow(generation: Generation, question: range) -> Flow:
    matrices, targets, length = generation.matrices, generation.targets, generation.prompt_length
    order, principal, edges = [], [], []
    for target in targets:
        emerged = auto_emergence(matrices, target)
        order.append(emerged.order[:length])
        principal.append(emerged.layout[:length])
        if target in targets[:MOST_DRAWN_TARGETS] and length <= MOST_DRAWN_TOKENS:
            edges.append(heaviest_edges(emerged.flow, len(matrices), target))
    return Flow(
        np.array(order, np.float32),
        layouts(matrices, targets)[:, :length],
        np.array(principal),
        direct_contributions(matrices, targets)[:, :, :length],
        layouts_by_depth(matrices, targets)[:, :length],
        direct_contributions(matrices, question).mean(0)[:, :length],
        tuple(edges),
    )


def heaviest_edges(flow: PrincipalFlow, layers: int, target: int) -> Edges:
    """Send the target's state down through the flow, and keep the edges that carry the most."""
    share, carried = np.zeros(target + 1), np.zeros(len(flow.weight))
    share[target] = 1
    bounds = np.searchsorted(flow.layer, np.arange(layers + 1))
    for layer in reversed(range(layers)):
        own = slice(*bounds[layer : layer + 2])
        carried[own] = share[flow.target[own]] * flow.weight[own]
        share[:] = np.bincount(flow.source[own], carried[own], target + 1)
    crossing = np.flatnonzero((flow.source != flow.target) & (carried > 0))
    kept = crossing[np.argsort(-carried[crossing])[:_MOST_EDGES]]
    return Edges(flow.layer[kept], flow.target[kept], flow.source[kept], carried[kept])
