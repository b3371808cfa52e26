"""Peak memory: on a long prompt, and over many rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from flowtrust import Example

from repro.bench.measuring import Bench, Result, in_fresh_process, peak_memory, seconds

_TOKENS, _PASSAGES, _REPEATS = 6000, 30, 2


def long_prompt(bench: Bench) -> Iterator[Result]:
    """Each peak is that of a fresh process, from before it loads its models."""
    tokens, tokenizer = bench.tokens(_TOKENS * _REPEATS), bench.generator[1]
    examples = [
        replace(example, passages=tuple(map(tokenizer.decode, text.chunk(_PASSAGES))))
        for example, text in zip(bench.examples, tokens.chunk(_REPEATS), strict=False)
    ]

    def peaks(stock: bool) -> list[float]:
        works = (partial(_peak, one, stock) for one in examples)
        return [in_fresh_process(work, bench) for work in works]

    def listed(values: list[float]) -> str:
        return " and ".join(f"{value:.2f}" for value in values) + " GB"

    work = f"Peak memory, {_TOKENS:,} tokens"
    own, stock = peaks(stock=False), peaks(stock=True)
    met = all(ours <= theirs + 0.5 for ours, theirs in zip(own, stock, strict=True))
    measured = f"{listed(own)}, against {listed(stock)}"
    yield Result(f"{work}, its own answer", measured, "at most generation's and 0.5 GB", met)


def _peak(example: Example, stock: bool, bench: Bench) -> float:
    with peak_memory() as peak:
        if stock:
            bench.generate(example, 4)()
        else:
            bench.assessor.assess(example.question, example.passages)
    return peak()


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
