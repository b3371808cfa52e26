"""The smallest real models, end to end, with the calibrators that ship."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from flow_attrib import can_pack
from flowtrust import Assessor

pytestmark = pytest.mark.real

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
DAM = "The Vell dam was finished in 1962. Its reservoir supplies the town of Marn."


@pytest.fixture(scope="module")
def assessor():
    return Assessor.from_pretrained(SMALL)


def test_the_first_ask_needs_no_fitting():
    question = "--question", "When was the Vell dam finished?", "--context", DAM
    command = [Path(sys.executable).with_name("flowtrust"), "ask", "--model", SMALL, "--json"]
    done = subprocess.run([*command, *question], capture_output=True, text=True, check=True)
    verdict = json.loads(done.stdout)
    assert (verdict["answer"], verdict["calibrated"]) == ("1962", True)
    assert "1962" in verdict["evidence"][0]["text"]


def test_a_right_answer_outranks_a_wrong_one_and_a_question_with_no_answer(assessor):
    right = assessor.assess("When was the Vell dam finished?", DAM, "1962")
    wrong = assessor.assess("When was the Vell dam finished?", DAM, "1875")
    unanswerable = assessor.assess("Who painted the cathedral's ceiling?", DAM)
    assert right.confidence > max(wrong.confidence, unanswerable.confidence)
    assert [verdict.support for verdict in (right, wrong, unanswerable)] == ["one", "one", "none"]


def test_evidence_past_the_rerankers_512th_token_is_found(assessor):
    filler = [
        f"Field {n} lies by a quiet lane, and sheep graze there in spring." for n in range(40)
    ]
    verdict = assessor.assess("When was the Vell dam finished?", [*filler, DAM], "1962")
    assert verdict.evidence[0].passage == 40
    assert verdict.features["grounding_source_relevance"] > 5
    assert verdict.features["grounding_source_gap"] == 0


def test_thorough_adds_the_sampling_entropies():
    verdict = Assessor.from_pretrained(SMALL, thorough=True).assess("What does it supply?", DAM)
    assert verdict.calibrated
    assert verdict.features["regular_entropy"] > 0
    assert 0 <= verdict.features["semantic_entropy"] <= 2.31  # ln 10


def test_packed_weights_and_brief_verdicts_agree_with_stock_ones(assessor, monkeypatch):
    monkeypatch.setenv("FLOWTRUST_PACK", "0")
    row = "Which town does it supply?", DAM
    stock = Assessor.from_pretrained(SMALL).assess(*row)
    full, brief = assessor.assess(*row), assessor.assess(*row, brief=True)
    assert stock.answer == full.answer == brief.answer
    assert [full.confidence, brief.confidence] == pytest.approx([stock.confidence] * 2, abs=0.02)
    assert (full.features == stock.features) == (not can_pack())
