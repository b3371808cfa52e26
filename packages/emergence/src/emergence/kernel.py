"""The emergence search, compiled, with no heap.

Row i of layer k holds the edges into token i in that layer. To *open* a row is to put its edges in
the pool. Most edges that leave the pool change nothing, because their source already has a rank and
its rows in lower layers are open. Call the other edges *steps*. Two facts let us visit only the
steps, and still get exactly the result of `emergence.reference`:

1. Of the pooled edges that share a layer and a source, only the best can be a step. So the pool is
   a [layer, source] table of maxima, as in Prim's algorithm, and opening a row is one vectorised
   pass over it.
2. An edge is taken if and only if it is no weaker than the weakest step made after its row was
   opened. So the principal flow is a threshold on each row, applied once the search is over.

Weights are handled as the int32 bits of their float32 values, which sort in the same order.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
_F = TypeVar("_F", bound=Callable[..., Any])

_LOW_HALF = 2**32 - 1  # also the greatest key that a zero edge can have
_UNBEATABLE = 2**63 - 1
_BLOCK = 256
_INFINITY, _MINUS_ZERO = 0x7F800000, -(2**31)  # as float32 bits


class Storage(NamedTuple):
    """The matrices as the kernel reads them.

    Dense ones are `bits` [L, T, T] alone. For sparse ones, `bits` and `columns` list the entries of
    all layers, and row i of layer k is the slice from `starts[k, i]` to `starts[k, i + 1]`.
    """

    bits: Integers
    columns: Integers = np.empty(0, np.uint16)
    starts: Integers = np.empty((0, 0), np.int64)


class InvalidContributionError(ValueError):
    """Takes a layer and a row. The message is built here, since numba compiles f-strings slowly."""

    def __str__(self) -> str:
        layer, row = self.args
        return f"expected finite, non-negative contributions; layer {layer}, row {row} has others"


def _compiled(function: _F) -> _F:
    try:
        return cast(_F, njit(cache=True, nogil=True)(function))
    except RuntimeError:  # no folder can be written to
        return cast(_F, njit(nogil=True)(function))


@_compiled
def _read_row(
    bits: Integers, columns: Integers, starts: Integers, k: int, i: int
) -> tuple[Integers, Integers | None, int]:
    """Row i of layer k: the weights left of the diagonal, their columns, and the self-edge."""
    if bits.ndim == 3:  # decided when compiling
        # No copy if the row itself is contiguous, and the loops over it then vectorise.
        return np.ascontiguousarray(bits[k, i, :i]), None, bits[k, i, i]
    start, stop = starts[k, i], starts[k, i + 1]
    own = 0
    while stop > start and columns[stop - 1] >= i:
        stop -= 1
        own = bits[stop] if columns[stop] == i else 0
    return bits[start:stop], columns[start:stop], own


@_compiled
def _column(columns: Integers | None, n: int) -> int:
    return n if columns is None else columns[n]


@_compiled
def _value(bits: int) -> np.float32:
    return np.int32(bits).view(np.float32)


@_compiled
def _is_invalid(bits: int) -> bool:
    return (bits >= _INFINITY) | ((bits < 0) & (bits != _MINUS_ZERO))


@_compiled
def _first_maximum(keys: Integers) -> tuple[int, int]:
    """The greatest of these non-negative keys, and its first index.

    Taking a maximum vectorises and looking for it does not, so only the best block is searched.
    """
    top, index = 0, 0
    for start in range(0, len(keys), _BLOCK):
        block, most = keys[start : start + _BLOCK], 0
        for n in range(len(block)):
            most = max(most, block[n])
        if most > top:
            top, index = most, start
    while keys[index] != top:
        index += 1
    return top, index


@_compiled
def search(
    bits: Integers,
    columns: Integers,
    starts: Integers,
    order: Integers,
    step_opened: Integers,
    pool: Integers,
    cuts: Integers,
) -> None:
    """Rank the tokens that can be reached, and find each row's threshold.

    Edges are compared by a 64-bit key. Its high half is the weight. Its low half is the row's
    number, inverted, so that of two equal weights the lower layer wins, then the lower target.

    Args:
        bits, columns, starts: The fields of a `Storage`. The other arrays must be zero on entry.
        order: [token], filled with ranks. Tokens never reached stay 0.
        step_opened: [layer, token], filled with the step that opened each row, counted from 1.
        pool: [layer, token] of working space.
        cuts: [step, 2], filled with the key and source of the weakest step after each one.
    """
    layers, tokens = pool.shape
    useful_from = np.zeros(tokens, np.int64)  # the lowest layer from which an edge to j is a step
    best = np.zeros(tokens, np.int64)  # the best key in pool[useful_from[j]:, j]
    layer, token = layers, tokens - 1  # the first step reaches the target from above the top layer
    ranked = 0
    for step in range(1, len(cuts)):
        for k in range(max(useful_from[token] - 1, 0), layer):
            step_opened[k, token] = step
            weights, sources, _ = _read_row(bits, columns, starts, k, token)
            inverted_row = _LOW_HALF - (k * tokens + token)
            for n in range(len(weights)):
                j = _column(sources, n)
                if k >= useful_from[j]:
                    key = np.int64(weights[n]) << 32 | inverted_row
                    pool[k, j] = max(pool[k, j], key)
                    best[j] = max(best[j], key)
        useful_from[token], best[token] = layer + 1, 0
        for k in range(layer + 1, layers):
            best[token] = max(best[token], pool[k, token])
        if order[token] == 0:
            ranked += 1
            order[token] = ranked
        if ranked == tokens:  # rows opened by the last step keep only their self-edges
            cuts[step, 0], cuts[step, 1] = _UNBEATABLE, -1
            break

        top, token = _first_maximum(best)  # ties go to the lower source
        if top <= _LOW_HALF:  # the pool is empty, so every edge above zero was taken
            cuts[step, 0], cuts[step, 1] = _LOW_HALF, -1
            break
        cuts[step, 0], cuts[step, 1] = top, token
        layer = (_LOW_HALF - (top & _LOW_HALF)) // tokens

    for s in range(step - 1, 0, -1):  # from each step's own edge to the weakest from there on
        key, source = cuts[s + 1, 0], cuts[s + 1, 1]
        if key < cuts[s, 0] or (key == cuts[s, 0] and source > cuts[s, 1]):
            cuts[s, 0], cuts[s, 1] = key, source


@_compiled
def _threshold(cuts: Integers, step: int, row: int, tokens: int) -> tuple[int, int]:
    """Which edges of a row are in the principal flow, as a weight and a source.

    An edge is in it if it is heavier than that weight, or as heavy and not from a later source.
    Weights are integers, so callers test both at once with `weight + (source <= last) > least`.
    """
    cut_row = _LOW_HALF - (cuts[step, 0] & _LOW_HALF)
    last = tokens if row < cut_row else cuts[step, 1] if row == cut_row else -1
    return cuts[step, 0] >> 32, last


@_compiled
def propagate(
    bits: Integers, columns: Integers, starts: Integers, step_opened: Integers, cuts: Integers
) -> Floats:
    """The last row of P^L ... P^1, without building P. Raises if an opened row is invalid."""
    layers, tokens = step_opened.shape
    share = np.zeros(tokens)
    share[-1] = 1.0
    for k in range(layers - 1, -1, -1):
        for i in range(tokens):  # safe in place: row i adds only to tokens before i
            if step_opened[k, i]:
                weights, sources, own = _read_row(bits, columns, starts, k, i)
                least, last = _threshold(cuts, step_opened[k, i], k * tokens + i, tokens)
                arriving, invalid = share[i], _is_invalid(own)
                for n in range(len(weights)):  # a loop of its own, so that it vectorises
                    invalid |= _is_invalid(weights[n])
                if invalid:
                    raise InvalidContributionError(k, i)
                for n in range(len(weights)):
                    j = _column(sources, n)
                    if weights[n] + (j <= last) > least:
                        share[j] += arriving * _value(weights[n])
                share[i] = arriving * _value(own)
    return share


@_compiled
def collect(
    bits: Integers, columns: Integers, starts: Integers, step_opened: Integers, cuts: Integers
) -> Integers:
    """The principal flow, as [4, edge]: layers, targets, sources and the bits of weights."""
    layers, tokens = step_opened.shape

    # Counting first needs no spare memory, and lets the second pass stop at a row's last edge.
    taken, total = np.zeros(layers * tokens, np.int64), 0
    for row in range(layers * tokens):
        k, i = row // tokens, row % tokens
        if step_opened[k, i]:
            weights, sources, own = _read_row(bits, columns, starts, k, i)
            least, last = _threshold(cuts, step_opened[k, i], row, tokens)
            count = 0
            for n in range(len(weights)):
                count += weights[n] + (_column(sources, n) <= last) > least
            taken[row] = count
            total += count + (own > 0)

    edges, e = np.empty((4, total), np.int32), 0
    for row in range(layers * tokens):
        k, i = row // tokens, row % tokens
        if step_opened[k, i]:
            weights, sources, own = _read_row(bits, columns, starts, k, i)
            least, last = _threshold(cuts, step_opened[k, i], row, tokens)
            first, stop = e, e + taken[row]
            for n in range(len(weights)):
                if e == stop:
                    break
                j = _column(sources, n)
                edges[2, e], edges[3, e] = j, weights[n]  # overwriting is faster than branching
                e += weights[n] + (j <= last) > least
            if own > 0:
                edges[2, e], edges[3, e] = i, own
                e += 1
            for n in range(first, e):
                edges[0, n], edges[1, n] = k, i
    return edges
