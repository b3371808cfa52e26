"""The order in which tokens emerge as sources of a target, and the flow that carries them."""

import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from jaxtyping import Float32, Float64, Int32, Int64

from emergence import kernel
from emergence.inputs import Matrices, prepare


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

        It can be larger than the matrices, so it is built from them on first use. The result keeps
        them in memory for that, and they must not be changed before then.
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
    return next(auto_emergences(matrices, [target]))


def auto_emergences(
    matrices: Matrices, targets: Iterable[int], *, threads: int = 1
) -> Iterator[Emergence]:
    """Yield `auto_emergence(matrices, target)` for each of `targets`, in their order.

    Sparse layers are copied once for all the targets, where separate calls would each copy them.
    Shapes and targets are checked at once. The searches run as their results are asked for.

    Args:
        matrices: As for `auto_emergence`. They must not change while results are being read.
        targets: The positions to explain.
        threads: How many searches run at a time. With more than one, at most that many results
            are computed ahead of the one last yielded. The results are the same.
    """
    if operator.index(threads) < 1:
        raise ValueError(f"expected at least 1 thread, got {threads}")
    storage, layers, lengths = prepare(matrices, targets)
    search = partial(_search, storage, layers)
    return map(search, lengths) if threads == 1 else _map_on_threads(search, lengths, threads)


def _map_on_threads(
    search: Callable[[int], Emergence], lengths: list[int], threads: int
) -> Iterator[Emergence]:
    """Unlike `Executor.map`, this starts a new search only when the caller takes a result."""
    with ThreadPoolExecutor(threads) as executor:
        started: deque[Future[Emergence]] = deque()
        for tokens in lengths:
            started.append(executor.submit(search, tokens))
            if len(started) > threads:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()


def _search(storage: kernel.Storage, layers: int, tokens: int) -> Emergence:
    """Search from the last of the first `tokens` tokens."""
    order = np.zeros(tokens, np.int64)
    step_opened, pool = np.zeros((layers, tokens), np.int64), np.zeros((layers, tokens), np.int64)
    cuts = np.zeros((layers * tokens + 2, 2), np.int64)
    kernel.search(*storage, order, step_opened, pool, cuts)
    order[order == 0] = np.arange(tokens, order.max(), -1)  # never reached: from last to first

    layout = kernel.propagate(*storage, step_opened, cuts)
    return Emergence(order, layout, partial(_list_flow, *storage, step_opened, cuts))


def _list_flow(*search: kernel.Integers) -> PrincipalFlow:
    layer, target, source, bits = kernel.collect(*search)
    return PrincipalFlow(layer, target, source, bits.view(np.float32))
