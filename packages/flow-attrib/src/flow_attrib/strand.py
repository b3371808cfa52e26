"""One growing token sequence, and what the model has computed for it so far."""

from collections.abc import Container
from dataclasses import dataclass, field
from typing import Protocol

import torch
from jaxtyping import Float
from torch import Tensor

from flow_attrib.layer import Layer
from flow_attrib.storage import NoStorage, Storage


class Watcher(Protocol):
    """Is shown what the model computes for the positions from `first` on."""

    first: int

    def see_layer(self, index: int, layer: Layer) -> None: ...

    def see_rows(self, rows: Tensor) -> None: ...

    def see_predictions(self, log_p: Tensor, known: list[int]) -> None: ...


@dataclass(frozen=True)
class Step:
    """What one layer saw of a few new tokens, kept until their matrix rows are computed."""

    query: Float[Tensor, "head row size"]
    weights: dict[tuple[int, int], Tensor]
    x: Float[Tensor, "row width"]
    y: Float[Tensor, "row width"]
    scale: Float[Tensor, " row"] | None


@dataclass(eq=False)
class Strand:
    """Tokens with their keys and values, and with matrix rows unless `storage` is None.

    Keys and values are lists of chunks that are never changed, so forks share them.
    """

    layers: int
    method: str = "exact"
    storage: Storage | None = None
    watch: Watcher | None = None
    # False where no token will follow, so that a layer's keys and values go as soon as it is done.
    continues: bool = True
    # Matrix rows are computed from this position on.
    traced_from: int = 0
    # And in these layers, if not in all.
    scored_layers: Container[int] | None = None
    tokens: list[int] = field(default_factory=list)
    # Positions whose keys and values were dropped.
    forgotten: range = range(0)

    def __post_init__(self) -> None:
        self.cache: list[list[Float[Tensor, "2 group chunk size"]]] = [
            [] for _ in range(self.layers)
        ]
        self.pending: list[list[Step]] = [[] for _ in range(self.layers)]

    def can_inherit(self, parent: "Strand") -> bool:
        """Whether the parent has every row that this strand would compute for the same tokens."""
        if self.storage is None or isinstance(self.storage, NoStorage):
            return True
        stores_alike = parent.storage is not None and parent.storage.keep == self.storage.keep
        return stores_alike and parent.method == self.method

    def keys_and_values(self, layer: int) -> tuple[Tensor, Tensor]:
        chunks = self.cache[layer]
        both = chunks[0] if len(chunks) == 1 else torch.cat(chunks, 2)
        return both[0], both[1]

    def inherit(self, parent: "Strand", tokens: int) -> None:
        """Start from the parent's first `tokens` tokens, without running the model again."""
        self.tokens = parent.tokens[:tokens]
        for mine, theirs in zip(self.cache, parent.cache, strict=True):
            missing = tokens
            for chunk in theirs:
                if missing > 0:
                    # A copy of a part, so that it doesn't keep the whole chunk alive.
                    mine.append(
                        chunk if chunk.shape[2] <= missing else chunk[:, :, :missing].clone()
                    )
                missing -= chunk.shape[2]
        if self.storage is not None and parent.storage is not None:
            self.storage.inherit(parent.storage, tokens)  # type: ignore[arg-type]

    def fork(self, tokens: int | None = None, forgotten: range = range(0)) -> "Strand":
        """An untraced strand that goes on from the first `tokens` tokens, or from all.

        Its new tokens can't attend to the `forgotten` positions.
        """
        child, end = Strand(self.layers), len(self.tokens) if tokens is None else tokens
        if not forgotten:
            child.inherit(self, end)
            child.forgotten = self.forgotten
            return child
        child.tokens, child.forgotten = self.tokens[:end], forgotten
        for mine, theirs in zip(child.cache, self.cache, strict=True):
            both = torch.cat(theirs, 2)
            kept = both[:, :, : forgotten.start], both[:, :, forgotten.stop : end]
            mine.append(torch.cat(kept, 2))
        return child


def common_prefix(first: list[int], second: list[int]) -> int:
    """How many leading tokens two sequences share."""
    differences = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
