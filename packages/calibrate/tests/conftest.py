import numpy as np
import pytest
from calibrate import BoostedTrees
from scipy.special import expit


@pytest.fixture(scope="session")
def draw():
    """Features, labels and true probabilities. Only the first two features matter."""

    def rows(n, seed=0):
        random = np.random.default_rng(seed)
        features = random.normal(size=(n, 5))
        truth = expit(1.6 * features[:, 0] - 0.9 * features[:, 1] - 0.6)
        return features, random.random(n) < truth, truth

    return rows


@pytest.fixture(scope="session")
def fitted(draw):
    features, labels, _ = draw(2000)
    return BoostedTrees(trials=4).fit(features, labels, np.arange(2000) // 20)
