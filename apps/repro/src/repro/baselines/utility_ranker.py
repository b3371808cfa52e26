"""Utility Ranker (Perez-Beltrachini and Lapata 2025): an encoder predicts what a passage is worth.

A passage's utility is the mean of the accuracy and the entailment of the answer that the generator
gives from that passage alone.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from jaxtyping import Float
from sklearn.feature_extraction.text import TfidfVectorizer
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from repro.data.cases import Cases

RETRIEVED = 5
_MARGIN, _EPOCHS, _LEARNING_RATE = 0.1, 2, 3e-5


@dataclass(frozen=True)
class Lesson:
    """One training question, with its retrieved passages.

    For each passage, `accuracy` says whether the answer from it alone is right, and `entailment`
    how strongly the passage entails that answer.
    """

    question: str
    passages: Sequence[str]
    accuracy: Sequence[float]
    entailment: Sequence[float]


def retrieve(questions: Sequence[str], pool: Sequence[str]) -> list[list[str]]:
    """Each question's best passages, by TF-IDF."""
    index = TfidfVectorizer(sublinear_tf=True).fit(pool)
    similarity = (index.transform(questions) @ index.transform(pool).T).toarray()
    return [[pool[at] for at in np.argsort(-row, kind="stable")[:RETRIEVED]] for row in similarity]


def loss(logits: Float[Tensor, " passage"], lesson: Lesson) -> Tensor:
    """The margin loss over each pair of unequal utility, plus cross-entropy on the accuracy."""
    accuracy = logits.new_tensor(lesson.accuracy)
    utility = (accuracy + logits.new_tensor(lesson.entailment)) / 2
    hinges = (_MARGIN - (logits[:, None] - logits)).relu()[utility[:, None] > utility]
    return hinges.sum() / max(1, len(hinges)) + binary_cross_entropy_with_logits(logits, accuracy)


class Ranker:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self._model, self._tokenizer = model.eval(), tokenizer

    @classmethod
    def from_pretrained(cls, name: str, device: torch.device) -> Self:
        torch.manual_seed(0)  # a bare encoder gets a random head
        model = AutoModelForSequenceClassification.from_pretrained(
            name, num_labels=1, use_kernels=False
        )
        return cls(model.to(device), AutoTokenizer.from_pretrained(name))

    def fit(self, lessons: Sequence[Lesson]) -> Self:
        """Train on four lessons in five, and keep the epoch that does best on the others."""
        held, taught = lessons[::5], [one for at, one in enumerate(lessons) if at % 5]
        optimiser = torch.optim.AdamW(self._model.parameters(), _LEARNING_RATE)
        epochs, rng = [], np.random.default_rng(0)
        for _ in range(_EPOCHS):
            for lesson in (taught[at] for at in rng.permutation(len(taught))):
                optimiser.zero_grad()
                loss(self._logits(lesson.question, lesson.passages), lesson).backward()
                optimiser.step()
            with torch.no_grad():
                total = sum(loss(self._logits(one.question, one.passages), one) for one in held)
            epochs.append((float(total), deepcopy(self._model.state_dict())))
        self._model.load_state_dict(min(epochs, key=lambda epoch: epoch[0])[1])
        return self

    @torch.no_grad()
    def signal(self, question: str, passages: Sequence[str]) -> float:
        return float(self._logits(question, passages).max())

    def _logits(self, question: str, passages: Sequence[str]) -> Float[Tensor, " passage"]:
        window = min(512, self._model.config.max_position_embeddings)
        options = {"truncation": True, "max_length": window, "return_tensors": "pt"}
        # One at a time, since padding would cost more on a CPU than a batch saves.
        pairs = (self._tokenizer([question], [passage], **options) for passage in passages)
        return torch.cat([self._model(**one.to(self._model.device)).logits[0] for one in pairs])


def score(_: Cases, rows: Cases) -> np.ndarray:
    return rows.signal("utility_ranker")
