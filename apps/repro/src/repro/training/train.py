"""`repro train`: the stages in turn. A finished stage is kept, and a killed one goes on."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from flowtrust import FlowtrustError
from flowtrust.cli import terminal
from flowtrust.research.checking import ship_checker
from flowtrust.research.running import blaming, resolve_device
from verifier import BASES, Labelled, Verifier
from verifier.adapter import MANIFEST, SHIPPED
from verifier.training import Schedule

from repro.training.mix import STAGES, stage_rows
from repro.training.rows import development_sets
from repro.training.shipping import checker_for

_SCHEDULES = (
    Schedule(rate=6e-4, decay=0.15),
    Schedule(rate=5e-4, decay=0.8),
    Schedule(rate=2e-4, warmup=8, decay=0.8),
    Schedule(rate=3.5e-4, decay=0.8),
    Schedule(rate=5e-4, decay=0.7),
    Schedule(rate=8e-4, batch=16, decay=0.5, seed=1),
    Schedule(rate=5e-4, batch=16, decay=0.8),
)
_ENGLISH_STAGES = 0, 1, 2, 3
# The second stage is more of the first, and its time is better spent on other languages.
_STAGES_OF = {"multilingual": (0, 2, 3, 4, 5, 6)}
_STEPS_PER_LINE = 20


def train(
    name: str,
    data: Path,
    work: Path,
    device: str,
    stages: int | None = None,
    without: tuple[str, ...] = (),
) -> Path:
    """Returns the folder of the last stage's adapter."""
    if name not in BASES:
        raise FlowtrustError(f"There is no verifier '{name}'; choose from {', '.join(BASES)}.")
    if unknown := set(without).difference(*STAGES):
        raise FlowtrustError(f"No stage has the set '{min(unknown)}'.")
    place = resolve_device(device)
    verifier = Verifier(BASES[name], device=place)
    for stage in _STAGES_OF.get(name, _ENGLISH_STAGES)[:stages]:
        folder = work / "-without-".join([name, *without]) / f"stage-{stage + 1}"
        rows = partial(stage_rows, stage, data, without)
        verifier = trained(verifier, rows, _SCHEDULES[stage], folder)
    return folder


def trained(
    verifier: Verifier, rows: Callable[[], Sequence[Labelled]], schedule: Schedule, folder: Path
) -> Verifier:
    """The verifier after one pass over the rows, which is made only if `folder` lacks it."""
    if not (folder / MANIFEST).exists():
        folder.mkdir(parents=True, exist_ok=True)
        labelled, checkpoint = rows(), folder / "checkpoint.pt"
        with blaming("bad_input"):
            report = _reporter(folder.name)
            verifier.fit(labelled, schedule, checkpoint=checkpoint, report=report).save(folder)
        checkpoint.unlink(missing_ok=True)
    return Verifier.from_pretrained(folder, device=verifier.device)


def ship(name: str, folder: Path, data: Path, cache: Path, device: str) -> None:
    """The adapter and its checker are replaced together, after all the work is done."""
    checker = checker_for(str(folder), development_sets(name), data, cache, device)
    Verifier.from_pretrained(folder).save(SHIPPED / name)
    ship_checker(checker, name)


def _reporter(stage: str) -> Callable[[int, int, float], None]:
    losses, began = [], time.monotonic()

    def report(step: int, steps: int, loss: float) -> None:
        losses.append(loss)
        if step % _STEPS_PER_LINE == 0 or step == steps:
            mean, minutes = sum(losses) / len(losses), (time.monotonic() - began) / 60
            terminal.errors.print(
                f"{stage}, step {step} of {steps}: loss {mean:.3f}, {minutes:.1f} min"
            )
            losses.clear()

    return report
