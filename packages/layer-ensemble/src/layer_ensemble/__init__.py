"""Linear probes on a model's layers: a stack of one probe per layer, or one probe on them all."""

from layer_ensemble.estimator import LayerEnsemble
from layer_ensemble.joint import JointProbe

__all__ = ["JointProbe", "LayerEnsemble"]
