"""The `repro` command. Work is imported inside each command, so that --help is instant."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from flowtrust import FlowtrustError
from flowtrust.cli import CalibratorFolder, Device, Dtype, Quantisation, Ray, Verifier, terminal

from repro.experiments import TITLES

if TYPE_CHECKING:
    from flowtrust.research.running import Recipe

    from repro.data import Question
    from repro.study.lab import Lab
    from repro.study.study import Study

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)

_EXPERIMENTS = "Experiments, by default in the cpu profile"
_VERIFIER = "The verifier"

Only = Annotated[list[str] | None, typer.Option(help="A set. By default, all.")]
Data = Annotated[Path | None, typer.Option(help="A folder of data files. By default, the hub.")]
Out = Annotated[
    Path | None, typer.Option(help="For tables, plots and the cache. By default runs/.")
]
Model = Annotated[str | None, typer.Option(help="The generator. By default SmolLM2-360M.")]
Ship = Annotated[Path | None, typer.Option(help="Where to save the calibrators.")]
Count = Annotated[int, typer.Option(min=12, help="How many questions.")]


ProfileName = Annotated[
    str | None, typer.Option("--profile", help="quick (minutes), cpu (hours) or paper (a GPU).")
]


@app.callback(invoke_without_command=True)
def profile(
    context: typer.Context,
    profile: ProfileName = None,
    data: Data = None,
    out: Out = None,
    model: Model = None,
    reranker: Annotated[str | None, typer.Option(help="A hub name or folder.")] = None,
    template: Annotated[str | None, typer.Option(help="The prompt's wording.")] = None,
    judge: Annotated[str | None, typer.Option(help="entailment, match or paper.")] = None,
    device: Device = "auto",
    ray: Ray = None,
    questions: Annotated[int | None, typer.Option(min=30, help="Another size for quick.")] = None,
    ship: Ship = None,
) -> None:
    """Reproduce Flowtrust's figures. With no command, run a profile; a killed run resumes."""
    if context.invoked_subcommand is not None:
        return
    if profile in (None, "quick"):
        from repro.experiments import quick
        from repro.study.profiles import QUICK_QUESTIONS

        lab = _lab(context)
        quick.run(lab, _squad_or_sample(lab, questions or QUICK_QUESTIONS))
        return
    from repro.data import DataUnavailableError
    from repro.experiments import catalogue

    study = _study(context)
    study.rows()  # nothing can run without the three main data sets
    for name in TITLES:
        try:
            catalogue.run(study, name)
        except DataUnavailableError as error:
            terminal.errors.print(f"Left out '{name}'. {error}")
    if ship is not None:
        study.ship(ship)
    _show(study, study.profile.name, TITLES)


def experiment(
    context: typer.Context,
    profile: ProfileName = None,
    data: Data = None,
    out: Out = None,
    shipped: Annotated[
        bool, typer.Option("--shipped", help="Test the shipped calibrators, not new ones.")
    ] = False,
    ship: Ship = None,
) -> None:
    folder = _given(context).get("ship")
    _require_fit_to_ship(shipped, folder)
    study = replace(_study(context), shipped=shipped)
    if folder is not None:
        study.ship(Path(folder))
    _run_one(study, str(context.info_name))


for _name, _title in TITLES.items():
    if _name != "judge":
        app.command(_name, help=f"{_title}.", rich_help_panel=_EXPERIMENTS)(experiment)


@app.command(rich_help_panel=_EXPERIMENTS)
def judge(
    context: typer.Context,
    questions: Count = 400,
    profile: ProfileName = None,
    data: Data = None,
    out: Out = None,
) -> None:
    """The judges against people's verdicts."""
    _run_one(_study(context, judged=questions), "judge")


