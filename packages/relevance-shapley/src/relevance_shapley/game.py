"""The contract between a game and an estimator, and the book that counts its evaluations."""

from collections.abc import Callable

import numpy as np
from jaxtyping import Bool, Float

Coalitions = Bool[np.ndarray, "coalition player"]
Scores = Float[np.ndarray, " coalition"]
Values = Float[np.ndarray, " player"]
Game = Callable[[Coalitions], Scores]

_BATCH = 4096


class Ledger:
    """A game that checks its answers and never pays twice for one coalition."""

    def __init__(self, game: Game, players: int) -> None:
        self.players = players
        self._game = game
        self._seen: dict[bytes, float] = {}

    def __len__(self) -> int:
        return len(self._seen)

    def __call__(self, coalitions: Coalitions) -> Scores:
        keys = [row.tobytes() for row in np.packbits(coalitions, axis=1)]
        new = list({key: row for row, key in enumerate(keys) if key not in self._seen}.values())
        for start in range(0, len(new), _BATCH):
            rows = new[start : start + _BATCH]
            scores = np.asarray(self._game(coalitions[rows]), dtype=np.float64)
            if scores.shape != (len(rows),):
                raise ValueError(f"game must return shape {(len(rows),)}, got {scores.shape}")
            if not (finite := np.isfinite(scores)).all():
                raise ValueError(f"game must return finite scores, got {scores[~finite][0]}")
            self._seen.update(zip((keys[row] for row in rows), scores.tolist(), strict=True))
        return np.array([self._seen[key] for key in keys])

    def history(self) -> tuple[Coalitions, Scores]:
        """Every coalition evaluated so far, with its score."""
        packed = np.frombuffer(b"".join(self._seen), np.uint8).reshape(len(self), -1)
        coalitions = np.unpackbits(packed, axis=1, count=self.players).astype(bool)
        return coalitions, np.array(list(self._seen.values()))


def extremes(players: int) -> Coalitions:
    """The empty coalition, then the full one."""
    return np.repeat([[False], [True]], players, axis=1)


def every_coalition(players: int) -> Coalitions:
    """All 2**players coalitions; row k holds the bits of k."""
    return (np.arange(2**players)[:, None] >> np.arange(players) & 1).astype(bool)
