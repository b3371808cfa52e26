"""How well a verdict tells one supported answer from several, and from none."""

from pathlib import Path
from typing import get_args

import pandas as pd
from flowtrust.cli.display import with_interval
from flowtrust.confidence.deciding import support_of
from flowtrust.verdict import Support

from repro.findings import Section
from repro.rows import Row, Rows
from repro.splits import split_of
from repro.study import Study
from repro.tables import proportion, table


def measure(study: Study) -> pd.DataFrame:
    profile, test = study.profile, study.rows().within("test")
    disputed = [
        question
        for question in study.lab.questions("ramdocs", 500)
        # Nothing is fitted on RAMDocs, so only the questions that tuned the rule are left out.
        if split_of(question.group) != "validation"
        and sum(len(text.split()) for text in question.example.passages) <= profile.disputed_words
    ]
    rows = Rows(
        test.of("squad") + test.of("hotpotqa") + study.extract(disputed[: profile.disputed])
    )
    said = [support_of(study.detectors["default"], row.extraction) for row in rows]
    cases, right = zip(*map(_case, rows), strict=True)
    frame = rows.frame({"case": cases, "right": right, "said": said})
    frame.attrs = {"words": profile.disputed_words}
    return frame


def _case(row: Row) -> tuple[str, Support]:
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
        "What the verdict said of the passages. RAMDocs questions are those with at most "
        f"{frame.attrs['words']} words of context, other than the ones that tuned the rule."
    )
    header = ["Test questions", "n", *get_args(Support), "Right state", "Share right"]
    return Section(f"{text}\n\n{table(header, lines)}")
