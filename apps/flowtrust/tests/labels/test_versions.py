"""Experiments reuse stored labels, so a label may change only together with the judges' version."""

from itertools import product
from zlib import crc32

from flowtrust.labels.judges import JUDGE_VERSION
from flowtrust.labels.matching import EntailmentJudge, MatchJudge
from flowtrust.labels.paper import PaperJudge

QUESTIONS = ["Where is it?", "Is it in Oslo or Bergen?"]
GOLD = [(), ("Oslo",), ("yes",), ("1,000 U.S. ships", "Bergen, Norway")]
ANSWERS = [
    *("", "Oslo", "It is in OSLÓ.", "not Oslo", "Bergen", "Oslo or Bergen", "Yes, it is"),
    *("1000 US ships", "one thousand ships", "unknown", "The text does not say.", "No lo sé"),
    *("It is in Oslo. The text does not say more.", "I could not find that. Anything else?"),
]


def checksums(pairs):
    """Stands in for a model, so that any change in what it is asked changes the score."""
    return [crc32(repr(pair).encode()) / 2**32 for pair in pairs]


def test_labels_are_those_of_their_version(pinned):
    judges = MatchJudge(), EntailmentJudge(checksums), PaperJudge("{} {}".format, checksums)
    labels = {}
    for question, gold, answer in product(QUESTIONS, GOLD, ANSWERS):
        found = [judge.judge(question, answer, gold) for judge in judges]
        text = " ".join(f"{one.correct:d} {one.score:.3f}" for one in found)
        labels[f"{question} {gold} {answer}"] = text
    pinned("label", JUDGE_VERSION, labels)
