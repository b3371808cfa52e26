"""KnowingMore (Zhang, Gong and Choi 2021): XGBoost on the prompt's mean last hidden state."""

import numpy as np
from calibrate import BoostedTrees
from jaxtyping import Float

from repro.baselines.reading import Reading
from repro.data.cases import Cases

# Few, because one trial on a thousand columns costs as much as twenty on the scalar features.
_TRIALS = 3


def signal(reading: Reading) -> Float[np.ndarray, " width"]:
    return np.asarray(reading.hidden[: len(reading.prompt.tokens)].mean(0))


def score(fitted: Cases, rows: Cases) -> np.ndarray:
    model = BoostedTrees(_TRIALS).fit(fitted.signal("knowing_more"), fitted.labels, fitted.groups)
    return np.asarray(model.predict_proba(rows.signal("knowing_more"))[:, 1])
