"""One forward pass over a prompt and its answer, for the baselines that read a model's internals.

It uses transformers' own eager attention, so no baseline depends on Flowtrust's tracer.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from flowtrust import Example
from flowtrust.research.running import Recipe
from flowtrust.research.tracing import Prompt, Prompter, template_named
from jaxtyping import Float
from transformers import DynamicCache


@dataclass(frozen=True, eq=False)
class Reading:
    """What the model computed in that pass.

    The `step` axis has the prompt's last position, and then each answer token's position.
    """

    prompt: Prompt
    answer: str
    # The distribution that each answer token was drawn from.
    probabilities: Float[np.ndarray, "answer vocabulary"]
    attention: Float[np.ndarray, "layer head step token"]
    # ln A_jj, summed over the heads.
    log_self_attention: Float[np.ndarray, "layer token"]
    # The last layer's states.
    hidden: Float[np.ndarray, "token width"]
    # The next token's distribution after the follow-up question, which is appended to the answer.
    reply: Float[np.ndarray, " vocabulary"]


class Reader:
    """Reads answers one at a time. A prefix shared with the last prompt is not computed again."""

    def __init__(self, model: Any, tokenizer: Any, recipe: Recipe, follow_up: str) -> None:
        model.set_attn_implementation("eager")
        self.model, self.tokenizer = model, tokenizer
        self._recipe, self._prompter = recipe, Prompter(tokenizer, template_named(recipe.template))
        self._follow_up = tokenizer(follow_up, add_special_tokens=False)["input_ids"]
        self._tokens: list[int] = []
        self._cache: Any = DynamicCache()
        config = model.config.get_text_config()
        self._log_self_attention = np.zeros((config.num_hidden_layers, 0), np.float32)
        self._hidden = np.zeros((0, config.hidden_size), np.float32)

    @torch.inference_mode()
    def read(self, example: Example, answer: str) -> Reading:
        reminder = self._recipe.reminder_for(example.passages)
        prompt = self._prompter.build(replace(example, answer=answer), reminder)
        tokens = [*prompt.tokens, *(prompt.answer_tokens or ()), *self._follow_up]
        last, end = len(prompt.tokens) - 1, len(tokens) - len(self._follow_up)
        same = [old == new for old, new in zip(self._tokens, tokens[:last], strict=False)]
        start = [*same, False].index(False)
        if start < len(self._tokens):
            self._cache.crop(start - len(self._tokens))
        device = self.model.device
        output = self.model(
            torch.tensor([tokens[start:]], device=device),
            cache=self._cache,
            use_cache=True,
            output_attentions=True,
            output_hidden_states=True,
            logits_to_keep=torch.tensor([*range(last - start, end - start - 1), -1], device=device),
        )
        own = torch.stack([layer[0].diagonal(start, 1, 2) for layer in output.attentions])
        steps = [layer[0, :, last - start : end - start, :end] for layer in output.attentions]
        self._tokens = tokens
        self._log_self_attention = np.hstack(
            [self._log_self_attention[:, :start], _array(own.float().clamp(min=1e-30).log().sum(1))]
        )
        self._hidden = np.vstack([self._hidden[:start], _array(output.hidden_states[-1][0])])
        probabilities = _array(output.logits[0].float().softmax(-1))
        return Reading(
            prompt,
            answer,
            probabilities[:-1],
            _array(torch.stack(steps)),
            self._log_self_attention[:, :end],
            self._hidden[:end],
            probabilities[-1],
        )


def _array(values: torch.Tensor) -> np.ndarray:
    return values.float().cpu().numpy()
