"""The `repro` command. Work is imported inside each command, so that --help is instant."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from flowtrust import FlowtrustError, terminal
from flowtrust.cli import Device, Judge, Ray

if TYPE_CHECKING:
    from repro.data import Question
    from repro.lab import Lab

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)

Data = Annotated[Path | None, typer.Option(help="A folder of data files. By default, the hub.")]
Out = Annotated[
    Path | None, typer.Option(help="For tables, plots and the cache. By default runs/.")
]
Model = Annotated[str | None, typer.Option(help="The generator. By default SmolLM2-360M.")]
Count = Annotated[int, typer.Option(min=12, help="How many questions.")]


@app.callback(invoke_without_command=True)
def profile(
    context: typer.Context,
    profile: Annotated[str, typer.Option(help="quick (minutes) or cpu (hours).")] = "quick",
    data: Data = None,
    out: Out = None,
    model: Model = None,
    reranker: Annotated[str | None, typer.Option(help="A hub name or folder.")] = None,
    template: Annotated[str | None, typer.Option(help="The prompt's wording.")] = None,
    judge: Judge = "entailment",
    device: Device = "auto",
    ray: Ray = None,
    questions: Annotated[int | None, typer.Option(min=30, help="Another size for quick.")] = None,
    ship: Annotated[Path | None, typer.Option(help="Where cpu saves its calibrators.")] = None,
) -> None:
    """Reproduce Flowtrust's figures. With no command, run a profile; a killed run resumes."""
    if context.invoked_subcommand is not None:
        return
    if profile not in ("quick", "cpu"):
        raise FlowtrustError(f"There is no profile '{profile}'; choose from quick, cpu.")
    from repro import cpu, quick
    from repro.profiles import PROFILES

    lab = _lab(context)
    if profile == "cpu":
        cpu.run(lab, ship)
    else:
        quick.run(lab, _squad_or_sample(lab, questions or PROFILES["quick"]["squad"]))


@app.command()
def bench(
    context: typer.Context,
    only: Annotated[
        list[str] | None,
        typer.Option(help="exact, fast, memory, verdict, paper, polygraph, scaling."),
    ] = None,
    polygraph: Annotated[Path | None, typer.Option(help="A Python that has lm-polygraph.")] = None,
    data: Data = None,
    out: Out = None,
    model: Model = None,
) -> None:
    """Measure speed and memory, as ratios to plain passes and plain generation."""
    from repro import bench

    lab = _lab(context)
    bench.run(lab, _squad_or_sample(lab, 300), only or (), polygraph)


@app.command()
def approximations(
    context: typer.Context, questions: Count = 96, data: Data = None, out: Out = None
) -> None:
    """Compare each faster way to trace, and each relevance budget, with the exact result."""
    from repro import approximations

    approximations.run(_lab(context), questions)


@app.command()
def templates(
    context: typer.Context,
    questions: Count = 90,
    data: Data = None,
    out: Out = None,
    model: Model = None,
) -> None:
    """Compare the prompt templates on validation articles."""
    from repro import templates

    templates.run(_lab(context), questions)


@app.command()
def judge(
    context: typer.Context, questions: Count = 400, data: Data = None, out: Out = None
) -> None:
    """Measure the judges against people's verdicts on EVOUNA's short answers."""
    from repro import judging

    judging.run(_lab(context), questions)


def _lab(context: typer.Context) -> "Lab":
    """Options count the same before a command and after it."""
    from flowtrust.recipe import Recipe, canonical
    from flowtrust.runs import Workers

    from repro.lab import Lab

    both = [*context.find_root().params.items(), *context.params.items()]
    given: dict[str, Any] = {name: value for name, value in both if value is not None}
    names: dict[str, Any] = {
        name: canonical(given[name]) for name in ("model", "reranker") if name in given
    }
    return Lab(
        Path(given["data"]) if "data" in given else None,
        Path(given.get("out", "runs")),
        Recipe(**names, template=given.get("template", Recipe.template)),
        Workers(given["device"], given.get("ray")),
        given["judge"],
    )


def _squad_or_sample(lab: "Lab", count: int) -> "list[Question]":
    from repro.data import DataUnavailableError

    try:
        return lab.questions("squad", count)
    except DataUnavailableError as error:
        if lab.data is not None:
            raise
        terminal.errors.print(
            f"{error}\nUsing a small model-written sample: these are not SQuAD figures."
        )
        return lab.questions("sample", count)


def main() -> None:
    terminal.run(app)
