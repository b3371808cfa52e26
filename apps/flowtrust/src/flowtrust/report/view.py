"""What a verdict keeps of a trace, so that it can be drawn later."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from relevance_shapley import Explanation

from flowtrust.text.alignment import Spans
from flowtrust.tracing.edges import Edges
from flowtrust.tracing.prompt import Prompt


@dataclass(frozen=True, eq=False)
class View:
    """Nothing here grows with the square of the prompt. Words are those of `relevance`.

    Attributes:
        answer_spans: The characters of the answer that each target predicts.
        reads: What each target took from each word in one step, summed over the layers.
        order: Each word's mean emergence rank.
        edges: The heaviest edges of the principal flow, for the first few targets.
        tokens: The text of each token of the prompt that those edges touch.
        model: The name of the model that was traced.
        start: If one sentence of a checked answer was traced, where it begins in that answer.
    """

    prompt: Prompt
    relevance: Explanation
    answer_spans: Spans
    reads: Float[np.ndarray, "target word"]
    order: Float[np.ndarray, " word"]
    layers: int
    edges: tuple[Edges, ...]
    tokens: Mapping[int, str]
    model: str = ""
    start: int | None = None
