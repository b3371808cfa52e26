"""The probability that one sentence follows from another, from an inference model."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from threading import Lock
from typing import Any, Self
from unicodedata import normalize

import numpy as np
import torch
from flow_attrib import pack
from numpy.typing import NDArray
from relevance_shapley.rerankers import batches
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from flowtrust.errors import FlowtrustError
from flowtrust.models.devices import resolve_device
from flowtrust.models.packing import packs_weights
from flowtrust.models.revisions import NO_HUB_KERNELS, source_options
from flowtrust.models.turns import LOADING
from flowtrust.recipe import ENTAILMENT_MODEL

_BATCH = 32
_MAX_TOKENS = 512
_WORD_DEPTH = 0.75  # deeper than this, every token's state tells little more than the label


@dataclass(frozen=True, eq=False)
class Inference:
    """What the model made of one pair.

    Attributes:
        entails, contradicts: Each label's log-odds against the others.
        state: The state that the label is read from.
        spans, token_states: For each token of the hypothesis, its characters and its state.
    """

    entails: float
    contradicts: float
    state: NDArray[np.float32]
    spans: NDArray[np.int64]
    token_states: NDArray[np.float32]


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
        self._labels, self._turn = labels, Lock()

    @classmethod
    def from_pretrained(
        cls, name: str = ENTAILMENT_MODEL, device: str = "cpu", packed: bool | None = None
    ) -> Self:
        try:
            source = source_options(name)
            with LOADING:
                model = AutoModelForSequenceClassification.from_pretrained(
                    name, **source, **NO_HUB_KERNELS
                )
            tokenizer = AutoTokenizer.from_pretrained(name, **source)
        except (OSError, ValueError) as error:
            raise FlowtrustError(
                f"Can't load the entailment model '{name}'; check its name and your connection.",
                kind="model",
            ) from error
        model.to(resolve_device(device))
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
            inputs = self._encoded([pairs[at] for at in batch], padding=True, return_tensors="pt")
            with self._turn:
                logits = self._model(**inputs.to(self._model.device)).logits
            scores[batch] = logits.float().softmax(-1)[:, self._label].cpu().numpy()
        return scores

    @torch.inference_mode()
    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """Like a call, but with the model's states, and its label "contradiction" too."""
        if not pairs:
            return []
        encoded, found = self._encoded(pairs, return_offsets_mapping=True), {}
        offsets = encoded.pop("offset_mapping")
        for batch in batches([*map(len, encoded["input_ids"])]):
            chosen = {name: [values[at] for at in batch] for name, values in encoded.items()}
            inputs = self._tokenizer.pad(chosen, return_tensors="pt", verbose=False)
            with self._turn, _near_positions(self._model, inputs["input_ids"].shape[1]):
                output = self._model(**inputs.to(self._model.device), output_hidden_states=True)
            states, log_p = output.hidden_states, output.logits.double().log_softmax(-1)
            odds = (log_p - (-log_p.expm1()).clamp(min=1e-12).log()).tolist()
            inner = states[round(_WORD_DEPTH * (len(states) - 1))].float().cpu().numpy()
            for row, at in enumerate(batch):
                own = [place for place, side in enumerate(encoded.sequence_ids(at)) if side == 1]
                found[at] = Inference(
                    odds[row][self._label],
                    odds[row][self._labels["contradiction"]],
                    states[-1][row, 0].float().cpu().numpy(),
                    np.array(offsets[at])[own].reshape(-1, 2),
                    inner[row, own],
                )
        return [found[at] for at in range(len(pairs))]

    def _encoded(self, pairs: Sequence[tuple[str, str]], **options: Any) -> Any:
        with self._turn:  # a call changes the tokenizer's settings
            return self._tokenizer(
                *([self._as_text(pair[side]) for pair in pairs] for side in range(2)),
                truncation=True,
                max_length=min(_MAX_TOKENS, self._tokenizer.model_max_length),
                split_special_tokens=True,
                **options,
            )

    def _as_text(self, text: str) -> str:
        # `split_special_tokens` is not enough for DeBERTa, whose vocabulary itself spells "[SEP]".
        # Its normaliser reads full-width brackets as plain ones.
        folded = text if text.isascii() else "".join(normalize("NFKC", one)[0] for one in text)
        for token in self._tokenizer.all_special_tokens:
            for found in re.finditer(re.escape(token), folded):
                text = f"{text[: found.start()]}({text[found.start() + 1 :]}"
        return text


@contextmanager
def _near_positions(model: Any, length: int) -> Iterator[None]:
    """Spare DeBERTa the distances that no two of `length` tokens have. No result changes.

    It would otherwise score all 512 in every layer, which for a sentence is half of its work.
    """
    encoder = getattr(model.base_model, "encoder", None)
    with ExitStack() as stack:
        if model.config.model_type == "deberta-v2" and encoder and encoder.relative_attention:
            whole, attentions = (
                encoder.get_rel_embedding(),
                [x.attention.self for x in encoder.layer],
            )
            middle = attentions[0].pos_ebd_size
            span = min(middle, length)
            encoder.get_rel_embedding = lambda: whole[middle - span : middle + span]
            stack.callback(delattr, encoder, "get_rel_embedding")
            for attention in attentions:
                stack.callback(setattr, attention, "pos_ebd_size", middle)
                attention.pos_ebd_size = span
        yield
