import numpy as np
import pytest
from layer_ensemble import LayerEnsemble


@pytest.fixture(scope="session")
def draw():
    """Read-outs where layer 0 is noise, layer 1 a weak signal and layer 2 a strong one.

    Returns them with the labels and each row's true probability.
    """

    def build(rows, seed):
        rng = np.random.default_rng(seed)
        readouts = rng.normal(size=(rows, 3, 6))
        truth = 1 / (1 + np.exp(-(0.8 * readouts[:, 1, 0] - 2 * readouts[:, 2, 3] + 0.5)))
        return readouts, rng.random(rows) < truth, truth

    return build


@pytest.fixture(scope="session")
def fitted(draw):
    return LayerEnsemble().fit(*draw(2000, seed=0)[:2])
