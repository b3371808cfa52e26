"""A user's own template and limit, through the commands and into a calibrator."""

import pytest
from calibrate import Guarantee
from flowtrust import Assessor, FlowtrustError
from flowtrust.confidence.folders import load_calibrator
from flowtrust.recipe import Recipe
from flowtrust.tracing.stopping import Stop

TEXT = " It is old. It has a mill.\nIt grinds oats.\n\nQuestion: Who?"


@pytest.mark.parametrize(
    ("until", "text", "answer"),
    [
        ("\n", TEXT, "It is old. It has a mill."),
        ("\n\n", TEXT, "It is old. It has a mill.\nIt grinds oats."),
        (None, TEXT + "<|end|>more", TEXT.strip()),
        (None, "In 1962.<|end|>", "In 1962"),
    ],
)
def test_where_a_whole_answer_ends(tokenizer_with, until, text, answer):
    tokenizer = tokenizer_with(bos=False)
    stop, tokens = Stop(tokenizer, None, True, until), tokenizer(text)["input_ids"]
    kept = next(n for end in range(len(tokens)) if (n := stop(tokens[: end + 1])) is not None)
    assert stop.text(tokens[:kept]) == answer
    assert stop.spans(tokens[:kept])[-1, 1] == len(answer)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"template": "{context}"}, "{question} once, not 0"),
        ({"template": "{context} {question}", "system": "{context}"}, "{context} once, not 2"),
        ({"template": "exemple"}, "no template 'exemple'.*write your own"),
        ({"system": "Be brief."}, "needs a template of your own"),
        ({"max_new_tokens": 0}, "from 1 up"),
        ({"quantisation": "gguf"}, "no quantisation 'gguf'"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(FlowtrustError, match=message):
        Recipe(**settings)


def test_a_calibrator_keeps_its_template_and_certifies_no_cut_off_answer(
    flowtrust, tiny, with_gold, tmp_path
):
    (template := tmp_path / "prompt.txt").write_bytes(b"\xef\xbb\xbf{question}\r\n{context}\r\n")
    models = "--model", tiny["model"], "--reranker", tiny["reranker"]
    own = "--template", f"@{template}", "--system", "Be brief.", "--max-new-tokens", 1
    file, quick = with_gold(40, *models, *own), ("--trials", 1, "--judge", "match")
    assert flowtrust("fit", file, "--out", tmp_path / "out", *models, *own, *quick).status == 0
    calibrator = load_calibrator(tmp_path / "out")
    recipe = calibrator.recipe
    assert (recipe.template, recipe.system) == ("{question}\n{context}", "Be brief.")
    assert {probability for probability, _ in calibrator.held_out} == {0}
    verdict = Assessor.from_pretrained(None, calibrator=tmp_path / "out").assess("Who?", "Odo.")
    assert "only 40 rows" in verdict.caveats[0]
    assert verdict.caveats[1:] == (
        "The answer reached the limit of 1 tokens, so it may be cut off.",
    )
    assert "Odo" in verdict.to_html()


def test_an_empty_answer_is_not_accepted_whatever_its_confidence(assessor, monkeypatch):
    monkeypatch.setattr(Stop, "__call__", lambda self, tokens: 0)
    monkeypatch.setattr(Guarantee, "accepts", lambda *_, **__: True)
    verdict = assessor.assess("Who founded it?", "Rollo founded it.", max_risk=0.5)
    assert (verdict.answer, verdict.decision) == ("", "abstain")
    assert verdict.guarantee == "The model wrote no answer. It can't be accepted."
