"""What a trace says about one answer, once its matrices are no longer needed."""

from dataclasses import dataclass

import numpy as np
import torch
from emergence import auto_emergences
from flow_attrib import Generation, direct_contributions, layouts, layouts_by_depth
from jaxtyping import Float

from flowtrust.recipe import Detail
from flowtrust.tracing.edges import Edges, heaviest_edges

# Edges are only for drawing, and listing them can take more memory than a long prompt's matrices.
MOST_DRAWN_TARGETS, MOST_DRAWN_TOKENS = 96, 2048


@dataclass(frozen=True, eq=False)
class Paths:
    """What comes of following the flow through all the layers, which needs whole matrices.

    Attributes:
        edges: For each of the first targets, if a view was asked for and the prompt is short.
        by_depth: If asked for, two means over the targets at each depth: of the contribution
            layout up to that depth, and of what was read there in one step.
    """

    order: Float[np.ndarray, "target token"]
    contribution: Float[np.ndarray, "target token"]
    principal: Float[np.ndarray, "target token"]
    edges: tuple[Edges, ...]
    by_depth: Float[np.ndarray, "2 layer token"] | None


@dataclass(frozen=True, eq=False)
class Flow:
    """Values over the prompt's tokens. A target is a position that predicts an answer token.

    Attributes:
        reads: What each target read in one step, summed over the layers.
        question: What the question's tokens read in one step, averaged over the layers.
        paths: None unless layouts were asked for.
    """

    reads: Float[np.ndarray, "target token"]
    question: Float[np.ndarray, "question token"]
    paths: Paths | None


def follow(generation: Generation, question: range, detail: Detail, kept_only: bool) -> Flow:
    """`kept_only` takes the one-step reads from the stored entries, as a recipe's `keep` asks."""

    def reads(positions: range) -> np.ndarray:
        if kept_only:
            return np.asarray(direct_contributions(generation.matrices, positions).sum(0))
        return np.asarray(generation.reads[np.array(positions) - generation.readouts.first])

    length, layers = generation.prompt_length, len(generation.readouts.hidden)
    return Flow(
        reads(generation.targets)[:, :length],
        reads(question)[:, :length] / layers,
        _paths(generation, detail) if Detail.LAYOUTS in detail else None,
    )


def _paths(generation: Generation, detail: Detail) -> Paths:
    matrices, targets, length = generation.matrices, generation.targets, generation.prompt_length
    drawn = Detail.VIEW in detail and length <= MOST_DRAWN_TOKENS
    searches = auto_emergences(matrices, targets, threads=torch.get_num_threads())
    order, principal, edges, by_depth = [], [], [], None
    for target, emerged in zip(targets, searches, strict=True):
        order.append(emerged.order[:length])
        principal.append(emerged.layout[:length])
        if drawn and target in targets[:MOST_DRAWN_TARGETS]:
            edges.append(heaviest_edges(emerged.flow, len(matrices), target))
    if Detail.FLOW_BY_DEPTH in detail:
        direct = direct_contributions(matrices, targets).mean(1)
        by_depth = np.stack([layouts_by_depth(matrices, targets), direct])[..., :length]
    contribution = layouts(matrices, targets)[:, :length]
    return Paths(
        np.array(order, np.float32), contribution, np.array(principal), tuple(edges), by_depth
    )
