"""What a trace says about one answer, once its matrices are no longer needed."""

from dataclasses import dataclass

import numpy as np
from emergence import auto_emergence
from flow_attrib import Generation, direct_contributions, layouts, layouts_by_depth
from jaxtyping import Float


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


def follow(generation: Generation, question: range) -> Flow:
    matrices, targets, length = generation.matrices, generation.targets, generation.prompt_length
    order, principal = [], []
    for target in targets:
        emerged = auto_emergence(matrices, target)
        order.append(emerged.order[:length])
        principal.append(emerged.layout[:length])
    return Flow(
        np.array(order, np.float32),
        layouts(matrices, targets)[:, :length],
        np.array(principal),
        direct_contributions(matrices, targets)[:, :, :length],
        layouts_by_depth(matrices, targets)[:, :length],
        direct_contributions(matrices, question).mean(0)[:, :length],
    )
