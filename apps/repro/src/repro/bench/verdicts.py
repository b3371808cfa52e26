"""Whole verdicts against stock generation of the same answers."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pkgutil import resolve_name
from statistics import median
from time import perf_counter
from typing import Any
from unittest.mock import patch

from flowtrust import Example

from repro.bench.measuring import Bench, Result, ratio, seconds
from repro.bench.retrieving import among_others

_STAGES = {
    "the model's passes": "flow_attrib.capture.Capture.extend",
    "contribution matrices": "flow_attrib.capture.Capture._settle_layer",
    "emergence and layouts": "flowtrust.tracing.answerer.follow",
    "Shapley relevance": "relevance_shapley.Explainer.explain",
    "the verifier": "verifier.Verifier.verify",
}


def one_passage(bench: Bench) -> Iterator[Result]:
    examples = bench.one_per_passage[: bench.pairs]
    yield from _against_generation(bench, examples, "one passage", {False: 1.2, True: 1.0})


def ten_passages(bench: Bench) -> Iterator[Result]:
    examples = [among_others(one, bench.examples, 10) for one in bench.one_per_passage]
    yield from _against_generation(
        bench, examples[: bench.pairs], "ten passages", {False: 1.6, True: 1.2}
    )


def _against_generation(
    bench: Bench, examples: Sequence[Example], name: str, targets: dict[bool, float]
) -> Iterator[Result]:
    """`targets` is by `brief`. Of earlier verdicts, only the template's own rows are reused."""
    assessor = bench.assessor
    bench.generate(examples[0], 2)()
    timings: dict[bool, list[tuple[float, float]]] = {brief: [] for brief in targets}
    stages = {brief: dict.fromkeys(_STAGES, 0.0) for brief in targets}
    for example in examples:
        ours = {}
        for brief in targets:
            # Or the second verdict would inherit the passages' rows from the first.
            assessor.assess("Who built it?", "Odo built it.", brief=brief)
            with _timing(stages[brief]):
                start = perf_counter()
                verdict = assessor.assess(example.question, example.passages, brief=brief)
                ours[brief] = perf_counter() - start
        # One token more than the answer has: the one that ends it.
        steps = min(int(verdict.features["probability_length"]) + 1, bench.answerer.max_new_tokens)
        stock = seconds(bench.generate(example, steps))
        for brief in targets:
            timings[brief].append((ours[brief], stock))
    tokens = median(len(bench.answerer.prompt(example).tokens) for example in examples)
    for brief, most in targets.items():
        value, measured = ratio(timings[brief])
        work = f"A {'brief ' * brief}verdict, {name} ({tokens:,.0f} tokens)"
        yield Result(work, measured, f"at most {most} x generation", value <= most)
        total = sum(ours for ours, _ in timings[brief])
        shares = (f"{stage} {spent / total:.0%}" for stage, spent in stages[brief].items())
        yield Result("- of which", ", ".join(shares))


@contextmanager
def _timing(spent: dict[str, float]) -> Iterator[None]:
    """Adds each stage's time to `spent`, less that of the stages that it calls."""

    def timed(stage: str, function: Any, *arguments: Any) -> Any:
        start, before = perf_counter(), sum(spent.values())
        result = function(*arguments)
        spent[stage] += perf_counter() - start - (sum(spent.values()) - before)
        return result

    with ExitStack() as stack:
        for stage, name in _STAGES.items():
            call = partial(timed, stage, resolve_name(name))
            stack.enter_context(patch(name, lambda *given, call=call: call(*given)))
        yield
