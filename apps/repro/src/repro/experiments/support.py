"""How well a verdict tells one supported answer from several, and from none."""

from pathlib import Path
from typing import get_args

import pandas as pd
from calibrate import proportion, with_interval
from flowtrust.research.fitting import Support, verdict_of

from repro.data import Question
from repro.data.cases import Cases
from repro.data.splits import split_of
from repro.reporting.findings import Section
from repro.reporting.tables import table
from repro.study.study import Study

_AGREE, _DISAGREE = "RAMDocs, passages agree", "RAMDocs, passages disagree"
_ONE_ANSWER = {
    "hotpotqa": "HotpotQA, two passages",
    "hotpotqa-full": "HotpotQA, with distractors",
    "msmarco-full": "MS MARCO, all passages",
}


def measure(study: Study) -> pd.DataFrame:
    test = study.tested()
    # Nothing is fitted on RAMDocs, so only the questions that chose the threshold are left out.
    unseen = [
        one for one in study.lab.questions("ramdocs", 500) if split_of(one.group) != "validation"
    ]
    kinds = ([one for one in unseen if _case(one)[0] == kind] for kind in (_AGREE, _DISAGREE))
    disputed = study.extract([one for kind in kinds for one in kind[: study.profile.disputed]])
    rows = Cases([row for name in ("squad", *_ONE_ANSWER) for row in test.of(name)] + disputed)
    calibrator = study.calibrator()
    said = [verdict_of(calibrator, row.record).support for row in rows]
    cases, right = zip(*(_case(row.question) for row in rows), strict=True)
    return rows.frame({"case": cases, "right": right, "said": said})


def _case(question: Question) -> tuple[str, Support]:
    if question.dataset in _ONE_ANSWER:
        return _ONE_ANSWER[question.dataset], "one" if question.answerable else "none"
    if question.dataset == "squad":
        return (
            ("SQuAD, answerable", "one") if question.answerable else ("SQuAD, unanswerable", "none")
        )
    if len(set(question.passage_answers) - {None}) > 1:
        return _DISAGREE, "several"
    return _AGREE, "one"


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
        "questions exclude those that chose the threshold for `several`. MS MARCO names one "
        "answer at most, but its passages come from the web and often do disagree."
    )
    header = ["Test questions", "n", *get_args(Support), "Right state", "Share right"]
    return Section(f"{text}\n\n{table(header, lines)}")
