"""`assess_chat` and `guard` give the verdicts that `assess` gives."""

import pytest
from flowtrust import Assessor

pytestmark = pytest.mark.filterwarnings("ignore::flowtrust.CalibrationWarning")
FACT, REPLY = "Odo founded the town.", "Odo did."


@pytest.fixture(scope="module")
def assessor(tiny):
    return Assessor.from_pretrained(tiny["model"], reranker=tiny["reranker"])


def test_a_chat_is_judged_by_its_sources(assessor):
    messages = [{"role": "system", "content": FACT}, {"role": "user", "content": "Who?"}]
    verdict = assessor.assess_chat(messages, {"role": "assistant", "content": REPLY}, brief=True)
    direct = assessor.assess("Who?", FACT, REPLY, brief=True)
    assert verdict.confidence == pytest.approx(direct.confidence, abs=2e-3)
    assert assessor.assess_chat(messages[1:], REPLY, brief=True).decision == "abstain"


def test_with_nothing_retrieved_a_guard_holds_out_for_a_refusal(assessor):
    answers = iter([REPLY, "The passages do not say."])
    verdict = assessor.guard(lambda _: next(answers), "Who?", [], brief=True)
    assert (verdict.answer, verdict.passes) == ("The passages do not say.", True)
