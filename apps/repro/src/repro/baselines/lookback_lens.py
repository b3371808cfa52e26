"""Lookback Lens (Chuang et al. 2024): logistic regression on each head's lookback ratio."""

import numpy as np
from jaxtyping import Float
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from repro.baselines.reading import Reading
from repro.data.cases import Cases


def signal(reading: Reading) -> Float[np.ndarray, " head"]:
    """Each head's lookback ratio, P / (P + A), averaged over the answer's tokens.

    P is the head's mean attention on the prompt, and A its mean attention on the answer so far.
    """
    length, attention = len(reading.prompt.tokens), reading.attention[:, :, 1:]
    layers, heads, steps, _ = attention.shape
    if not steps:
        return np.ones(layers * heads, np.float32)
    back = attention[..., :length].mean(-1)
    own = attention[..., length:].sum(-1) / np.arange(1, steps + 1)
    return np.asarray((back / (back + own)).mean(-1).ravel(), np.float32)


def score(fitted: Cases, rows: Cases, signal: str = "lookback_lens") -> np.ndarray:
    """The penalty is chosen by cross-validation within the fitted rows."""
    search = GridSearchCV(
        make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
        {"logisticregression__C": [0.001, 0.003, 0.01, 0.03, 0.1]},
        scoring="neg_brier_score",
        cv=GroupKFold(3),
    )
    search.fit(fitted.signal(signal), fitted.labels, groups=fitted.groups)
    return np.asarray(search.predict_proba(rows.signal(signal))[:, 1])
