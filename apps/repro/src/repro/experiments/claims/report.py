"""The sentence checker's tables, from its scores alone."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from calibrate import Estimate, auroc, proportion, with_interval

from repro.baselines.sentences import SIGNALS
from repro.experiments.claims.choices import ADAPTED_ON, ece
from repro.experiments.claims.scoring import PORTABLE, RISK
from repro.reporting.findings import signed
from repro.reporting.tables import table
from repro.study.claims import MANY
from repro.study.methods import OURS

TEST_SETS = {
    "ragtruth-qa": "RAGTruth QA",
    MANY: "RAGTruth QA, 10 to 20 passages",
    "ragtruth-summary": "RAGTruth Summary",
    "lfqa": "LFQA-Verification",
    "summedits": "SummEdits",
    "ragtruth-data2txt": "RAGTruth Data2txt",
    "faithbench": "FaithBench",
    "edits": "One-fact edits (made by rule)",
    "records": "Tables and settings (made by rule)",
    "short": "Short answers (made by rule)",
    "refusals": "Refusals (made by rule)",
}
_METHODS = (OURS, PORTABLE, *SIGNALS)
_RESAMPLES = 1000


def report(frame: pd.DataFrame) -> str:
    notes = frame.attrs
    sets = {name: frame[frame.dataset == name] for name in TEST_SETS if name in {*frame.dataset}}
    parts = [
        f"The checker is fitted on {notes['fitted']:,} labelled answers, and {notes['held']:,} "
        f"more are held out to certify its thresholds. `{command(notes)}` makes the figures below. "
        "They are on test rows, with intervals from a bootstrap over source texts. A sentence that "
        "makes no claim is left out, unless it is labelled wrong; it then counts as a miss."
    ]
    if sets:
        header = ["Test set", "Answers", "Wrong", "AUROC", "ECE", "Sentences", "AUROC"]
        header += ["In scope", f"Accepted at {RISK.most:.0%} risk", "Of those, wrong"]
        parts.append(table(header, [_overview(name, rows) for name, rows in sets.items()]))
    if missing := [title for name, title in TEST_SETS.items() if name not in sets]:
        parts.append(f"Not measured with this reader: {'; '.join(missing)}.")
    if "ragtruth-qa" in sets:
        parts += _question_answering(sets["ragtruth-qa"], notes)
    if "edits" in sets:
        parts += _edits(sets["edits"])
    if peers := [line for name, rows in sets.items() for line in _peers(name, rows, notes)]:
        parts += [
            "Other detectors, from the scores and labels that third parties published for the same "
            "answers. LettuceDetect scores 0 where it finds no span, which lowers its AUROC.",
            table(["Test set", "Detector", "AUROC", "F1", "Flowtrust's lead in F1"], peers),
        ]
    parts += [
        "The share of the held-out answers that is accepted at each risk, with 90% confidence:",
        table(["Form", "Answers", "Source texts", "10%", "20%", "30%"], notes["guarantees"]),
    ]
    if "ablation" in notes:
        parts += [
            "Each signal's worth, as out-of-fold AUROC on the training sentences. The flow also "
            "chooses the sources that the other signals read, and keeps that job here.",
            table(notes["ablation"][0], notes["ablation"][1:]),
        ]
    return "\n\n".join(parts)


def command(notes: dict[Any, Any]) -> str:
    shipped = "" if "thresholds" in notes else " --shipped"
    return f"repro claims{shipped} --model HuggingFaceTB/{notes['model']} --data DIR"


def _flags(answers: pd.DataFrame, method: str, notes: dict[Any, Any]) -> pd.Series:
    """The answers that a method calls wrong."""
    return answers[method] <= (notes["thresholds"][method] if "thresholds" in notes else 0.5)


def _overview(name: str, rows: pd.DataFrame) -> list[Any]:
    answers, sentences = _levels(rows)
    accepted = answers[answers.accepted.astype(bool)]
    wrong = proportion(~accepted.correct) if len(accepted) else None
    return [
        TEST_SETS[name],
        len(answers),
        f"{1 - answers.correct.mean():.0%}",
        _area(answers, OURS),
        f"{ece(answers[OURS], answers.correct):.3f}",
        len(sentences),
        _area(sentences, OURS),
        f"{answers.calibrated.mean():.0%}",
        f"{len(accepted) / len(answers):.0%}",
        with_interval(wrong),
    ]


def _question_answering(rows: pd.DataFrame, notes: dict[Any, Any]) -> Iterator[str]:
    answers, sentences = _levels(rows)
    conflicts = sentences[sentences.correct | sentences.conflict.astype(bool)]
    rule = (
        "Each method's threshold for F1 is chosen out of fold on the training answers."
        if "thresholds" in notes
        else "For F1, an answer is flagged if its confidence is at most a half."
    )
    yield (
        f"RAGTruth QA in detail. {rule} The last column has the {(~conflicts.correct).sum()} "
        "sentences that contradict a passage, against the supported ones."
    )
    yield table(
        ["Method", "Answers, F1", "Answers, AUROC", "Sentences, AUROC", "Contradictions, AUROC"],
        [
            [name, with_interval(_f1(answers, _flags(answers, name, notes)))]
            + [_area(some, name) for some in (answers, sentences, conflicts)]
            for name in _METHODS
            if name in rows
        ],
    )
    yield "The writer of an answer predicts its label, so here is the AUROC within each writer:"
    yield table(
        ["Writer", "Wrong answers", "Answers", "Sentences"],
        [
            [
                writer,
                f"{(~own.correct).sum()} of {len(own)}",
                _area(own, OURS),
                _area(sentences[sentences.writer == writer], OURS),
            ]
            for writer, own in answers.groupby("writer")
        ],
    )
    draws = pd.DataFrame(notes["adapted"])
    certified = draws[draws.accepted > 0]
    yield (
        f"**Adapted** on {ADAPTED_ON[1]} answers to each of {ADAPTED_ON[0]} of these questions, "
        f"and tested on the {draws.rows[0]} answers to the others, in {len(draws)} draws: the "
        f"mean ECE is {draws.ece.mean():.3f} ({draws.ece.min():.3f} to {draws.ece.max():.3f}), "
        f"where exact probabilities would measure {draws.chance.mean():.3f}. A risk of 10% is "
        f"certified in {len(certified)} draws"
        + (
            f". Those accept {certified.accepted.mean():.0%} of the answers, of which "
            f"{certified.risk.mean():.1%} are wrong."
            if len(certified)
            else "."
        )
    )


def _edits(rows: pd.DataFrame) -> Iterator[str]:
    answers, lines = _levels(rows)[0], []
    others = [name for name in ["Entailment alone"] if name in rows]
    for title, unseen in (
        ("Kinds that it was fitted on", False),
        ("Kinds that it never saw", True),
    ):
        own = answers[answers.kind.str.startswith("unseen") == unseen]
        accepted = (own[own.correct == side].accepted.astype(bool) for side in (True, False))
        shares = (with_interval(proportion(some)) if len(some) else "" for some in accepted)
        lines.append([title, len(own), *(_area(own, name) for name in [OURS, *others]), *shares])
    yield (
        "One-fact edits beside their true twins, all on texts that no fitting saw. The unseen "
        "kinds are comparatives, quantifiers, ordinals and compass directions."
    )
    header = ["Edits", "n", "AUROC", *others, "Twins accepted", "Edits accepted"]
    yield table(header, lines)


def _peers(name: str, rows: pd.DataFrame, notes: dict[Any, Any]) -> Iterator[list[str]]:
    answers = _levels(rows)[0].dropna(axis=1, how="all")
    ours = _flags(answers, OURS, notes)
    peers = dict.fromkeys(c[:-6] for c in answers if c.endswith((" label", " score")))
    if peers and name != MANY:
        yield [TEST_SETS[name], OURS, _area(answers, OURS), with_interval(_f1(answers, ours)), ""]
    for peer in peers if name != MANY else ():
        known = answers.dropna(
            subset=[c for c in (f"{peer} label", f"{peer} score") if c in answers]
        )
        line = ["", peer, "", "", ""]
        if f"{peer} score" in known:
            line[2] = _area(known.assign(score=-known[f"{peer} score"]), "score")
        if f"{peer} label" in known:
            flags = known[f"{peer} label"] == 1
            line[3:] = (
                with_interval(_f1(known, flags)),
                signed(_f1(known, ours[known.index], flags)),
            )
        yield line


def _levels(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    return rows[rows.level == "answer"], rows[rows.level == "sentence"]


def _area(rows: pd.DataFrame, column: str) -> str:
    rankable = rows.correct.nunique() == 2
    return with_interval(auroc(rows[column], rows.correct, rows.group)) if rankable else ""


def _f1(rows: pd.DataFrame, flags: pd.Series, less: pd.Series | None = None) -> Estimate:
    """F1 at finding wrong answers; or its lead over other flags, on the same resamples."""
    group = pd.factorize(rows.group)[0]
    count = group.max() + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    weights, wrong = np.vstack([np.ones(count), draws])[:, group], ~rows.correct.to_numpy()

    def f1(some: pd.Series) -> np.ndarray:
        flagged = some.to_numpy()
        return np.asarray(
            2 * (weights @ (flagged & wrong)) / (weights @ (flagged + 0 + wrong)).clip(1)
        )

    values = f1(flags) - (0 if less is None else f1(less))
    return Estimate(float(values[0]), *np.quantile(values[1:], [0.025, 0.975]).tolist())
