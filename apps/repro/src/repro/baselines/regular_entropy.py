"""Regular Entropy (Malinin and Gales 2021): minus the samples' mean token log-probability.

Flowtrust computes it for `--thorough`, from the samples that Semantic Entropy also reads.
"""

import numpy as np

from repro.data.cases import Cases


def score(_: Cases, rows: Cases) -> np.ndarray:
    return -rows.signal("regular_entropy")
