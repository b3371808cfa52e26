"""The examples with a pasted answer, read by the default verifier."""

import pytest
from demo.examples import EXAMPLES
from demo.service import DEFAULT_RISK
from flowtrust import Assessor

pytestmark = pytest.mark.real

RISK = DEFAULT_RISK / 100
# Words of the one sentence that is wrong.
FAULTS = {
    "One false sentence": "41 euros",
    "All true": None,
    "Swapped roles": "Orsk Logistics bought",
    "A dropped condition": "any mattress",
    "A pricing table": "$60",
    "An agent's failed action": "cancelled",
    "In Spanish": "también los lunes",
    "In Arabic": "يدفع الأطفال",
}


@pytest.fixture(scope="module")
def verdicts():
    rows = {name: one for name, one in EXAMPLES.items() if one.answer}
    assert rows.keys() == FAULTS.keys()
    found = Assessor.from_pretrained().assess_many(rows.values(), max_risk=RISK)
    return dict(zip(rows, found, strict=True))


def marked(verdict):
    return [one.text for one in verdict.sentences if one.state in ("unsupported", "contradicted")]


@pytest.mark.parametrize(("name", "fault"), FAULTS.items())
def test_the_wrong_sentence_is_marked_and_only_the_true_answer_is_accepted(verdicts, name, fault):
    assert verdicts[name].decision == ("abstain" if fault else "accept")
    assert fault is None or fault in " ".join(marked(verdicts[name]))


@pytest.mark.parametrize("name", FAULTS)
def test_no_sound_sentence_is_marked(verdicts, name):
    fault = FAULTS[name]
    assert [text for text in marked(verdicts[name]) if not fault or fault not in text] == []


@pytest.mark.parametrize(
    ("name", "false", "true"),
    [("In Spanish", "abre también", "no abre"), ("In Arabic", "يدفع الأطفال", "يدفع الكبار")],
)
def test_the_true_twin_of_an_example_in_another_language_is_accepted(name, false, true):
    one = EXAMPLES[name]
    row = one.question, one.passages, one.answer.replace(false, true)
    assert Assessor.from_pretrained().assess(*row, max_risk=RISK).decision == "accept"


def test_passages_that_disagree_leave_the_models_answer_in_doubt():
    assessor, one = Assessor.from_pretrained(), EXAMPLES["Passages disagree"]
    verdict = assessor.assess(one.question, one.passages)
    assert (verdict.support, verdict.confidence < 0.5) == ("several", True)
    assert {verdict.answer, *(x.text for x in verdict.rivals if x.supported)} == {"1871", "1904"}
    other = "The Marn bridge opened in 1904."
    assert assessor.assess(one.question, (one.passages[0], other)).support == "one"


@pytest.mark.parametrize(
    ("name", "decision"),
    [("The model answers", "accept"), ("Two hops", "accept"), ("No answer in the text", "abstain")],
)
def test_the_models_own_answer_is_accepted_only_where_the_passages_give_one(name, decision):
    one = EXAMPLES[name]
    verdict = Assessor.from_pretrained().assess(one.question, one.passages, max_risk=RISK)
    assert (verdict.decision, verdict.confidence > 0.5) == (decision, decision == "accept")
