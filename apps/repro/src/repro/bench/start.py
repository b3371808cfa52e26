"""`flowtrust ask`, from start to exit, against a script that only loads the model and generates."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from repro.bench.measuring import Bench, Result, ratio, seconds

_PAIRS = 7
# It is spared the hub, as Flowtrust is.
_SCRIPT = """
import sys, torch
from transformers import AutoModelForCausalLM, AutoTokenizer
name, prompt, steps = sys.argv[1:]
tokenizer = AutoTokenizer.from_pretrained(name, local_files_only=True)
model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32, local_files_only=True)
inputs = tokenizer(prompt, return_tensors="pt")
tokens = model.generate(**inputs, do_sample=False, max_new_tokens=int(steps))
print(tokenizer.decode(tokens[0]))
"""


def against_script(bench: Bench) -> Iterator[Result]:
    run = partial(subprocess.run, check=True, capture_output=True)
    name, timings = bench.recipe.model, []
    for example in bench.one_per_passage[: 1 + _PAIRS]:
        verdict = bench.assessor.assess(example.question, example.passages)
        steps = str(int(verdict.features["probability_length"]) + 1)
        prompt = bench.generator[1].decode(bench.answerer.prompt(example).tokens)
        ask = [Path(sys.executable).with_name("flowtrust"), "ask", f"--model={name}"]
        ask += [f"--question={example.question}", f"--context={example.passages[0]}"]
        script = [sys.executable, "-c", _SCRIPT, name, prompt, steps]
        timings.append((seconds(partial(run, ask)), seconds(partial(run, script))))
    value, measured = ratio(timings[1:])  # the first pair warms the caches
    yield Result("A warm `flowtrust ask`", measured, "at most 1.25 x a plain script", value <= 1.25)
