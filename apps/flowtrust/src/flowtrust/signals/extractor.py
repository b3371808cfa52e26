"""From examples to everything that a verdict needs except a calibrator: the costly step."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from ambiguity import Candidate, EntailmentEquivalence
from flow_attrib import Tracer
from relevance_shapley import Explainer, Explanation

from flowtrust.errors import BadRow, FlowtrustError
from flowtrust.example import Example
from flowtrust.models.entailment import Entailment
from flowtrust.models.loading import load_explainer, load_generator
from flowtrust.recipe import Recipe
from flowtrust.signals.evidence import answer_evidence, sentence_evidence
from flowtrust.signals.features import one_pass_features
from flowtrust.signals.features.layers import layer_readouts
from flowtrust.signals.features.samples import sample_features
from flowtrust.signals.layouts import Layouts
from flowtrust.signals.rivals import agreeing, candidates_of, compare, is_grounded, rivals_of
from flowtrust.signals.span import Observation
from flowtrust.tracing.answerer import Answer, Answerer
from flowtrust.tracing.prompt import Prompt
from flowtrust.verdict import Evidence, Rival, Sentence

BRANCHES, SAMPLES = 3, 10
_BATCH_ROWS = 16
# The matrices of a batch's rows are held together: at most as many entries as one 1,500-token row.
_BATCH_ENTRIES = 1500**2


@dataclass(frozen=True, eq=False)
class Extraction:
    """One answer's signals. Each of `readouts` is a [layer, k] array for a layer ensemble.

    `layouts` and `relevance` are None in rows that were stored with version 1 of the features.
    """

    answer: str
    features: Mapping[str, float]
    readouts: Mapping[str, np.ndarray]
    evidence: tuple[Evidence, ...]
    sentences: tuple[Sentence, ...]
    rivals: tuple[Rival, ...]
    grounded: bool
    layouts: Layouts | None = None
    relevance: Explanation | None = None

    def to_row(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> Self:
        def spans(holder: Mapping[str, Any]) -> tuple[Evidence, ...]:
            return tuple(Evidence(**span) for span in holder["evidence"])

        sentences = tuple(Sentence(**{**one, "evidence": spans(one)}) for one in row["sentences"])
        rivals = tuple(Rival(**rival) for rival in row["rivals"])
        signals = row["answer"], row["features"], row["readouts"]
        layouts = Layouts(**row["layouts"]) if row.get("layouts") else None
        relevance = Explanation(**row["relevance"]) if row.get("relevance") else None
        return cls(*signals, spans(row), sentences, rivals, row["grounded"], layouts, relevance)


class Extractor:
    """A generator and a reranker, run as a recipe says."""

    def __init__(self, model: Any, tokenizer: Any, explainer: Explainer, recipe: Recipe) -> None:
        self.recipe, self.explainer, self._device = recipe, explainer, str(model.device)
        tracer = Tracer(model, recipe.method, keep=recipe.keep)
        self.answerer = Answerer(model, tokenizer, recipe.template, tracer)

    @classmethod
    def load(cls, recipe: Recipe, device: str = "auto") -> Self:
        return cls(*load_generator(recipe, device), load_explainer(recipe, device), recipe)

    def extract(self, rows: Iterable[Example | BadRow]) -> Iterator[Extraction | BadRow]:
        """One result for each row, in order. A row that can't be used doesn't stop the others."""
        for seen in self.observe(rows):
            yield seen if isinstance(seen, BadRow) else self.summarise(seen)

    def observe(self, rows: Iterable[Example | BadRow]) -> Iterator[Observation | BadRow]:
        """The first half of `extract`: all that the generator and the reranker yield."""
        for batch in self._batches(rows):
            usable = [row for row in batch if not isinstance(row, BadRow)]
            samples = SAMPLES if self.recipe.thorough else 0
            answers = iter(self.answerer.answer(usable, BRANCHES, samples))
            for row in batch:
                yield row if isinstance(row, BadRow) else self._explain(next(answers))

    def _batches(
        self, rows: Iterable[Example | BadRow]
    ) -> Iterator[list[tuple[Example, Prompt] | BadRow]]:
        batch: list[tuple[Example, Prompt] | BadRow] = []
        entries = 0
        for row in rows:
            item = row if isinstance(row, BadRow) else self._prompted(row)
            size = 0 if isinstance(item, BadRow) else len(item[1].tokens) ** 2
            if batch and entries + size > _BATCH_ENTRIES:
                yield batch
                batch, entries = [], 0
            batch.append(item)
            entries += size
            if len(batch) == _BATCH_ROWS:
                yield batch
                batch, entries = [], 0
        if batch:
            yield batch

    def _prompted(self, example: Example) -> tuple[Example, Prompt] | BadRow:
        try:
            return example, self.answerer.prompt(example)
        except FlowtrustError as error:
            return BadRow(example.id, str(error))

    def _explain(self, answer: Answer) -> Observation | BadRow:
        example = answer.example
        try:
            relevance = self.explainer.explain(example.question, answer.prompt.context)
        except ValueError as error:
            return BadRow(example.id, f"The reranker can't read this row: {error}.")
        return Observation(answer, relevance)

    def summarise(self, seen: Observation) -> Extraction:
        """The second half of `extract`."""
        extraction = summarise(seen, self.recipe)
        return self._with_samples(seen, extraction) if self.recipe.thorough else extraction

    def _with_samples(self, seen: Observation, extraction: Extraction) -> Extraction:
        samples = seen.answer.samples
        equivalence = EntailmentEquivalence(self._entailment, seen.answer.example.question)
        drawn = [Candidate(text, sum(sample.log_probabilities)) for text, sample in samples]
        return replace(
            extraction,
            features={**extraction.features, **sample_features(samples, equivalence)},
            rivals=rivals_of(seen, compare([*candidates_of(seen.answer), *drawn], equivalence)),
        )

    @cached_property
    def _entailment(self) -> Entailment:
        return Entailment.from_pretrained(device=self._device)


def summarise(seen: Observation, recipe: Recipe) -> Extraction:
    """Reduce an observation to what is kept of it. No model runs here."""
    return Extraction(
        seen.answer.text,
        one_pass_features(seen, compare(seen.answer.candidates), recipe.pooling),
        layer_readouts(seen),
        answer_evidence(seen),
        sentence_evidence(seen),
        rivals_of(seen, compare(candidates_of(seen.answer), agreeing)),
        is_grounded(seen),
        Layouts.of(seen.answer, recipe.pooling),
        seen.relevance,
    )
