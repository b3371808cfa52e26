import pytest
from flowtrust.confidence.claims.thresholds import Held, threshold_for


def rows(dataset, sound, wrong):
    sides = [(one, True) for one in sound] + [(one, False) for one in wrong]
    return tuple(Held("long", *one, at, True, dataset) for at, one in enumerate(sides))


EASY = rows("easy", [0.7, 0.8, 0.9, 0.95], [0.55, 0.6])
HARD = rows("hard", [0.6, 0.85, 0.9, 0.99], [0.5, 0.8])


def threshold(held, risk, form="long"):
    return threshold_for(held, form, risk, 0.9)[0].threshold


def test_a_shipped_threshold_is_that_of_the_strictest_set():
    assert [threshold(one, 0.2) for one in (EASY, HARD, EASY + HARD)] == [0.7, 0.85, 0.85]


def test_each_set_counts_as_half_wrong():
    mostly_sound = rows("hard", [0.6, 0.85, 0.9, 0.99] * 50, [0.5, 0.8])
    assert threshold(mostly_sound, 0.2) == threshold(HARD, 0.2)
    assert threshold(HARD, 0.35) == 0.6


def test_there_is_none_if_the_most_probable_answer_is_wrong():
    found, statement = threshold_for(rows("odd", [0.9], [0.99]), "long", 0.2, 0.9)
    assert found.threshold is None
    assert statement == "No threshold kept the risk under 20% on 1 development set."


@pytest.mark.parametrize(("count", "certified"), [(21, False), (22, True)])
def test_a_users_forms_certify_together_and_one_that_none_had_gets_nothing(count, certified):
    held = tuple(Held(("short", "long")[at % 2], 0.9, True, at, True) for at in range(count))
    assert (threshold(held, 0.1, "short") is not None) == certified
    assert threshold_for(held, "refusal", 0.1, 0.9) is None
