"""The other answers that the model considered, and the passages that hold them."""

import math
from collections.abc import Sequence

import numpy as np
from ambiguity import Analysis, Candidate, Equivalence, analyse

from flowtrust.text.echoes import is_echo
from flowtrust.text.refusals import is_refusal
from flowtrust.text.terms import share, stems
from flowtrust.text.words import ARTICLES
from flowtrust.tracing.trace import AnswerTrace
from flowtrust.verdict import Rival

# A sentence holds an answer if it has this share of the answer's words.
_HOLDS = 0.75


def overlapping(pairs: Sequence[tuple[str, str]]) -> list[bool]:
    """An `Equivalence` that needs no model: "Rollo" counts as "the Viking Rollo"."""
    words = [(stems(first), stems(second)) for first, second in pairs]
    return [max(share(a, b), share(b, a)) >= _HOLDS for a, b in words]


def agreeing(pairs: Sequence[tuple[str, str]]) -> list[bool]:
    """Like `overlapping`, but "22 September 1804" is not "23 September 1804"."""
    words = [(stems(first), stems(second)) for first, second in pairs]
    return [_holds(a, b) or _holds(b, a) for a, b in words]


def compare(candidates: Sequence[Candidate], equivalence: Equivalence = overlapping) -> Analysis:
    """Cluster the distinct candidates. The first is the answer, and stays first."""
    distinct: dict[str, Candidate] = {}
    for candidate in (candidates[0], *(other for other in candidates if other.text)):
        distinct.setdefault(candidate.text, candidate)
    return analyse(list(distinct.values()), equivalence)


def candidates_of(trace: AnswerTrace) -> list[Candidate]:
    """The answer, its branches, and each passage's own answer.

    The passages share one unit of probability equally, as if one were chosen at random.
    """
    log_count = math.log(len(trace.example.passages))
    alone = [
        Candidate(one.text, one.log_probability - log_count) for one in trace.by_passage.values()
    ]
    return [*trace.candidates, *sorted(alone, key=lambda one: -one.log_probability)]


def rivals_of(trace: AnswerTrace, analysis: Analysis) -> tuple[Rival, ...]:
    """None is `supported` until the verifier has read its passage."""
    alone = sorted(trace.by_passage.items(), key=lambda item: -item[1].log_probability)
    rivals = []
    for cluster in analysis.rivals(0):
        if is_echo(cluster.text, trace.prompt.template, trace.example.passages):
            continue
        givers = (
            at
            for at, own in alone
            if all(agreeing([(own.text, cluster.text)]))
            and _holds(stems(trace.example.passages[at]), stems(cluster.text) - ARTICLES)
        )
        if (passage := next(givers, None)) is None:
            passage = _source(trace, cluster.text)
        rivals.append(Rival(cluster.text, float(cluster.mass), passage, False))
    return tuple(rivals)


def is_grounded(trace: AnswerTrace) -> bool:
    """Whether the answer is no refusal, and the context has most of its words."""
    words = stems(trace.answer)
    if words in ({"yes"}, {"no"}):
        return True
    return not is_refusal(trace.answer) and share(words, trace.wording.context) >= 0.5


def _holds(text: set[str], words: set[str]) -> bool:
    """Whether the text has most of the words, and every one of the numbers among them."""
    numbers = {word for word in words if word[0].isdigit()}
    return share(words, text) >= _HOLDS and numbers <= text


def _source(trace: AnswerTrace, text: str) -> int | None:
    """The passage of the most relevant sentence that holds the text."""
    coverage = trace.wording.coverage(stems(text))
    if coverage.max() < _HOLDS:
        return None
    best = np.where(coverage == coverage.max(), trace.relevance.sentence_scores, -np.inf).argmax()
    return trace.prompt.passage_at(trace.relevance.sentences[best][0])
