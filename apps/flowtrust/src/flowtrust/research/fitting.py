"""The trees that score the model's own answers."""

from flowtrust.confidence.folders import folder_name, save_calibrator
from flowtrust.confidence.scope import Traits
from flowtrust.confidence.scorer import adapted_line
from flowtrust.confidence.trees.barring import is_barred
from flowtrust.confidence.trees.calibrator import Calibrator
from flowtrust.confidence.trees.deciding import verdict_of
from flowtrust.confidence.trees.feature_sets import FEATURE_SETS, FeatureSet
from flowtrust.confidence.trees.fitting import fit, hold_out, require_both_labels
from flowtrust.confidence.trees.probes import (
    ENOUGH_PER_LABEL,
    Labelled,
    joint_columns,
    probe_columns,
)
from flowtrust.verdict import Support

__all__ = [
    "ENOUGH_PER_LABEL",
    "FEATURE_SETS",
    "Calibrator",
    "FeatureSet",
    "Labelled",
    "Support",
    "Traits",
    "adapted_line",
    "fit",
    "folder_name",
    "hold_out",
    "is_barred",
    "joint_columns",
    "probe_columns",
    "require_both_labels",
    "save_calibrator",
    "verdict_of",
]
