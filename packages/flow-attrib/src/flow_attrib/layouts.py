"""Contribution layouts, as vector-matrix products."""

from collections.abc import Sequence

import numpy as np
import torch
from jaxtyping import Float32
from scipy import sparse

from flow_attrib.storage import Matrices


def layouts(matrices: Matrices, targets: Sequence[int]) -> Float32[np.ndarray, "target source"]:
    """Row t of C^L ... C^1 for each target t: each input token's share of its final state."""
    vectors = _one_hot(matrices, targets)
    for matrix in matrices[::-1]:
        vectors = _times(vectors, matrix)
    return vectors


def layouts_by_depth(
    matrices: Matrices, targets: Sequence[int]
) -> Float32[np.ndarray, "layer source"]:
    """Row t of C^l ... C^1 for every depth l, averaged over the targets."""
    vectors = np.tile(_one_hot(matrices, targets).mean(0), (len(matrices), 1))
    for layer in reversed(range(len(matrices))):
        vectors[layer:] = _times(vectors[layer:], matrices[layer])
    return vectors


def direct_contributions(
    matrices: Matrices, targets: Sequence[int]
) -> Float32[np.ndarray, "layer target source"]:
    """Row t of each C^l by itself: what the target read from each position, in one step."""
    rows = [matrix[list(targets)] for matrix in matrices]
    return np.stack([row if isinstance(row, np.ndarray) else row.toarray() for row in rows])


def _one_hot(matrices: Matrices, targets: Sequence[int]) -> np.ndarray:
    tokens = matrices[0].shape[0]
    if not len(targets) or not all(-tokens <= target < tokens for target in targets):
        raise ValueError(f"Targets must be positions among {tokens} tokens, not {list(targets)}.")
    vectors = np.zeros((len(targets), tokens), np.float32)
    vectors[np.arange(len(targets)), targets] = 1
    return vectors


def _times(vectors: np.ndarray, matrix: np.ndarray | sparse.csr_array) -> np.ndarray:
    if isinstance(matrix, np.ndarray):
        # Through torch: NumPy's own BLAS threads would spin against the model's.
        shared = torch.from_numpy(np.require(matrix, np.float32, ["WRITEABLE"]))
        return (torch.from_numpy(vectors) @ shared).numpy()
    return np.asarray(vectors @ matrix)
