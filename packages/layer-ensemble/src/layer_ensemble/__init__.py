"""One probe per layer, stacked on out-of-fold predictions."""

from layer_ensemble.estimator import LayerEnsemble

__all__ = ["LayerEnsemble"]
