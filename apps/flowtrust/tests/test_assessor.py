"""Verdicts from tiny random models: their shape and invariants, whatever the text."""

import json
import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count, islice

import pytest
import torch
from flowtrust import Assessor, CalibrationWarning, FlowtrustError
from flowtrust.confidence.folders import load_calibrator, save_calibrator
from flowtrust.generated.features.paper import PAPER_FEATURES
from hypothesis import given, settings
from hypothesis import strategies as st
from regex import finditer
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

QUESTION, CONTEXT = "Who founded town 3?", "Gunnor founded town 3. It has a mill."


def assert_sound(verdict, passages):
    assert 0 <= verdict.confidence <= 1
    assert all(map(math.isfinite, verdict.features.values()))
    json.dumps(verdict.to_dict(), allow_nan=False)
    scores = [span.score for span in verdict.evidence]
    assert scores or verdict.sentences or not verdict.answer.strip()
    assert scores == sorted(scores, reverse=True)
    for span in verdict.evidence:
        passage = passages[span.passage]
        assert span.text
        assert span.text == passage[span.start : span.end]
        edges = {0} | {character.end() for character in finditer(r"\X", passage)}
        assert {span.start, span.end} <= edges


@pytest.mark.parametrize("answer", [None, "a", ""])
@pytest.mark.parametrize(
    "passages",
    [
        ["Paris , France ."],
        ["鱻在東京🙂"],
        ["القاهرة هي عاصمة مصر.", "กรุงเทพมหานครเป็นเมืองหลวงของประเทศไทย"],
        ["Cafe\u0301 cre\u0300me"],
        ["Paris"],
        ["..."],
        ["", "Question: <|end|> Context:", " "],
    ],
)
def test_hard_texts_get_a_sound_verdict(assessor, passages, answer):
    verdict = assessor.assess("Where?", passages, answer, max_risk=0.5)
    assert (set(PAPER_FEATURES) <= set(verdict.features)) == (answer is None)
    assert verdict.to_html()  # which traces a supplied answer too
    assert_sound(verdict, passages)
    assert answer in (None, verdict.answer)


@settings(derandomize=True, deadline=None, max_examples=20, database=None)
@given(*[st.text(min_size=1, max_size=30).filter(str.strip)] * 3, st.text(max_size=30))
def test_any_unicode_gets_a_sound_verdict(assessor, question, first, second, answer):
    for supplied in None, answer:
        [verdict] = assessor.assess_at((question, [first, second], supplied), [0.5])
        assert_sound(verdict, [first, second])


@pytest.mark.parametrize(
    ("question", "context", "field"),
    [(" ", CONTEXT, "question"), (QUESTION, "", "context"), (QUESTION, [], "context")],
)
def test_an_empty_field_is_named(assessor, question, context, field):
    with pytest.raises(FlowtrustError, match=f"'{field}' is empty"):
        assessor.assess(question, context)


def test_a_prompt_past_the_window_gives_both_numbers(assessor):
    with pytest.raises(FlowtrustError, match=r"has 2\d\d\d tokens.*window is 1024"):
        assessor.assess(QUESTION, "ø" * 1000)


def test_a_context_past_the_rerankers_window_is_read_to_its_end(assessor):
    filler = "Paris is in France. " * 80
    one, other = (assessor.assess(QUESTION, filler + end) for end in ("", "Gunnor founded town 3."))
    assert_sound(other, [filler + "Gunnor founded town 3."])
    assert (
        one.features["wording_question_in_context"] < other.features["wording_question_in_context"]
    )


def test_the_fitted_calibrator_tells_right_from_wrong(assessor):
    contexts = "Gunnor founded town 3.", "Gunnor sold 7 maps."
    right, wrong = (assessor.assess(QUESTION, context) for context in contexts)
    assert right.calibrated
    assert right.confidence > 0.5 > wrong.confidence
    assert len(right.votes) == 2
    moves = [abs(move) for move in right.drivers.values()]
    assert moves == sorted(moves, reverse=True)
    assert set(right.drivers) <= set(right.features)


@pytest.mark.usefixtures("short_answers")
def test_a_risk_gives_a_decision_or_says_that_none_can_be_certified(tiny, fitted, tmp_path):
    held = ((0.5, True), (0.4, False)) * 20
    sure = replace(load_calibrator(fitted.folder), held_out=held, held_groups=(*range(40),))
    save_calibrator(sure, tmp_path)
    assessor = Assessor.from_pretrained(tiny["model"], calibrator=tmp_path)
    right, none = assessor.assess_at((QUESTION, "Gunnor founded town 3."), [0.3, 0.05])
    wrong = assessor.assess(QUESTION, "Gunnor sold 7 maps.", max_risk=0.3)
    assert [one.decision for one in (right, wrong, none)] == ["accept", "abstain", "abstain"]
    assert [one.certified for one in (right, wrong, none)] == [True, True, False]
    assert "at least 45 would be needed" in none.guarantee
    assert assessor.assess(QUESTION, CONTEXT).decision is None


