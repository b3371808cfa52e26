"""The quick profile: the paper's method on SQuAD 2.0, cross-validated by article."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from calibrate import evaluate, grouped_split
from flowtrust import terminal
from flowtrust.detector import Detector
from flowtrust.display import with_interval
from flowtrust.feature_sets import FEATURE_SETS, FeatureSet
from flowtrust.fitting import require_both_labels
from flowtrust.recipe import Recipe

from repro.data import Question
from repro.figures import save_plots
from repro.lab import Lab
from repro.rows import Rows
from repro.tables import table

_FOLDS, _TRIALS = 5, 15
_CALIBRATED = {"Flowtrust's default": "default", "The paper's 12 features": "paper"}
SAMPLE_NOTICE = "Model-written sample: these are not SQuAD figures"


def run(lab: Lab, questions: Sequence[Question]) -> None:
    rows = lab.rows(questions)
    labels, groups, answerable = rows.labels, rows.groups, rows.answerable
    require_both_labels(labels.tolist())
    with terminal.progress("Cross-validating"):
        probabilities = {
            name: cross_validated(rows, lab.recipe, FEATURE_SETS[features])
            for name, features in _CALIBRATED.items()
        }
    scores = probabilities | {
        "Relevance alone": rows.feature("relevance"),
        # The mean log-probability ranks answers exactly as minus the perplexity does.
        "PPL": rows.feature("probability_mean"),
    }
    source = "SQuAD 2.0" if questions[0].dataset == "squad" else SAMPLE_NOTICE
    raw = np.array([row.judgement.score for row in rows])
    lines, details = [], []
    for name, score in scores.items():
        every = evaluate(
            score, labels, judge_scores=raw, groups=groups, probabilities=name in probabilities
        )
        some = evaluate(
            score[answerable], labels[answerable], groups=groups[answerable], probabilities=False
        )
        lines.append([name, *map(with_interval, (every.auroc, some.auroc, every.auprc))])
        details.append(
            [name, *map(with_interval, (every.accuracy, every.ece, every.spearman, every.pearson))]
        )
    heading = (
        f"{source}. {lab.recipe.model}, template '{lab.recipe.template}'.\n"
        f"n = {len(rows)} questions from {len(set(groups))} articles; {labels.sum()} answered "
        f"correctly. Calibrators are cross-validated by article, in {_FOLDS} folds.\n"
        "Brackets are 95% bootstrap intervals over articles."
    )
    tables = (
        table(["Method", "AUROC", f"AUROC, answerable (n = {answerable.sum()})", "AUPRC"], lines),
        table(["Method", "Accuracy", "ECE", "Spearman", "Pearson"], details),
    )
    name = "quick" if questions[0].dataset == "squad" else "quick-sample"
    save_plots(lab.out, name, f"{source} (n = {len(rows)})", scores, probabilities, labels)
    lab.publish(name, "\n\n".join([heading, *tables]))


def cross_validated(rows: Rows, recipe: Recipe, features: FeatureSet) -> np.ndarray:
    """Each row's probability from a detector, probes and all, that never saw its article."""
    probabilities = np.empty(len(rows))
    for held in grouped_split(rows.groups, [1] * _FOLDS):
        others = [rows[at].labelled for at in np.delete(np.arange(len(rows)), held)]
        detector = Detector.fit(others, recipe, replace(features, answerability=False), _TRIALS)
        probabilities[held] = detector.probabilities([rows[at].extraction for at in held])
    return probabilities
