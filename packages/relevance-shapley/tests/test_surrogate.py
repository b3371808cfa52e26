import numpy as np
import pytest
from relevance_shapley import surrogate
from relevance_shapley.focused import discount
from relevance_shapley.game import every_coalition, extremes
from relevance_shapley.surrogate import attribute, most_informative
from threadpoolctl import ThreadpoolController


def test_with_every_coalition_the_closed_forms_equal_the_definitions(by_definition):
    def game(c):
        return 2.0 * c[:, 0] - 3.0 * (c[:, 0] & c[:, 1]) + 6.0 * c[:, 1:].all(axis=1)

    coalitions = every_coalition(4)
    fit = attribute(coalitions, game(coalitions), np.array([1.0, 2, 1, 3]), refits=1)
    np.testing.assert_allclose(fit.values, by_definition(game, 4), atol=0.01)
    # A dividend of 6 among three players gives each of their pairs an index of 6 / 2.
    np.testing.assert_allclose(fit.links, [-3, 3, 3], atol=0.02)


def test_picked_coalitions_estimate_better_than_random_ones():
    rng, prior = np.random.default_rng(0), np.array([8.0, 8, 8, 1, 1, 1, 1, 1])
    pool = np.concatenate([extremes(8), rng.permutation(every_coalition(8)[1:-1])])
    games = rng.normal(size=(30, 8)) * np.sqrt(prior)

    def error(design):
        return sum(((attribute(design, design @ w, prior).values - w) ** 2).sum() for w in games)

    assert error(pool[most_informative(pool, 8, prior)]) < 0.8 * error(pool[:8])


def test_rounding_does_not_decide_which_coalitions_are_picked():
    rng = np.random.default_rng(0)
    pool = np.concatenate([extremes(7), every_coalition(7)[1:-1]])
    for prior in rng.choice([8.0, 1.0, 0.3], (20, 7)):
        assert most_informative(pool, 12, prior) == most_informative(pool, 12, prior / 7)


def test_discount_is_the_shapley_value_of_the_best_sentence_game(by_definition):
    alone = np.array([3.0, -2.0, 7.0, 3.0])
    credit = discount(alone)

    def value_of_first(score):
        return by_definition(lambda c: np.where(c, [score, *alone[1:]], -9).max(axis=1), 4)[0]

    scores = np.array([-4.0, 0.0, 3.0, 5.0, 10.0])
    np.testing.assert_allclose(
        np.diff(credit(scores, alone[0])), np.diff([value_of_first(score) for score in scores])
    )


@pytest.mark.parametrize("fit", [True, False])
def test_blas_has_one_thread_during_a_call_and_its_own_number_after(monkeypatch, fit):
    blas, during, gram = ThreadpoolController().select(user_api="blas"), [], surrogate._gram
    if not blas.info():
        pytest.skip("this BLAS has no thread setting")

    def threads():
        return {library["num_threads"] for library in blas.info()}

    monkeypatch.setattr(surrogate, "_blas", surrogate._blas.__wrapped__)  # find libraries afresh
    monkeypatch.setattr(surrogate, "_gram", lambda *given: during.append(threads()) or gram(*given))
    coalitions, prior = every_coalition(3), np.ones(3)
    with blas.limit(limits=2):
        before = threads()
        if fit:
            attribute(coalitions, coalitions @ prior, prior)
        else:
            most_informative(coalitions, 4, prior)
        assert (during, threads()) == ([{1}], before)
