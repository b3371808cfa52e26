"""Probes on a model's layers: a stack of one probe per layer, or one probe on them all."""

from layer_ensemble.estimator import LayerEnsemble
from layer_ensemble.joint import JointProbe
from layer_ensemble.network import NetworkProbe

__all__ = ["JointProbe", "LayerEnsemble", "NetworkProbe"]
