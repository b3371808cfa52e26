"""`repro bench`: what trust costs, as ratios measured side by side in one run."""

import platform
from collections.abc import Sequence
from pathlib import Path

import torch
from flowtrust import FlowtrustError
from flowtrust.cli import terminal
from flowtrust.research.running import resolve_device

from repro.bench import (
    agreement,
    checker,
    kernels,
    memory,
    passes,
    proxy,
    rivals,
    serving,
    start,
    verdicts,
    ways,
)
from repro.bench.measuring import Bench
from repro.data import Question
from repro.reporting.tables import table
from repro.study.lab import Lab

PARTS = {
    "verdict": verdicts.one_passage,
    "passages": verdicts.ten_passages,
    "checker": checker.against_encoder,
    "uses": checker.in_other_uses,
    "ways": ways.against_python,
    "service": serving.under_load,
    "proxy": proxy.against_direct,
    "memory": memory.long_prompt,
    "start": start.against_script,
    "kernels": kernels.against_stock,
    "packing": kernels.on_whole_verdicts,
    "exact": passes.exact,
    "fast": passes.fast,
    "paper": rivals.against_paper,
    "polygraph": rivals.against_polygraph,
    "scaling": memory.scaling,
}


def run(
    lab: Lab, questions: Sequence[Question], only: Sequence[str], polygraph: Path | None
) -> None:
    parts = PARTS | {"agreement": lambda _: agreement.against_stock(lab)}
    if unknown := set(only) - set(parts):
        raise FlowtrustError(f"There is no part '{min(unknown)}'; choose from {', '.join(parts)}.")
    examples = [question.example for question in questions]
    bench = Bench(lab.recipe, lab.workers.device, examples, polygraph, data=lab.data)
    results = []
    for name in only or parts:
        for result in parts[name](bench):
            terminal.errors.print(f"{result.work}: {result.measured}")
            results.append([result.work, result.measured, result.target, result.outcome])
    machine = (
        f"{lab.recipe.model} in {lab.recipe.dtype} on {resolve_device(lab.workers.device)}, "
        f"{platform.machine()} ({torch.backends.cpu.get_cpu_capability()}), "
        f"{torch.get_num_threads()} threads, torch {torch.__version__}; "
        f"questions from {questions[0].dataset}."
    )
    lab.publish("bench", f"{machine}\n\n{table(['Work', 'Measured', 'Target', 'Met'], results)}")
