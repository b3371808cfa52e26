"""The sentence checker's tables, from its scores alone."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
from calibrate import proportion, with_interval
from flowtrust.research import Tally

from repro.baselines.sentences import SIGNALS
from repro.experiments.claims import rivals
from repro.experiments.claims.choices import ADAPTED_ON, ece
from repro.experiments.claims.measures import TEST_SETS, area, f1_of, flags_of, levels
from repro.experiments.claims.scoring import IN_DETAIL, PORTABLE, RISK
from repro.reporting.tables import table
from repro.study.methods import OURS

_METHODS = (OURS, PORTABLE, *SIGNALS)
_WITH_KINDS = ("ragtruth-qa", "ragtruth-summary", "ragtruth-data2txt")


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
        parts += [*_ranking(sets), *_calibration(sets)]
    if missing := [title for name, title in TEST_SETS.items() if name not in sets]:
        parts.append(f"Not measured with this reader: {'; '.join(missing)}.")
    if IN_DETAIL in sets:
        parts += _question_answering(sets[IN_DETAIL], notes)
    parts += _contradictions(sets)
    if "edits" in sets:
        parts += _edits(sets["edits"])
    parts += [*rivals.baselines(sets), *rivals.peers(sets, notes)]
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


def _ranking(sets: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    lines = [
        [TEST_SETS[name], *(cell for x in levels(rows) for cell in (len(x), area(x, OURS)))]
        for name, rows in sets.items()
    ]
    yield table(["Test set", "Answers", "AUROC", "Sentences", "AUROC"], lines)


def _calibration(sets: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    lines = []
    for name, rows in sets.items():
        answers = levels(rows)[0]
        accepted = answers[answers.accepted.astype(bool)]
        wrong = (f"{1 - answers[column].mean():.0%}" for column in ("correct", OURS))
        lines.append(
            [
                TEST_SETS[name],
                *wrong,
                f"{ece(answers[OURS], answers.correct):.3f}",
                f"{answers.calibrated.mean():.0%}",
                f"{len(accepted) / len(answers):.0%}",
                with_interval(proportion(~accepted.correct) if len(accepted) else None),
                _warned(answers),
            ]
        )
    yield (
        'Whether the probabilities and the guarantee hold for whole answers. "Expected" is the '
        "share of wrong answers that the confidences imply, as `flowtrust eval` gives it. The "
        "last column says whether `score` and `eval` warn that too few answers are accepted; a "
        "dash means that the set has no certified threshold, or that the warning was not recorded."
    )
    header = ["Test set", "Wrong", "Expected", "ECE", "In scope"]
    header += [f"Accepted at {RISK.most:.0%} risk", "Of those, wrong", "Warned"]
    yield table(header, lines)


def _warned(answers: pd.DataFrame) -> str:
    if "coverage" not in answers:
        return "-"
    certified = answers.dropna(subset="coverage")
    tally = Tally(len(certified), certified.accepted.sum(), certified.coverage.sum())
    return "yes" if tally.shortfall else "no" if tally.answers else "-"


def _contradictions(sets: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    lines = []
    for name in (one for one in _WITH_KINDS if one in sets):
        sentences = levels(sets[name])[1]
        conflict, marked = (sentences[column].astype(bool) for column in ("conflict", "marked"))
        lines.append(
            [
                TEST_SETS[name],
                conflict.sum(),
                *(area(sentences[sentences.correct | own], OURS) for own in (conflict, ~conflict)),
                marked.sum(),
                with_interval(proportion(~sentences.correct[marked]) if marked.any() else None),
            ]
        )
    if lines:
        yield (
            "RAGTruth says which wrong sentences contradict a passage. Here those, and the other "
            "wrong ones, are each ranked against the supported sentences. The last two columns "
            "are about the sentences that Flowtrust marks `contradicted`."
        )
        header = ["Test set", "Contradictions", "AUROC", "Other wrong ones, AUROC"]
        yield table([*header, "Marked", "Of those, wrong"], lines)


def _question_answering(rows: pd.DataFrame, notes: dict[Any, Any]) -> Iterator[str]:
    answers, sentences = levels(rows)
    conflicts = sentences[sentences.correct | sentences.conflict.astype(bool)]
    rule = (
        "Each method's threshold for F1 is chosen on the training answers."
        if "thresholds" in notes
        else "For F1, an answer is flagged if its confidence is at most a half."
    )
    yield (
        f"RAGTruth QA in detail. {rule} The portable checker is fitted with SmolLM2-135M. "
        f"The last column has the {(~conflicts.correct).sum()} "
        "sentences that contradict a passage, against the supported ones."
    )
    yield table(
        ["Method", "Answers, F1", "Answers, AUROC", "Sentences, AUROC", "Contradictions, AUROC"],
        [
            [name, with_interval(f1_of(answers, flags_of(answers, name, notes)))]
            + [area(some, name) for some in (answers, sentences, conflicts)]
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
                area(own, OURS),
                area(sentences[sentences.writer == writer], OURS),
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
    answers, lines = levels(rows)[0], []
    others = [name for name in ["Entailment alone"] if name in rows]
    for title, unseen in (
        ("Kinds that it was fitted on", False),
        ("Kinds that it never saw", True),
    ):
        own = answers[answers.kind.str.startswith("unseen") == unseen]
        accepted = (own[own.correct == side].accepted.astype(bool) for side in (True, False))
        shares = (with_interval(proportion(some)) if len(some) else "" for some in accepted)
        lines.append([title, len(own), *(area(own, name) for name in [OURS, *others]), *shares])
    yield (
        "One-fact edits beside their true twins, all on texts that no fitting saw. The unseen "
        "kinds are comparatives, quantifiers, ordinals and compass directions."
    )
    header = ["Edits", "n", "AUROC", *others, "Twins accepted", "Edits accepted"]
    yield table(header, lines)
