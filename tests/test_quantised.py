"""The smallest real model, quantised by each library, gives nearly the unquantised model's flow."""

import numpy as np
import pytest
import torch
from flow_attrib import trace
from flowtrust import Assessor
from flowtrust.models.loading import Models
from flowtrust.recipe import Recipe
from transformers import AutoModelForCausalLM, AutoTokenizer

pytestmark = [
    pytest.mark.quantised,
    pytest.mark.real,
    pytest.mark.filterwarnings("ignore:::bitsandbytes", "ignore:::torchao"),
    pytest.mark.filterwarnings("ignore::flowtrust.CalibrationWarning"),
    pytest.mark.filterwarnings("ignore::DeprecationWarning"),
]

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
DAM = "The Vell dam was finished in 1962. Its reservoir supplies the town of Marn."


@pytest.fixture(scope="module")
def stock():
    tokenizer = AutoTokenizer.from_pretrained(SMALL)
    model = AutoModelForCausalLM.from_pretrained(SMALL, dtype=torch.float32)
    return tokenizer, trace(model, tokenizer(DAM)["input_ids"]).matrices


@pytest.mark.parametrize("kind", ["bitsandbytes-8bit", "bitsandbytes-4bit", "torchao"])
def test_a_quantised_model_is_traced_and_its_verdicts_say_that_it_is(stock, kind):
    tokenizer, expected = stock
    model, _ = Models(Recipe(SMALL, quantisation=kind), "cpu", packed=True).generator
    found = trace(model, tokenizer(DAM)["input_ids"]).matrices
    moved = np.abs(found - expected).sum(-1).mean() / 2  # the share of a row that went elsewhere
    assert 1e-4 < moved < 0.08
    verdict = Assessor(model, tokenizer).assess("When was the Vell dam finished?", DAM, brief=True)
    assert "1962" in verdict.answer
    assert "1962" in verdict.evidence[0].text
    assert not verdict.calibrated
    assert kind in verdict.caveats[0]
