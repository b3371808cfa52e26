"""`flowtrust ask`: one verdict."""

import json
from contextlib import nullcontext
from pathlib import Path

from rich.console import Console

from flowtrust.cli import terminal
from flowtrust.cli.display import show
from flowtrust.cli.options import Options
from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.files.outputs import replacing
from flowtrust.pipeline import Pipeline


def ask(example: Example, options: Options, as_json: bool, html: Path | None = None) -> None:
    pipeline = Pipeline(*options.open())
    if html is not None and (html.is_dir() or not html.parent.is_dir()):
        raise FlowtrustError(
            f"Can't write the report to {html}; name a file in a folder that exists."
        )
    # Opened first, so that a place which can't be written is found before the models load.
    with replacing(html) if html else nullcontext() as report:
        with terminal.progress("Loading the models and answering"):
            detail = options.detail(pipeline.calibrator, view=html is not None)
            [verdict] = pipeline.results(
                [example], options.max_risk, options.confidence_level, detail
            )
        if isinstance(verdict, FlowtrustError):
            raise verdict
        if report:
            report.write(verdict.to_html().encode())
    if as_json:
        print(json.dumps(verdict.to_dict(), ensure_ascii=False))
    else:
        show(verdict, example.passages, Console(highlight=False, soft_wrap=True))
