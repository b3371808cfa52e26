import numpy as np
import pytest
from calibrate import auroc, cross_validated, grouped_split
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression


def test_split_partitions_whole_groups_in_proportion():
    groups = np.random.default_rng(0).integers(100, size=2000)
    parts = grouped_split(groups)
    assert sorted(np.concatenate(parts)) == list(range(2000))
    assert sum(len(set(groups[part])) for part in parts) == 100
    assert [len(part) for part in parts] == pytest.approx([1200, 400, 400], abs=40)
    np.testing.assert_array_equal(grouped_split(groups)[1], parts[1])
    assert not np.array_equal(grouped_split(groups, seed=1)[1], parts[1])


def test_no_part_is_empty_beside_a_huge_group():
    for seed in range(10):
        assert all(len(part) for part in grouped_split(["a"] * 98 + ["b", "c"], seed=seed))


class Memory(BaseEstimator):
    """Answers 1 for a row whose group, its only feature, was in training, else that group / 100."""

    def fit(self, features, labels, groups):
        assert len(set(groups)) == len(set(features[:, 0]))
        self.seen_ = features[:, 0]
        return self

    def predict_proba(self, features):
        answer = np.where(np.isin(features[:, 0], self.seen_), 1, features[:, 0] / 100)
        return np.column_stack([1 - answer, answer])


@pytest.mark.parametrize("count", [2, 12])
def test_each_row_is_predicted_without_its_group(count):
    groups = np.arange(60) % count
    found = cross_validated(Memory(), groups[:, None], np.arange(60) < 30, groups)
    np.testing.assert_array_equal(found, groups / 100)


@pytest.mark.parametrize("groups", [None, np.arange(300) // 10])
def test_takes_an_estimator_that_knows_no_groups(draw, groups):
    features, labels, _ = draw(300)
    found = cross_validated(LogisticRegression(), features, labels, groups)
    assert auroc(found, labels).value > 0.8


def test_impossible_splits_say_why():
    with pytest.raises(ValueError, match="at least 3 groups, got 2"):
        grouped_split(["a", "b", "a"])
    with pytest.raises(ValueError, match="positive shares"):
        grouped_split(["a", "b"], shares=(1, 0))
    with pytest.raises(ValueError, match="2 folds and 2 groups, got 5 and 1"):
        cross_validated(Memory(), [[0], [1]], [0, 1], ["a", "a"])
