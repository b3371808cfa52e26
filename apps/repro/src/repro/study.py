"""A profile's rows, and the calibrators fitted on them. Each is made when first asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from flowtrust.cli import terminal
from flowtrust.confidence import folders
from flowtrust.confidence.calibrator import Detector
from flowtrust.confidence.feature_sets import FEATURE_SETS
from flowtrust.confidence.fitting import fit

from repro import report
from repro.baselines import ppl
from repro.data import Question, load
from repro.experiments import experiment
from repro.extracting import signals, utility
from repro.extracting.models import Models
from repro.findings import short
from repro.lab import Lab
from repro.methods import OURS, PAPER
from repro.profiles import DATASETS, Generator, Profile, draw
from repro.rows import Rows
from repro.splits import split_of


@dataclass(frozen=True)
class Study:
    lab: Lab
    profile: Profile
    _rows: dict[str, Rows] = field(default_factory=dict)

    @property
    def first(self) -> Generator:
        return self.profile.generators[0]

    @property
    def few_trials(self) -> int:
        return max(1, self.profile.trials // 5)

    def models(self, generator: Generator | None = None) -> Models:
        """Models go when their step ends, so that only those of one step are in memory."""
        recipe = replace(self.profile.recipe, model=(generator or self.first).model)
        return Models(recipe, self.lab.workers.device)

    def extract(self, questions: Sequence[Question], generator: Generator | None = None) -> Rows:
        return self.lab.rows(questions, self.models(generator).recipe)

    def rows(self, generator: Generator | None = None) -> Rows:
        """The generator's labelled rows from the three data sets; by default the first's."""
        generator = generator or self.first
        if generator.model not in self._rows:
            self._rows[generator.model] = self.extract(self._drawn(generator), generator)
        return self._rows[generator.model]

    def read(self, generator: Generator | None = None) -> Rows:
        """The same rows, with what a stock pass over each gives the baselines."""
        corpus = {text for one in self._drawn(self.first) for text in one.example.passages}
        rows = self.rows(generator)
        return rows.with_signals(signals.read(self.lab, self.models(generator), rows, [*corpus]))

    def with_baselines(self, generator: Generator) -> Rows:
        """The same rows, with every baseline's signals where the profile pays for them."""
        rows, models = self.read(generator), self.models(generator)
        questions = [row.question for row in rows]
        for dataset in DATASETS if generator.sampled else ():
            own = [question for question in questions if question.dataset == dataset]
            # Test questions come first in line, so that they can judge the shipped calibrator.
            own.sort(key=lambda question: split_of(question.group) != "test")
            rows = rows.with_signals(signals.sample(self.lab, models, own[: generator.sampled]))
        if generator.utility:
            teaching = [self._others(name, questions, generator.utility) for name in DATASETS]
            ranked = utility.rank(self.lab, models, self.profile.encoder, teaching, questions)
            rows = rows.with_signals(ranked)
        return rows

    @cached_property
    def detectors(self) -> dict[str, Detector]:
        """Fitted on training and validation articles, with the test articles held out.

        They are the first generator's on each feature set, and each other's under its model's name.
        """
        plans = {name: (self.first, name) for name in FEATURE_SETS}
        plans |= {other.model: (other, "default") for other in self.profile.generators[1:]}
        rows = {name: self.rows(generator) for name, (generator, _) in plans.items()}
        detectors = {}
        with terminal.progress("Fitted calibrators", len(plans)) as advance:
            for name, (generator, features) in plans.items():
                detectors[name], _ = fit(
                    rows[name].within("train", "validation").labelled,
                    rows[name].within("test").labelled,
                    self.models(generator).recipe,
                    FEATURE_SETS[features],
                    self.profile.trials,
                )
                advance(1)
        return detectors

    def held_out_scores(self, rows: Rows) -> dict[str, np.ndarray]:
        """The scores of the first generator's fitted detectors, and of PPL."""
        return {
            OURS: self.detectors["default"].probabilities(rows.extractions),
            PAPER: self.detectors["paper"].probabilities(rows.extractions),
            "PPL": ppl.score(rows, rows),
        }

    def run(self, name: str) -> None:
        """Measure an experiment, and keep its table in the profile's folder of results."""
        frame, recipe = experiment(name).measure(self), self.profile.recipe
        frame.attrs["study"] = {
            "profile": self.profile.name,
            "model": short(self.first.model),
            "template": recipe.template,
            "reranker": short(recipe.reranker),
            "budget": recipe.budget,
            "judge": self.profile.judge,
        }
        report.save(frame, self.lab.out / self.profile.name, name)

    def ship(self, folder: Path) -> None:
        folders.save(self.detectors["portable"], folder / "portable")
        for name in ("default", *(other.model for other in self.profile.generators[1:])):
            detector = self.detectors[name]
            folders.save(detector, folder / folders.folder_name(detector.recipe.model))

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

    def _others(self, dataset: str, taken: Sequence[Question], count: int) -> list[Question]:
        """The last questions in line, on passages that none of `taken` has."""
        used = {passage for question in taken for passage in question.example.passages}
        every = self._questions[dataset]
        unused = [one for one in draw(every, len(every)) if used.isdisjoint(one.example.passages)]
        return unused[-count:]
