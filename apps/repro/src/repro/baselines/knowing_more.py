"""KnowingMore (Zhang, Gong and Choi 2021): XGBoost on the prompt's mean last hidden state."""

import numpy as np
from calibrate import BoostedTrees
from jaxtyping import Float

from repro.baselines.reading import Reading
from repro.data.cases import Cases


def signal(reading: Reading) -> Float[np.ndarray, " width"]:
    return np.asarray(reading.hidden[: len(reading.prompt.tokens)].mean(0))


def other_signals(reading: Reading) -> dict[str, Float[np.ndarray, " width"]]:
    """States that it could read instead, in which the passage does not drown the question."""
    prompt = reading.prompt
    return {
        "question_state": reading.hidden[prompt.question_tokens].mean(0),
        "last_state": reading.hidden[len(prompt.tokens) - 1],
    }


def score(fitted: Cases, rows: Cases, trials: int = 20, signal: str = "knowing_more") -> np.ndarray:
    model = BoostedTrees(trials).fit(fitted.signal(signal), fitted.labels, fitted.groups)
    return np.asarray(model.predict_proba(rows.signal(signal))[:, 1])
