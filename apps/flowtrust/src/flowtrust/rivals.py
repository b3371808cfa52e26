"""The other answers that the model considered, and whether the passages support them."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from ambiguity import Analysis, Candidate, Equivalence, analyse

from flowtrust.observation import Observation
from flowtrust.phrasing import is_refusal
from flowtrust.verdict import Rival
from flowtrust.wording import share, stems

# A sentence holds an answer if it has this share of the answer's words.
_HOLDS = 0.75
# A sentence is relevant if the reranker scores it within this many logits of the best one.
_RELEVANT_WITHIN = 3.0


@dataclass(frozen=True)
class _Source:
    sentence: int
    passage: int
    relevant: bool


def overlapping(pairs: Sequence[tuple[str, str]]) -> list[bool]:
    """An `Equivalence` that needs no model: "Rollo" is "the Viking Rollo", said more briefly."""
    words = [(stems(first), stems(second)) for first, second in pairs]
    return [max(share(a, b), share(b, a)) >= _HOLDS for a, b in words]


def compare(candidates: Sequence[Candidate], equivalence: Equivalence = overlapping) -> Analysis:
    """Cluster the distinct candidates. The first is the answer, and stays first."""
    distinct: dict[str, Candidate] = {}
    for candidate in (candidates[0], *(other for other in candidates if other.text)):
        distinct.setdefault(candidate.text, candidate)
    return analyse(list(distinct.values()), equivalence)


def rivals_of(seen: Observation, analysis: Analysis) -> tuple[Rival, ...]:
    own = _source(seen, seen.answer.text)
    rivals = []
    for cluster in analysis.rivals(0):
        source = _source(seen, cluster.text)
        # Two phrases of one sentence are the model's doubt, not the passages' disagreement.
        apart = source is not None and (own is None or source.passage != own.passage)
        supported = apart and source is not None and source.relevant
        passage = None if source is None else source.passage
        rivals.append(Rival(cluster.text, float(cluster.mass), passage, supported))
    return tuple(rivals)


def is_grounded(seen: Observation) -> bool:
    """Whether the answer is no refusal, and the context has most of its words."""
    words = stems(seen.answer.text)
    if words in ({"yes"}, {"no"}):
        return True
    return not is_refusal(seen.answer.text) and share(words, seen.wording.context) >= 0.5


def _source(seen: Observation, text: str) -> _Source | None:
    """The most relevant sentence that holds the text."""
    coverage = seen.wording.coverage(stems(text))
    if coverage.max() < _HOLDS:
        return None
    scores = seen.relevance.sentence_scores
    best = int(np.where(coverage == coverage.max(), scores, -np.inf).argmax())
    passage = bisect_right(seen.answer.prompt.passage_starts, seen.relevance.sentences[best][0]) - 1
    return _Source(best, passage, bool(scores[best] >= scores.max() - _RELEVANT_WITHIN))
