"""`flowtrust ask`: one verdict."""

import json
from pathlib import Path

from rich.console import Console

from flowtrust.assessor import Assessor
from flowtrust.cli import display, terminal
from flowtrust.cli.options import Settings
from flowtrust.errors import BadRow, FlowtrustError
from flowtrust.example import Example
from flowtrust.files.outputs import replacing
from flowtrust.runs.resuming import Workers
from flowtrust.verdict import Verdict


def ask(example: Example, settings: Settings, as_json: bool, html: Path | None = None) -> None:
    with terminal.progress("Loading the models and answering"):
        verdict = _plain(example, settings) if html is None else _reported(example, settings, html)
    if as_json:
        print(json.dumps(verdict.to_dict(), ensure_ascii=False))
    else:
        display.show(verdict, example.passages, Console(highlight=False, soft_wrap=True))


def _plain(example: Example, settings: Settings) -> Verdict:
    decider = settings.decider()
    [result] = Workers(settings.device).extract(decider.recipe, [example])
    if isinstance(result, BadRow):
        raise FlowtrustError(result.error)
    return decider.decide(result, settings.max_risk, settings.confidence_level)


def _reported(example: Example, settings: Settings, html: Path) -> Verdict:
    """Only an Assessor's verdicts keep what the report draws."""
    recipe = settings.decider().recipe
    if html.is_dir() or not html.parent.is_dir():
        raise FlowtrustError(
            f"Can't write the report to {html}; name a file in a folder that exists."
        )
    # Opened first, so that a place which can't be written is found before the models load.
    with replacing(html) as stream:
        assessor = Assessor.from_pretrained(
            device=settings.device, calibrator=settings.calibrator, **vars(recipe)
        )
        [verdict] = assessor.assess_many(
            [example], max_risk=settings.max_risk, confidence_level=settings.confidence_level
        )
        stream.write(verdict.to_html().encode())
    return verdict
