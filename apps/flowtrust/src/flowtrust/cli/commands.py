"""The `flowtrust` command. Work is imported inside each command, so that --help is instant."""

from pathlib import Path
from typing import Annotated

import typer

from flowtrust.cli import terminal
from flowtrust.cli.options import (
    Brief,
    Budget,
    CalibratorFolder,
    Column,
    Device,
    Dtype,
    File,
    Judge,
    Keep,
    Level,
    MaxNewTokens,
    MaxRisk,
    Method,
    Model,
    Options,
    Quantisation,
    Ray,
    Reranker,
    Strategy,
    System,
    Template,
    Thorough,
    Verifier,
    text_or_file,
)
from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.files.outputs import refuse_to_overwrite

app = typer.Typer(
    help="How far to trust a language model's answer, and which words it came from.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"flowtrust {version('flowtrust')}")
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def ask(
    context: Annotated[
        list[str], typer.Option(help="Text, or @FILE. Repeat it for more passages.")
    ],
    question: Annotated[str | None, typer.Option(help="Needed unless there is --answer.")] = None,
    answer: Annotated[str | None, typer.Option(help="Judge this answer instead.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the verdict as JSON.")] = False,
    html: Annotated[Path | None, typer.Option(help="Also write a report to this file.")] = None,
    max_risk: MaxRisk = None,
    confidence_level: Level = 0.9,
    brief: Brief = False,
    thorough: Thorough = False,
    model: Model = None,
    verifier: Verifier = None,
    reranker: Reranker = None,
    calibrator: CalibratorFolder = None,
    template: Template = None,
    system: System = None,
    max_new_tokens: MaxNewTokens = None,
    device: Device = "auto",
    dtype: Dtype = None,
    quantisation: Quantisation = None,
    method: Method = None,
    keep: Keep = None,
    budget: Budget = None,
    strategy: Strategy = None,
) -> None:
    """Answer one question, or check an answer to it, with a confidence and the evidence."""
    options = Options.among(locals())
    if question is None and answer is None:
        raise typer.BadParameter("give a question, an --answer, or both.", param_hint="--question")
    example = Example(question or "", tuple(map(text_or_file, context)), answer=answer)
    if html is not None:
        for file in (Path(text[1:]) for text in context if text.startswith("@")):
            refuse_to_overwrite(file, html)
    with terminal.uncollected():
        from flowtrust.cli.ask import ask

        ask(example, options, json, html)


@app.command()
def score(
    file: File,
    out: Annotated[
        Path | None,
        typer.Option(help="A .jsonl, .json, .csv, .tsv or .parquet file. A killed run resumes."),
    ] = None,
    max_risk: MaxRisk = None,
    confidence_level: Level = 0.9,
    brief: Brief = False,
    thorough: Thorough = False,
    judge: Judge = "entailment",
    column: Column = None,
    model: Model = None,
    verifier: Verifier = None,
    reranker: Reranker = None,
    calibrator: CalibratorFolder = None,
    template: Template = None,
    system: System = None,
    max_new_tokens: MaxNewTokens = None,
    device: Device = "auto",
    dtype: Dtype = None,
    quantisation: Quantisation = None,
    method: Method = None,
    keep: Keep = None,
    budget: Budget = None,
    strategy: Strategy = None,
    ray: Ray = None,
) -> None:
    """Write a verdict for each row of a file. The exit status is 1 if any row failed."""
    options = Options.among(locals())
    from flowtrust.cli.score import score

    if score(file, _columns(column), out, judge, options):
        raise typer.Exit(1)


@app.command("eval")
def evaluate(
    file: File,
    max_unsupported: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Fail above this share, such as 0.1.")
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="EARLIER", help="Fail on a regression since this run.")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(help="Correct the share by these, from `flowtrust label`.")
    ] = None,
    max_out_of_scope: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of such rows that a gate may pass.")
    ] = 0,
    own_answers: Annotated[
        bool, typer.Option("--own-answers", help="Where a row has no answer, grade the model's.")
    ] = False,
    by_group: Annotated[bool, typer.Option("--by-group", help="Also for each group.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    html: Annotated[Path | None, typer.Option(help="Also write a page to this file.")] = None,
    max_risk: MaxRisk = None,
    confidence_level: Level = 0.9,
    judge: Judge = "entailment",
    column: Column = None,
    model: Model = None,
    verifier: Verifier = None,
    reranker: Reranker = None,
    calibrator: CalibratorFolder = None,
    template: Template = None,
    system: System = None,
    max_new_tokens: MaxNewTokens = None,
    device: Device = "auto",
    dtype: Dtype = None,
    quantisation: Quantisation = None,
    ray: Ray = None,
) -> None:
    """Estimate the share of answers with an unsupported claim, in rows or in score's output.

    The exit status is 1 if it is over --max-unsupported, is worse than --baseline, or a row failed.
    """
    options = Options.among(locals() | {"brief": True})
    for flag, share in ("unsupported", max_unsupported), ("out-of-scope", max_out_of_scope):
        if share is not None and not 0 <= share <= 1:
            raise typer.BadParameter("it must be from 0 to 1.", param_hint=f"--max-{flag}")
    from flowtrust.cli.evaluate import Grader, evaluate
    from flowtrust.cli.gate import Gate

    grader = Grader(_columns(column), judge, options, own_answers)
    gate = Gate(max_unsupported, max_out_of_scope)
    if not evaluate(file, baseline, labels, grader, gate, by_group, json, html):
        raise typer.Exit(1)


@app.command()
def label(
    file: Annotated[Path, typer.Argument(help="The service's log, or the output of `score`.")],
    out: Annotated[Path, typer.Option(metavar="LABELS", help="A .jsonl file to add labels to.")],
    rows: Annotated[Path | None, typer.Option(help="The file that `score` was given.")] = None,
    max_risk: Annotated[float, typer.Option(help="The risk to count the labels for.")] = 0.1,
    confidence_level: Level = 0.9,
    column: Column = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="By default, any free one.")] = 0,
) -> None:
    """Label answers on a page on this machine, for `fit` and for `eval --labels`."""
    from flowtrust.cli.label import label

    label(file, rows, _columns(column), out, max_risk, confidence_level, port)


