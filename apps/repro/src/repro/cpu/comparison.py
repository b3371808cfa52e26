"""The default detector against its rivals, paired on the same test rows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from calibrate import auroc, auroc_difference, evaluate
from flowtrust.detector import Detector
from flowtrust.display import with_interval

from repro.figures import save_plots
from repro.lab import Lab
from repro.profiles import SAMPLED
from repro.rows import Rows
from repro.tables import table

_OURS = "Flowtrust's default"


def report(lab: Lab, detectors: Mapping[str, Detector], fitted: Rows, test: Rows) -> str:
    def scores(rows: Rows) -> dict[str, np.ndarray]:
        return {
            _OURS: detectors["default"].probabilities(rows.extractions),
            "The paper's 12 features": detectors["paper"].probabilities(rows.extractions),
            "PPL": rows.feature("probability_mean"),
            "Answer probability": rows.feature("probability_total"),
        }

    squad = test.of("squad")
    calibrated = dict(list(scores(squad).items())[:2])
    save_plots(
        lab.out,
        "cpu",
        f"SQuAD 2.0, test articles (n = {len(squad)})",
        scores(squad),
        calibrated,
        squad.labels,
    )
    sampled = lab.rows(
        [row.question for row in squad[:SAMPLED]], replace(lab.recipe, thorough=True)
    )
    entropies = {"Regular entropy": "regular_entropy", "Semantic entropy": "semantic_entropy"}
    with_samples = scores(sampled) | {
        name: -sampled.feature(key) for name, key in entropies.items()
    }

    quality = []
    for name, probabilities in calibrated.items():
        m = evaluate(probabilities, squad.labels, groups=squad.passages)
        quality.append([name, *map(with_interval, (m.auprc, m.accuracy, m.ece, m.brier))])
    others = Rows(row for row in test if row.question.dataset != "squad")
    return "\n\n".join(
        [
            f"{lab.recipe.model}, fitted on {len(fitted)} rows and tested on {len(test)}. "
            "Brackets are 95% bootstrap intervals over passages; a lead is the default's, paired.",
            f"SQuAD 2.0, {len({row.question.group for row in squad})} test articles, "
            f"{squad.labels.mean():.0%} answered correctly:",
            _paired(squad, scores(squad)),
            table(["Method", "AUPRC", "Accuracy", "ECE", "Brier"], quality),
            "The first of those rows, with ten samples each:",
            _paired(sampled, with_samples),
            "MS MARCO and HotpotQA together:",
            _paired(others, scores(others)),
        ]
    )


def _paired(rows: Rows, scores: Mapping[str, np.ndarray]) -> str:
    header, lines = ["Method"], [[name] for name in scores]
    for title, chosen in (
        ("AUROC", np.ones(len(rows), bool)),
        ("Answerable only", rows.answerable),
    ):
        header += [f"{title} (n = {chosen.sum()})", "Lead"]
        labels, passages = rows.labels[chosen], rows.passages[chosen]
        for line, (name, score) in zip(lines, scores.items(), strict=True):
            lead = auroc_difference(scores[_OURS][chosen], score[chosen], labels, passages)
            line += [
                with_interval(auroc(score[chosen], labels, passages)),
                "" if name == _OURS else with_interval(lead, "+"),
            ]
    return table(header, lines)
