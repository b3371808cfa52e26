"""`repro train`: the stages in turn. A finished stage is kept, and a killed one goes on."""

import time
from collections.abc import Callable
from pathlib import Path

from flowtrust.cli import terminal
from verifier import BASES, Verifier
from verifier.adapter import MANIFEST
from verifier.training import Schedule

from repro.training.mix import STAGES, stage_rows

# The rate stays high until the last stages, so that each can go on from the one before.
_SCHEDULES = (Schedule(rate=6e-4, decay=0.15),)
_STEPS_PER_LINE = 20


def train(
    name: str, data: Path, work: Path, device: str, without: tuple[str, ...] = ()
) -> Verifier:
    verifier = Verifier(BASES[name], device=device)
    for stage, schedule in zip(range(len(STAGES)), _SCHEDULES, strict=True):
        folder = work / "-without-".join([name, *without]) / f"stage-{stage + 1}"
        if (folder / MANIFEST).exists():
            verifier = Verifier.from_pretrained(folder, device=device)
            continue
        folder.mkdir(parents=True, exist_ok=True)
        rows, checkpoint = stage_rows(stage, data, without), folder / "checkpoint.pt"
        verifier = verifier.fit(rows, schedule, checkpoint=checkpoint, report=_reporter(stage))
        verifier.save(folder)
        checkpoint.unlink(missing_ok=True)
    return verifier


def _reporter(stage: int) -> Callable[[int, int, float], None]:
    losses, began = [], time.monotonic()

    def report(step: int, steps: int, loss: float) -> None:
        losses.append(loss)
        if step % _STEPS_PER_LINE == 0 or step == steps:
            mean, minutes = sum(losses) / len(losses), (time.monotonic() - began) / 60
            terminal.errors.print(
                f"Stage {stage + 1}, step {step} of {steps}: loss {mean:.3f}, {minutes:.1f} min"
            )
            losses.clear()

    return report
