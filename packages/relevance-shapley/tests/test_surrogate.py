import numpy as np
from relevance_shapley.focused import discount
from relevance_shapley.game import every_coalition, extremes
from relevance_shapley.surrogate import attribute, most_informative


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


def test_discount_is_the_shapley_value_of_the_best_sentence_game(by_definition):
    alone = np.array([3.0, -2.0, 7.0, 3.0])
    credit = discount(alone)

    def value_of_first(score):
        return by_definition(lambda c: np.where(c, [score, *alone[1:]], -9).max(axis=1), 4)[0]

    scores = np.array([-4.0, 0.0, 3.0, 5.0, 10.0])
    np.testing.assert_allclose(
        np.diff(credit(scores, alone[0])), np.diff([value_of_first(score) for score in scores])
    )
