"""A linear layer that holds its weights in float16, and multiplies in float32 with FBGEMM."""

import math
from functools import cached_property

import torch
from jaxtyping import Float
from torch import Tensor, nn

_TOP = 15  # weights are scaled to just under 2 to this power, since float16 ends at 65,504


class PackedLinear(nn.Module):
    """x W^T + b in float32. It has no gradients.

    Weights that were trained in half precision keep their values. Others keep 11 bits.

    Args:
        keep: Hold on to the float32 weights too, for a caller that reads them often.
    """

    def __init__(self, weight: Float[Tensor, "out width"], bias: Tensor | None, keep: bool) -> None:
        super().__init__()
        self.out_features, self.in_features = weight.shape
        self.bias, self._kept = bias, weight.detach() if keep else None
        largest = float(weight.detach().abs().max())
        # FBGEMM would clip a weight that is not finite, so the scale passes the fault on.
        self._scale = 2.0 ** (math.frexp(largest)[1] - _TOP) if math.isfinite(largest) else math.nan
        scaled = (weight.detach() / self._scale).contiguous()
        self._packed = torch.ops.quantized.linear_prepack_fp16(scaled, None)

    @property
    def weight(self) -> Float[Tensor, "out width"]:
        """The weights that were kept, or else the packed ones."""
        if self._kept is not None:
            return self._kept
        scaled: Tensor = torch.ops.quantized.linear_unpack_fp16(self._packed)[0]
        return scaled.mul_(self._scale)

    @cached_property
    def transposed(self) -> "PackedLinear":
        """The layer that computes x W, packed when it is first needed."""
        return PackedLinear(self.weight.T, None, keep=False)

    def forward(self, x: Float[Tensor, "*batch width"]) -> Float[Tensor, "*batch out"]:
        if x.shape[-1] != self.in_features:
            raise ValueError(f"Expected inputs of width {self.in_features}, got {x.shape[-1]}.")
        rows = x.detach().float().reshape(-1, self.in_features)
        out: Tensor = torch.ops.quantized.linear_dynamic_fp16(rows, self._packed).mul_(self._scale)
        if self.bias is not None:
            out += self.bias.detach()
        return out.view(*x.shape[:-1], self.out_features)
