"""The words of the context that an answer came from."""

import numpy as np

from flowtrust.tracing.trace import AnswerTrace
from flowtrust.verdict import Evidence

_MOST_SPANS = 5
# A word is evidence if it gave at least this share of what the strongest word gave.
_STRONG = 0.25


def evidence_of(trace: AnswerTrace) -> tuple[Evidence, ...]:
    """Runs of neighbouring strong words, each within a sentence and so within a passage."""
    prompt, words = trace.prompt, np.array(trace.relevance.spans)
    values = trace.words.sum(trace.read)
    # Of the whole prompt: an answer that was copied from the template has only faint evidence.
    # Its first token is predicted at the prompt's last, so that share is its own residual stream.
    in_all = float(trace.flow.reads.sum() - trace.flow.reads[0, -1])
    shares = values / max(in_all, float(values.sum()), 1e-30)
    strong = np.flatnonzero(shares >= _STRONG * shares.max())
    sentence = np.searchsorted(np.array(trace.relevance.sentences)[:, 1], words[strong, 0], "right")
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
