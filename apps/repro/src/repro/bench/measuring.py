"""Clocks and memory gauges, and the models that the benchmarks share."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from threading import Event, Thread
from typing import Any, TypeVar

import psutil
import torch
from flowtrust import Assessor, Example
from flowtrust.research.running import Models, Recipe
from flowtrust.research.tracing import Answerer

from repro.bench.retrieving import one_per_passage

T = TypeVar("T")


@dataclass(frozen=True)
class Result:
    work: str
    measured: str
    target: str = ""
    met: bool | None = None

    @property
    def outcome(self) -> str:
        return {None: "", True: "yes", False: "NO"}[self.met]


@dataclass
class Bench:
    """`generator` is the stock model, and `assessor` is Flowtrust as its users load it."""

    recipe: Recipe
    device: str
    examples: Sequence[Example]
    polygraph: Path | None = None
    pairs: int = 20
    data: Path | None = None

    @cached_property
    def generator(self) -> tuple[Any, Any]:
        return Models(self.recipe, self.device, packed=False).generator

    @property
    def model(self) -> Any:
        return self.generator[0]

    @cached_property
    def assessor(self) -> Assessor:
        recipe = self.recipe
        assessor = Assessor.from_pretrained(
            recipe.model, device=self.device, template=recipe.template, reranker=recipe.reranker
        )
        assessor.assess("What is warm?", "This call compiles the kernels. It is not timed.")
        return assessor

    @cached_property
    def answerer(self) -> Answerer:
        return Answerer(*self.generator, self.recipe)

    @property
    def one_per_passage(self) -> list[Example]:
        return one_per_passage(self.examples)

    def generate(self, example: Example, steps: int) -> Callable[[], object]:
        """Stock greedy generation of that many tokens, ready to be timed."""
        ids = torch.tensor([self.answerer.prompt(example).tokens], device=self.model.device)
        options = {"do_sample": False, "max_new_tokens": steps, "pad_token_id": 0}
        return partial(self.model.generate, ids, attention_mask=torch.ones_like(ids), **options)

    def tokens(self, count: int) -> torch.Tensor:
        """That many tokens of real text."""
        text = "\n\n".join(example.passages[0] for example in self.one_per_passage)
        ids = torch.tensor(self.generator[1](text, verbose=False)["input_ids"])
        return ids.repeat(count // len(ids) + 1)[:count]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def ratio(pairs: Sequence[tuple[float, float]]) -> tuple[float, str]:
    """The median ratio of (ours, theirs) timings taken in turn, and words that give its range."""
    ratios = [ours / theirs for ours, theirs in pairs]
    ours, theirs = (median(side) for side in zip(*pairs, strict=True))
    middle = median(ratios)
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}, n = {len(ratios)}"
    return middle, f"{middle:.2f} x ({spread}); {_duration(ours)} against {_duration(theirs)}"


def _duration(time: float) -> str:
    return f"{time:.2f} s" if time >= 1 else f"{time * 1000:.0f} ms"


@contextmanager
def peak_memory() -> Iterator[Callable[[], float]]:
    """Yields a reader of the largest resident size so far, in GB, sampled every 5 ms."""
    process, stop = psutil.Process(), Event()
    peak = [process.memory_info().rss]

    def watch() -> None:
        while not stop.wait(0.005):
            peak[0] = max(peak[0], process.memory_info().rss)

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield lambda: peak[0] / 1e9
    finally:
        stop.set()
        watcher.join()


def in_fresh_process(work: Callable[[Bench], T], bench: Bench) -> T:
    """So that memory which earlier work left with the allocator can't hide a peak."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, Bench(bench.recipe, bench.device, bench.examples)).result()
