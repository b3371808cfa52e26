"""A verdict on a GPU is the verdict on the CPU."""

import pytest
import torch
from flowtrust import Assessor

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


@pytest.fixture
def verdicts(tiny, monkeypatch):
    monkeypatch.setenv("FLOWTRUST_PACK", "0")

    def assess(device, **options):
        options |= {"reranker": tiny["reranker"], "template": "paper"}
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
def test_half_precision_judges_a_supplied_answer_alike(verdicts, dtype):
    half, full = verdicts("cuda", dtype=dtype)[1], verdicts("cuda")[1]
    assert half.confidence == pytest.approx(full.confidence, abs=0.05)
