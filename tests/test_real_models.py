"""The smallest real models, end to end, with the calibrators that ship."""

from itertools import product

import pytest
import torch
from flow_attrib import can_pack
from flowtrust import Assessor
from flowtrust.text.templates import TEMPLATES
from transformers import AutoModelForCausalLM, AutoTokenizer

pytestmark = pytest.mark.real

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
DAM = "The Vell dam was finished in 1962. Its reservoir supplies the town of Marn."


@pytest.fixture(scope="module")
def assessor():
    return Assessor.from_pretrained(SMALL)


def test_a_right_answer_outranks_a_wrong_one_and_a_question_with_no_answer(assessor):
    right = assessor.assess("When was the Vell dam finished?", DAM, "1962")
    wrong = assessor.assess("When was the Vell dam finished?", DAM, "1875")
    unanswerable = assessor.assess("Who painted the cathedral's ceiling?", DAM)
    assert right.confidence > max(wrong.confidence, unanswerable.confidence)
    assert [verdict.support for verdict in (right, wrong, unanswerable)] == ["one", "one", "none"]


def test_an_answer_copied_from_the_worked_example_has_faint_evidence_and_is_not_accepted(assessor):
    read = assessor.assess("When was the Vell dam finished?", DAM)
    copied = assessor.assess("Who built the Vell dam?", DAM, max_risk=0.9)
    assert (read.answer, read.caveats, copied.answer) == ("1962", (), "Marta Lind")
    assert sum(span.score for span in copied.evidence) < read.evidence[0].score / 2
    assert copied.decision == "abstain"
    assert "repeats the prompt's own wording" in copied.guarantee


def test_evidence_past_the_rerankers_512th_token_is_found(assessor):
    filler = [
        f"Field {n} lies by a quiet lane, and sheep graze there in spring." for n in range(40)
    ]
    verdict = assessor.assess("When was the Vell dam finished?", [*filler, DAM])
    assert "1962" in verdict.answer
    assert verdict.evidence[0].passage == 40
    assert verdict.features["grounding_source_relevance"] > 5
    assert verdict.features["grounding_source_gap"] == 0


def test_the_shipped_calibrator_knows_its_weights_however_they_were_loaded():
    model = AutoModelForCausalLM.from_pretrained(SMALL, dtype="float32")
    loaded, row = (model, AutoTokenizer.from_pretrained(SMALL)), ("What does it supply?", DAM)
    assert Assessor(*loaded).assess(*row, brief=True).calibrated
    model.model.norm.weight.data *= 1.01
    assert "other weights" in Assessor(*loaded).assess(*row, brief=True).caveats[0]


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


@pytest.mark.filterwarnings("ignore::flowtrust.CalibrationWarning")
@pytest.mark.parametrize("name", ["EleutherAI/pythia-160m", "openai-community/gpt2"])
def test_other_families_answer_every_row_as_their_stock_models_do(name):
    ours, tokenizer = Assessor.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    stock = AutoModelForCausalLM.from_pretrained(name, dtype="float32")
    questions = "When was the Vell dam finished?", "Which town does it supply?", "What is Vell?"
    contexts = DAM, [DAM, "Marn has a mill."], "The Vell dam holds a lake. " * 12, "Vell: 1962"
    for verdict in ours.assess_many(product(questions, contexts)):
        assert not verdict.calibrated
        assert 0 < verdict.confidence < 1
        assert verdict.evidence
    text = TEMPLATES["example"].text.format(context=DAM, question=questions[0])
    verdict = ours.assess(questions[0], DAM)
    asked, whole = (tokenizer(one)["input_ids"] for one in (text, f"{text} {verdict.answer}"))
    with torch.no_grad():
        first = stock(torch.tensor([asked])).logits[0, -1].log_softmax(0)
    assert first.argmax() == whole[len(asked)]
    assert verdict.features["probability_first"] == pytest.approx(float(first.max()), abs=0.005)
    assert ours.assess(questions[0], DAM, "It was finished in 1962.").sentences[0].evidence


TITLE = (
    "A True and Faithful Account of the Strange Voyage of Captain Odo Lind to the Northern Isles "
    "and of His Safe Return"
)


def test_an_answer_that_was_cut_off_says_so_and_a_longer_limit_lets_it_end(assessor):
    row = "What is the full title of the book?", f"The full title of the book is {TITLE}."
    cut = assessor.assess(*row, max_risk=0.99)
    assert TITLE.startswith(f"{cut.answer} ")
    assert (cut.decision, "limit of 16 tokens" in cut.caveats[-1]) == ("abstain", True)
    whole = Assessor.from_pretrained(SMALL, max_new_tokens=80).assess(*row)
    assert whole.answer == TITLE
    assert not whole.calibrated
    [caveat] = whole.caveats
    assert "answers of up to 16 tokens" in caveat


def test_own_template_gets_a_whole_answer_judged_sentence_by_sentence():
    own = {"template": "{question}", "system": "Answer from this text:\n{context}"}
    assessor = Assessor.from_pretrained(SMALL, max_new_tokens=60, **own)
    verdict = assessor.assess("List the facts about the Vell dam.", DAM, max_risk=0.2)
    assert len(verdict.sentences) > 1
    for sentence in verdict.sentences:
        assert verdict.answer[sentence.start : sentence.end] == sentence.text
        assert sentence.confidence >= verdict.confidence
    assert (verdict.calibrated, verdict.decision) == (False, "abstain")
    assert "own answers of several sentences" in verdict.caveats[0]
    assert verdict.sentences[0].text[:12] in verdict.to_html()
