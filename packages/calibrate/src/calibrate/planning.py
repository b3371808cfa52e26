"""How many more labels a risk needs, judging by the labels so far."""

import math

import numpy as np
from numpy.typing import ArrayLike

from calibrate.guarantee import certify, fewest_rows
from calibrate.inputs import as_groups, as_labels, as_probabilities

_DRAWS, _FAILURES = 40, 4  # a size is enough when nine in ten samples of it certify
_GROWTH = 1.25


def labels_needed(
    probabilities: ArrayLike,
    labels: ArrayLike,
    max_risk: float,
    confidence: float = 0.9,
    *,
    groups: ArrayLike | None = None,
    most: int = 2000,
) -> int | None:
    """About how many more rows like these `certify` needs, or None if `most` more would not do.

    Larger and larger samples are drawn from these groups, until nine in ten certify a threshold.
    It is 0 only if these rows themselves certify one. It asks for that margin because stopping at
    the first lucky label would break the guarantee more often than `1 - confidence`.
    """
    fewest = fewest_rows(max_risk, confidence)
    if not np.size(probabilities):
        return fewest if fewest <= most else None
    probability = as_probabilities(probabilities)
    correct, group = as_labels(labels, len(probability)), as_groups(groups, len(probability))
    members = [np.flatnonzero(group == number) for number in range(group.max() + 1)]
    random = np.random.default_rng(0)

    def certifies(some: list[np.ndarray]) -> bool:
        rows, names = np.concatenate(some), np.repeat(np.arange(len(some)), [*map(len, some)])
        found = certify(probability[rows], correct[rows], max_risk, confidence, groups=names)
        return found.threshold is not None

    def is_enough(count: int) -> bool:
        failures = 0
        for _ in range(_DRAWS):
            failures += not certifies([members[at] for at in random.choice(len(members), count)])
            if failures > _FAILURES:
                return False
        return True

    count = max(fewest, len(members) + (not certifies(members)))
    while (more := math.ceil((count - len(members)) * len(group) / len(members))) <= most:
        if is_enough(count):
            return more
        count = math.ceil(count * _GROWTH)
    return None
