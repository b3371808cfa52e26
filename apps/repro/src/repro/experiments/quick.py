"""The quick profile: the paper's method on SQuAD 2.0, cross-validated by article."""

from collections.abc import Sequence

import numpy as np
from calibrate import BoostedTrees, cross_validated, evaluate, with_interval
from flowtrust.cli import terminal
from flowtrust.research.fitting import require_both_labels
from flowtrust.research.running import Detail
from flowtrust.research.tracing import PAPER_FEATURES

from repro.data import Question
from repro.reporting.figures import save_plots
from repro.reporting.tables import table
from repro.study.lab import Lab

_FOLDS, _TRIALS = 5, 15
SAMPLE_NOTICE = "Model-written sample: these are not SQuAD figures"


def run(lab: Lab, questions: Sequence[Question]) -> None:
    rows = lab.rows(questions, detail=Detail.LAYOUTS)  # so no verifier is downloaded
    labels, groups, answerable = rows.labels, rows.groups, rows.answerable
    require_both_labels(labels.tolist())
    with terminal.progress("Cross-validating"):
        features = np.column_stack([rows.feature(name) for name in PAPER_FEATURES])
        calibrated = cross_validated(BoostedTrees(_TRIALS), features, labels, groups, _FOLDS)
    probabilities = {"The paper's 12 features": calibrated}
    scores = probabilities | {
        "Relevance alone": rows.feature("relevance"),
        # The mean log-probability ranks answers in the same order as negative perplexity.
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
        f"correctly. The calibrator is cross-validated by article, in {_FOLDS} folds.\n"
        "Brackets are 95% bootstrap intervals over articles."
    )
    tables = (
        table(["Method", "AUROC", f"AUROC, answerable (n = {answerable.sum()})", "AUPRC"], lines),
        table(["Method", "Accuracy", "ECE", "Spearman", "Pearson"], details),
    )
    name = "quick" if questions[0].dataset == "squad" else "quick-sample"
    save_plots(lab.out, name, f"{source} (n = {len(rows)})", scores, probabilities, labels)
    lab.publish(name, "\n\n".join([heading, *tables]))
