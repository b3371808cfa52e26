"""Semantic Entropy (Kuhn et al. 2023): the entropy of the samples, clustered by entailment.

Flowtrust computes it for `--thorough`, from the samples that Regular Entropy also reads.
"""

import numpy as np

from repro.data.cases import Cases


def score(_: Cases, rows: Cases) -> np.ndarray:
    return -rows.signal("semantic_entropy")
