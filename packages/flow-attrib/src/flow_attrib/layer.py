"""Everything that determines some rows of one layer's contribution matrix."""

from dataclasses import dataclass

import torch
from jaxtyping import Float
from torch import Tensor

from flow_attrib.attention import Attention


@dataclass(frozen=True)
class Layer:
    """The terms of a_ij = [i = j] x_i + scale_i sum_h A^h_ij W_O^h v^h_j, in float32.

    `x` is the residual stream entering the layer and `y` the model's own stream after attention.
    Where a norm follows attention, its gain is folded into `output` and `bias`, and `scale` is the
    factor that each row's whole output got.
    """

    attention: Attention
    x: Float[Tensor, "row width"]
    y: Float[Tensor, "row width"]
    output: Float[Tensor, "head size width"]
    bias: Float[Tensor, " width"] | None = None
    scale: Float[Tensor, " row"] | None = None

    def weights(self, rows: slice) -> Float[Tensor, "head block source"]:
        """scale_i A^h_ij."""
        weights = self.attention.weights(rows)
        return weights if self.scale is None else weights.mul_(self.scale[rows, None])

    def project(
        self, columns: slice | Tensor, out: Float[Tensor, "column head padded"]
    ) -> Float[Tensor, "column head padded"]:
        """Write W_O^h v^h_j for the chosen tokens into `out`, whose last axis may be padded."""
        heads, _, width = self.output.shape
        value = self.attention.value[:, columns].float()
        value = value.repeat_interleave(heads // len(value), 0)
        torch.bmm(value, self.output, out=out[:, :, :width].transpose(0, 1))
        return out

    def adds_up(self) -> bool:
        """Whether the last row's shares and the bias sum to the model's own y, to its rounding."""
        last = slice(len(self.y) - 1, len(self.y))
        update = self.attention.mix(self.weights(last)).flatten() @ self.output.flatten(0, 1)
        if self.bias is not None:
            update += self.bias if self.scale is None else self.bias * self.scale[-1]
        x, y = self.x[-1], self.y[-1]
        rounding = 2 * torch.finfo(self.attention.value.dtype).eps * (x.norm() + y.norm())
        return bool((x + update - y).norm() <= rounding + 1e-3 * update.norm())
