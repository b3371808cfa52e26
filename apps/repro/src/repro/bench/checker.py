"""The sentence checker against one pass of ModernBERT-base, which is what LettuceDetect costs."""

from collections.abc import Iterator
from functools import partial

import torch
from transformers import AutoModel, AutoTokenizer

from repro.bench.measuring import Bench, Result, ratio, seconds
from repro.data.claims import load_claims

_ENCODER = "answerdotai/ModernBERT-base"


def against_encoder(bench: Bench) -> Iterator[Result]:
    """Each answer is to another question, so no passage has been read before."""
    work = "A brief check of a RAGTruth answer"
    if bench.data is None:
        yield Result(work, "not run: pass --data")
        return
    tokenizer = AutoTokenizer.from_pretrained(_ENCODER)
    encoder = AutoModel.from_pretrained(_ENCODER, dtype=torch.float32).to(bench.model.device)
    # Six models answer each question, so every seventh row has a new question and writer.
    rows = [row for row in load_claims("ragtruth-qa", bench.data) if row.split == "train"][::7]
    assessor, whole, last = bench.assessor, [], []
    for row in rows[: 1 + bench.pairs]:
        inputs = tokenizer(
            "\n".join([*row.passages, row.question or ""]), row.answer, return_tensors="pt"
        )
        with torch.inference_mode():
            theirs = seconds(partial(encoder, **inputs.to(encoder.device)))
        check = partial(assessor.assess, row.question, row.passages, row.answer, brief=True)
        whole.append((seconds(check), theirs))
        with assessor.stream(row.question, row.passages) as stream:
            stream.feed(row.answer)
            last.append((seconds(stream.finish), theirs))
    most = 1 if "135M" in bench.recipe.model else 2.5
    value, measured = ratio(whole[1:])  # the first pair loads what loads on first use
    yield Result(work, measured, f"at most {most} x ModernBERT-base", value <= most)
    value, measured = ratio(last[1:])
    work = "From a stream's last word to its verdict"
    yield Result(work, measured, "at most 0.25 x ModernBERT-base", value <= 0.25)
