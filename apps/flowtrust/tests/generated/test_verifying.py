"""What is made of the verifier's findings on an own answer and on its rivals."""

from types import SimpleNamespace

import pytest
from flowtrust import Example
from flowtrust.checking.consulting import Consulting
from flowtrust.generated.verifying import with_disputes, with_score
from flowtrust.record import Record
from flowtrust.sources.library import Library
from flowtrust.verdict import Evidence, Rival

QUESTION = "Who founded it?"


def verify(pairs):
    """An answer is supported where the source has it before "founded"."""
    said = [(pair, pair.claim.removeprefix(QUESTION).strip(" .")) for pair in pairs]
    return [SimpleNamespace(odds=3 if f"{x} founded" in pair.source else -3) for pair, x in said]


def read(step, passages, *rivals):
    example, source = Example(QUESTION, passages), Evidence(0, 0, 5, "Rollo", 1.0)
    rivals = tuple(Rival(text, 0.2, passage, False) for text, passage in rivals)
    verifier = SimpleNamespace(verify=verify, fits=lambda _: True)
    record = Record("Rollo", {"relevance": 1}, {}, (source,), rivals, True)
    return step(record, example, Consulting(verifier, Library(passages)))


@pytest.mark.parametrize(("passage", "odds"), [("Rollo founded it.", 3), ("Rollo sold it.", -3)])
def test_the_score_joins_the_features(passage, odds):
    assert read(with_score, (passage,)).features == {"relevance": 1, "verifier_odds": odds}


@pytest.mark.parametrize(
    ("passages", "supported", "disputed"),
    [
        (("Rollo founded it.", "Odo founded it."), True, True),
        (("Rollo sold it.", "Odo founded it."), True, False),  # only the model is wrong
        (("Rollo founded it.", "Odo sold it."), False, False),
        (("Rollo founded it.", "Odo founded it, and Rollo founded it too."), False, False),
    ],
)
def test_it_takes_two_passages_with_answers_of_their_own_to_disagree(passages, supported, disputed):
    record = read(with_disputes, passages, ("Odo", 1))
    assert (record.rivals[0].supported, record.disputed) == (supported, disputed)


def test_passages_can_disagree_though_neither_backs_the_model():
    passages = "Rollo sold it.", "Odo founded it.", "Emma founded it. Drogo founded it."
    assert read(with_disputes, passages, ("Odo", 1), ("Emma", 2)).disputed
    assert not read(with_disputes, passages, ("Drogo", 2), ("Emma", 2), ("Sibyl", None)).disputed
