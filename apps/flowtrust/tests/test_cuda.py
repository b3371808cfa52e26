"""A verdict on a GPU is the verdict on the CPU."""

from functools import partial

import pytest
import torch
from flowtrust import Assessor
from flowtrust.models.entailment import Entailment
from transformers import AutoConfig, AutoModelForSequenceClassification

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
    pytest.mark.filterwarnings("ignore::flowtrust.CalibrationWarning"),
]
PASSAGES = ["Gunnor founded town 3. It has a mill.", "Rollo founded Normandy in 911."]
ROWS = [
    ("Who founded town 3?", PASSAGES[0]),
    ("What has it?", PASSAGES[0], "a mill"),
    ("Who founded Normandy?", PASSAGES),
]


@pytest.fixture(scope="module")
def entailment(tokenizer_with, tmp_path_factory):
    """A tiny random DeBERTa, since a machine with a GPU may have no network."""
    folder, tokenizer = tmp_path_factory.mktemp("entailment"), tokenizer_with()
    config = AutoConfig.for_model(
        "deberta-v2",
        vocab_size=len(tokenizer),
        hidden_size=16,
        pooler_hidden_size=16,
        intermediate_size=16,
        num_attention_heads=2,
        num_hidden_layers=2,
        initializer_range=0.05,
        relative_attention=True,
        position_buckets=256,
        pos_att_type=["p2c", "c2p"],
        id2label=dict(enumerate(["contradiction", "entailment", "neutral"])),
    )
    torch.manual_seed(0)
    AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture
def verdicts(tiny, entailment, monkeypatch):
    monkeypatch.setenv("FLOWTRUST_PACK", "0")
    monkeypatch.setattr("verifier.model.fastest_dtype", lambda _: torch.float32)
    load = partial(Entailment.from_pretrained, entailment)
    monkeypatch.setattr(Entailment, "from_pretrained", load)

    def assess(device, **options):
        options |= {"reranker": tiny["reranker"], "verifier": tiny["verifier"], "template": "paper"}
        assessor = Assessor.from_pretrained(tiny["model"], device=device, **options)
        return list(assessor.assess_many(ROWS))

    return assess


@pytest.mark.parametrize("options", [{}, {"method": "fast", "keep": 16}, {"thorough": True}])
def test_verdicts_equal_the_cpus(verdicts, options):
    for ours, theirs in zip(verdicts("cuda", **options), verdicts("cpu", **options), strict=True):
        assert (ours.answer, ours.support) == (theirs.answer, theirs.support)
        assert [span.text for span in ours.evidence] == [span.text for span in theirs.evidence]
        assert ours.features == pytest.approx(theirs.features, abs=1e-3)
        assert ours.confidence == pytest.approx(theirs.confidence, abs=1e-3)


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_half_precision_reads_a_question_alike(verdicts, dtype):
    half, full = verdicts("cuda", dtype=dtype)[0].features, verdicts("cuda")[0].features
    assert half["question_mean"] == pytest.approx(full["question_mean"], rel=0.05)
