import numpy as np
import pytest


@pytest.fixture
def model_like():
    """Matrices shaped like a model's: heavy diagonal and first column, a long tail, 20% zeros."""

    def build(layers, tokens, seed=0):
        rng = np.random.default_rng(seed)
        matrices = np.empty((layers, tokens, tokens), np.float32)
        for matrix in matrices:
            tail = rng.lognormal(0, 1.5, matrix.shape) * (rng.random(matrix.shape) > 0.2)
            matrix[:] = np.tril(tail, -1)
            mass = matrix.sum(axis=1) + 1
            matrix[:, 0] += mass * rng.uniform(0.2, 1, tokens)
            matrix += np.diag(mass * rng.uniform(1, 4, tokens))
            matrix /= matrix.sum(axis=1, keepdims=True)
        return matrices

    return build
