"""One reader's saved table of scores, which grows a test set at a time, over several runs."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd
from flowtrust.research import Checker

from repro.baselines.sentences import Baseline
from repro.experiments.claims import choices
from repro.experiments.claims.scoring import IN_DETAIL, Methods, identity_of
from repro.reporting import pages
from repro.reporting.findings import short
from repro.study.claims import Read
from repro.study.lab import Lab


class Scores:
    """It starts with what the same checker got earlier, and with the baselines fitted then."""

    def __init__(self, lab: Lab, checker: Checker, portable: Checker) -> None:
        self._checker, self._portable = checker, portable
        self._sets: dict[str, pd.DataFrame] = {}
        self.notes: dict[Any, Any] = {
            "model": short(lab.recipe.model),
            "fitted": sum(checker.scope.rows.values()) - len(checker.held_out),
            "held": len(checker.held_out),
            "guarantees": choices.guarantees(checker),
            "identity": identity_of(checker),
            "portable": identity_of(portable),
        }
        self._folder, self._file = lab.out / "cpu", f"claims-{self.notes['model']}"
        if (self._folder / f"{self._file}.parquet").exists():
            self._keep(self.saved())

    def _keep(self, earlier: pd.DataFrame) -> None:
        if earlier.attrs.get("identity") != self.notes["identity"]:
            return
        self._sets = {name: earlier[earlier.dataset == name] for name in earlier.dataset.unique()}
        self.notes = earlier.attrs | self.notes
        if earlier.attrs["portable"] != self.notes["portable"]:
            # Only these depend on the portable checker.
            self._sets.pop(IN_DETAIL, None)
            self.notes.pop("thresholds", None)

    def use(self, baselines: Sequence[Baseline], thresholds: Mapping[str, float]) -> None:
        """Sets that were scored with other baselines, or with none, have to be scored again."""
        # One string, since pandas copies a table's notes at every step.
        stored = json.dumps([*map(asdict, baselines)])
        if stored != self.notes.get("baselines"):
            self._sets.clear()
        self.notes |= {"baselines": stored, "thresholds": thresholds}

    def add(self, name: str, rows: Sequence[Read]) -> None:
        baselines = [Baseline(**one) for one in json.loads(self.notes.get("baselines", "[]"))]
        self._sets[name] = Methods(self._checker, self._portable, baselines).frame(name, rows)
        if name == IN_DETAIL:
            self.notes["adapted"] = choices.adapted(self._checker, rows)
        self.save()

    def save(self) -> None:
        frame = pd.concat(self._sets.values()) if self._sets else pd.DataFrame({"dataset": []})
        frame.attrs = self.notes
        pages.save(frame, self._folder, self._file)

    def saved(self) -> pd.DataFrame:
        return pages.load(self._folder, self._file)
