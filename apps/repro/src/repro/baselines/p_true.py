"""P(True) (Kadavath et al. 2022): ask the model whether its answer is true."""

from typing import Any

import numpy as np

from repro.baselines.reading import Reading
from repro.data.cases import Cases

FOLLOW_UP = "\nIs this answer true or false?\nThe answer is"


def signal(reading: Reading, tokenizer: Any) -> float:
    """P("true") / (P("true") + P("false")), for the token that follows `FOLLOW_UP`."""

    def probability(word: str) -> float:
        spellings = tokenizer([f" {word}", f" {word.title()}"], add_special_tokens=False)
        return float(reading.reply[list({ids[0] for ids in spellings["input_ids"]})].sum())

    true, false = probability("true"), probability("false")
    return true / max(true + false, 1e-30)


def score(_: Cases, rows: Cases) -> np.ndarray:
    return rows.signal("p_true")
