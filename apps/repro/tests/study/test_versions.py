"""The cache reuses each step's rows, so they may change only together with the steps' version."""

import numpy as np
from flowtrust.research.running import Recipe, Workers
from repro.study.extracting import relevance, removal, signals, utility
from repro.study.extracting.models import StepModels
from repro.study.lab import STEPS_VERSION, Lab


def test_each_steps_rows_are_those_of_their_version(tiny, tmp_path, monkeypatch, pinned):
    monkeypatch.setattr(StepModels, "entailment", staticmethod(lambda pairs: np.zeros(len(pairs))))
    monkeypatch.setattr(signals, "revision", str)
    monkeypatch.setattr(utility, "revision", str)
    recipe = Recipe(tiny["model"], "paper", tiny["reranker"], budget=4)
    lab, models = Lab(None, tmp_path, recipe, Workers("cpu"), "match"), StepModels(recipe, "cpu")
    questions = lab.questions("sample", 20)
    rows = lab.rows(questions[:2])
    read = signals.read(lab, models, rows, questions[0].example.passages)
    pinned(
        "steps",
        STEPS_VERSION,
        {
            "read": [
                {name: np.sum(v, dtype=float) for name, v in one.items() if name != "key"}
                for one in read.values()
            ],
            "sampled": signals.sample(lab, models, questions[:2]),
            "explained": [one.values[:8] for one in relevance.explain(lab, recipe, questions[:1])],
            "removed": [*map(removal._removals, rows)],
            "utility": utility.rank(lab, models, tiny["reranker"], [questions[8:]], questions[:2]),
        },
    )
