"""The methods that Flowtrust is compared with, one in each file.

Each scores the very answer that was labelled, on every row, with the context in view. A module's
`score(fitted, rows)` is higher for an answer that it trusts more. Only trained ones read `fitted`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from repro.baselines import (
    attention_score,
    focus,
    knowing_more,
    lookback_lens,
    p_true,
    ppl,
    regular_entropy,
    semantic_entropy,
    utility_ranker,
)


@dataclass(frozen=True)
class Baseline:
    score: Callable[..., np.ndarray]
    trained: bool = False
    # Whether it is one number that a calibrator could improve, and not a classifier already.
    scalar: bool = True
    # Whether `score` also takes `trials`: how many settings of its trees to try.
    tuned: bool = False

    def with_trials(self, trials: int) -> Self:
        return replace(self, score=partial(self.score, trials=trials)) if self.tuned else self


BASELINES = {
    "PPL": Baseline(ppl.score),
    "P(True)": Baseline(p_true.score),
    "Regular Entropy": Baseline(regular_entropy.score),
    "Semantic Entropy": Baseline(semantic_entropy.score),
    "Attention Score": Baseline(attention_score.score, trained=True),
    "Focus": Baseline(focus.score),
    "KnowingMore": Baseline(knowing_more.score, trained=True, scalar=False, tuned=True),
    "Utility Ranker": Baseline(utility_ranker.score),
    "Lookback Lens": Baseline(lookback_lens.score, trained=True, scalar=False),
}
