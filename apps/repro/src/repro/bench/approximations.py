"""What each saving costs: its agreement with the exact result, and the change in AUROC.

The questions come from validation articles, on passages that no shipped calibrator was fitted on.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from calibrate import auroc, auroc_difference, mean, with_interval
from emergence import ranking
from flowtrust.research.checking import Library, answer_verifier
from flowtrust.research.fitting import Calibrator
from flowtrust.research.running import RECORD_VERSION, Detail, Models, Record, resolve, revision
from flowtrust.research.tracing import Answerer, Recorder, summarise
from matplotlib.figure import Figure
from relevance_shapley import Explanation
from scipy.stats import spearmanr
from verifier import revision_of

from repro.data import Question, load
from repro.data.splits import split_of
from repro.reporting.tables import table
from repro.study.extracting.relevance import explain
from repro.study.lab import Lab, keys_of
from repro.study.profiles import draw

TRACES: dict[str, dict[str, Any]] = {
    "exact": {"method": "exact"},
    "fast": {"method": "fast"},
    "low rank, 128 dimensions": {"method": "lowrank"},
    "sparse, 64 entries a row": {"method": "exact", "keep": 64},
}
BUDGETS = (16, 32, 64, 128)
# These take many seconds a question, so they get one question in `_COSTLY_EVERY`.
REFERENCE, CAPTUM = ("focused", 2000), ("captum", 256)
_COSTLY_EVERY = 4
# The start of the draw is kept for fitting, with room for the cpu profile to grow.
_RESERVED = 2790

Setting = tuple[str, int]


def unseen_questions(lab: Lab, count: int) -> list[Question]:
    squad = load("squad", lab.data)
    fitted = {question.example.passages for question in draw(squad, _RESERVED)}
    unseen = [one for one in squad if one.example.passages not in fitted]
    return draw([one for one in unseen if split_of(one.group) == "validation"], count)


def explain_all(lab: Lab, questions: Sequence[Question]) -> dict[Setting, dict[int, Explanation]]:
    """For each strategy and budget, the explanations of the questions that it gets, by index."""

    def explained(setting: Setting, chosen: Sequence[Question]) -> list[Explanation]:
        return explain(lab, replace(lab.recipe, strategy=setting[0], budget=setting[1]), chosen)

    everyone = range(len(questions))
    plan = {("focused", budget): everyone for budget in sorted({*BUDGETS, lab.recipe.budget})}
    plan |= dict.fromkeys((REFERENCE, CAPTUM), everyone[::_COSTLY_EVERY])
    return {
        setting: dict(
            zip(chosen, explained(setting, [questions[at] for at in chosen]), strict=True)
        )
        for setting, chosen in plan.items()
    }


def run(lab: Lab, count: int) -> None:
    calibrator = resolve(model=lab.recipe.model)[0]
    questions = unseen_questions(lab, count)
    explanations = explain_all(lab, questions)
    rows = _observe(lab, questions, explanations)
    answers = [row["exact"]["answer"] for row in rows]
    labels = np.array([judgement.correct for judgement in lab.judged(questions, answers)])
    scorer = _Scorer(calibrator, rows, labels)
    report = [
        f"{lab.recipe.model}: {len(rows)} SQuAD 2.0 validation questions, 95% intervals.",
        _trace_table(rows, scorer),
        *_budget_tables(lab, explanations, scorer),
    ]
    lab.publish("approximations", "\n\n".join(report))


def _observe(
    lab: Lab, questions: Sequence[Question], explanations: dict[Setting, dict[int, Explanation]]
) -> list[dict[str, Any]]:
    """For each question, a record under each way to trace and under each budget."""
    models = Models(lab.recipe, lab.workers.device, packed=False)
    recorder = cache(lambda: Recorder(models, Library))
    default = explanations["focused", lab.recipe.budget]

    def stored(record: Record, at: int) -> dict[str, Any]:
        return recorder().verified(record, questions[at].example, Detail.VERIFIER).to_stored()

    def compute(some: list[int]) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = [{} for _ in some]
        for name, options in TRACES.items():
            answerer = Answerer(*models.generator, replace(lab.recipe, **options))
            batch = [(answerer.prompt(questions[at].example), default[at]) for at in some]
            for at, row, trace in zip(some, rows, answerer.trace(batch), strict=True):
                row[name] = stored(summarise(trace, lab.recipe.pooling), at)
                for setting, explained in explanations.items():
                    if name == "exact" and at in explained:
                        other = replace(trace, relevance=explained[at])
                        row[_named(setting)] = stored(summarise(other, lab.recipe.pooling), at)
        return rows

    settings: dict[str, Any] = asdict(lab.recipe) | {
        "features": RECORD_VERSION,
        "revisions": [revision(lab.recipe.model), revision(lab.recipe.reranker)],
        "verifier": revision_of(answer_verifier()),
        "traces": TRACES,
        "budgets": list(explanations),
    }
    return lab.remembered("Traced four ways", settings, keys_of(questions), compute)


@dataclass(frozen=True)
class _Scorer:
    calibrator: Calibrator
    rows: Sequence[dict[str, Any]]
    labels: np.ndarray

    def verdict(self, name: str, chosen: Sequence[int]) -> np.ndarray:
        return self.calibrator.probabilities(
            [Record.from_stored(self.rows[at][name]) for at in chosen]
        )

    def simulatability(self, name: str, chosen: Sequence[int]) -> np.ndarray:
        """The mean of the nine overlaps: the paper's features that approximations reach."""
        features = (self.rows[at][name]["features"].items() for at in chosen)
        return np.array([np.mean([v for k, v in one if k.startswith("simul")]) for one in features])

    def cells(self, name: str, base: str, chosen: Sequence[int]) -> list[str]:
        labels, cells = self.labels[list(chosen)], []
        for score in (self.verdict, self.simulatability):
            own = score(name, chosen)
            change = auroc_difference(own, score(base, chosen), labels)
            cells += [
                f"{auroc(own, labels).value:.3f}",
                "" if name == base else with_interval(change, "+"),
            ]
        return cells


