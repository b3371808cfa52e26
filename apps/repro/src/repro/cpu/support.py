"""How well a verdict tells one supported answer from several, and from none."""

from typing import get_args

from flowtrust.deciding import support_of
from flowtrust.detector import Detector
from flowtrust.display import with_interval
from flowtrust.verdict import Support

from repro.rows import Row, Rows
from repro.tables import proportion, table


def report(detector: Detector, test: Rows, ramdocs: Rows) -> str:
    def disagree(row: Row) -> bool:
        return len(set(row.question.passage_answers) - {None}) > 1

    squad = test.of("squad")
    cases = {
        "SQuAD, answerable": ("one", [row for row in squad if row.question.answerable]),
        "SQuAD, unanswerable": ("none", [row for row in squad if not row.question.answerable]),
        "HotpotQA, two passages": ("one", test.of("hotpotqa")),
        "RAMDocs, passages agree": ("one", [row for row in ramdocs if not disagree(row)]),
        "RAMDocs, passages disagree": ("several", [row for row in ramdocs if disagree(row)]),
    }
    lines = []
    for name, (right, rows) in cases.items():
        said = [support_of(detector, row.extraction) for row in rows]
        agreed = with_interval(proportion([state == right for state in said]))
        lines.append([name, len(rows), *map(said.count, get_args(Support)), right, agreed])
    return table(["Test questions", "n", *get_args(Support), "Right state", "Share right"], lines)
