"""Tuned boosted trees, their metrics and plots, and a threshold with a guarantee."""

from calibrate.estimator import BoostedTrees, Calibrator
from calibrate.guarantee import Guarantee, certify
from calibrate.intervals import Estimate, mean, proportion, with_interval
from calibrate.metrics import (
    Metrics,
    RiskCoverage,
    auroc,
    auroc_difference,
    ece_by_chance,
    evaluate,
    grouped_mean,
    risk_coverage,
)
from calibrate.monitoring import corrected_share, paired_change, shows_rise
from calibrate.planning import labels_needed
from calibrate.plots import precision_recall_plot, reliability_plot, risk_coverage_plot, roc_plot
from calibrate.splits import cross_validated, grouped_split

__all__ = [
    "BoostedTrees",
    "Calibrator",
    "Estimate",
    "Guarantee",
    "Metrics",
    "RiskCoverage",
    "auroc",
    "auroc_difference",
    "certify",
    "corrected_share",
    "cross_validated",
    "ece_by_chance",
    "evaluate",
    "grouped_mean",
    "grouped_split",
    "labels_needed",
    "mean",
    "paired_change",
    "precision_recall_plot",
    "proportion",
    "reliability_plot",
    "risk_coverage",
    "risk_coverage_plot",
    "roc_plot",
    "shows_rise",
    "with_interval",
]