@app.command()
def report(
    context: typer.Context,
    results: Annotated[
        Path | None, typer.Option(help="Such as runs/cpu. By default, the published results.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="By default docs/.")] = None,
    demo: Annotated[Path | None, typer.Option(help="Also write the demo's figures here.")] = None,
) -> None:
    """Redraw results.md, and every table and figure behind it, with no model."""
    from flowtrust.research.running import write_whole

    from repro.experiments import catalogue, for_demo
    from repro.reporting import pages

    folder, results = Path(_given(context).get("out", "docs")), results or pages.PUBLISHED
    for path in catalogue.write_pages(results, folder):
        terminal.errors.print(f"Written to {path}")
    if demo is not None:
        write_whole(demo, for_demo.scores(results).encode())
        write_whole(demo.with_suffix(".json"), for_demo.tables(results).encode())


@app.command()
def bench(
    context: typer.Context,
    only: Annotated[
        list[str] | None,
        typer.Option(
            help="verdict, passages, checker, uses, ways, service, proxy, memory, start, kernels, "
            "packing, exact, fast, paper, polygraph, scaling or agreement."
        ),
    ] = None,
    polygraph: Annotated[Path | None, typer.Option(help="A Python that has lm-polygraph.")] = None,
    data: Data = None,
    out: Out = None,
    model: Model = None,
) -> None:
    """Measure speed and memory, as ratios to plain passes and plain generation."""
    from repro.bench import parts

    lab = _lab(context)
    parts.run(lab, _squad_or_sample(lab, 300), only or (), polygraph)


@app.command(rich_help_panel=_VERIFIER)
def train(
    context: typer.Context,
    verifier: Annotated[str, typer.Option(help="large, base or multilingual.")] = "large",
    stages: Annotated[int | None, typer.Option(min=1, help="Stop after so many.")] = None,
    without: Annotated[list[str] | None, typer.Option(help="A set to leave out.")] = None,
    ship: Annotated[
        bool, typer.Option("--ship", help="Calibrate it, and put it in this checkout.")
    ] = False,
    data: Data = None,
    out: Out = None,
) -> None:
    """Train the verifier's adapter. It takes hours on a CPU, and a killed run resumes."""
    from repro.training import train

    lab = _lab(context)
    settings = lab.labelled, lab.out / "train", lab.workers.device
    folder = train.train(verifier, *settings, stages, tuple(without or ()))
    if ship:
        train.ship(verifier, folder, lab.labelled, lab.out / "cache", lab.workers.device)
    print(f"Saved to {folder}; use it with --verifier.")


@app.command(rich_help_panel=_VERIFIER)
def teach(
    context: typer.Context,
    ship: Annotated[bool, typer.Option("--ship", help="Put it in this checkout.")] = False,
    data: Data = None,
    out: Out = None,
) -> None:
    """Train the verifier that reads a model's own answers. It takes an hour, and resumes."""
    from repro.experiments import teaching

    folder = teaching.run(_study(context), ship)
    print(f"Saved to {folder}.")


@app.command(rich_help_panel=_VERIFIER)
def dev(
    context: typer.Context,
    only: Only = None,
    scale: Annotated[int, typer.Option(min=1, help="So many times the rows.")] = 1,
    verifier: Verifier = None,
    calibrator: CalibratorFolder = None,
    data: Data = None,
    out: Out = None,
) -> None:
    """Check fixed development rows, and compare with the last run."""
    from repro.experiments import claims

    claims.develop(_lab(context), only or (), scale, verifier, calibrator)


@app.command(rich_help_panel=_VERIFIER)
def publish(
    context: typer.Context,
    only: Only = None,
    verifier: Verifier = None,
    calibrator: CalibratorFolder = None,
    baseline: Annotated[
        str | None, typer.Option(help="Run a baseline instead: untuned, or a calibrator's folder.")
    ] = None,
    rows: Annotated[int | None, typer.Option(min=1, help="A baseline's sample of a set.")] = None,
    data: Data = None,
    out: Out = None,
) -> None:
    """Check the test sets, and rewrite this checkout's tables. It takes hours, and resumes."""
    from repro.experiments import catalogue, claims
    from repro.reporting import pages

    lab, sets = _lab(context), only or ()
    if baseline:
        claims.publish_baseline(lab, sets, verifier or "large", baseline, rows, pages.PUBLISHED)
    else:
        claims.publish(lab, sets, verifier, calibrator, pages.PUBLISHED)
    for path in catalogue.write_pages(pages.PUBLISHED, Path("docs")):
        terminal.errors.print(f"Written to {path}")


@app.command(rich_help_panel=_VERIFIER)
def tune(
    context: typer.Context,
    labels: Annotated[
        list[int] | None, typer.Option(min=16, help="By default 100 and 300.")
    ] = None,
    verifier: Verifier = None,
    data: Data = None,
    out: Out = None,
) -> None:
    """Measure what `flowtrust fit` gains from a few labels, on a domain that training never saw."""
    from repro.experiments.claims import tuning

    tuning.run(_lab(context), labels or (100, 300), verifier)


@app.command()
def calibrate(
    context: typer.Context,
    model: Annotated[str, typer.Option(help="A hub name or folder.")],
    out: Annotated[Path, typer.Option(help="The folder to save the calibrator in.")],
    questions: Annotated[int, typer.Option(min=100, help="For the model's own answers.")] = 2000,
    dtype: Dtype = None,
    quantisation: Quantisation = None,
    data: Data = None,
    device: Annotated[str | None, typer.Option(help="auto, cpu, cuda, ... or spread.")] = None,
    ray: Ray = None,
) -> None:
    """Fit a calibrator for any model's own answers, on the public data."""
    from flowtrust.research.running import resolve, resolve_device

    from repro.experiments import calibrating

    lab = _lab(context)
    accelerated = resolve_device("auto" if lab.workers.ray else lab.workers.device) != "cpu"
    dtype = resolve(None, accelerated, model=model, dtype=dtype)[1].dtype
    recipe = replace(lab.recipe, dtype=dtype, quantisation=quantisation)
    lab = replace(lab, out=Path(f"{out.resolve()}.run"), recipe=recipe)
    calibrating.run(lab, out, questions)


@app.command()
def gate(
    table: Annotated[Path, typer.Argument(help="Parquet, with a score, `correct` and `group`.")],
    score: Annotated[str, typer.Option(help="The column of confidences.")] = "confidence",
    where: Annotated[list[str] | None, typer.Option(metavar="COLUMN=VALUE")] = None,
    draws: Annotated[int, typer.Option(min=1)] = 1000,
) -> None:
    """Simulate `eval`'s comparison, its corrected share, and certifying, on labelled scores."""
    from repro.experiments import gate

    print(gate.report(gate.read(table, score, where or ()), draws))


@app.command()
def approximations(
    context: typer.Context, questions: Count = 96, data: Data = None, out: Out = None
) -> None:
    """Compare each faster way to trace, and each relevance budget, with the exact result."""
    from repro.bench import approximations

    approximations.run(_lab(context), questions)


@app.command()
def templates(
    context: typer.Context,
    questions: Count = 90,
    retrieved: Annotated[
        bool, typer.Option("--retrieved", help="Test the reminder, on many passages.")
    ] = False,
    data: Data = None,
    out: Out = None,
    model: Model = None,
) -> None:
    """Compare the prompt templates on validation articles."""
    from repro.experiments import templates

    (templates.run_reminder if retrieved else templates.run)(_lab(context), questions)


def _require_fit_to_ship(shipped: bool, folder: Path | None) -> None:
    if shipped and folder is not None:
        raise typer.BadParameter("--shipped fits nothing to save.", param_hint="--ship")


def _given(context: typer.Context) -> dict[str, Any]:
    """Options count the same before a command and after it."""
    both = [*context.find_root().params.items(), *context.params.items()]
    return {name: value for name, value in both if value is not None}


def _lab(context: typer.Context, base: "Recipe | None" = None, judge: str = "entailment") -> "Lab":
    from flowtrust.research.running import Workers, canonical

    from repro.study.lab import Lab
    from repro.study.profiles import RECIPE

    given, base = _given(context), base or RECIPE
    names: dict[str, Any] = {
        name: canonical(given[name]) for name in ("model", "reranker") if name in given
    }
    return Lab(
        Path(given["data"]) if "data" in given else None,
        Path(given.get("out", "runs")),
        replace(base, **names, template=given.get("template", base.template)),
        Workers(given["device"], given.get("ray")),
        given.get("judge", judge),
    )


def _study(context: typer.Context, **sizes: Any) -> "Study":
    """The profile, by default cpu, with the models that the options name in place of its own."""
    from repro.study import preflight
    from repro.study.profiles import PROFILES
    from repro.study.study import Study

    name = _given(context).get("profile", "cpu")
    if name == "quick":
        raise FlowtrustError("The quick profile is one table; run it as `repro`, with no command.")
    if name not in PROFILES:
        raise FlowtrustError(f"There is no profile '{name}'; choose from quick, cpu, paper.")
    profile = PROFILES[name]
    first, *others = profile.generators
    lab = _lab(context, replace(profile.recipe, model=first.model), profile.judge)
    generators = (replace(first, model=lab.recipe.model), *others)
    profile = replace(profile, recipe=lab.recipe, judge=lab.judge_name, generators=generators)
    if name == "paper":
        preflight.check(profile, lab.workers.device)
    return Study(lab, replace(profile, **sizes))


def _run_one(study: "Study", name: str) -> None:
    from repro.experiments import catalogue

    catalogue.run(study, name)
    _show(study, name, [name])


def _show(study: "Study", name: str, experiments: Iterable[str]) -> None:
    from repro.experiments.catalogue import page

    out = study.lab.out
    study.lab.publish(name, page(out / study.profile.name, out / "figures", experiments))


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
