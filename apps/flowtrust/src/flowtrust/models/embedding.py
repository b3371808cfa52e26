"""Texts as vectors that are alike when their meanings are, in any language."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from jaxtyping import Float
from transformers import AutoModel, AutoTokenizer
from verifier.loading import fastest_dtype

from flowtrust.models.revisions import NO_HUB_KERNELS, download
from flowtrust.recipe import EMBEDDING_MODEL

_TOKENS, _AT_ONCE = 128, 16


class Embedder:
    def __init__(self, device: str) -> None:
        folder, dtype = download(EMBEDDING_MODEL), fastest_dtype(torch.device(device))
        self._tokenizer: Any = AutoTokenizer.from_pretrained(folder)
        self._model: Any = AutoModel.from_pretrained(folder, dtype=dtype, **NO_HUB_KERNELS)
        self._model.to(device)

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> Float[np.ndarray, "text width"]:
        """Each has length 1. Texts of like size are read together, which saves padding."""
        order = np.argsort([*map(len, texts)], kind="stable")
        vectors = np.empty((len(texts), self._model.config.hidden_size), np.float32)
        for some in np.split(order, range(_AT_ONCE, len(order), _AT_ONCE)):
            batch = self._tokenizer(
                [texts[at] for at in some],
                padding=True,
                truncation=True,
                max_length=_TOKENS,
                return_tensors="pt",
            ).to(self._model.device)
            states = self._model(**batch).last_hidden_state.float()
            total = (states * batch["attention_mask"][..., None]).sum(1)
            vectors[some] = torch.nn.functional.normalize(total).cpu().numpy()
        return vectors
