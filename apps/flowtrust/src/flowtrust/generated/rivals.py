"""The other answers that the model considered, and whether the passages support them."""

import math
from collections.abc import Sequence

import numpy as np
from ambiguity import Analysis, Candidate, Equivalence, analyse

from flowtrust.text.echoes import is_echo
from flowtrust.text.refusals import is_refusal
from flowtrust.text.terms import FUNCTION_WORDS, share, stems
from flowtrust.text.words import ARTICLES
from flowtrust.tracing.trace import RELEVANT_WITHIN, AnswerTrace
from flowtrust.verdict import Rival

# A sentence holds an answer if it has this share of the answer's words.
_HOLDS = 0.75
# A relevant passage can dispute the answer if, asked alone, it gives its own this probability.
_LIKELY = 0.1
# A passage that lacks more of the question's words than this answers some other question. Only
# words that another passage has are counted, since the rest are the asker's own.
_MAY_LACK = 1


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
    disputes, rivals = _disputes(trace), []
    for cluster in analysis.rivals(0):
        if is_echo(cluster.text, trace.prompt.template, trace.example.passages):
            continue
        backers = [at for at, text in disputes.items() if all(agreeing([(text, cluster.text)]))]
        passage = backers[0] if backers else _source(trace, cluster.text)
        rivals.append(Rival(cluster.text, float(cluster.mass), passage, bool(backers)))
    return tuple(rivals)


def is_grounded(trace: AnswerTrace) -> bool:
    """Whether the answer is no refusal, and the context has most of its words."""
    words = stems(trace.answer)
    if words in ({"yes"}, {"no"}):
        return True
    return not is_refusal(trace.answer) and share(words, trace.wording.context) >= 0.5


def _disputes(trace: AnswerTrace) -> dict[int, str]:
    """Passage -> its own answer, for each relevant passage that lacks ours and states another."""
    if not trace.by_passage:
        return {}
    scores = trace.relevance.sentence_scores
    said, asked = stems(trace.answer), stems(trace.example.question)
    best = trace.prompt.best_by_passage(trace.relevance.sentences, scores)
    held = [stems(text) for text in trace.example.passages]
    topics = [words & (asked - FUNCTION_WORDS) for words in held]
    ours = [at for at, words in enumerate(held) if _holds(words, said - asked or said)]
    return {
        passage: other.text
        for passage, other in trace.by_passage.items()
        if other.log_probability >= math.log(_LIKELY)
        and best.get(passage, -np.inf) >= scores.max() - RELEVANT_WITHIN
        and _holds(held[passage], stems(other.text) - asked - ARTICLES)
        and passage not in ours
        and len(set().union(*topics) - topics[passage]) <= _MAY_LACK
        and not (ours and all(_are_two_hops(topics[passage], topics[at]) for at in ours))
    }


def _are_two_hops(first: set[str], second: set[str]) -> bool:
    """Passages that each have words of the question that the other lacks complete each other."""
    return bool(first - second and second - first)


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
