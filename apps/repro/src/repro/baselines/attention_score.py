"""Attention Score (Sriramanan et al. 2024): the sum over heads of the mean of ln A_jj."""

import numpy as np
from jaxtyping import Float
from sklearn.metrics import roc_auc_score

from repro.baselines.reading import Reading
from repro.data.cases import Cases


def signal(reading: Reading) -> Float[np.ndarray, " layer"]:
    return np.asarray(reading.log_self_attention.mean(1))


def score(fitted: Cases, rows: Cases) -> np.ndarray:
    """Use the layer and sign with the best AUROC on `fitted`, standardised on those rows."""
    layers = fitted.signal("attention_score").T
    leads = np.array([roc_auc_score(fitted.labels, layer) - 0.5 for layer in layers])
    best = np.abs(leads).argmax()
    centred = rows.signal("attention_score")[:, best] - layers[best].mean()
    return np.asarray(centred / np.copysign(layers[best].std(), leads[best]))
