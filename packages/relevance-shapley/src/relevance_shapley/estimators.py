"""Ways to estimate Shapley values when the budget does not cover every coalition."""

import heapq
from collections.abc import Callable, Iterator

import numpy as np
import scipy.linalg

from relevance_shapley.game import Coalitions, Ledger, Values, extremes


def kernel_sample(players: int, count: int, rng: np.random.Generator) -> Coalitions:
    """`count` coalitions, neither empty nor full, drawn from the Shapley kernel."""
    sizes = np.arange(1, players)
    mass = 1 / (sizes * (players - sizes))
    drawn = rng.choice(sizes, size=count, p=mass / mass.sum())
    return rng.permuted(np.arange(players) < drawn[:, None], axis=1)


def regression(game: Ledger, budget: int, rng: np.random.Generator) -> Values:
    """KernelSHAP (Lundberg and Lee 2017) on coalitions paired with their complements.

    The pairs cancel every two-player interaction. What the samples leave undetermined, as they
    must with fewer pairs than players, is shared equally.
    """
    none, everyone = game(extremes(game.players))
    even = np.full(game.players, (everyone - none) / game.players)
    if budget < 4:
        return even
    drawn = kernel_sample(game.players, budget // 2 - 1, rng)
    inside, outside = np.split(game(np.concatenate([drawn, ~drawn])), 2)
    unexplained = (inside - outside + everyone - none) / 2 - drawn @ even
    # Centred rows keep the solution's sum at zero; the tiny ridge picks the shortest solution.
    design = drawn - drawn.mean(axis=1, keepdims=True)
    gram = design.T @ design + 1e-6 * np.eye(game.players)
    values: Values = even + scipy.linalg.solve(gram, design.T @ unexplained, assume_a="pos")
    return values


def owen(game: Ledger, budget: int, rng: np.random.Generator) -> Values:
    """Owen values on a binary tree of neighbouring players, splitting the largest credit first.

    A node is a range of players seen against one background. Splitting it costs two evaluations
    and gives each half two nodes, with its sibling absent and present. Unsplit credit is shared
    equally. This is the paper's explainer; it equals Shapley's up to two-player interactions.
    """
    values = np.zeros(game.players)
    # Minus the credit's size, a tie-break, range, weight, scores without and with it, background.
    heap: list[tuple[float, float, int, int, float, float, float, Coalitions]] = []

    def add(start: int, end: int, weight: float, off: float, on: float, rest: Coalitions) -> None:
        if end - start == 1:
            values[start] += weight * (on - off)
        else:
            node = (-weight * abs(on - off), rng.random(), start, end, weight, off, on, rest)
            heapq.heappush(heap, node)

    ends = extremes(game.players)
    none, everyone = game(ends)
    add(0, game.players, 1.0, none, everyone, ends[:1])
    while heap and (splits := min(len(heap), (budget - len(game)) // 2, 8)):
        nodes = [heapq.heappop(heap)[2:] for _ in range(splits)]
        halves = np.concatenate([node[-1] for node in nodes]).repeat(2, axis=0)
        for row, (start, end, *_) in enumerate(nodes):
            middle = (start + end) // 2
            halves[2 * row, start:middle] = halves[2 * row + 1, middle:end] = True
        scores = game(halves).reshape(-1, 2)
        for row, (start, end, weight, off, on, rest) in enumerate(nodes):
            middle, (left, right) = (start + end) // 2, scores[row]
            add(start, middle, weight / 2, off, left, rest)
            add(start, middle, weight / 2, right, on, halves[None, 2 * row + 1])
            add(middle, end, weight / 2, off, right, rest)
            add(middle, end, weight / 2, left, on, halves[None, 2 * row])
    for _, _, start, end, weight, off, on, _ in heap:
        values[start:end] += weight * (on - off) / (end - start)
    return values


def captum(game: Ledger, budget: int, rng: np.random.Generator) -> Values:
    """captum's permutation sampling. If one permutation costs too much, neighbours move as one."""
    import torch
    from captum.attr import ShapleyValueSampling

    groups = min(game.players, budget - 1)
    group = np.arange(game.players) * groups // game.players

    def permutations(features: int, count: int) -> Iterator[list[int]]:
        return (rng.permutation(features).tolist() for _ in range(count))

    sampler = ShapleyValueSampling(lambda kept: torch.from_numpy(game(kept.numpy()[:, group] > 0)))
    sampler.permutation_generator = permutations  # captum's own draws on torch's global seed
    shares = sampler.attribute(
        torch.ones(1, groups, dtype=torch.float32),
        n_samples=max(1, (budget - 2) // max(1, groups - 1)),
        perturbations_per_eval=groups,
    )
    values: Values = (shares.numpy().ravel() / np.bincount(group))[group]
    return values


ESTIMATORS: dict[str, Callable[[Ledger, int, np.random.Generator], Values]] = {
    "regression": regression,
    "owen": owen,
    "captum": captum,
}
