"""A profile's rows, and the calibrators fitted on them. Each is made when first asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from flowtrust import FlowtrustError
from flowtrust.cli import terminal
from flowtrust.research.fitting import (
    FEATURE_SETS,
    Calibrator,
    fit,
    folder_name,
    is_barred,
    save_calibrator,
)
from flowtrust.research.running import resolve

from repro.baselines import ppl
from repro.data import Question, load
from repro.data.cases import Case, Cases
from repro.data.splits import split_of
from repro.study.extracting import relevance, signals, utility
from repro.study.extracting.models import StepModels
from repro.study.lab import Lab
from repro.study.methods import OURS, PAPER, without_verifier
from repro.study.profiles import DATASETS, RETRIEVED, RISK, Generator, Profile, draw


@dataclass(frozen=True)
class Study:
    """With `shipped`, the calibrators are those that ship, and not ones that are fitted here."""

    lab: Lab
    profile: Profile
    shipped: bool = False
    _rows: dict[str, Cases] = field(default_factory=dict)
    _retrieved: dict[str, Cases] = field(default_factory=dict)
    _fitted: dict[tuple[str, str], Calibrator] = field(default_factory=dict)

    @property
    def first(self) -> Generator:
        return self.profile.generators[0]

    @property
    def few_trials(self) -> int:
        return max(1, self.profile.trials // 5)

    def models(self, generator: Generator | None = None, packed: bool | None = None) -> StepModels:
        """A new set of models for one step. It is not kept, so its memory is freed afterwards.

        By default the weights are packed as they were for the answers that the step scores.
        """
        recipe = replace(self.profile.recipe, model=(generator or self.first).model)
        return StepModels(recipe, self.lab.workers.device, packed=packed)

    def extract(self, questions: Sequence[Question], generator: Generator | None = None) -> Cases:
        return self.lab.rows(questions, self.models(generator).recipe)

    def rows(self, generator: Generator | None = None) -> Cases:
        """A generator's labelled rows from the three data sets. The default is `first`."""
        generator = generator or self.first
        if generator.model not in self._rows:
            self._rows[generator.model] = self.extract(self._drawn(generator), generator)
        return self._rows[generator.model]

    def both_forms(self, generator: Generator | None = None) -> Cases:
        """`rows`, and some of their questions again with all the passages that were retrieved."""
        generator = generator or self.first
        if generator.model not in self._retrieved:
            self._retrieved[generator.model] = self.extract(self._asked_again(generator), generator)
        return Cases(self.rows(generator) + self._retrieved[generator.model])

    def tested(self, generator: Generator | None = None) -> Cases:
        """The test rows of `both_forms`. Long contexts are slow, so no other is extracted."""
        generator = generator or self.first
        again = [one for one in self._asked_again(generator) if split_of(one.group) == "test"]
        return Cases(self.rows(generator).within("test") + self.extract(again, generator))

    def fitted_on(self, generator: Generator | None = None) -> int:
        """How many rows of `both_forms` a calibrator learns from."""
        generator = generator or self.first
        questions = self._drawn(generator) + self._asked_again(generator)
        return sum(split_of(one.group) != "test" for one in questions)

    def held_out(self, generator: Generator) -> Cases:
        """The rows that certify thresholds. That takes many groups, so some are only for this."""
        more = []
        for name in RETRIEVED if generator.certifying else ():
            every = self._questions[name]
            undrawn = draw(every, len(every))[generator.questions[name] :]
            test = [one for one in undrawn if split_of(one.group) == "test"]
            more += test[: generator.certifying]
        return Cases(self.tested(generator) + self.extract(more, generator))

    def _asked_again(self, generator: Generator) -> list[Question]:
        drawn, again = self._drawn(generator), []
        for name in RETRIEVED if generator.retrieved else ():
            own = [one for one in drawn if one.dataset == name]
            again += self.with_all_passages(name, own[: generator.retrieved])
        return again

    def with_all_passages(self, dataset: str, questions: Sequence[Question]) -> list[Question]:
        """These questions of a data set, each with all the passages that were retrieved for it."""
        full = RETRIEVED[dataset]
        by_id = {one.id.replace(full, dataset, 1): one for one in load(full, self.lab.data)}
        # The group stays, or a fit on one form of a question would be tested on the other.
        pairs = ((by_id[one.id], one.group) for one in questions)
        return [replace(one, example=replace(one.example, group=group)) for one, group in pairs]

    def as_in_paper(self) -> Cases:
        """The first SQuAD rows, with the paper's features from its own kind of relevance."""
        count, calls = self.profile.as_in_paper
        rows = Cases(self.rows().of("squad")[:count])
        recipe = replace(self.profile.recipe, strategy="paper", budget=calls)
        if recipe == self.profile.recipe:
            return rows
        explained = relevance.explain(self.lab, recipe, [row.question for row in rows])
        return Cases(map(Case.with_relevance, rows, explained))

    def read(self, generator: Generator | None = None) -> Cases:
        """`rows`, with the baselines' signals from one ordinary forward pass over each."""
        corpus = {text for one in self._drawn(self.first) for text in one.example.passages}
        rows = self.rows(generator)
        return rows.with_signals(signals.read(self.lab, self.models(generator), rows, [*corpus]))

    def with_baselines(self, generator: Generator) -> Cases:
        """`read`, plus the sampling and Utility Ranker signals that the profile asks for."""
        rows, models = self.read(generator), self.models(generator)
        questions = [row.question for row in rows]
        for dataset in DATASETS if generator.sampled else ():
            own = [question for question in questions if question.dataset == dataset]
            # Sample test questions first: no choice of Flowtrust's rests on those.
            own.sort(key=lambda question: split_of(question.group) != "test")
            rows = rows.with_signals(signals.sample(self.lab, models, own[: generator.sampled]))
        if generator.utility:
            teaching = [self._others(name, questions, generator.utility) for name in DATASETS]
            ranked = utility.rank(self.lab, models, self.profile.encoder, teaching, questions)
            rows = rows.with_signals(ranked)
        return rows

    def calibrator(
        self, features: str = "default", generator: Generator | None = None
    ) -> Calibrator:
        """Fitted on training and validation articles, with the test ones held out.

        None ships for the paper's features, so that one is always fitted here.
        """
        generator = generator or self.first
        if self.shipped and features != "paper":
            return _shipped("portable" if features == "portable" else generator.model)
        if (key := (generator.model, features)) not in self._fitted:
            rows = self.both_forms(generator)
            with terminal.progress(f"Fitting the {features} calibrator"):
                self._fitted[key], _ = fit(
                    rows.within("train", "validation").labelled,
                    self.held_out(generator).labelled,
                    self.models(generator).recipe,
                    FEATURE_SETS[features],
                    self.profile.trials,
                )
        return self._fitted[key]

    def held_out_scores(self, rows: Cases) -> dict[str, np.ndarray]:
        """The scores of the first generator's calibrators, and of PPL."""
        return {
            OURS: self.calibrator().probabilities(rows.records),
            PAPER: self.calibrator("paper").probabilities(without_verifier(rows).records),
            "PPL": ppl.score(rows, rows),
        }

    def accepted(self, rows: Cases, scores: np.ndarray) -> list[bool]:
        """Whether the first generator's threshold for `RISK` accepts rows with these scores."""
        calibrator = self.calibrator()
        guarantee = calibrator.guarantee(RISK)
        return [
            guarantee.accepts(score, eligible=not is_barred(record, calibrator.recipe))
            for score, record in zip(scores, rows.records, strict=True)
        ]

    def ship(self, folder: Path) -> None:
        own = {
            folder_name(one.model): self.calibrator("default", one)
            for one in self.profile.generators
        }
        for name, calibrator in (own | {"portable": self.calibrator("portable")}).items():
            save_calibrator(calibrator, folder / name)

    @cached_property
    def _questions(self) -> dict[str, list[Question]]:
        training = ("squad", "hotpotqa") if self.profile.training_files else ()
        return {
            name: load(f"{name}-train" if name in training else name, self.lab.data)
            for name in DATASETS
        }

    def _drawn(self, generator: Generator) -> list[Question]:
        sizes = generator.questions.items()
        return [one for name, count in sizes for one in draw(self._questions[name], count)]

    def untouched(self, dataset: str) -> list[Question]:
        """Questions to teach the verifier, so that it has seen no row that a calibrator reads.

        They share no passage with those rows, and no article with the validation or test ones.
        """
        drawn = self._drawn(self.first)
        held = {one.group for one in drawn if split_of(one.group) == "validation"}
        others = self._others(dataset, drawn, len(self._questions[dataset]))
        return [one for one in others if split_of(one.group) != "test" and one.group not in held]

    def _others(self, dataset: str, taken: Sequence[Question], count: int) -> list[Question]:
        """The last `count` questions in the drawing order that share no passage with `taken`."""
        used = {passage for question in taken for passage in question.example.passages}
        every = self._questions[dataset]
        unused = [one for one in draw(every, len(every)) if used.isdisjoint(one.example.passages)]
        return unused[-count:]


def _shipped(model: str) -> Calibrator:
    calibrator, _ = resolve(model=model)
    if model not in ("portable", calibrator.recipe.model):
        raise FlowtrustError(f"No calibrator is shipped for {model}; leave --shipped out.")
    return calibrator
