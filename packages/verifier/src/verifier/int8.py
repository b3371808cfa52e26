"""Linear layers that multiply in 8-bit integers, with oneDNN."""

import torch
from jaxtyping import Float
from torch import Tensor, nn

_LARGEST = 126  # not 127, since dividing in bfloat16 can round a value up
_ZERO = 128  # oneDNN is fast only if the inputs are unsigned


def is_fast(device: torch.device) -> bool:
    """Without VNNI, the processor's 16-bit partial sums can overflow."""
    allowed = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return device.type == "cpu" and allowed and torch.cpu._is_vnni_supported()


class Int8Linear(nn.Module):
    """Each output and each token has its own scale, so no token depends on the rest of a batch."""

    def __init__(self, weight: Float[Tensor, "out in"], bias: Float[Tensor, " out"]) -> None:
        super().__init__()
        rounded, scales = _rounded(weight)
        self._weight = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)
        self._scales, self._bias = scales.flatten().float(), bias
        self._zeros = torch.zeros(len(weight), dtype=torch.long)

    def forward(self, x: Float[Tensor, "token in"]) -> Float[Tensor, "token out"]:
        rounded, scales = _rounded(x)
        inputs = rounded.add_(_ZERO).to(torch.uint8), 1.0, _ZERO
        weights = self._weight, self._scales, self._zeros, None
        y = torch.ops.onednn.qlinear_pointwise(*inputs, *weights, 1.0, 0, x.dtype, "none", [], "")
        return torch.addcmul(self._bias, y, scales, out=y)


def _rounded(x: Float[Tensor, "row size"]) -> tuple[Tensor, Float[Tensor, "row 1"]]:
    scales = x.abs().amax(1, keepdim=True).div_(_LARGEST).clamp_(min=1e-12)
    return (x / scales).round_(), scales
