"""The seconds that each method needs for an answer and its score, beside plain generation."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
import torch
from ambiguity import EntailmentEquivalence
from flowtrust.research.running import Detail, Extractor, Models, revision
from flowtrust.research.tracing import sample_features

from repro.baselines import attention_score, focus, knowing_more, lookback_lens
from repro.baselines.utility_ranker import Ranker
from repro.bench.measuring import seconds
from repro.data.cases import Case, Cases
from repro.study.extracting.models import StepModels
from repro.study.lab import keys_of
from repro.study.methods import GENERATION, IN_FULL, OURS, PAPER
from repro.study.study import Study


def time_methods(study: Study, rows: Cases) -> list[dict[str, float]]:
    models = study.models(packed=False)
    encoder, calls = study.profile.encoder, study.profile.as_in_paper[1]

    @cache
    def tools() -> tuple[Extractor, Extractor, Ranker]:
        recipes = models.recipe, replace(models.recipe, strategy="paper", budget=calls)
        ours, theirs = (Extractor(Models(one, models.device)) for one in recipes)  # as users get it
        ready = ours, theirs, Ranker.from_pretrained(encoder, models.generator[0].device)
        _timed(models, *ready, rows[0])  # compiles the kernels, and loads what loads on first use
        return ready

    def compute(some: list[int]) -> Iterator[dict[str, dict[str, float]]]:
        return ({"seconds": _timed(models, *tools(), rows[at])} for at in some)

    reranker = models.recipe.reranker
    settings = {"timed": [models.device, reranker, revision(reranker), encoder, str(calls)]}
    keys = keys_of([row.question for row in rows])
    found = study.lab.remembered("Timed", models.settings | settings, keys, compute, 1)
    return [row["seconds"] for row in found]


def _timed(
    models: StepModels, extractor: Extractor, in_full: Extractor, ranker: Ranker, row: Case
) -> dict[str, float]:
    """A baseline pays for generating with the outputs that it needs, and then for its own work."""
    model, example = models.generator[0], row.question.example
    answerer = extractor.answerer
    prompt = answerer.prompt(example)
    ids = torch.tensor([prompt.tokens], device=model.device)
    # One token more than the answer has: the one that ends it.
    steps = min(int(row.record.features["probability_length"]) + 1, answerer.max_new_tokens)

    def generating(attention: str, *outputs: str) -> float:
        model.set_attn_implementation(attention)
        options = {"do_sample": False, "max_new_tokens": steps, "pad_token_id": 0}
        options |= dict.fromkeys([*outputs, "return_dict_in_generate"], True)
        return seconds(partial(model.generate, ids, attention_mask=torch.ones_like(ids), **options))

    def extracting(own: Extractor, detail: Detail) -> float:
        own.forget()
        return seconds(lambda: list(own.extract([example], detail)))

    plain = generating("sdpa")
    papers = {IN_FULL: in_full, PAPER: extractor}
    tracing = {name: extracting(own, Detail.LAYOUTS) for name, own in papers.items()}
    ours = extracting(extractor, Detail.USUAL)
    # The prompt's keys and values are still there, as they would be after generating.
    samples = cache(partial(answerer.sample, prompt))
    sampling = plain + seconds(samples)
    equivalence = EntailmentEquivalence(models.entailment, example.question)
    logits, states = generating("sdpa", "output_logits"), generating("sdpa", "output_hidden_states")
    attending = generating("eager", "output_attentions", "output_logits")
    reading = models.reader.read(example, row.record.answer)
    idf = np.ones(len(reading.reply))
    return {
        GENERATION: plain,
        OURS: ours,
        **tracing,
        "PPL": logits,
        "P(True)": plain + seconds(partial(models.reader.read, example, "")),
        "Regular Entropy": sampling,
        "Semantic Entropy": sampling + seconds(partial(sample_features, samples(), equivalence)),
        "Attention Score": attending + seconds(partial(attention_score.signal, reading)),
        "Focus": attending + seconds(partial(focus.signal, reading, idf)),
        "KnowingMore": states + seconds(partial(knowing_more.signal, reading)),
        "Utility Ranker": plain
        + seconds(partial(ranker.signal, example.question, example.passages)),
        "Lookback Lens": attending + seconds(partial(lookback_lens.signal, reading)),
    }
