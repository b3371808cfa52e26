"""Focus (Zhang et al. 2023): the surprise of an answer's keywords, passed on through attention."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Bool, Float
from scipy.stats import entropy
from textblob.en import tag  # type: ignore[import-untyped]

from repro.baselines.reading import Reading
from repro.data.cases import Cases

_CUT, _DECAY = 0.01, 0.9


def inverse_frequencies(
    documents: Sequence[str], tokenizer: Any, size: int
) -> Float[np.ndarray, " vocabulary"]:
    """Each token's IDF, smoothed so that none is zero or infinite."""
    counts = np.zeros(size)
    for tokens in tokenizer(list(documents), add_special_tokens=False, verbose=False)["input_ids"]:
        counts[list(set(tokens))] += 1
    return np.asarray(np.log((len(documents) + 2) / (counts + 1)))


def signal(reading: Reading, idf: Float[np.ndarray, " vocabulary"]) -> float:
    tokens, length = reading.prompt.answer_tokens or (), len(reading.prompt.tokens)
    if not tokens:
        return 0.0
    keywords = _keywords(reading.answer, reading.prompt.answer_spans)
    attention = reading.attention[:, :, 1:, length:].max((0, 1))
    g = np.zeros(len(tokens))
    for t, (token, p) in enumerate(zip(tokens, reading.probabilities, strict=True)):
        q = np.where(p >= _CUT, p, 0).astype(float)
        q[token] = max(p[token], 1e-30)
        q *= idf / (q @ idf)
        g[t] = -np.log(q[token]) + 2 ** entropy(q[q > 0], base=2)
        if keywords[t] and (w := attention[t, :t] * keywords[:t]).any():
            g[t] += _DECAY * (w @ g[:t]) / w.sum()
    return float((g[keywords] if keywords.any() else g).mean())


def score(_: Cases, rows: Cases) -> np.ndarray:
    return -rows.signal("focus")


def _keywords(answer: str, spans: np.ndarray) -> Bool[np.ndarray, " token"]:
    """The tokens of names, nouns and numbers, by TextBlob's tagger in place of spaCy's."""
    chosen, end = np.zeros(len(spans), bool), 0
    # TextBlob leaves its lexicon's files for the garbage collector to close.
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):
        tagged = tag(answer)
    for word, kind in tagged:
        if (start := answer.find(word, end)) >= 0:
            end = start + len(word)
            if kind.startswith(("NN", "CD")):
                chosen |= (spans[:, 0] < end) & (spans[:, 1] > start)
    return chosen