_AUROCS = ("Verdict AUROC", "Change", "Simulatability AUROC", "Change")


def _trace_table(rows: Sequence[dict[str, Any]], scorer: _Scorer) -> str:
    lines = []
    for name in TRACES:
        pairs = [(row[name]["layouts"], row["exact"]["layouts"]) for row in rows]
        spearman = [
            spearmanr(own["contribution"], exact["contribution"]).statistic for own, exact in pairs
        ]
        kept = [_top_ten(-own["order"], -exact["order"]) for own, exact in pairs]
        lines.append(
            [name, _mean(spearman), _mean(kept), *scorer.cells(name, "exact", range(len(rows)))]
        )
    return table(["Trace", "Layout Spearman", "Emergence top ten kept", *_AUROCS], lines)


def _budget_tables(
    lab: Lab, explanations: dict[Setting, dict[int, Explanation]], scorer: _Scorer
) -> Iterator[str]:
    few = list(explanations[REFERENCE])

    def agreement(setting: Setting, other: Setting) -> list[float]:
        return [
            _top_ten(explanations[setting][at].values, explanations[other][at].values) for at in few
        ]

    yield f"Relevance budgets against the reference, on {len(few)} of the questions:"
    yield table(
        ["Budget", "Calls made", "Top ten shared with reference", "With captum", *_AUROCS],
        (
            [
                _named(setting),
                round(np.mean([one.evaluations for one in explained.values()])),
                *(_mean(agreement(setting, other)) for other in (REFERENCE, CAPTUM)),
                *scorer.cells(_named(setting), _named(REFERENCE), few),
            ]
            for setting, explained in explanations.items()
        ),
    )
    cheap, everyone = (
        [one for one in explanations if one not in (REFERENCE, CAPTUM)],
        range(len(scorer.rows)),
    )
    yield f"The smaller budgets against the largest of them, on all {len(everyone)}:"
    lines = (
        [_named(one), *scorer.cells(_named(one), _named(cheap[-1]), everyone)] for one in cheap
    )
    yield table(["Budget", *_AUROCS], lines)

    def area(setting: Setting) -> float:
        return auroc(scorer.verdict(_named(setting), few), scorer.labels[few]).value

    panels: dict[str, Callable[[Setting], float]] = {
        "Top ten words shared with the reference": lambda one: float(
            np.mean(agreement(one, REFERENCE))
        ),
        "AUROC of the verdict": area,
    }
    _plot(panels, [*cheap, REFERENCE], lab.recipe.budget, len(few)).savefig(lab.out / "budget.png")


def _plot(
    panels: dict[str, Callable[[Setting], float]], focused: list[Setting], default: int, rows: int
) -> Figure:
    figure = Figure(figsize=(9, 3.6), dpi=110, layout="constrained")
    for axes, (title, value) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        budgets = [budget for _, budget in focused]
        axes.plot(
            budgets, [value(setting) for setting in focused], "o-", label="sentences, then words"
        )
        axes.plot(CAPTUM[1], value(CAPTUM), "s", label="captum")
        axes.axvline(default, color="grey", linestyle=":", label="default")
        axes.set(xscale="log", xlabel="Budget, in reranker calls", ylim=(0, 1.03))
        axes.set_xticks(budgets, [str(budget) for budget in budgets])
        axes.set_title(f"{title} (n = {rows})", fontsize=10)
        axes.legend(loc="lower right")
    return figure


def _named(setting: Setting) -> str:
    return f"{setting[0]}, {setting[1]}"


def _top_ten(first: np.ndarray, second: np.ndarray) -> float:
    return len({*ranking(first)[:10]} & {*ranking(second)[:10]}) / min(10, len(first))


def _mean(values: Sequence[float]) -> str:
    return with_interval(mean(values))
