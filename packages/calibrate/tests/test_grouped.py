import numpy as np
import pytest
from calibrate import certify
from calibrate.grouped import _passes, _starts, p_value
from scipy.special import expit, logit
from scipy.stats import binom, norm

DRAWS = 300
# More failures than this would reject a failure rate of 10% at the 1% level.
TOLERATED = binom.ppf(0.99, DRAWS, 0.1)


def documents(random, sizes, share_wrong, auroc, correlation=0.3):
    """Calibrated probabilities, labels and groups. Both labels and scores lean together."""
    groups = np.repeat(np.arange(len(sizes)), sizes)

    def noise():
        shared, own = random.normal(size=len(sizes))[groups], random.normal(size=len(groups))
        return correlation**0.5 * shared + (1 - correlation) ** 0.5 * own

    gap, labels = 2**0.5 * norm.ppf(auroc), noise() > norm.ppf(share_wrong)
    return expit(gap * (noise() + gap * (labels - 0.5)) - logit(share_wrong)), labels, groups


def true_risk(threshold, share_wrong, auroc):
    gap = 2**0.5 * norm.ppf(auroc)
    score = (logit(threshold) + logit(share_wrong)) / gap
    wrong = share_wrong * norm.sf(score + gap / 2)
    return wrong / (wrong + (1 - share_wrong) * norm.sf(score - gap / 2))


@pytest.mark.parametrize(
    ("count", "smallest", "largest"), [(6, 100, 100), (30, 20, 20), (100, 1, 30), (400, 1, 6)]
)
def test_holds_on_wholly_dependent_groups_where_the_row_test_fails(count, smallest, largest):
    random, grouped, ungrouped = np.random.default_rng(0), 0, 0
    for _ in range(DRAWS):
        groups = np.repeat(np.arange(count), random.integers(smallest, largest + 1, count))
        labels = (random.random(count) > 0.201)[groups]  # every threshold is just too risky
        probabilities = np.full(len(groups), 0.9)
        grouped += certify(probabilities, labels, 0.2, groups=groups).threshold is not None
        ungrouped += certify(probabilities, labels, 0.2).threshold is not None
    assert grouped <= TOLERATED < ungrouped


@pytest.mark.parametrize("correlation", [0.3, 1])
def test_holds_when_only_some_thresholds_are_too_risky(correlation):
    random, thresholds = np.random.default_rng(1), []
    for _ in range(DRAWS):
        sizes = random.integers(1, 10, 200)
        probabilities, labels, groups = documents(random, sizes, 0.3, 0.88, correlation)
        found = certify(probabilities, labels, 0.2, groups=groups)
        thresholds += [] if found.threshold is None else [found.threshold]
    assert len(thresholds) > 0.8 * DRAWS
    assert (true_risk(np.array(thresholds), 0.3, 0.88) > 0.2).sum() <= TOLERATED


@pytest.mark.parametrize(
    ("sizes", "share_wrong", "auroc", "max_risk", "coverage"),
    [
        ([1, 2, 3, 4, 5, 6] * 250, 0.3, 0.88, 0.05, 0.25),
        ([1, 2, 3, 4, 5, 6] * 250, 0.3, 0.88, 0.1, 0.53),
        ([1, 2, 3, 4, 5, 6] * 250, 0.3, 0.88, 0.2, 0.79),
        ([2] * 100, 0.18, 0.9, 0.1, 0.48),
        ([1] * 90 + [2] * 5, 0.3, 0.88, 0.2, 0.52),
        ([20] * 30, 0.18, 0.9, 0.2, 0.82),
    ],
)
def test_mean_coverage(sizes, share_wrong, auroc, max_risk, coverage):
    random = np.random.default_rng(2)
    drawn = [documents(random, sizes, share_wrong, auroc) for _ in range(60)]
    assert np.mean([certify(p, y, max_risk, groups=g).coverage for p, y, g in drawn]) > coverage


@pytest.mark.parametrize("shift", [-2, 2])
def test_poorly_calibrated_probabilities_can_still_certify(shift):
    probabilities, labels, groups = documents(np.random.default_rng(3), [3] * 1500, 0.3, 0.88)
    assert certify(expit(logit(probabilities) + shift), labels, 0.1, groups=groups).coverage > 0.5


def by_racing(excess):
    """The slow twin of `p_value`: the two signs' exponentials run one after another, in a race."""
    below = -excess[excess < 0]
    finished = np.eye(len(below) + 1)[0]  # the chance that this many of those below have ended
    for above in [*excess[excess > 0], 1]:
        for at, size in enumerate(below):
            finished[at : at + 2] += finished[at] * above / (above + size) * np.array([-1, 1])
    return finished[-1]


@pytest.mark.parametrize("count", [1, 2, 5, 40])
@pytest.mark.parametrize("lowest", [-0.05, -1, -20])
def test_the_p_value_is_exact_and_the_shortcut_agrees(count, lowest):
    excess = np.random.default_rng(4).uniform(lowest, min(-lowest / 3, 1), count)
    excess[0] = lowest
    exact = by_racing(excess)
    assert p_value(excess) == pytest.approx(exact, rel=1e-6)
    assert not _passes(excess, exact * 0.999)
    assert _passes(excess, exact * 1.001) == (excess.sum() < 0)


def test_with_one_row_in_each_group_it_is_the_binomial_test():
    excess = np.repeat([1, -0.2 / 0.8, 0], [7, 53, 40])
    assert p_value(excess) == pytest.approx(binom.cdf(7, 60, 0.2))


def test_holds_when_a_rare_group_is_wholly_wrong():
    """A sample may hold no such group. This is what limits any test on few groups."""
    random, groups, broken = np.random.default_rng(6), np.repeat(np.arange(30), 20), 0
    for _ in range(DRAWS):
        wrong_rows = np.where(random.random(30) < 0.07, 20, 5)  # a risk of 30.25%
        labels = np.tile(np.arange(20), 30) >= wrong_rows[groups]
        broken += certify(np.full(600, 0.9), labels, 0.3, groups=groups).threshold is not None
    assert broken <= TOLERATED


@pytest.mark.parametrize("groups", [2, 100, 10_000])
def test_the_starts_spend_the_whole_level_and_no_more(groups):
    assert sum(_starts(groups, 0.1, 0.9).values()) == pytest.approx(1)


def test_the_order_of_rows_does_not_matter():
    random = np.random.default_rng(5)
    probabilities, labels, groups = documents(random, random.integers(1, 7, 300), 0.3, 0.88)
    probabilities, order = probabilities.round(2), random.permutation(len(groups))
    found = certify(probabilities, labels, 0.2, groups=groups)
    assert found == certify(probabilities[order], labels[order], 0.2, groups=groups[order])
    assert "each group counting equally" in found.statement


def test_too_few_groups_are_blamed():
    def on(count):
        return certify([1] * 50 * count, [1] * 50 * count, 0.1, groups=list(range(count)) * 50)

    assert (on(22).coverage, on(22).groups) == (1, 22)
    assert on(21).statement == (
        "No threshold can be certified for a risk of 10% with 90% confidence from 1050 rows in 21 "
        "groups: at least 22 groups would be needed, all of them correct."
    )
