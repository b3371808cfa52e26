import numpy as np
from calibrate import certify
from flowtrust.confidence.shortfall import Tally
from scipy.special import expit


def answers(rng, count, share_wrong):
    wrong = rng.random(count) < share_wrong
    return expit(2 * rng.normal(np.where(wrong, -1, 1))), wrong


def test_it_warns_where_more_wrong_answers_break_the_guarantee_and_seldom_otherwise():
    rng = np.random.default_rng(0)
    probabilities, wrong = answers(rng, 20_000, 0.4)
    guarantee = certify(probabilities, ~wrong, 0.2)

    def outcome(share_wrong):
        (probabilities, wrong), tally = answers(rng, 300, share_wrong), Tally()
        accepted = probabilities >= guarantee.threshold
        for one in accepted:
            tally.count("accept" if one else "abstain", guarantee.coverage)
        return wrong[accepted].mean(), tally.shortfall is not None

    better, alike, worse = (
        np.mean([outcome(share) for _ in range(100)], 0) for share in (0.2, 0.4, 0.7)
    )
    assert better[0] < 0.19 < alike[0] < 0.21 < worse[0]
    assert (better[1], alike[1] < 0.08, worse[1]) == (0, True, 1)


def test_verdicts_with_no_threshold_are_not_counted():
    tally = Tally()
    for _ in range(100):
        tally.count("abstain", None)
    tally.count("abstain", 0.9)
    assert (tally.answers, tally.shortfall) == (1, None)
