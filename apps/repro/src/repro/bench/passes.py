"""A traced pass against a plain one."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from flow_attrib import layouts, trace
from scipy.stats import spearmanr

from repro.bench.measuring import Bench, Result, ratio, seconds


def exact(bench: Bench) -> Iterator[Result]:
    yield _against_plain(bench, "exact", 256, repeats=7)


def fast(bench: Bench) -> Iterator[Result]:
    yield _against_plain(bench, "fast", 2048, repeats=3)
    tokens, targets = bench.tokens(2048), range(2047, 1024, -128)
    both = (layouts(trace(bench.model, tokens, m).matrices, targets) for m in ("fast", "exact"))
    lowest = min(
        spearmanr(ours[: target + 1], theirs[: target + 1]).statistic
        for target, ours, theirs in zip(targets, *both, strict=True)
    )
    measured = f"{lowest:.4f}, the lowest of {len(targets)} positions"
    yield Result("Its layout's Spearman with exact", measured, "at least 0.99", lowest >= 0.99)


@torch.inference_mode()
def plain(model: Any, tokens: torch.Tensor) -> None:
    """The cheapest stock pass: fused attention, no cache, and logits for the last token only."""
    model(tokens[None].to(model.device), use_cache=False, logits_to_keep=1)


def _against_plain(bench: Bench, method: str, length: int, repeats: int) -> Result:
    model, tokens = bench.model, bench.tokens(length)
    trace(model, tokens[:64], method)
    traced, stock = partial(trace, model, tokens, method), partial(plain, model, tokens)
    value, measured = ratio([(seconds(traced), seconds(stock)) for _ in range(repeats)])
    work = f"Traced pass, `{method}`, {length:,} tokens"
    return Result(work, measured, "at most 1.5 x a plain pass", value <= 1.5)
