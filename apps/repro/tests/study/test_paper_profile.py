"""The paper profile's recipe, on tiny random models of the classes that it names."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from flowtrust.runs.workers import Workers
from repro.study.extracting import signals
from repro.study.extracting.models import StepModels
from repro.study.lab import Lab
from repro.study.profiles import PROFILES
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
)

SHAPE = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
SHAPE |= {"num_hidden_layers": 2, "vocab_size": 400, "max_position_embeddings": 1024}
DECODER = SHAPE | {"num_key_value_heads": 1, "head_dim": 8}
GEMMA = {
    "text_config": DECODER | {"sliding_window": 8},
    "vision_config": SHAPE | {"image_size": 8, "patch_size": 4},
    "mm_tokens_per_image": 4,
}
CLASSES = {
    "LlamaForCausalLM": (AutoModelForCausalLM, "llama", DECODER),
    "Gemma3ForConditionalGeneration": (AutoModelForCausalLM, "gemma3", GEMMA),
    "Qwen3ForCausalLM": (AutoModelForCausalLM, "qwen3", DECODER),
    "XLMRobertaForSequenceClassification": (
        AutoModelForSequenceClassification,
        "xlm-roberta",
        SHAPE | {"num_labels": 1, "type_vocab_size": 1, "pad_token_id": 0},
    ),
}


@pytest.mark.parametrize(
    ("generator", "reranker"),
    [
        ("LlamaForCausalLM", "Qwen3ForCausalLM"),
        ("Gemma3ForConditionalGeneration", "XLMRobertaForSequenceClassification"),
    ],
)
def test_its_models_give_features_and_baseline_signals(tiny, tmp_path, generator, reranker):
    tokenizer = AutoTokenizer.from_pretrained(tiny["model"])
    tokenizer.add_tokens(["yes", "no", "<|im_start|>", "<|im_end|>"])
    for name in (generator, reranker):
        loader, family, options = CLASSES[name]
        torch.manual_seed(0)
        model = loader.from_config(AutoConfig.for_model(family, **options))
        assert type(model).__name__ == name
        model.save_pretrained(tmp_path / name)
        tokenizer.save_pretrained(tmp_path / name)
    folders = {"model": str(tmp_path / generator), "reranker": str(tmp_path / reranker)}
    recipe = replace(PROFILES["paper"].recipe, **folders, budget=12)
    lab = Lab(None, tmp_path, recipe, Workers("cpu"), "match")

    rows = lab.rows(lab.questions("sample", 2))
    read = signals.read(lab, StepModels(recipe, "cpu"), rows, ["Rollo founded Normandy."])
    for row in rows:
        own = read[row.question.id]
        assert np.isfinite([*row.record.features.values(), own["focus"], own["p_true"]]).all()
        assert own["attention"].shape == (2, len(row.layouts.tokens))
        assert own["lookback_lens"].shape == (4,)
