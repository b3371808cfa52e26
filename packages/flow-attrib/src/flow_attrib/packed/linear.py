"""A linear layer whose weights are packed as 16-bit integers."""

from functools import cached_property

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import pad

from flow_attrib.compiling import threads
from flow_attrib.packed import integers
from flow_attrib.simd import LANES
from flow_attrib.tile import TILE

_OUTPUTS = LANES * integers.ABREAST  # that the kernel computes together


class PackedLinear(nn.Module):
    """x W^T + b in float32, to a few parts in 10,000 at worst. It has no gradients.

    Args:
        keep: Hold on to the float weights too, for a caller that reads them often.
    """

    def __init__(self, weight: Float[Tensor, "out width"], bias: Tensor | None, keep: bool) -> None:
        super().__init__()
        self.out_features, self.in_features = weight.shape
        self.bias, self._kept = bias, weight.detach() if keep else None
        self._panels, self._scales = integers.in_panels(weight.detach().contiguous().numpy())
        offsets = torch.zeros(len(weight), dtype=torch.float32) if bias is None else bias.detach()
        self._offsets = pad(offsets, (0, -len(weight) % _OUTPUTS)).numpy()

    @property
    def weight(self) -> Float[Tensor, "out width"]:
        """The weights that were kept, or else those that the integers stand for."""
        if self._kept is not None:
            return self._kept
        pairs, scales = (
            torch.from_numpy(p).mT.flatten(0, 1).contiguous() for p in (self._panels, self._scales)
        )
        own = (slice(self.out_features), slice(self.in_features))
        return pairs.view(torch.int16)[own] * scales.repeat_interleave(integers.BLOCK, 1)[own]

    @cached_property
    def transposed(self) -> "PackedLinear":
        """The layer that computes x W, packed when it is first needed."""
        return PackedLinear(self.weight.T, None, keep=False)

    def forward(self, x: Float[Tensor, "*batch width"]) -> Float[Tensor, "*batch out"]:
        if x.shape[-1] != self.in_features:
            raise ValueError(f"Expected inputs of width {self.in_features}, got {x.shape[-1]}.")
        rows = np.ascontiguousarray(x.numpy(force=True), np.float32).reshape(-1, self.in_features)
        out = torch.empty(*x.shape[:-1], len(self._offsets), dtype=torch.float32)
        flat = out.numpy().reshape(len(rows), len(self._offsets))
        pairs, scales = integers.rounded(rows, TILE)
        integers.product(pairs, scales, self._panels, self._scales, self._offsets, flat, threads())
        return out[..., : self.out_features].contiguous()
