"""The checker's tables, from its scores alone."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from calibrate import auroc_difference, evaluate, with_interval
from verifier import DEFAULT

from repro.experiments.claims.measures import (
    BY_SENTENCE,
    OVERLAP,
    RISKS,
    TITLES,
    area,
    f1_of,
    levels,
    share,
    test_sets,
)
from repro.reporting.findings import signed
from repro.reporting.tables import table
from repro.study.methods import OURS

Sets = Mapping[str, pd.DataFrame]


def development(frame: pd.DataFrame, last: pd.DataFrame | None) -> str:
    sets = _sets(frame)
    parts = [*_ranking(sets), *_marking(sets), *_accepting(sets), *_contradictions(sets)]
    if last is not None:
        both = levels(frame)[0].merge(levels(last)[0], on=["dataset", "id"], suffixes=("", " last"))
        lines = [
            [
                TITLES[name],
                len(x),
                signed(auroc_difference(x[OURS], x[f"{OURS} last"], x.correct, x.group)),
            ]
            for name, x in _sets(both).items()
        ]
        parts.append(table(["Set", "Answers", "Change in AUROC since the last run"], lines))
    return "\n\n".join(parts)


def tests(frame: pd.DataFrame) -> str:
    sets = _sets(frame)
    parts = [
        f"`{command(frame.attrs)}` makes these figures. They are on test rows, with intervals from "
        "a bootstrap over source texts. A sentence that makes no claim is left out, unless it is "
        "labelled wrong; it then counts as a miss."
    ]
    if missing := [x for name, x in test_sets(frame.attrs["name"]).items() if name not in sets]:
        parts.append(f"Not measured: {'; '.join(missing)}.")
    for part in _ranking, _marking, _accepting, _contradictions, _withholding:
        parts += part(sets)
    return "\n\n".join([*parts, *_peers(sets, frame.attrs["f1"])])


def summary(frames: Sequence[pd.DataFrame]) -> str:
    """A line for each set: each verifier's AUROC, and what the first one flags."""
    each, lines = [_sets(frame) for frame in frames], []
    for name in each[0]:
        by_sentence = name in BY_SENTENCE
        own = [levels(sets[name])[by_sentence] if name in sets else None for sets in each]
        areas = ("" if rows is None else area(rows, OURS) for rows in own)
        title, rows = (
            TITLES[name] + ", by sentence" * by_sentence,
            levels(each[0][name])[by_sentence],
        )
        lines.append([title, len(rows), *areas, area(rows, OVERLAP), *_flagged(rows)])
    names = [f"`{frame.attrs['name']}`" for frame in frames]
    header = ["Set", "Rows", *names, OVERLAP, "Wrong ones flagged", "Sound ones flagged"]
    return table(header, lines)


def _flagged(rows: pd.DataFrame) -> list[str]:
    return [share(rows[rows.correct == side], rows[OURS] < 0.5) for side in (False, True)]


def command(notes: Mapping[Any, Any]) -> str:
    named = "" if notes["name"] == DEFAULT else f" --verifier {notes['name']}"
    return f"repro publish{named} --data DIR"


def _sets(frame: pd.DataFrame) -> Sets:
    return {name: frame[frame.dataset == name] for name in TITLES if name in {*frame.dataset}}


def _ranking(sets: Sets) -> Iterator[str]:
    lines = [
        [
            TITLES[name],
            *(cell for x in levels(rows) for cell in (len(x), area(x, OURS), area(x, OVERLAP))),
        ]
        for name, rows in sets.items()
    ]
    yield f"{OVERLAP} is the least share of a sentence's words that the passages have."
    yield table(["Set", "Answers", "AUROC", OVERLAP, "Sentences", "AUROC", OVERLAP], lines)


def _marking(sets: Sets) -> Iterator[str]:
    lines = []
    for name, rows in sets.items():
        answers = levels(rows)[0]
        sides = _flagged(answers)
        error = evaluate(answers[OURS], answers.correct).ece
        wrong = (f"{1 - answers[column].mean():.0%}" for column in ("correct", OURS))
        lines.append(
            [
                TITLES[name],
                *sides,
                *wrong,
                error and f"{error.value:.3f}",
                f"{answers.calibrated.mean():.0%}",
            ]
        )
    yield (
        'An answer is flagged if its confidence is under a half. "Expected" is the share of wrong '
        "answers that the confidences imply."
    )
    yield table(
        ["Set", "Wrong ones flagged", "Sound ones flagged", "Wrong", "Expected", "ECE", "In scope"],
        lines,
    )