@app.command()
def fit(
    file: File,
    out: Annotated[Path, typer.Option(help="The folder to save the calibrator in.")],
    features: Annotated[str, typer.Option(help="default, brief, paper or portable.")] = "default",
    trials: Annotated[int, typer.Option(min=1, help="Settings that the tuner tries.")] = 50,
    adapt: Annotated[
        bool, typer.Option("--adapt", help="Tune nothing: only recalibrate and certify.")
    ] = False,
    thorough: Thorough = False,
    judge: Judge = "entailment",
    column: Column = None,
    model: Model = None,
    verifier: Verifier = None,
    reranker: Reranker = None,
    calibrator: Annotated[Path | None, typer.Option(help="Take its settings as defaults.")] = None,
    template: Template = None,
    system: System = None,
    max_new_tokens: MaxNewTokens = None,
    device: Device = "auto",
    dtype: Dtype = None,
    quantisation: Quantisation = None,
    method: Method = None,
    keep: Keep = None,
    budget: Budget = None,
    strategy: Strategy = None,
    ray: Ray = None,
) -> None:
    """Fit a calibrator on labelled rows, and measure it. The exit status is 1 if any row failed."""
    options = Options.among(locals())
    from flowtrust.cli.fit import fit

    if fit(file, _columns(column), out, judge, features, trials, options, adapt):
        raise typer.Exit(1)


@app.command()
def download(
    verifier_only: Annotated[
        bool, typer.Option("--verifier-only", help="Only what checks supplied answers.")
    ] = False,
    model: Model = None,
    verifier: Verifier = None,
    reranker: Reranker = None,
    calibrator: CalibratorFolder = None,
) -> None:
    """Download the models now, for a machine with no network. Set HF_HOME to choose where."""
    from flowtrust.confidence.settings import resolve
    from flowtrust.models.loading import download_models

    _, recipe = resolve(calibrator, model=model, verifier=verifier, reranker=reranker)
    for name, folder in download_models(recipe, verifier_only):
        print(f"{name} is in {folder}")


def _columns(pairs: list[str] | None) -> dict[str, str]:
    if malformed := [pair for pair in pairs or () if "=" not in pair]:
        raise FlowtrustError(
            f"--column takes FIELD=COLUMN, such as question=prompt, not '{malformed[0]}'."
        )
    return dict(pair.split("=", 1) for pair in pairs or ())


def main() -> None:
    terminal.run(app)
