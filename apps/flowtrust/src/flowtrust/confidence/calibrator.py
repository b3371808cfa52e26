"""From a record to a probability: probes on its read-outs, feeding boosted trees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

import numpy as np
from calibrate import BoostedTrees, Guarantee, certify
from jaxtyping import Float
from layer_ensemble import LayerEnsemble
from scipy.special import expit, logit

from flowtrust.confidence.claims.checker import Checker
from flowtrust.confidence.feature_sets import FROM_LAYOUTS, FeatureSet
from flowtrust.confidence.probes import (
    ENOUGH_PER_LABEL,
    Joint,
    Labelled,
    fit_probe,
    stack_readouts,
    stack_scalars,
    training_columns,
)
from flowtrust.confidence.risk import checked_risk
from flowtrust.confidence.scope import Scope
from flowtrust.errors import FlowtrustError
from flowtrust.recipe import Detail, Recipe
from flowtrust.signals.record import Record

_MUST_MATCH = (
    *("model", "quantisation", "template", "system"),
    *("reranker", "keep", "budget", "strategy", "pooling"),
)
_EQUIVALENT_METHODS = {"auto", "exact", "fast", "reference"}


@dataclass(frozen=True, eq=False)
class Calibrator:
    """What a calibrator folder holds.

    Attributes:
        recipe: What it was fitted for.
        scalars: The features that the trees read.
        probes: Each adds two columns: its layers' combined probability, and their disagreement.
        answerability: Gives the probability that the context has an answer at all. Only there if
            enough of the rows were unanswerable.
        held_out: (probability, correct) of rows that it was not fitted on, to certify thresholds.
            An answer that was cut off is never accepted, so its probability there is 0.
        joint: Adds one last column. Only there if the rows were enough to teach it.
        scope: The kind of rows that it was fitted on. Formats 1 and 2 have none.
        checker: Judges supplied answers, sentence by sentence, in place of the trees.
        defaults: The settings to run with, where those are not the trees' own.
        adapted: The slope and intercept that adapting put on the trees' log-odds.
        held_groups: The group of each held-out row. Without them, the rows count as independent.
        bars_disputes: Whether an answer that the passages dispute is never accepted, and so has
            a probability of 0 in `held_out`.
        certified: Whether the held-out rows are the user's own, so that a threshold is a promise.
    """

    recipe: Recipe
    scalars: tuple[str, ...]
    probes: Mapping[str, LayerEnsemble]
    trees: BoostedTrees
    answerability: BoostedTrees | None = None
    held_out: tuple[tuple[float, bool], ...] = field(default=(), repr=False)
    joint: Joint | None = None
    scope: Scope | None = None
    checker: Checker | None = None
    defaults: Recipe | None = None
    id: str | None = None
    adapted: tuple[float, float] | None = None
    held_groups: tuple[int, ...] | None = field(default=None, repr=False)
    bars_disputes: bool = False
    certified: bool = False

    @classmethod
    def fit(
        cls, rows: Sequence[Labelled], recipe: Recipe, features: FeatureSet, trials: int = 50
    ) -> Self:
        records = [row.record for row in rows]
        correct, groups = np.array([row.correct for row in rows]), [row.group for row in rows]
        scalars = features.select(records[0].features)
        columns = [stack_scalars(records, scalars)]
        probes = {}
        for name in features.probes:
            if (probe := fit_probe(rows, name)) is not None:
                columns.append(training_columns(probe, rows, name))
                probes[name] = probe
        joint = Joint.fit(rows, scalars, features.probes) if features.joint else None
        if joint is not None:
            columns.append(joint.probe.oof_score_[:, None])
        table = np.hstack(columns)
        trees = BoostedTrees(trials).fit(table, correct, groups)
        known = [at for at, row in enumerate(rows) if row.answerable is not None]
        answerable = np.array([rows[at].answerable for at in known], bool)
        answerability = None
        if (
            features.answerability
            and min(answerable.sum(), (~answerable).sum()) >= ENOUGH_PER_LABEL
        ):
            answerability = BoostedTrees(max(1, trials // 5))
            answerability.fit(table[known], answerable, [groups[at] for at in known])
        return cls(recipe, scalars, probes, trees, answerability, joint=joint)

    @property
    def names(self) -> tuple[str, ...]:
        """The columns of `table`."""
        stacked = (f"layers_{name}{part}" for name in self.probes for part in ("", "_disagreement"))
        return (*self.scalars, *stacked, *(["layers_joint"] if self.joint else []))

    def table(self, records: Sequence[Record]) -> Float[np.ndarray, "row feature"]:
        columns = [stack_scalars(records, self.scalars)]
        names = {*self.probes, *(self.joint.readouts if self.joint else ())}
        stacked = {name: stack_readouts(records, name) for name in names}
        for name, probe in self.probes.items():
            readouts = stacked[name]
            if readouts.shape[1:] != probe.coef_.shape:
                raise FlowtrustError(
                    f"The calibrator reads the layers of {self.recipe.model}, and this model has "
                    "another shape; leave the calibrator out, or make one with `flowtrust fit`.",
                    kind="calibrator",
                )
            outputs = probe.predict_proba(readouts)[:, 1], probe.disagreement(readouts)
            columns.append(np.column_stack(outputs))
        if self.joint is not None:
            columns.append(self.joint.scores(stacked, columns[0])[:, None])
        return np.hstack(columns)

    def probabilities(self, records: Sequence[Record]) -> Float[np.ndarray, " row"]:
        return self.probabilities_of(self.table(records))

    def probabilities_of(
        self, table: Float[np.ndarray, "row feature"]
    ) -> Float[np.ndarray, " row"]:
        own = self.trees.predict_proba(table)[:, 1]
        return (
            own if self.adapted is None else expit(self.adapted[0] * logit(own) + self.adapted[1])
        )

    def votes(self, record: Record) -> tuple[float, ...]:
        """Each layer's probability, from the first probe; nothing if there is none."""
        for name, probe in self.probes.items():
            return tuple(probe.votes(stack_readouts([record], name))[0].tolist())
        return ()

    def detail(self, brief: bool, view: Detail = Detail.NONE, decides: bool = False) -> Detail:
        """What to extract for a verdict. For a brief one, only what it can't do without."""
        needs = Detail.CHECK if self.checker else Detail.NONE
        if not brief:
            return needs | Detail.USUAL | view
        needs |= Detail.DISPUTES if decides and self.bars_disputes else Detail.NONE
        needs |= Detail.SAMPLES if self.recipe.thorough else Detail.NONE
        return needs | Detail.LAYOUTS if FROM_LAYOUTS.select(self.scalars) else needs

    def differences(self, recipe: Recipe) -> list[str]:
        """The settings in which `recipe` is so unlike its own that the calibration is lost."""
        fitted = self.recipe
        names = [name for name in _MUST_MATCH if getattr(fitted, name) != getattr(recipe, name)]
        methods = {fitted.method, recipe.method}
        return names if len(methods) == 1 or methods <= _EQUIVALENT_METHODS else [*names, "method"]

    def guarantee(self, max_risk: float, confidence: float = 0.9) -> Guarantee:
        """The threshold for a risk, certified on the held-out rows."""
        return _certified(self.held_out, self.held_groups, *checked_risk(max_risk, confidence))


@lru_cache(maxsize=32)
def _certified(
    rows: tuple[tuple[float, bool], ...],
    groups: tuple[int, ...] | None,
    max_risk: float,
    level: float,
) -> Guarantee:
    probabilities, correct = [row[0] for row in rows], [row[1] for row in rows]
    return certify(probabilities, correct, max_risk, level, groups=groups)
