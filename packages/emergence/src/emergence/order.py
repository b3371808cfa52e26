"""The order in which tokens emerge as sources of a target, and the flow that carries them."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from jaxtyping import Float, Float32, Float64, Int32, Int64
from scipy import sparse

from emergence import kernel

Matrices = Float[np.ndarray, "layer token token"] | Sequence[sparse.csr_array]


@dataclass(frozen=True, eq=False)
class PrincipalFlow:
    """The edges that the search took, self-edges included, sorted by layer, target and source.

    Edge `e` has `weight[e] == matrices[layer[e]][target[e], source[e]]`, which is never zero.
    """

    layer: Int32[np.ndarray, " edge"]
    target: Int32[np.ndarray, " edge"]
    source: Int32[np.ndarray, " edge"]
    weight: Float32[np.ndarray, " edge"]


@dataclass(frozen=True, eq=False)
class Emergence:
    """What the search found for the tokens up to and including the target.

    Attributes:
        order: Each token's rank. The target has rank 1.
        layout: The principal layout, the target's row of P^L ... P^1. It sums to 1 or less,
            since P keeps only a part of each row.
    """

    order: Int64[np.ndarray, " token"]
    layout: Float64[np.ndarray, " token"]
    _list_flow: Callable[[], PrincipalFlow] = field(repr=False)

    @cached_property
    def flow(self) -> PrincipalFlow:
        """The principal flow P.

        It can outweigh the matrices, so it is read from them on first use. The result keeps them
        alive for that, and they must not be changed before then.
        """
        return self._list_flow()


def auto_emergence(matrices: Matrices, target: int = -1) -> Emergence:
    """Rank tokens by a best-first search backwards from `target`, along the heaviest edges.

    This is Algorithm 1 of "Information Flow Reveals When to Trust Language Models" (ICML 2026);
    `emergence.reference` spells it out step by step.

    Args:
        matrices: Contribution matrices, lowest layer first: one [L, T, T] array, or L sparse
            [T, T] arrays. Entry [i, j] is token j's share of token i. Entries above the diagonal
            are ignored. A float32 array is read in place, whatever its strides; other dtypes are
            converted to float32. Sparse arrays stay sparse.
        target: The position to explain. A negative one counts from the end.
    """
    if not isinstance(matrices, Sequence) or not any(map(sparse.issparse, matrices)):
        dense = np.asarray(matrices, dtype=np.float32)
        tokens = _tokens_up_to(target, dense.shape)
        layers, storage = len(dense), kernel.Storage(dense.view(np.int32))
    else:
        shapes = {np.shape(matrix) for matrix in matrices}
        if len(shapes) > 1:
            raise ValueError(f"expected one shape for all layers, got {sorted(shapes)}")
        tokens = _tokens_up_to(target, (len(matrices), *shapes.pop()))
        layers, storage = len(matrices), _join_layers(matrices, tokens)

    order = np.zeros(tokens, np.int64)
    step_opened, pool = np.zeros((2, layers, tokens), np.int64)
    cuts = np.zeros((layers * tokens + 2, 2), np.int64)
    kernel.search(*storage, order, step_opened, pool, cuts)
    order[order == 0] = np.arange(tokens, order.max(), -1)  # never reached: from last to first

    layout = kernel.propagate(*storage, step_opened, cuts)
    return Emergence(order, layout, partial(_list_flow, *storage, step_opened, cuts))


def _list_flow(*search: kernel.Integers) -> PrincipalFlow:
    layer, target, source, bits = kernel.collect(*search)
    return PrincipalFlow(layer, target, source, bits.view(np.float32))


def _tokens_up_to(target: int, shape: tuple[int, ...]) -> int:
    if len(shape) != 3 or shape[1] != shape[2] or 0 in shape:
        raise ValueError(f"expected non-empty matrices of shape [L, T, T], got {list(shape)}")
    if not -shape[1] <= operator.index(target) < shape[1]:
        raise IndexError(f"target {target} is out of range for {shape[1]} tokens")
    return int(target) % shape[1] + 1


def _join_layers(matrices: Sequence[sparse.csr_array], tokens: int) -> kernel.Storage:
    """Stack the first `tokens` rows of every layer, which leaves the caller's arrays untouched."""
    rows = sparse.vstack([sparse.csr_array(matrix)[:tokens] for matrix in matrices], format="csr")
    rows.sum_duplicates()  # also sorts each row's columns, which the kernel relies on
    bits = rows.data.astype(np.float32, copy=False).view(np.int32)
    return kernel.Storage(bits, rows.indices, rows.indptr)
