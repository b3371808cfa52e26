"""Algorithm 1 as the paper states it. It is slow, and tests compare the compiled search with it."""

import heapq

import numpy as np
from jaxtyping import Float

from emergence.order import Emergence, PrincipalFlow


def reference_emergence(
    matrices: Float[np.ndarray, "layer token token"], target: int = -1
) -> Emergence:
    """`auto_emergence` for small dense matrices, with every pooled edge in one heap."""
    layers, tokens = len(matrices), range(matrices.shape[1])[target] + 1
    principal = np.zeros((layers, tokens, tokens), np.float32)
    rank: dict[int, int] = {}
    opened: set[tuple[int, int]] = set()
    pool: list[tuple[float, int, int, int]] = []  # (-weight, layer, i, j) breaks ties as required

    def reach(i: int, from_layer: int) -> None:
        rank.setdefault(i, len(rank) + 1)
        for k in range(from_layer):
            if (k, i) not in opened:
                opened.add((k, i))
                principal[k, i, i] = matrices[k, i, i]
                for j in range(i):
                    if matrices[k, i, j] > 0:
                        heapq.heappush(pool, (-float(matrices[k, i, j]), k, i, j))

    reach(tokens - 1, layers)
    while pool and len(rank) < tokens:
        _, k, i, j = heapq.heappop(pool)
        principal[k, i, j] = matrices[k, i, j]
        reach(j, k)
    for j in reversed(range(tokens)):
        rank.setdefault(j, len(rank) + 1)

    layout = np.eye(tokens)[-1]
    for matrix in principal[::-1]:
        layout = layout @ matrix
    layer, receiver, source = np.argwhere(principal).T.astype(np.int32)
    flow = PrincipalFlow(layer, receiver, source, principal[layer, receiver, source])
    return Emergence(np.array([rank[j] for j in range(tokens)]), layout, lambda: flow)
