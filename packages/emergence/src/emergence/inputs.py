"""Check a caller's matrices and targets, and lay the matrices out as the kernel reads them."""

import operator
from collections.abc import Iterable, Sequence

import numpy as np
from jaxtyping import Float
from scipy import sparse

from emergence.kernel import Storage

Matrices = Float[np.ndarray, "layer token token"] | Sequence[sparse.csr_array]


def prepare(matrices: Matrices, targets: Iterable[int]) -> tuple[Storage, int, list[int]]:
    """The storage, the number of layers, and for each target the number of tokens up to it."""
    if not isinstance(matrices, Sequence) or not any(map(sparse.issparse, matrices)):
        dense = np.asarray(matrices, dtype=np.float32)
        lengths = _tokens_up_to(targets, dense.shape)
        return Storage(dense.view(np.int32)), len(dense), lengths
    shapes = {np.shape(matrix) for matrix in matrices}
    if len(shapes) > 1:
        raise ValueError(f"expected one shape for all layers, got {sorted(shapes)}")
    lengths = _tokens_up_to(targets, (len(matrices), *shapes.pop()))
    return _join_layers(matrices, max(lengths, default=0)), len(matrices), lengths


def _tokens_up_to(targets: Iterable[int], shape: tuple[int, ...]) -> list[int]:
    if len(shape) != 3 or shape[1] != shape[2] or 0 in shape:
        raise ValueError(f"expected non-empty matrices of shape [L, T, T], got {list(shape)}")
    positions = [operator.index(target) for target in targets]
    for target in positions:
        if not -shape[1] <= target < shape[1]:
            raise IndexError(f"target {target} is out of range for {shape[1]} tokens")
    return [target % shape[1] + 1 for target in positions]


def _join_layers(matrices: Sequence[sparse.csr_array], tokens: int) -> Storage:
    """Copy the first `tokens` rows of every layer into one set of CSR arrays.

    Each layer goes straight to its place, since `sparse.vstack` of slices would hold two copies.
    """
    room = sum(int(sparse.csr_array(matrix).indptr[tokens]) for matrix in matrices)
    # Unsigned columns spare the kernel a check for negative indices at every edge.
    column_type = "uint16" if np.shape(matrices[0])[1] <= 2**16 else "uint32"
    weights, columns = np.empty(room, np.float32), np.empty(room, column_type)
    starts, filled = np.empty((len(matrices), tokens + 1), np.int64), 0
    for k, matrix in enumerate(matrices):
        layer = sparse.csr_array(matrix)
        if not layer.has_canonical_format:  # the kernel needs sorted columns, each listed once
            layer = layer.copy()
            layer.sum_duplicates()
        count = int(layer.indptr[tokens])
        weights[filled : filled + count] = layer.data[:count]
        columns[filled : filled + count] = layer.indices[:count]
        starts[k] = layer.indptr[: tokens + 1]
        starts[k] += filled
        filled += count
    return Storage(weights.view(np.int32), columns, starts)