def _accepting(sets: Sets) -> Iterator[str]:
    lines = []
    for name, rows in sets.items():
        answers = levels(rows)[0]
        line = [TITLES[name], f"{1 - answers.correct.mean():.0%}"]
        for risk in RISKS:
            accepted = answers[f"at {risk.most}"].astype(bool)
            line += (
                share(answers[answers.correct], accepted),
                share(answers[accepted], ~answers.correct),
            )
        lines.append(line)
    yield "What the shipped thresholds accept:"
    columns = (
        x for r in RISKS for x in (f"Sound ones accepted at {r.most:.0%}", "Accepted ones wrong")
    )
    yield table(["Set", "Wrong", *columns], lines)


def _contradictions(sets: Sets) -> Iterator[str]:
    lines = []
    for name, rows in sets.items():
        sentences = levels(rows)[1]
        conflict, marked = (sentences[column].astype(bool) for column in ("conflict", "marked"))
        if conflict.any() and name.startswith(("ragtruth", "written")):
            ranked = area(sentences[sentences.correct | conflict], OURS)
            right = (share(sentences[marked], x) for x in (~sentences.correct, conflict))
            found = share(sentences.dropna(subset="found"), sentences.found)
            lines.append([TITLES[name], conflict.sum(), ranked, marked.sum(), *right, found])
    if lines:
        yield (
            "Sentences that contradict a passage, ranked against the supported ones; those that "
            "are marked `contradicted`; and how often the first source shown is the set's."
        )
        header = ["Set", "Contradictions", "AUROC", "Marked", "Of those, wrong"]
        yield table([*header, "Of those, contradictions", "Right source"], lines)


def _withholding(sets: Sets) -> Iterator[str]:
    if "ragtruth-qa" not in sets:
        return
    sentences = levels(sets["ragtruth-qa"])[1]
    lines = []
    for action, column in ("block", "passes"), ("trim", "kept"):
        through = sentences[column].astype(bool)
        wrong, sound = (sentences[sentences.correct == side] for side in (False, True))
        lines.append([f"`{action}`", share(wrong, through), share(sound, ~through)])
    yield "What the proxy withholds of RAGTruth QA's answers, with no maximum risk:"
    yield table(
        ["Action", "Unsupported sentences that reach the client", "Sound sentences lost"], lines
    )


def _peers(sets: Sets, threshold: float) -> Iterator[str]:
    if len(tasks := [rows for name, rows in sets.items() if name.startswith("ragtruth-")]) == 3:
        sets = {**sets, "ragtruth": pd.concat(tasks)}
    if lines := [line for name, rows in sets.items() for line in _beside(name, rows, threshold)]:
        yield (
            "Other detectors, from the scores and labels that third parties published for the same "
            "answers. LettuceDetect scores 0 where it finds no span, which lowers its AUROC. For "
            f"F1, Flowtrust flags a confidence of up to {threshold:.2f}, chosen on development "
            "answers."
        )
        yield table(["Set", "Detector", "AUROC", "F1", "Flowtrust's lead in F1"], lines)


def _beside(name: str, rows: pd.DataFrame, threshold: float) -> Iterator[list[str]]:
    answers = levels(rows)[0].dropna(axis=1, how="all")
    ours = answers[OURS] <= threshold
    names = dict.fromkeys(c[:-6] for c in answers if c.endswith((" label", " score")))
    if names:
        yield [TITLES[name], OURS, area(answers, OURS), with_interval(f1_of(answers, ours)), ""]
    for peer in names:
        known = answers.dropna(
            subset=[c for c in (f"{peer} label", f"{peer} score") if c in answers]
        )
        line = ["", peer, "", "", ""]
        if f"{peer} score" in known:
            line[2] = area(known.assign(score=-known[f"{peer} score"]), "score")
        if f"{peer} label" in known:
            flags = known[f"{peer} label"] == 1
            line[3:] = (
                with_interval(f1_of(known, flags)),
                signed(f1_of(known, ours[known.index], flags)),
            )
        yield line
