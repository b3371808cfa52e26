"""The probability that one sentence follows from another, from an inference model."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from flow_attrib import pack
from numpy.typing import NDArray
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from flowtrust.errors import FlowtrustError
from flowtrust.models.packing import packs_weights
from flowtrust.models.revisions import source_options
from flowtrust.recipe import ENTAILMENT_MODEL

_BATCH = 32
_MAX_TOKENS = 512


class Entailment:
    """A sequence classifier with a label named "entailment", and its tokenizer."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        labels = {label.casefold(): index for index, label in model.config.id2label.items()}
        if "entailment" not in labels:
            raise FlowtrustError(
                f"An entailment model needs a label 'entailment', but has {', '.join(labels)}.",
                kind="model",
            )
        self._model, self._tokenizer, self._label = model, tokenizer, int(labels["entailment"])

    @classmethod
    def from_pretrained(
        cls, name: str = ENTAILMENT_MODEL, device: str = "cpu", packed: bool | None = None
    ) -> Self:
        try:
            source = source_options(name)
            model = AutoModelForSequenceClassification.from_pretrained(name, **source)
            tokenizer = AutoTokenizer.from_pretrained(name, **source)
        except (OSError, ValueError) as error:
            raise FlowtrustError(
                f"Can't load the entailment model '{name}'; check its name and your connection.",
                kind="model",
            ) from error
        model.to(device)
        if packs_weights() if packed is None else packed:
            pack(model)
        return cls(model, tokenizer)

    @torch.inference_mode()
    def __call__(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float64]:
        """Score (premise, hypothesis) pairs; shape [pairs].

        This is for statements, not documents: past 512 tokens, the longer side loses its end.
        """
        scores = np.empty(len(pairs))
        order = sorted(range(len(pairs)), key=lambda index: sum(map(len, pairs[index])))
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            inputs = self._tokenizer(
                [self._as_text(pairs[index][0]) for index in batch],
                [self._as_text(pairs[index][1]) for index in batch],
                padding=True,
                truncation=True,
                max_length=min(_MAX_TOKENS, self._tokenizer.model_max_length),
                split_special_tokens=True,
                return_tensors="pt",
            )
            logits = self._model(**inputs.to(self._model.device)).logits
            scores[batch] = logits.float().softmax(-1)[:, self._label].cpu().numpy()
        return scores

    def _as_text(self, text: str) -> str:
        # `split_special_tokens` is not enough for DeBERTa, whose vocabulary itself spells "[SEP]".
        for token in self._tokenizer.all_special_tokens:
            text = text.replace(token, f"{token[0]} {token[1:]}")
        return text
