"""A tuned XGBoost calibrator, its metrics and plots, and a threshold with a guarantee."""

from calibrate.calibrator import Calibrator
from calibrate.guarantee import Guarantee, certify
from calibrate.metrics import (
    Estimate,
    Metrics,
    RiskCoverage,
    auroc,
    auroc_difference,
    evaluate,
    risk_coverage,
)
from calibrate.plots import precision_recall_plot, reliability_plot, risk_coverage_plot, roc_plot
from calibrate.splits import cross_validated, grouped_split

__all__ = [
    "Calibrator",
    "Estimate",
    "Guarantee",
    "Metrics",
    "RiskCoverage",
    "auroc",
    "auroc_difference",
    "certify",
    "cross_validated",
    "evaluate",
    "grouped_split",
    "precision_recall_plot",
    "reliability_plot",
    "risk_coverage",
    "risk_coverage_plot",
    "roc_plot",
]
