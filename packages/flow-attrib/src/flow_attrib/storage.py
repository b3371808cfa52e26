"""Where a sequence's contribution matrices grow: dense, sparse, or nowhere."""

from typing import Literal, Self, TypeAlias

import numpy as np
import torch
from jaxtyping import Float32
from scipy import sparse
from torch import Tensor

Matrices: TypeAlias = Float32[np.ndarray, "layer target source"] | tuple[sparse.csr_array, ...]

# A number of entries for each row; None for all; or "auto" for all while they are few enough.
Keep: TypeAlias = int | Literal["auto"] | None

_BAND = 512
_MOST_DENSE_BYTES = 1 << 30
_AUTO_KEEP = 128


class DenseStorage:
    """Every entry, in one array with room for `capacity` tokens."""

    keep = None

    def __init__(self, layers: int, capacity: int) -> None:
        self._values = np.zeros((layers, capacity, capacity), np.float32)
        self._arriving: tuple[np.ndarray, Tensor, torch.Event] | None = None

    def write(self, layer: int, rows: Tensor) -> None:
        """Store the rows of the last `len(rows)` of `rows.shape[1]` tokens."""
        end = rows.shape[1]
        place = self._values[layer, end - len(rows) : end, :end]
        if not rows.is_cuda:
            _copy_triangle(rows.cpu(), place)
            return
        # The host stores one layer's rows while the GPU computes and sends the next's.
        sent = rows.to("cpu", non_blocking=True)
        arrived = torch.cuda.current_stream(rows.device).record_event()
        self._land()
        self._arriving = place, sent, arrived

    def inherit(self, other: Self, tokens: int) -> None:
        """Copy the rows of a shared prefix."""
        other._land()
        self._values[:, :tokens, :tokens] = other._values[:, :tokens, :tokens]

    def matrices(self, tokens: int) -> Matrices:
        self._land()
        return self._values[:, :tokens, :tokens]

    def _land(self) -> None:
        if self._arriving is None:
            return
        (place, rows, arrived), self._arriving = self._arriving, None
        arrived.synchronize()
        _copy_triangle(rows, place)


def _copy_triangle(rows: Tensor, place: np.ndarray) -> None:
    """In bands, to skip the zeros above the diagonal; through torch, which uses every core."""
    for first in range(0, len(rows), _BAND):
        band = np.s_[first : first + _BAND, : rows.shape[1] - len(rows) + first + _BAND]
        torch.from_numpy(place[band]).copy_(rows[band])


class SparseStorage:
    """Each row's `keep` largest entries, scaled to sum to 1 again, in their sources' order."""

    def __init__(self, layers: int, capacity: int, keep: int) -> None:
        self.keep, shape = keep, (layers, capacity, min(keep, capacity))
        self._values, self._sources = np.zeros(shape, np.float32), np.zeros(shape, np.int32)

    def write(self, layer: int, rows: Tensor) -> None:
        """Store the rows of the last `len(rows)` of `rows.shape[1]` tokens."""
        end = rows.shape[1]
        values, sources = rows.topk(min(self._values.shape[2], end), sorted=False)
        at = np.s_[layer, end - len(rows) : end, : values.shape[1]]
        sources, order = sources.int().sort()
        self._values[at] = (values / values.sum(1, keepdim=True)).gather(1, order).cpu().numpy()
        self._sources[at] = sources.cpu().numpy()

    def inherit(self, other: Self, tokens: int) -> None:
        """Copy the rows of a shared prefix."""
        at = np.s_[:, :tokens, : min(tokens, self._values.shape[2])]
        self._values[at], self._sources[at] = other._values[at], other._sources[at]

    def matrices(self, tokens: int) -> Matrices:
        layers = []
        for values, sources in zip(
            self._values[:, :tokens], self._sources[:, :tokens], strict=True
        ):
            kept = values > 0
            starts = np.pad(kept.sum(1).cumsum(), (1, 0)).astype(np.int32)
            layers.append(sparse.csr_array((values[kept], sources[kept], starts), (tokens, tokens)))
        return tuple(layers)


class NoStorage:
    """For a trace that needs only the rows that are watched."""

    keep = 0

    def write(self, layer: int, rows: Tensor) -> None: ...

    def inherit(self, other: object, tokens: int) -> None: ...

    def matrices(self, tokens: int) -> Matrices:
        return ()


Storage: TypeAlias = DenseStorage | SparseStorage | NoStorage


def new_storage(layers: int, capacity: int, keep: Keep) -> Storage:
    if (kept := _entries_kept(layers, capacity, keep)) is None:
        return DenseStorage(layers, capacity)
    return SparseStorage(layers, capacity, kept)


def bytes_needed(layers: int, capacity: int, keep: Keep) -> int:
    """For the matrices. Sparse ones are copied once to be handed out, and once to be searched."""
    kept = _entries_kept(layers, capacity, keep)
    return layers * capacity * (4 * capacity if kept is None else 3 * 8 * min(kept, capacity))


def _entries_kept(layers: int, capacity: int, keep: Keep) -> int | None:
    if keep == "auto":
        return None if 4 * layers * capacity**2 <= _MOST_DENSE_BYTES else _AUTO_KEEP
    return keep
