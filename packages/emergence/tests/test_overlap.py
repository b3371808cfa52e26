import numpy as np
import pytest
from emergence import rank_biased_overlap, ranking


def overlap_by_sets(first, second, p):
    depths = range(1, len(first) + 1)
    return (1 - p) * sum(p ** (n - 1) * len({*first[:n]} & {*second[:n]}) / n for n in depths)


@pytest.mark.parametrize("persistence", [0, 0.1, 0.7, 0.9])
@pytest.mark.parametrize("unranked", [0, 10])
def test_equals_the_definition(persistence, unranked):
    rng = np.random.default_rng(0)
    for length in range(40):
        first, second = (rng.permutation(length + unranked)[:length] for _ in range(2))
        expected = overlap_by_sets(first, second, persistence)
        assert rank_biased_overlap(first, second, persistence) == pytest.approx(expected)


def test_known_values():
    assert rank_biased_overlap([0], [0]) == pytest.approx(0.3)
    assert rank_biased_overlap([0, 1], [1, 0]) == pytest.approx(0.3 * 0.7)
    assert rank_biased_overlap(range(10), range(10)) == pytest.approx(1 - 0.7**10)
    assert rank_biased_overlap(range(4000), range(4000)) == pytest.approx(1)
    assert rank_biased_overlap([0, 1], [2, 3]) == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1], [0]), "one length, got 2 and 1"),
        (([0, 0], [0, 1]), "2 distinct items in first, got 1"),
        (([0, 1], [0.3, 0.7]), "second to be a list of item indices, got float64"),
        (([[0]], [0]), r"first .* shape \[1, 1\]"),
        (([0], [0], 1), "persistence < 1, got 1"),
    ],
)
def test_bad_rankings_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        rank_biased_overlap(*arguments)


def test_ranking_descends_and_keeps_ties_in_order():
    assert ranking([0.0, 1.0] * 20).tolist() == [*range(1, 40, 2), *range(0, 40, 2)]
    assert ranking(np.uint8([0, 2, 1])).tolist() == [1, 2, 0]


@pytest.mark.parametrize(("scores", "message"), [([1, np.nan], "item 1"), ([[1]], "shape")])
def test_bad_scores_are_refused(scores, message):
    with pytest.raises(ValueError, match=message):
        ranking(scores)
