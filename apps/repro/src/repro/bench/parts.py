"""`repro bench`: what trust costs, as ratios measured side by side in one run."""

import platform
from collections.abc import Sequence
from pathlib import Path

import torch
from flowtrust import FlowtrustError
from flowtrust.cli import terminal

from repro.bench import passes, verdicts
from repro.bench.measuring import Bench
from repro.data import Question
from repro.reporting.tables import table
from repro.study.lab import Lab

PARTS = {
    "exact": passes.exact,
    "fast": passes.fast,
    "memory": passes.memory,
    "verdict": verdicts.against_generation,
    "paper": verdicts.against_paper,
    "polygraph": verdicts.against_polygraph,
    "scaling": verdicts.scaling,
}


def run(
    lab: Lab, questions: Sequence[Question], only: Sequence[str], polygraph: Path | None
) -> None:
    if unknown := set(only) - set(PARTS):
        raise FlowtrustError(f"There is no part '{min(unknown)}'; choose from {', '.join(PARTS)}.")
    bench = Bench(
        lab.recipe, lab.workers.device, [question.example for question in questions], polygraph
    )
    results = []
    for name in only or PARTS:
        for result in PARTS[name](bench):
            terminal.errors.print(f"{result.work}: {result.measured}")
            results.append([result.work, result.measured, result.target, result.outcome])
    machine = (
        f"{lab.recipe.model} in {lab.recipe.dtype} on {bench.model.device}, {platform.machine()} "
        f"({torch.backends.cpu.get_cpu_capability()}), {torch.get_num_threads()} threads, "
        f"torch {torch.__version__}; questions from {questions[0].dataset}."
    )
    lab.publish("bench", f"{machine}\n\n{table(['Work', 'Measured', 'Target', 'Met'], results)}")
