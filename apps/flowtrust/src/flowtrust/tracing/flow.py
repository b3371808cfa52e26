"""What a trace says about one answer, once its matrices are no longer needed."""

from dataclasses import dataclass

import numpy as np
from emergence import auto_emergence
from flow_attrib import Generation, direct_contributions, layouts, layouts_by_depth
from jaxtyping import Float

from flowtrust.recipe import Detail
from flowtrust.tracing.edges import Edges, heaviest_edges

# Edges are only for drawing, and listing them can take more memory than a long prompt's matrices.
MOST_DRAWN_TARGETS, MOST_DRAWN_TOKENS = 16, 2048


@dataclass(frozen=True, eq=False)
class Flow:
    """Orders and layouts over the prompt. A target is a position that predicts an answer token.

    Attributes:
        reads: What each target read in one step, summed over the layers.
        question: What the question's tokens read in one step, averaged over the layers.
        edges: For each of the first targets, if a view was asked for and the prompt is short.
        by_depth: If asked for, two means over the targets at each depth: of the contribution
            layout up to that depth, and of what was read there in one step.
    """

    order: Float[np.ndarray, "target token"]
    contribution: Float[np.ndarray, "target token"]
    principal: Float[np.ndarray, "target token"]
    reads: Float[np.ndarray, "target token"]
    question: Float[np.ndarray, "question token"]
    edges: tuple[Edges, ...]
    by_depth: Float[np.ndarray, "2 layer token"] | None


def follow(generation: Generation, question: range, detail: Detail) -> Flow:
    matrices, targets, length = generation.matrices, generation.targets, generation.prompt_length
    drawn = Detail.VIEW in detail and length <= MOST_DRAWN_TOKENS
    order, principal, edges = [], [], []
    for target in targets:
        emerged = auto_emergence(matrices, target)
        order.append(emerged.order[:length])
        principal.append(emerged.layout[:length])
        if drawn and target in targets[:MOST_DRAWN_TARGETS]:
            edges.append(heaviest_edges(emerged.flow, len(matrices), target))
    direct, by_depth = direct_contributions(matrices, targets), None
    if Detail.FLOW_BY_DEPTH in detail:
        by_depth = np.stack([layouts_by_depth(matrices, targets), direct.mean(1)])[..., :length]
    return Flow(
        np.array(order, np.float32),
        layouts(matrices, targets)[:, :length],
        np.array(principal),
        direct.sum(0)[:, :length],
        direct_contributions(matrices, question).mean(0)[:, :length],
        tuple(edges),
        by_depth,
    )
