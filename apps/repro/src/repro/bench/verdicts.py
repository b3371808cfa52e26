"""A whole default verdict against plain generation, the paper's recipe and semantic entropy."""

import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from statistics import median
from time import perf_counter
from typing import Any
from unittest.mock import patch

import torch
from flowtrust import Example, FlowtrustError
from flowtrust.research import load_explainer

from repro.bench.measuring import Bench, Result, in_fresh_process, peak_memory, ratio, seconds
from repro.bench.paper_recipe import paper_recipe

_QUESTIONS = 9
_STAGES = {
    "the model's passes, with rivals": "flow_attrib.capture.Capture.extend",
    "contribution matrices": "flow_attrib.capture.Capture.settle",
    "emergence and layouts": "flowtrust.tracing.answerer.follow",
    "Shapley relevance": "relevance_shapley.Explainer.explain",
    "features and evidence": "flowtrust.signals.extractor.summarise",
    "calibrator": "flowtrust.pipeline.decide",
}


def against_generation(bench: Bench) -> Iterator[Result]:
    """In service the template's own rows are kept from the last verdict; a first one lacks them."""
    served, first, stages = [], [], dict.fromkeys(_STAGES, 0.0)
    assessor = bench.assessor
    for example in bench.one_per_passage[1 : 1 + _QUESTIONS]:
        with _timing(stages):
            start = perf_counter()
            verdict = assessor.assess(example.question, example.passages)
            ours = perf_counter() - start
        ids = torch.tensor([bench.answerer.prompt(example).tokens], device=bench.model.device)
        # One token more than the answer has: the one that ends it.
        steps = int(verdict.features["probability_length"]) + 1
        options = {"do_sample": False, "max_new_tokens": steps, "pad_token_id": 0}
        generate = partial(
            bench.model.generate, ids, attention_mask=torch.ones_like(ids), **options
        )
        plain = seconds(generate)
        served.append((ours, plain))
        first.append((_verdict_seconds(bench, example), plain))
    target, total = "at most 2 x generation", sum(ours for ours, _ in served)
    value, measured = ratio(served)
    yield Result("A verdict on an unseen passage", measured, target, value <= 2)
    for stage in _STAGES:
        yield Result(f"- {stage}", f"{stages[stage] / total:.1%} of the verdict")
    value, measured = ratio(first)
    yield Result("The same, with the template unseen too", measured, target, value <= 2)


def against_paper(bench: Bench) -> Iterator[Result]:
    example = bench.one_per_passage[0]
    prompt = bench.answerer.prompt(example).tokens
    verdict = bench.assessor.assess(example.question, example.passages)
    length = int(verdict.features["probability_length"])
    explainer = load_explainer(bench.recipe, bench.device)
    theirs = seconds(partial(paper_recipe, bench.model, explainer, example, prompt, length))
    factor, measured = _speed_up(bench, example, theirs)
    measured += f" ({len(prompt)} + {length} tokens)"
    yield Result("Against the paper's recipe", measured, "at least 20 x faster", factor >= 20)


def against_polygraph(bench: Bench) -> Iterator[Result]:
    work, example = "Against lm-polygraph's semantic entropy", bench.one_per_passage[0]
    if bench.polygraph is None:
        yield Result(work, "not run: pass --polygraph", "faster")
        return
    prompt = bench.generator[1].decode(bench.answerer.prompt(example).tokens)
    script = Path(__file__).with_name("polygraph.py")
    arguments = [bench.recipe.model, prompt, str(bench.answerer.max_new_tokens)]
    done = subprocess.run(
        [bench.polygraph, "-I", script, *arguments], capture_output=True, text=True
    )
    if done.returncode:
        raise FlowtrustError(f"lm-polygraph failed: {done.stderr.strip().splitlines()[-1]}")
    factor, measured = _speed_up(bench, example, float(done.stdout.split()[-1]))
    yield Result(work, measured, "faster", factor > 1)


def scaling(bench: Bench) -> Iterator[Result]:
    (short, short_peak), (long, long_peak) = in_fresh_process(_streams, bench)
    measured = f"{long / short:.1f} x the time ({long:.0f} s); "
    measured += f"{long_peak:.2f} GB against {short_peak:.2f} GB"
    met = long / short <= 11 and long_peak <= 1.1 * short_peak
    yield Result("160 rows against 16", measured, "10 x the time, flat memory, within 10%", met)


def _streams(bench: Bench) -> list[tuple[float, float]]:
    """Seconds and peak GB for the 16 shortest rows streamed once, and then ten times over."""
    assessor, results = bench.assessor, []
    shortest = sorted(bench.examples, key=lambda example: len(example.passages[0]))[:16]

    def rows(rounds: int) -> Iterator[Example]:
        for _ in range(rounds):
            assessor.forget()
            yield from shortest

    for rounds in (1, 10):
        with peak_memory() as peak:
            verdicts = assessor.assess_many(rows(rounds))
            results.append((seconds(partial(sum, (1 for _ in verdicts))), peak()))
    return results


def _verdict_seconds(bench: Bench, example: Example) -> float:
    # Nothing is reused, not even the template's own tokens.
    bench.assessor.forget()
    return seconds(partial(bench.assessor.assess, example.question, example.passages))


def _speed_up(bench: Bench, example: Example, theirs: float) -> tuple[float, str]:
    ours = median(_verdict_seconds(bench, example) for _ in range(3))
    return (
        theirs / ours,
        f"{theirs / ours:.1f} x faster, n = 1; {ours:.2f} s against {theirs:.1f} s",
    )


@contextmanager
def _timing(spent: dict[str, float]) -> Iterator[None]:
    def timed(stage: str, function: Any) -> Any:
        def call(*arguments: Any) -> Any:
            start = perf_counter()
            result = function(*arguments)
            spent[stage] += perf_counter() - start
            return result

        return call

    with ExitStack() as stack:
        for stage, name in _STAGES.items():
            stack.enter_context(patch(name, timed(stage, resolve_name(name))))
        yield
