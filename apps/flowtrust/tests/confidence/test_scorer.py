"""The three probes that score a statement."""

import numpy as np
from flowtrust.confidence.claims.scorer import SIGNALS, Scorer, Taught
from flowtrust.signals.claims.record import Signals
from sklearn.metrics import roc_auc_score


def statement(overlap, relevance):
    features = {"wording_overlap": overlap, "relevance_best": relevance}
    return Signals(features, {}, ((0, 1),), {}, {}, (), (None,))


def test_a_scalar_that_the_last_probe_ignores_still_counts_through_the_other_two():
    table = np.random.default_rng(0).normal(size=(400, 2))
    some, wrong = [statement(*row) for row in table], table[:, 0] < 0
    rows = [Taught(some[at], bool(wrong[at]), wrong[[at]], at % 3) for at in range(300)]
    scorer = Scorer.fit(rows, SIGNALS)
    assert roc_auc_score(~wrong[300:], scorer.scores(some[300:])[0]) > 0.95
    plain, overlapping, relevant = scorer.stack.decision_function(np.eye(3, 7, -1))
    assert plain == overlapping != relevant
