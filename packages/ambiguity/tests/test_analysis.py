import math

import numpy as np
import pytest
from ambiguity import Candidate, Cluster, analyse
from scipy.stats import entropy


def candidates(*pairs):
    return [Candidate(text, math.log(probability)) for text, probability in pairs]


FOUNDERS = candidates(("William", 0.15), ("rollo.", 0.1), ("Rollo", 0.125), ("Richard", 0.125))


def test_wordings_pool_their_mass_and_the_heaviest_meaning_comes_first():
    result = analyse(FOUNDERS)
    assert result.clusters == (
        Cluster("Rollo", (1, 2), pytest.approx(0.45)),
        Cluster("William", (0,), pytest.approx(0.3)),
        Cluster("Richard", (3,), pytest.approx(0.25)),
    )
    assert result.predictive_entropy == pytest.approx(entropy([0.3, 0.2, 0.25, 0.25]))
    assert result.semantic_entropy == pytest.approx(entropy([0.45, 0.3, 0.25]))


def test_rivals_are_the_other_meanings():
    result = analyse(FOUNDERS)
    assert [rival.text for rival in result.rivals(1)] == ["William", "Richard"]
    assert [rival.text for rival in result.rivals(-1)] == ["Rollo", "William"]
    with pytest.raises(IndexError, match="candidate 4 is out of range for 4"):
        result.rivals(4)


@pytest.mark.parametrize("log_probability", [0, -0.1, -2000])
def test_ten_identical_samples_have_no_entropy_and_no_mass_above_one(log_probability):
    result = analyse([Candidate("Rollo", log_probability)] * 10)
    assert result.clusters == (Cluster("Rollo", tuple(range(10)), 1.0),)
    assert (str(result.predictive_entropy), str(result.semantic_entropy)) == ("0.0", "0.0")
    assert result.rivals(0) == ()


def test_a_repeated_sample_counts_each_time():
    result = analyse(candidates(("Caen", 0.3), ("Rouen", 0.2), ("Rouen", 0.2), ("Rouen", 0.3)))
    assert result.clusters[0] == Cluster("Rouen", (1, 2, 3), pytest.approx(0.7))


def test_clusters_partition_any_candidates_whatever_their_order():
    rng = np.random.default_rng(0)
    for count in range(1, 60):
        texts = rng.choice(["Caen", "caen", "Rouen", "the Rouen", "", "東京"], count)
        drawn = [Candidate(text, -rng.exponential(5)) for text in texts]
        result, backwards = analyse(drawn), analyse(reversed(drawn))
        masses = {cluster.text: cluster.mass for cluster in result.clusters}
        assert sorted(i for cluster in result.clusters for i in cluster.members) == [*range(count)]
        assert sum(masses.values()) == pytest.approx(1)
        assert max(masses.values()) <= 1
        assert 0 <= result.semantic_entropy <= result.predictive_entropy + 1e-12
        assert {cluster.text: cluster.mass for cluster in backwards.clusters} == masses


def test_a_chain_of_near_matches_does_not_join_its_ends():
    def within_one(pairs):
        return [abs(int(first) - int(second)) <= 1 for first, second in pairs]

    result = analyse(candidates(("1068", 0.2), ("1067", 0.3), ("1066", 0.5)), within_one)
    assert [cluster.members for cluster in result.clusters] == [(1, 2), (0,)]


def test_an_impossible_candidate_has_no_mass():
    result = analyse([Candidate("Caen", -math.inf), Candidate("Rouen", -3)])
    assert [cluster.mass for cluster in result.clusters] == [1, 0]
    assert result.semantic_entropy == 0


@pytest.mark.parametrize("count", [0, 2])
def test_some_candidate_must_be_possible(count):
    with pytest.raises(ValueError, match=f"none among {count}"):
        analyse([Candidate("Caen", -math.inf)] * count)


@pytest.mark.parametrize("value", [0.4, math.nan, math.inf])
def test_a_value_that_is_no_log_probability_is_refused(value):
    with pytest.raises(ValueError, match=f"at most 0 for 'Caen', got {value}"):
        Candidate("Caen", value)


def test_an_equivalence_must_judge_every_pair():
    with pytest.raises(ValueError, match="6 verdicts from equivalence, got 1"):
        analyse(FOUNDERS, lambda pairs: [True])
