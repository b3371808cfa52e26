"""PPL: the perplexity of the answer, exp(-m), where m is its mean token log-probability."""

import numpy as np

from repro.data.cases import Cases


def score(_: Cases, rows: Cases) -> np.ndarray:
    return np.asarray(-np.exp(-rows.feature("probability_mean")))
