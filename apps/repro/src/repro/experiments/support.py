"""How well a verdict tells one supported answer from several, and from none."""

from pathlib import Path
from typing import get_args

import pandas as pd
from calibrate import proportion, with_interval
from flowtrust.research import Support, decide

from repro.data.cases import Case, Cases
from repro.data.splits import split_of
from repro.reporting.findings import Section
from repro.reporting.tables import table
from repro.study.study import Study


def measure(study: Study) -> pd.DataFrame:
    profile, test = study.profile, study.rows().within("test")
    disputed = [
        question
        for question in study.lab.questions("ramdocs", 500)
        # Nothing is fitted on RAMDocs, so only the questions that tuned the rule are left out.
        if split_of(question.group) != "validation"
        and sum(len(text.split()) for text in question.example.passages) <= profile.disputed_words
    ]
    rows = Cases(
        test.of("squad") + test.of("hotpotqa") + study.extract(disputed[: profile.disputed])
    )
    said = [decide(study.calibrator(), row.record).support for row in rows]
    cases, right = zip(*map(_case, rows), strict=True)
    frame = rows.frame({"case": cases, "right": right, "said": said})
    frame.attrs = {"words": profile.disputed_words}
    return frame


def _case(row: Case) -> tuple[str, Support]:
    question = row.question
    if question.dataset == "hotpotqa":
        return "HotpotQA, two passages", "one"
    if question.dataset == "squad":
        return (
            ("SQuAD, answerable", "one") if question.answerable else ("SQuAD, unanswerable", "none")
        )
    if len(set(question.passage_answers) - {None}) > 1:
        return "RAMDocs, passages disagree", "several"
    return "RAMDocs, passages agree", "one"


def report(frame: pd.DataFrame, _: Path) -> Section:
    lines = []
    for (case, right), rows in frame.groupby(["case", "right"]):
        counts = [(rows.said == state).sum() for state in get_args(Support)]
        lines.append(
            [case, len(rows), *counts, right, with_interval(proportion(rows.said == right))]
        )
    text = (
        "A verdict's `support` says whether the passages support one answer, several different "
        "ones, or none. The table counts the states given to each kind of question. The RAMDocs "
        f"questions have at most {frame.attrs['words']} words of context, and exclude those that "
        "the rule for `several` was tuned on."
    )
    header = ["Test questions", "n", *get_args(Support), "Right state", "Share right"]
    return Section(f"{text}\n\n{table(header, lines)}")
