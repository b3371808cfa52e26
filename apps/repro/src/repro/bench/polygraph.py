"""Times lm-polygraph's semantic entropy on one prompt. Runs in that library's own environment.

    python -I polygraph.py MODEL PROMPT MAX_NEW_TOKENS

It prints seconds. Only sampling, entailment and the estimate are timed, not loading. The entailment
model is a small one in place of the library's DeBERTa-large, which makes it faster.
"""

import sys
import time
from types import SimpleNamespace
from typing import Any

import torch
from lm_polygraph.estimators import SemanticEntropy
from lm_polygraph.stat_calculators import (
    SamplingGenerationCalculator,
    SemanticClassesCalculator,
    SemanticMatrixCalculator,
)
from lm_polygraph.utils.generation_parameters import GenerationParameters
from lm_polygraph.utils.model import WhiteboxModel
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

_ENTAILMENT = "cross-encoder/nli-deberta-v3-xsmall"


def main(name: str, prompt: str, max_new_tokens: str) -> None:
    tokenizer = AutoTokenizer.from_pretrained(name)
    generator: Any = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    stopping = GenerationParameters(stop_strings=["\n"])
    model = WhiteboxModel(generator, tokenizer, name, generation_parameters=stopping)
    judge: Any = AutoModelForSequenceClassification.from_pretrained(_ENTAILMENT)
    judge.config.label2id = {label.upper(): at for label, at in judge.config.label2id.items()}
    judge_tokenizer = AutoTokenizer.from_pretrained(_ENTAILMENT)
    entailment = SimpleNamespace(
        deberta=judge, deberta_tokenizer=judge_tokenizer, batch_size=10, device="cpu"
    )
    steps = (
        SamplingGenerationCalculator(),
        SemanticMatrixCalculator(entailment),
        SemanticClassesCalculator(),
    )
    start, statistics = time.perf_counter(), dict[str, Any]()
    for step in steps:
        statistics |= step(statistics, [prompt], model, int(max_new_tokens))
    SemanticEntropy()(statistics)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
