"""Everything that determines some rows of one layer's contribution matrix."""

from dataclasses import dataclass, replace
from functools import cached_property

import torch
from jaxtyping import Float
from torch import Tensor
from torch.nn.functional import pad

from flow_attrib.attention import Attention
from flow_attrib.packed import PackedLinear
from flow_attrib.simd import LANES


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
    # Where the model holds W_O packed: that layer, and any gain that follows it.
    packed: tuple[PackedLinear, Tensor | None] | None = None
    # Whether another library's quantised layer applies W_O. It may round its inputs to 8 bits.
    quantised: bool = False

    def weights(self, rows: slice) -> Float[Tensor, "head block source"]:
        """scale_i A^h_ij."""
        weights = self.attention.weights(rows)
        return weights if self.scale is None else weights * self.scale[rows, None]

    def through_output(self, vectors: Float[Tensor, "row width"]) -> Float[Tensor, "row head size"]:
        """(W_O^h)^T of each vector, for every head."""
        if self.packed is None:
            flat = vectors @ self.output.flatten(0, 1).T
        else:
            layer, gain = self.packed
            flat = layer.transposed(vectors if gain is None else vectors * gain)
        return torch.unflatten(flat, 1, self.output.shape[:2])

    def band(self, rows: slice) -> "Layer":
        """The same terms for a run of the rows."""
        if rows.start == 0 and rows.stop >= len(self.y):
            return self
        whole, end = self.attention, self.attention.start + min(rows.stop, len(self.y))
        key, value = whole.key[:, :end], whole.value[:, :end]
        attention = replace(whole, query=whole.query[:, rows], key=key, value=value, kept={})
        scale = None if self.scale is None else self.scale[rows]
        return replace(self, attention=attention, x=self.x[rows], y=self.y[rows], scale=scale)

    @cached_property
    def output_panels(self) -> Float[Tensor, "head panel size lane"]:
        """`output` cut along its width into contiguous panels of one vector, for the CPU kernel."""
        extra = -self.y.shape[1] % LANES
        output = pad(self.output, (0, extra)) if extra else self.output
        return torch.unflatten(output, 2, (-1, LANES)).transpose(1, 2).contiguous()

    def adds_up(self) -> bool:
        """Whether the last row's shares and the bias sum to the model's own y, to its rounding."""
        last = slice(len(self.y) - 1, len(self.y))
        mixed = self.attention.mix(self.weights(last)).flatten()
        update = mixed @ self.output.flatten(0, 1)
        if self.bias is not None:
            update += self.bias if self.scale is None else self.bias * self.scale[-1]
        x, y, epsilon = self.x[-1], self.y[-1], torch.finfo(self.attention.value.dtype).eps
        # Each channel is allowed its own rounding. Large models have a few in the thousands, whose
        # rounding would hide a whole wrong update if it were allowed to the others too.
        excess = ((x + update - y).abs() - 2 * epsilon * (x.abs() + y.abs())).clamp(min=0)
        error, size = torch.linalg.vector_norm(torch.stack([excess, update]), dim=1).tolist()
        precision = 0.1 if self.quantised else max(1e-3, 3 * epsilon)
        if error > precision * size:
            # A product errs in proportion to what it would be if none of its terms cancelled.
            size = float(mixed.norm() * self.output.norm()) / len(mixed) ** 0.5
        return bool(error <= precision * size)