def test_batches_and_threads_give_each_row_its_own_verdict(assessor):
    rows = [(QUESTION, CONTEXT), ("What has it?", CONTEXT), ("Where?", "Paris", "Paris")]
    alone = [assessor.assess(*row) for row in rows]
    with ThreadPoolExecutor(3) as pool:
        threaded = list(pool.map(lambda row: assessor.assess(*row), rows))
    for others in (assessor.assess_many(rows), threaded):
        for one, other in zip(alone, others, strict=True):
            assert one.answer == other.answer
            assert one.features == pytest.approx(other.features, abs=1e-3)


def test_assess_many_streams_and_stops_at_a_bad_row(assessor):
    endless = ({"question": f"Who is {n}?", "context": CONTEXT} for n in count())
    assert len(list(islice(assessor.assess_many(endless), 3))) == 3
    verdicts = assessor.assess_many([(QUESTION, CONTEXT), ("", CONTEXT)])
    assert next(verdicts).evidence
    with pytest.raises(FlowtrustError, match="'question' is empty"):
        next(verdicts)


def test_a_loaded_model_is_left_as_found_and_gets_one_warning(tiny):
    model = AutoModelForCausalLM.from_pretrained(tiny["deeper"]).train()
    assessor = Assessor(
        model, AutoTokenizer.from_pretrained(tiny["deeper"]), reranker=tiny["reranker"]
    )
    with pytest.warns(CalibrationWarning, match="flowtrust fit") as caught:
        verdicts = [assessor.assess(QUESTION, CONTEXT, max_risk=0.9) for _ in range(2)]
    assert len(caught) == 1
    assert [(one.calibrated, one.decision) for one in verdicts] == [(False, "abstain")] * 2
    assert (model.training, model.config._attn_implementation) == (True, "sdpa")


@pytest.mark.parametrize(
    "setting", [{"template": "chat"}, {"keep": 4}, {"pooling": "max"}, {"strategy": "captum"}]
)
def test_other_settings_change_the_features_and_are_not_calibrated(tiny, fitted, assessor, setting):
    other = Assessor.from_pretrained(tiny["model"], calibrator=fitted.folder, **setting)
    with pytest.warns(CalibrationWarning, match=next(iter(setting))):
        verdict = other.assess(
            QUESTION,
            CONTEXT,
        )
    assert not verdict.calibrated
    assert verdict.features != pytest.approx(assessor.assess(QUESTION, CONTEXT).features)


def test_other_weights_under_the_same_name_are_not_calibrated(tiny, fitted):
    model = AutoModelForCausalLM.from_pretrained(tiny["model"])
    loaded = model, AutoTokenizer.from_pretrained(tiny["model"])
    assert Assessor(*loaded, calibrator=fitted.folder).assess(QUESTION, CONTEXT).calibrated
    with torch.no_grad():
        model.model.layers[1].self_attn.v_proj.weight += 1e-4  # as merging an adapter would
    verdict = Assessor(*loaded, calibrator=fitted.folder).assess(QUESTION, CONTEXT, max_risk=0.9)
    assert (verdict.calibrated, verdict.decision) == (False, "abstain")
    assert f"other weights of '{tiny['model']}'" in verdict.caveats[0]


def test_nor_is_a_reranker_whose_folder_was_written_over(tiny, fitted, tmp_path):
    folder, calibrator = tmp_path / "reranker", load_calibrator(fitted.folder)
    recipe = replace(calibrator.recipe, reranker=str(shutil.copytree(tiny["reranker"], folder)))
    save_calibrator(replace(calibrator, recipe=recipe, defaults=None), tmp_path / "calibrator")

    def verdict():
        assessor = Assessor.from_pretrained(None, calibrator=tmp_path / "calibrator")
        return assessor.assess(QUESTION, CONTEXT, brief=True)

    assert verdict().calibrated
    reranker = AutoModelForSequenceClassification.from_pretrained(tiny["reranker"])
    reranker.classifier.weight.data *= 2
    reranker.save_pretrained(folder)
    assert f"other weights of '{folder}'" in verdict().caveats[0]
