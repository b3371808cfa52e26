"""Search the paper's XGBoost settings for the lowest out-of-fold log loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import optuna
from jaxtyping import Bool, Float
from scipy.optimize import minimize
from scipy.special import logit
from xgboost import Booster, DMatrix

from calibrate.forest import MAX_DEPTH
from calibrate.splits import Rows

_MAX_ROUNDS = 200
_STRIDE = 5  # rounds between checks of the held-out loss, since a check costs as much as a round
_PATIENCE = 15  # training stops after this many rounds without a lower loss


@dataclass(frozen=True)
class Candidate:
    """One booster per fold, trained with the same settings for the same number of rounds."""

    settings: dict[str, float]
    boosters: list[Booster]
    margins: Float[np.ndarray, " row"]  # out of fold
    loss: float


def tune(
    features: Float[np.ndarray, "row feature"],
    correct: Bool[np.ndarray, " row"],
    folds: Sequence[tuple[Rows, Rows]],
    trials: int,
    seed: int,
) -> Candidate:
    """The best of `trials` candidates. Every booster starts from the overall share correct."""
    matrices = [
        (DMatrix(features[train], correct[train], nthread=1), DMatrix(features[held], nthread=1))
        for train, held in folds
    ]
    fixed = {
        "objective": "binary:logistic",
        "base_score": correct.mean(),
        # Coarse bins and large leaves overfit less, and keep the model fast and small.
        "max_bin": 32,
        "min_child_weight": max(1, len(correct) / 300),
        "nthread": 1,
        "seed": seed,
    }

    def boost(settings: dict[str, float]) -> Candidate:
        # All folds stop together. Stopping each at its own best round would fit a few rows'
        # noise, and make the out-of-fold margins look better than they are.
        boosters = [Booster(fixed | settings, list(pair)) for pair in matrices]
        margins = np.empty(len(correct))
        best_loss, best_rounds, best_margins = np.inf, 0, margins
        for rounds in range(_STRIDE, _MAX_ROUNDS + 1, _STRIDE):
            for booster, (train, held), (_, rows) in zip(boosters, matrices, folds, strict=True):
                for index in range(rounds - _STRIDE, rounds):
                    booster.update(train, index)
                margins[rows] = booster.predict(held, output_margin=True, validate_features=False)
            if (loss := _log_loss(margins, correct)) < best_loss:
                best_loss, best_rounds, best_margins = loss, rounds, margins.copy()
            elif rounds - best_rounds >= _PATIENCE:
                break
        stopped = [booster[:best_rounds] for booster in boosters]
        return Candidate(settings | {"rounds": best_rounds}, stopped, best_margins, best_loss)

    study = _quiet_study(seed)

    def try_next() -> Candidate:
        trial = study.ask()
        candidate = boost(_suggest(trial))
        study.tell(trial, candidate.loss)
        return candidate

    return min((try_next() for _ in range(trials)), key=lambda candidate: candidate.loss)


def recalibrate(
    margins: Float[np.ndarray, " row"], correct: Bool[np.ndarray, " row"]
) -> tuple[float, float]:
    """Platt scaling: the slope and intercept that turn margins into calibrated log-odds.

    The slope applies to a margin minus the boosters' starting point, which is the log-odds of the
    share correct. A prior holds it near 1. Otherwise a few rows that happen to separate perfectly
    would push the probabilities to 0 and 1.
    """
    start = logit(correct.mean())

    def cost(line: Float[np.ndarray, " 2"]) -> float:
        slope, intercept = line
        loss = _log_loss(slope * (margins - start) + intercept, correct)
        return float(len(correct) * loss + (slope - 1) ** 2 / (2 * 0.25**2))

    slope, intercept = minimize(cost, [1.0, start], bounds=[(0.1, 10), (None, None)]).x
    return float(slope), float(intercept)


def _suggest(trial: optuna.Trial) -> dict[str, float]:
    return {
        "max_depth": trial.suggest_int("max_depth", 1, MAX_DEPTH),
        "learning_rate": trial.suggest_float("learning_rate", 0.01, 0.2, log=True),
        "subsample": trial.suggest_float("subsample", 0.6, 0.9),
        "colsample_bytree": trial.suggest_float("colsample_bytree", 0.6, 0.9),
        "reg_alpha": trial.suggest_float("reg_alpha", 0.1, 10, log=True),
        "reg_lambda": trial.suggest_float("reg_lambda", 0.1, 10, log=True),
    }


def _quiet_study(seed: int) -> optuna.Study:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        return optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    finally:
        optuna.logging.set_verbosity(verbosity)


def _log_loss(margins: Float[np.ndarray, " row"], correct: Bool[np.ndarray, " row"]) -> float:
    return float(np.logaddexp(0, np.where(correct, -margins, margins)).mean())
