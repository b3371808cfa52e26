import numpy as np
import pytest
import torch
from captum.attr import ShapleyValues
from relevance_shapley import shapley_values

ESTIMATORS = ["regression", "owen", "captum"]


def saturating(players):
    weights = np.random.default_rng(1).normal(size=players)
    return lambda coalitions: 3 + np.tanh(coalitions @ weights / np.sqrt(players))


def test_glove_game_has_its_textbook_values():
    result = shapley_values(lambda c: 1.0 * (c[:, 0] & (c[:, 1] | c[:, 2])), 3, budget=8)
    assert result.exact
    assert result.evaluations == 8
    np.testing.assert_allclose(result.values, [2 / 3, 1 / 6, 1 / 6])


@pytest.mark.parametrize("players", [1, 2, 5])
def test_exact_values_equal_the_definition_and_captum(players, by_definition):
    game = saturating(players)
    values = shapley_values(game, players).values
    outside = ShapleyValues(lambda x: torch.tensor(game(x.numpy()))).attribute(
        torch.ones(1, players)
    )
    np.testing.assert_allclose(values, by_definition(game, players))
    np.testing.assert_allclose(values, outside.numpy().ravel(), atol=1e-6)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(("players", "budget"), [(2, 2), (2, 3), (5, 31), (40, 7), (40, 300)])
def test_keeps_the_budget_and_the_total(estimator, players, budget):
    game, seen = saturating(players), []
    result = shapley_values(lambda c: seen.extend(c) or game(c), players, budget, 0, estimator)
    none, everyone = game(np.repeat([[False], [True]], players, axis=1))
    assert len(seen) == result.evaluations <= budget
    assert not result.exact
    assert result.values.sum() == pytest.approx(everyone - none)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_estimates_approach_the_exact_values(estimator):
    game = saturating(12)
    exact = shapley_values(game, 12, budget=2**12).values
    rough, fine = (
        np.abs(shapley_values(game, 12, budget, estimator=estimator).values - exact).max()
        for budget in (16, 2000)
    )
    assert fine < min(rough, 0.1 * np.abs(exact).max())


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_the_seed_alone_decides_the_result(estimator):
    first, again = (shapley_values(saturating(20), 20, 90, 4, estimator).values for _ in range(2))
    np.testing.assert_array_equal(first, again)


@pytest.mark.parametrize("estimator", ["regression", "owen"])
def test_pairwise_interactions_are_recovered(estimator):
    pairs = np.random.default_rng(0).normal(size=(12, 12))
    result = shapley_values(lambda c: ((c @ pairs) * c).sum(1), 12, 400, estimator=estimator)
    np.testing.assert_allclose(result.values, (pairs.sum(0) + pairs.sum(1)) / 2, atol=1e-4)


def test_two_thousand_players_stay_bounded_and_the_one_that_matters_is_found():
    result = shapley_values(lambda c: 1.0 * c[:, 1234], 2000)
    assert result.evaluations <= 2048
    assert result.values.argmax() == 1234


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"players": 0}, "players must be at least 1, got 0"),
        ({"budget": 1}, "budget must be at least 2"),
        ({"estimator": "magic"}, "regression, owen, captum, got 'magic'"),
        ({"game": lambda c: c}, r"shape \(8,\), got \(8, 3\)"),
        ({"game": lambda c: np.full(len(c), np.nan)}, "finite scores, got nan"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        shapley_values(**{"game": saturating(3), "players": 3} | arguments)
