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
    "cross_validated",
    "ece_by_chance",
    "evaluate",
    "grouped_mean",
    "grouped_split",
    "mean",
    "precision_recall_plot",
    "proportion",
    "reliability_plot",
    "risk_coverage",
    "risk_coverage_plot",
    "roc_plot",
    "with_interval",
]
