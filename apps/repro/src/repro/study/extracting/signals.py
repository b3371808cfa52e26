"""The baselines' signals: one forward pass over every answer, and ten samples for some rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from ambiguity import EntailmentEquivalence
from flowtrust.research.labelling import ENTAILMENT_MODEL
from flowtrust.research.running import key_of, revision
from flowtrust.research.tracing import sample_features

from repro.baselines import attention_score, focus, knowing_more, lookback_lens, p_true
from repro.baselines.reading import Reading
from repro.data import Question
from repro.data.cases import Cases
from repro.data.question import digest
from repro.study.extracting.models import StepModels
from repro.study.lab import Lab, keys_of

Signals = dict[str, dict[str, Any]]  # by the question's id


def read(lab: Lab, models: StepModels, rows: Cases, corpus: Sequence[str]) -> Signals:
    """The signals from one pass over each row. Focus takes its IDF from `corpus`."""

    @cache
    def idf() -> np.ndarray:
        model, tokenizer = models.generator
        size = model.config.get_text_config().vocab_size
        return focus.inverse_frequencies(corpus, tokenizer, size)

    def compute(some: list[int]) -> Iterator[dict[str, Any]]:
        for row in (rows[at] for at in some):
            reading = models.reader.read(row.question.example, row.record.answer)
            yield signals_of(reading, models.generator[1], idf())

    keys = [key_of(replace(row.question.example, answer=row.record.answer)) for row in rows]
    settings = {"asked": p_true.FOLLOW_UP, "corpus": digest(repr(sorted(corpus)))}
    found = lab.remembered("Read for the baselines", models.settings | settings, keys, compute)
    return {row.question.id: signals for row, signals in zip(rows, found, strict=True)}


def signals_of(reading: Reading, tokenizer: Any, idf: np.ndarray) -> dict[str, Any]:
    context, targets = reading.prompt.context_tokens, max(1, len(reading.probabilities))
    attention = reading.attention[:, :, :targets, context.start : context.stop]
    return {
        "p_true": p_true.signal(reading, tokenizer),
        "attention_score": attention_score.signal(reading),
        "focus": focus.signal(reading, idf),
        "knowing_more": knowing_more.signal(reading),
        **knowing_more.other_signals(reading),
        "lookback_lens": lookback_lens.signal(reading),
        # [layer, context token], to compare with Flowtrust's evidence.
        "attention": attention.mean((1, 2)).astype(np.float16),
    }


def sample(lab: Lab, models: StepModels, questions: Sequence[Question]) -> Signals:
    """Regular Entropy and Semantic Entropy, from the same ten samples of each question."""

    def compute(some: list[int]) -> Iterator[dict[str, float]]:
        for example in (questions[at].example for at in some):
            samples = models.answerer.sample(models.answerer.prompt(example))
            equivalence = EntailmentEquivalence(models.entailment, example.question)
            yield sample_features(samples, equivalence)

    settings = models.settings | {"sampled": "ten", "entailment": revision(ENTAILMENT_MODEL)}
    found = lab.remembered("Sampled", settings, keys_of(questions), compute)
    return {question.id: signals for question, signals in zip(questions, found, strict=True)}
