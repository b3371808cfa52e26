"""The standard plots of a comparison of detectors."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from calibrate import precision_recall_plot, reliability_plot, risk_coverage_plot, roc_plot

Scores = Mapping[str, np.ndarray]


def save_plots(
    folder: Path, name: str, title: str, scores: Scores, probabilities: Scores, labels: np.ndarray
) -> None:
    """`probabilities` are those of the scores that claim to be calibrated."""
    figures = {
        "roc": roc_plot(scores, labels, title),
        "precision-recall": precision_recall_plot(scores, labels, title),
        "risk-coverage": risk_coverage_plot(scores, labels, title),
        "reliability": reliability_plot(probabilities, labels, title),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for kind, figure in figures.items():
        figure.savefig(folder / f"{name}-{kind}.png", dpi=110)
