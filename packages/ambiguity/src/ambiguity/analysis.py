"""Candidate answers, grouped by meaning, with each group's share of the probability."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, compress

from ambiguity.entropy import entropy
from ambiguity.equivalence import Equivalence, StringEquivalence


@dataclass(frozen=True)
class Candidate:
    """An answer and its log-probability.

    That is the sum over its tokens, or their mean if long answers should not be penalised.
    """

    text: str
    log_probability: float

    def __post_init__(self) -> None:
        if not self.log_probability <= 0:
            raise ValueError(
                f"expected a log-probability of at most 0 for {self.text!r}, "
                f"got {self.log_probability}"
            )


@dataclass(frozen=True)
class Cluster:
    """Candidates that mean the same.

    Attributes:
        text: The wording with the most mass.
        members: Their indices among the candidates, ascending.
        mass: Their share of all the candidates' probability.
    """

    text: str
    members: tuple[int, ...]
    mass: float


@dataclass(frozen=True)
class Analysis:
    """How the candidates' probability divides.

    Attributes:
        clusters: One for each meaning, heaviest first.
        predictive_entropy: The entropy over distinct texts, in nats.
        semantic_entropy: The entropy over clusters, which is never more.
    """

    clusters: tuple[Cluster, ...]
    predictive_entropy: float
    semantic_entropy: float

    def rivals(self, index: int) -> tuple[Cluster, ...]:
        """The clusters other than the one that holds candidate `index`, heaviest first."""
        count = sum(len(cluster.members) for cluster in self.clusters)
        if not -count <= index < count:
            raise IndexError(f"candidate {index} is out of range for {count} candidates")
        return tuple(cluster for cluster in self.clusters if index % count not in cluster.members)


def analyse(
    candidates: Iterable[Candidate],
    equivalence: Equivalence = StringEquivalence(),  # noqa: B008 (it is immutable)
) -> Analysis:
    """Cluster candidates by meaning, and measure their spread (Kuhn et al., 2023).

    A candidate's mass is exp(log_probability), scaled so that all the masses sum to 1. One that is
    listed twice counts twice. Equivalence need not be transitive: texts are taken from the
    likeliest down, and each joins the first cluster whose leading text it matches, or starts one.
    """
    candidates = list(candidates)
    peak = max((candidate.log_probability for candidate in candidates), default=-math.inf)
    if peak == -math.inf:
        raise ValueError(
            f"expected a candidate with a probability above 0, got none among {len(candidates)}"
        )
    weights = [math.exp(candidate.log_probability - peak) for candidate in candidates]

    def gather(text: str, members: list[int]) -> Cluster:
        # Summing exactly and dividing last keeps rounding from pushing a mass above 1.
        mass = math.fsum(weights[index] for index in members) / math.fsum(weights)
        return Cluster(text, tuple(sorted(members)), mass)

    def weigh(groups: dict[str, list[int]]) -> list[Cluster]:
        clusters = (gather(text, members) for text, members in groups.items())
        return sorted(clusters, key=lambda cluster: -cluster.mass)

    by_text: dict[str, list[int]] = {}
    for index, candidate in enumerate(candidates):
        by_text.setdefault(candidate.text, []).append(index)
    wordings = weigh(by_text)
    meanings = weigh(_merge(wordings, equivalence))
    return Analysis(
        clusters=tuple(meanings),
        predictive_entropy=entropy(wording.mass for wording in wordings),
        semantic_entropy=entropy(meaning.mass for meaning in meanings),
    )


def _merge(wordings: list[Cluster], equivalence: Equivalence) -> dict[str, list[int]]:
    """Map the likeliest wording of each meaning to all the candidates with that meaning."""
    pairs = list(combinations((wording.text for wording in wordings), 2))
    verdicts = equivalence(pairs) if pairs else []
    if len(verdicts) != len(pairs):
        raise ValueError(f"expected {len(pairs)} verdicts from equivalence, got {len(verdicts)}")
    same = set(compress(pairs, verdicts))
    meanings: dict[str, list[int]] = {}
    for wording in wordings:
        leader = next((text for text in meanings if (text, wording.text) in same), wording.text)
        meanings.setdefault(leader, []).extend(wording.members)
    return meanings
