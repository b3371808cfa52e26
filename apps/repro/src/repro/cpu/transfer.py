"""What the portable calibrator loses, on its own model and on one that it never saw."""

from collections.abc import Mapping

from calibrate import auroc_difference, evaluate
from flowtrust.detector import Detector
from flowtrust.display import with_interval

from repro.rows import Rows
from repro.tables import table


def report(
    detectors: Mapping[str, Detector], test: Rows, small_fitted: Rows, small_test: Rows
) -> str:
    lines = []
    for own, rows in ((detectors["default"], test), (detectors["second"], small_test)):
        scores = {
            "its own": own.probabilities(rows.extractions),
            "portable": detectors["portable"].probabilities(rows.extractions),
            "none (PPL)": rows.feature("probability_mean"),
        }
        for name, score in scores.items():
            m = evaluate(score, rows.labels, groups=rows.passages, probabilities="PPL" not in name)
            loss = auroc_difference(score, scores["its own"], rows.labels, rows.passages)
            change = "" if name == "its own" else with_interval(loss, "+")
            model = own.recipe.model.rpartition("/")[2]
            lines.append([model, m.n, name, with_interval(m.auroc), change, with_interval(m.ece)])
    return (
        "Test rows of all three data sets. The portable calibrator was fitted on the first model "
        f"alone; the second model's own, on {len(small_fitted)} rows.\n\n"
        + table(["Model", "n", "Calibrator", "AUROC", "Change", "ECE"], lines)
    )
