"""Packed layers against torch's other kernels, on the model's own weights."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Any, TypeAlias

import torch
from flow_attrib import can_pack
from flow_attrib.packed import PackedLinear
from flowtrust import Assessor, CalibrationWarning
from flowtrust.research.running import Models
from torch import Tensor
from torch.nn.functional import linear
from verifier.loading import fastest_dtype

from repro.bench.measuring import Bench, Result, ratio, seconds

Product: TypeAlias = Callable[[Tensor], Tensor]
_ROWS, _REPEATS, _LAYERS = (1, 4, 256, 2000), 5, 8


def _int8(weight: Tensor) -> Product:
    scales, zeros = weight.abs().amax(1).double() / 127, torch.zeros(len(weight), dtype=torch.long)
    rounded = torch.quantize_per_channel(weight, scales, zeros, 0, torch.qint8)
    packed = torch.ops.quantized.linear_prepack(rounded, None)
    return lambda x: torch.ops.quantized.linear_dynamic(x, packed, True)


def _onednn(dtype: torch.dtype, weight: Tensor) -> Product:
    operators: Any = torch.ops.mkldnn
    packed = operators._reorder_linear_weight(weight.to(dtype), 256)
    return lambda x: operators._linear_pointwise(x.to(dtype), packed, None, "none", [], "").float()


_KERNELS: dict[str, Callable[[Tensor], Product]] = {
    "FBGEMM float16": lambda weight: PackedLinear(weight, None, keep=False),
    "FBGEMM int8": _int8,
    "oneDNN float32": partial(_onednn, torch.float32),
    "oneDNN bfloat16": partial(_onednn, torch.bfloat16),
}


@torch.inference_mode()
def against_stock(bench: Bench) -> Iterator[Result]:
    """On enough layers that their weights come from memory, and not from the processor's cache."""
    if not can_pack() or bench.model.device.type != "cpu":
        yield Result("Matrix products", "not run: they need an x86 CPU with AVX2")
        return
    layers = [m.weight.float() for m in bench.model.modules() if type(m) is torch.nn.Linear]
    weights = layers[:-1][: 7 * _LAYERS]
    stock: list[Product] = [partial(linear, weight=weight) for weight in weights]
    for name, pack in _KERNELS.items():
        try:
            with warnings.catch_warnings(action="ignore"):  # torch has deprecated its int8
                ours = [pack(weight) for weight in weights]
        except RuntimeError:
            yield Result(f"Matrix products, {name}", "not supported by this processor")
            continue
        ratios = []
        for rows in _ROWS:
            inputs = [torch.randn(rows, weight.shape[1]) for weight in weights]
            times = (_seconds(ours, inputs) / _seconds(stock, inputs) for _ in range(_REPEATS))
            ratios.append(f"{median(times):.2f}")
        exact = stock[0](inputs[0])
        error = (ours[0](inputs[0]) - exact).norm() / exact.norm()
        measured = f"{' / '.join(ratios)} x float32 (n = {_REPEATS}); error {error:.0e}"
        yield Result(f"Products of {' / '.join(map(str, _ROWS))} rows, {name}", measured)


def on_whole_verdicts(bench: Bench) -> Iterator[Result]:
    """The model's own answer and its verdict, with packed weights and with each of torch's."""
    rows = [(x.question, x.passages) for x in bench.one_per_passage[: 1 + bench.pairs]]
    recipe, halves = bench.recipe, fastest_dtype(torch.device("cpu")) == torch.bfloat16
    for dtype in "float32", *["bfloat16"] * halves:
        models = Models(replace(recipe, dtype=dtype), bench.device, packed=False)
        plain = Assessor(*models.generator, reranker=models.explainer, template=recipe.template)
        packed = replace(bench).assessor  # a new one, which remembers no passage
        with warnings.catch_warnings(action="ignore", category=CalibrationWarning):
            timings = [
                (seconds(partial(packed.assess, *row)), seconds(partial(plain.assess, *row)))
                for row in rows
            ]
        work = f"A whole verdict with packed weights, over torch's {dtype}"
        yield Result(work, ratio(timings[1:])[1])


def _seconds(products: list[Product], inputs: list[Tensor]) -> float:
    pairs = zip(products, inputs, strict=True)
    return sum(seconds(partial(product, x)) for product, x in pairs)
