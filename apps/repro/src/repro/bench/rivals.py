"""A verdict against the paper's own recipe, and against semantic entropy."""

import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from flowtrust import Example, FlowtrustError
from flowtrust.research.running import Models

from repro.bench.measuring import Bench, Result, ratio, seconds
from repro.bench.paper_recipe import paper_recipe

_QUESTIONS = 3


def against_paper(bench: Bench) -> Iterator[Result]:
    explainer = Models(bench.recipe, bench.device, packed=False).explainer

    def theirs(example: Example) -> float:
        verdict = bench.assessor.assess(example.question, example.passages)
        prompt, length = bench.answerer.prompt(example), verdict.features["probability_length"]
        work = partial(paper_recipe, bench.model, explainer, example, prompt.tokens, int(length))
        return seconds(work)

    factor, measured = _cost(bench, theirs)
    yield Result("The paper's recipe", measured, "at least 20 x a verdict", factor >= 20)


def against_polygraph(bench: Bench) -> Iterator[Result]:
    work, target = "lm-polygraph's semantic entropy", "more than a verdict"
    if (python := bench.polygraph) is None:
        yield Result(work, "not run: pass --polygraph", target)
        return

    def theirs(example: Example) -> float:
        prompt = bench.generator[1].decode(bench.answerer.prompt(example).tokens)
        script = Path(__file__).with_name("polygraph.py")
        arguments = [bench.recipe.model, prompt, str(bench.answerer.max_new_tokens)]
        done = subprocess.run([python, "-I", script, *arguments], capture_output=True, text=True)
        if done.returncode:
            raise FlowtrustError(f"lm-polygraph failed: {done.stderr.strip().splitlines()[-1]}")
        return float(done.stdout.split()[-1])

    factor, measured = _cost(bench, theirs)
    yield Result(work, measured, target, factor > 1)


def _cost(bench: Bench, theirs: Callable[[Example], float]) -> tuple[float, str]:
    def ours(example: Example) -> float:
        bench.assessor.forget()  # nothing is reused, not even the template's own tokens
        return seconds(partial(bench.assessor.assess, example.question, example.passages))

    return ratio([(theirs(one), ours(one)) for one in bench.one_per_passage[:_QUESTIONS]])
