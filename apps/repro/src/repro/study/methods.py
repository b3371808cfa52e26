"""Flowtrust's own methods, in the form that the baselines have: `score(fitted, rows)`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from calibrate import BoostedTrees
from flowtrust.research.fitting import ENOUGH_PER_LABEL, FEATURE_SETS, Calibrator, FeatureSet
from flowtrust.research.running import Recipe
from sklearn.metrics import roc_auc_score

from repro.data.cases import Case, Cases
from repro.data.splits import FOLDS, fold_of
from repro.study.profiles import DATASETS

OURS, PAPER, GENERATION = "Flowtrust", "The paper's method", "Generation"
PROBE, FLOWLESS = "Hidden-state probe", "Flowtrust without the flow"
VERIFIER, UNVERIFIED = "The verifier alone", "Flowtrust without the verifier"
# With the paper's own relevance, and with Flowtrust's cheaper one, on the same few rows.
IN_FULL, CHEAPER = "The paper's method, in full", "The paper's method, cheaper"
Method = Callable[[Cases, Cases], np.ndarray]

# As in the default, the probe at the question learns answerability, and the others correctness.
_HIDDEN_STATES = FeatureSet((), ("answer", "question"), answerability=False, joint=True)
# The other wording features compare with the sentence that the flow points to.
_FLOWLESS = (
    *("relevance", "probability_", "depth_", "question_", "rivals_", "regular_", "semantic_"),
    "verifier_",
    *("wording_answer_in_context", "wording_answer_in_question", "wording_question_in_context"),
)


def flowtrust_method(features: str, trials: int) -> Method:
    """A method that fits a `Calibrator` on the named feature set, and scores rows with it.

    The calibrator is never saved, so its recipe doesn't matter.
    """

    def score(fitted: Cases, rows: Cases) -> np.ndarray:
        # Whether a question is answerable plays no part in the confidence.
        chosen = replace(FEATURE_SETS[features], answerability=False)
        rows = without_verifier(rows) if features == "paper" else rows
        return Calibrator.fit(fitted.labelled, Recipe(), chosen, trials).probabilities(rows.records)

    return score


def probe_method(trials: int) -> Method:
    """Flowtrust's own probes, labels and tuning, on the hidden states and nothing else."""

    def score(fitted: Cases, rows: Cases) -> np.ndarray:
        if min(fitted.labels.sum(), (~fitted.labels).sum()) < ENOUGH_PER_LABEL:
            return np.full(len(rows), fitted.labels.mean())
        probe = Calibrator.fit(fitted.labelled, Recipe(), _HIDDEN_STATES, trials)
        return probe.probabilities(without_verifier(rows).records)

    return score


def at_its_best(rows: Cases, method: Method) -> np.ndarray:
    """Out of fold, fitted on all the data sets or on a row's own, whichever ranks that better."""
    scores = rows.out_of_fold(method)
    for dataset in DATASETS:
        own, chosen = rows.of(dataset), [row.question.dataset == dataset for row in rows]
        if min(own.labels.sum(), (~own.labels).sum()) >= 20:
            alone = own.out_of_fold(method)
            if roc_auc_score(own.labels, alone) > roc_auc_score(own.labels, scores[chosen]):
                scores[chosen] = alone
    return scores


def without_flow(rows: Cases) -> Cases:
    """The rows with no feature that depends on the contribution matrices."""
    return Cases(_keeping(row, lambda name: name.startswith(_FLOWLESS)) for row in rows)


def without_verifier(rows: Cases) -> Cases:
    """The rows with neither the verifier's score nor the disputes that it found."""
    kept = (_keeping(row, lambda name: not name.startswith("verifier_")) for row in rows)
    return Cases(replace(row, record=replace(row.record, disputed=False)) for row in kept)


def _keeping(row: Case, is_kept: Callable[[str], bool]) -> Case:
    kept = {name: x for name, x in row.record.features.items() if is_kept(name)}
    return replace(row, record=replace(row.record, features=kept))


def calibrated(rows: Cases, columns: np.ndarray, trials: int) -> np.ndarray:
    """Out-of-fold probabilities from the trees, fitted on `columns` ([row] or [row, k])."""
    table = columns.reshape(len(rows), -1)
    by_id = {row.question.id: {"columns": own} for row, own in zip(rows, table, strict=True)}

    def score(fitted: Cases, held: Cases) -> np.ndarray:
        model = BoostedTrees(trials).fit(fitted.signal("columns"), fitted.labels, fitted.groups)
        return np.asarray(model.predict_proba(held.signal("columns"))[:, 1])

    folds = np.array([*map(fold_of, rows.groups)])
    # Test questions are sampled first, so the rows that have samples may all be in that one fold.
    if len(set(folds)) == 1:
        folds = np.unique(rows.groups, return_inverse=True)[1] % FOLDS
    return rows.with_signals(by_id).out_of_fold(score, folds)
