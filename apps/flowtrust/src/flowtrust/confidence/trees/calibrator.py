"""From a record to a probability: probes on its read-outs, feeding boosted trees."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import lru_cache
from typing import Self

import numpy as np
from calibrate import BoostedTrees, Guarantee, certify
from jaxtyping import Float
from layer_ensemble import LayerEnsemble
from scipy.special import expit, logit

from flowtrust.confidence.claims.checker import Checker
from flowtrust.confidence.risk import Risk, checked_risk, measured
from flowtrust.confidence.scope import Form, Scope
from flowtrust.confidence.scorer import Scorer
from flowtrust.confidence.trees.feature_sets import FROM_LAYOUTS, FROM_VERIFIER, FeatureSet
from flowtrust.confidence.trees.probes import (
    ENOUGH_PER_LABEL,
    Joint,
    Labelled,
    columns_of,
    fit_probe,
    stack_readouts,
    stack_scalars,
    training_columns,
)
from flowtrust.errors import FlowtrustError
from flowtrust.recipe import Detail, Recipe
from flowtrust.record import Record

_MUST_MATCH = (
    *("model", "quantisation", "template", "system"),
    *("reranker", "keep", "budget", "strategy", "pooling"),
)
_EQUIVALENT_METHODS = {"auto", "exact", "fast", "reference"}


@dataclass(frozen=True, eq=False)
class Calibrator(Scorer):
    """What a calibrator folder holds.

    Attributes:
        recipe: What it was fitted for.
        scalars: The features that the trees read.
        probes: Each adds two columns: its layers' combined probability, and their disagreement.
        answerability: Gives the probability that the context has an answer at all. Only there if
            enough of the rows were unanswerable.
        joint: Adds one last column. Only there if the rows were enough to teach it.
        adapted: The slope and intercept that adapting put on the trees' log-odds.
        scope, weights: The kind of rows that it was fitted on, and their models' fingerprints.
        held_out: (probability, correct) of rows that it was not fitted on, to set thresholds.
            An answer that is never accepted, such as a disputed one, has a probability of 0.
        held_groups: The group of each held-out row. Without them, the rows count as independent.
        outdated: Whether its thresholds were set under an earlier release's rules.
        checker: Judges supplied answers, sentence by sentence. `resolve` fills in a missing one.
        defaults: The settings to run with, where those are not the trees' own.
    """

    recipe: Recipe
    scalars: tuple[str, ...]
    probes: Mapping[str, LayerEnsemble]
    trees: BoostedTrees
    answerability: BoostedTrees | None = None
    joint: Joint | None = None
    _: KW_ONLY
    adapted: tuple[float, float] | None = None
    scope: Scope = field(default_factory=Scope)
    weights: Mapping[str, str] = field(default_factory=dict)
    held_out: tuple[tuple[float, bool], ...] = field(default=(), repr=False)
    held_groups: tuple[int, ...] | None = field(default=None, repr=False)
    certified: bool = False
    outdated: bool = False
    checker: Checker | None = None
    defaults: Recipe | None = None
    id: str | None = None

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
        return cls(recipe, scalars, probes, trees, answerability, joint)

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
            columns.append(columns_of(probe, readouts))
        if self.joint is not None:
            columns.append(self.joint.scores(stacked, columns[0])[:, None])
        return np.hstack(columns)

    def probabilities(
        self, records: Sequence[Record], table: Float[np.ndarray, "row feature"] | None = None
    ) -> Float[np.ndarray, " row"]:
        """`table` is that of these records, if it is at hand."""
        own = self.trees.predict_proba(self.table(records) if table is None else table)[:, 1]
        # The features tell whether an answer has a source, but not which of two sources is right.
        own = np.where([record.disputed for record in records], own / 2, own)
        return (
            own if self.adapted is None else expit(self.adapted[0] * logit(own) + self.adapted[1])
        )

    def votes(self, record: Record) -> tuple[float, ...]:
        """Each layer's probability, from the first probe; nothing if there is none."""
        for name, probe in self.probes.items():
            return tuple(probe.votes(stack_readouts([record], name))[0].tolist())
        return ()

    def detail(self, brief: bool, view: Detail = Detail.NONE) -> Detail:
        """What to extract for a verdict. For a brief one, only what it can't do without."""
        needs = Detail.CHECK | Detail.DISPUTES
        needs |= Detail.VERIFIER if FROM_VERIFIER.select(self.scalars) else Detail.NONE
        if not brief:
            return needs | (Detail.USUAL & ~Detail.VERIFIER) | view
        needs |= Detail.SAMPLES if self.recipe.thorough else Detail.NONE
        return needs | Detail.LAYOUTS if FROM_LAYOUTS.select(self.scalars) else needs

    def differences(self, recipe: Recipe) -> list[str]:
        fitted = self.recipe
        names = [name for name in _MUST_MATCH if getattr(fitted, name) != getattr(recipe, name)]
        methods = {fitted.method, recipe.method}
        return names if len(methods) == 1 or methods <= _EQUIVALENT_METHODS else [*names, "method"]

    def threshold(self, form: Form, risk: Risk) -> tuple[Guarantee, str] | None:
        if not self.held_out:
            return None
        found = self.guarantee(*risk)
        return found, found.statement if self.certified else measured(found)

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
