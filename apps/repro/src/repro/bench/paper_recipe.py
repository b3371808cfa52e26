"""A verdict's ingredients at the price that the paper's own code pays for them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import torch
from emergence import auto_emergence
from flow_attrib import trace
from flowtrust import Example
from relevance_shapley import PAPER_BUDGET, Explainer


@torch.inference_mode()
def paper_recipe(
    model: Any, explainer: Explainer, example: Example, prompt: Sequence[int], answer_length: int
) -> None:
    """For each generated token, three passes and every matrix anew; then 500 reranker calls.

    It is kinder than the original in two ways: the search is the compiled one, and the reranker is
    the small default one.
    """
    tokens = torch.tensor(prompt, device=model.device)
    for _ in range(answer_length):
        following = model(tokens[None], use_cache=False).logits[0, -1].argmax()
        model(tokens[None], use_cache=False, output_hidden_states=True)
        matrices = trace(model, tokens, "reference").matrices  # a T x T x d tensor in each layer
        reduce(torch.matmul, torch.tensor(matrices).flip(0))
        auto_emergence(matrices)
        tokens = torch.cat([tokens, following[None]])
    masked = replace(explainer, strategy="paper", budget=PAPER_BUDGET)
    masked.explain(example.question, example.passages[0])
