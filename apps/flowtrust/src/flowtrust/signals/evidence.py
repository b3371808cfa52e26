"""The words of the context that an answer came from."""

import numpy as np
from jaxtyping import Float
from relevance_shapley import sentence_spans

from flowtrust.signals.span import Observation
from flowtrust.text.alignment import Grouping
from flowtrust.verdict import Evidence, Sentence

_MOST_SPANS = 5
# A word is evidence if it gave at least this share of what the strongest word gave.
_STRONG = 0.25


def answer_evidence(seen: Observation) -> tuple[Evidence, ...]:
    return _spans(seen, seen.reads.sum(0))


def sentence_evidence(seen: Observation) -> tuple[Sentence, ...]:
    """Evidence for each sentence of a supplied answer; nothing if it has only one."""
    answer, tokens = seen.answer.text, seen.answer.prompt.answer_spans
    if not len(tokens) or len(sentences := sentence_spans(answer)) < 2:
        return ()
    reads = Grouping(tokens, sentences).sum(seen.reads.T).T
    return tuple(
        Sentence(start, end, answer[start:end], _spans(seen, read))
        for (start, end), read in zip(sentences, reads, strict=True)
    )


def _spans(seen: Observation, read: Float[np.ndarray, " token"]) -> tuple[Evidence, ...]:
    """Runs of neighbouring strong words, each within a sentence and so within a passage."""
    prompt, words = seen.answer.prompt, np.array(seen.relevance.spans)
    values = seen.words.sum(read)
    shares = values / values.sum() if values.sum() > 0 else np.zeros_like(values)
    strong = np.flatnonzero(shares >= _STRONG * shares.max())
    sentence = np.searchsorted(np.array(seen.relevance.sentences)[:, 1], words[strong, 0], "right")
    breaks = np.flatnonzero((np.diff(strong) > 1) | (np.diff(sentence) > 0)) + 1
    evidence = []
    for run in sorted(np.split(strong, breaks), key=lambda run: -shares[run].sum())[:_MOST_SPANS]:
        start, end = int(words[run[0], 0]), int(words[run[-1], 1])
        passage = prompt.passage_at(start)
        shift, score = prompt.passage_starts[passage], float(shares[run].sum())
        evidence.append(
            Evidence(passage, start - shift, end - shift, prompt.context[start:end], score)
        )
    return tuple(evidence)
