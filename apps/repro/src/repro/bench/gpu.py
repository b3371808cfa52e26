"""`python -m repro.bench.gpu`: tracing and verdicts on CUDA, with random models of real shapes.

A pass costs the same whatever its weights are, so only tokenizers and configs are downloaded.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from statistics import median
from typing import Annotated, Any, Literal
from unittest.mock import patch

import torch
import typer
from flow_attrib import trace
from flowtrust import Assessor, CalibrationWarning, FlowtrustError
from flowtrust.cli import terminal
from flowtrust.research.labelling import ENTAILMENT_MODEL, Entailment
from flowtrust.research.running import Recipe
from relevance_shapley import Explainer
from relevance_shapley.rerankers import CrossEncoder
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    LlamaConfig,
)

from repro.bench import passes, verdicts
from repro.bench.measuring import Bench, ratio, seconds
from repro.bench.retrieving import among_others
from repro.data import load
from repro.reporting.tables import table

_SIZES = (
    "vocab_size",
    "hidden_size",
    "intermediate_size",
    "num_hidden_layers",
    "num_attention_heads",
    "num_key_value_heads",
)
SHAPES = {
    "SmolLM2-360M": (49152, 960, 2560, 32, 15, 5),
    "Llama-3.2-3B": (128256, 3072, 8192, 28, 24, 8),
}
_LENGTHS, _REPEATS, _PAIRS = (256, 1024, 4096), 5, 5
# A random model seldom ends its answer, so it is cut at a usual length and at the longest.
_ANSWER_TOKENS = (4, 16)

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


class RandomBench(Bench):
    """The recipe's model names one of `SHAPES`."""

    @cached_property
    def generator(self) -> tuple[Any, Any]:
        sizes: dict[str, Any] = dict(zip(_SIZES, SHAPES[self.recipe.model], strict=True))
        config = LlamaConfig(**sizes, max_position_embeddings=8192, tie_word_embeddings=True)
        torch.manual_seed(0)
        with torch.device(self.device):
            model = AutoModelForCausalLM.from_config(config, dtype=self.recipe.dtype).eval()
        tokenizer = AutoTokenizer.from_pretrained(Recipe().model)
        # Tokens that this tokenizer can't spell must never be likeliest.
        model.get_output_embeddings().weight.data[len(tokenizer) :] = 0
        return model, tokenizer

    @cached_property
    def assessor(self) -> Assessor:
        reranker = CrossEncoder(self.recipe.reranker, *self._classifier(self.recipe.reranker))
        assessor = Assessor(*self.generator, reranker=Explainer(reranker))
        assessor._extractor.models.entailment = Entailment(*self._classifier(ENTAILMENT_MODEL))
        return assessor

    def _classifier(self, name: str) -> tuple[Any, Any]:
        model = AutoModelForSequenceClassification.from_config(AutoConfig.from_pretrained(name))
        return model.to(self.device).eval(), AutoTokenizer.from_pretrained(name)


def traced_passes(bench: Bench, length: int) -> list[str]:
    """A table column: the plain pass, then each way to trace, with Triton and without."""
    tokens = bench.tokens(length)
    plain, traced = partial(passes.plain, bench.model, tokens), partial(trace, bench.model, tokens)
    ways = [partial(traced, "exact"), partial(traced, "fast"), partial(traced, "auto", keep=64)]
    cells = [_cost(plain), *map(_cost, ways)]
    with patch("flow_attrib.capture.runs_triton", return_value=False):
        return cells + [_cost(work, repeats=1 if length > 1024 else _REPEATS) for work in ways[:2]]


def against_generation(bench: Bench) -> Iterator[list[str]]:
    yield long_answers(bench)
    for length in _ANSWER_TOKENS:
        yield from whole_verdicts(bench, length)


def whole_verdicts(bench: Bench, length: int) -> Iterator[list[str]]:
    work, rows = f"Answers of {length} tokens", bench.examples[:16]
    with _answers_of(bench, length):
        for part in (verdicts.one_passage, verdicts.ten_passages):
            # The first round compiles kernels, and lets stock attention plan for every length.
            list(part(bench))
            yield from ([f"{work}: {one.work}", one.measured] for one in part(bench))
        prompts = [{"input_ids": list(bench.answerer.prompt(row).tokens)} for row in rows]
        batch = bench.generator[1].pad(prompts, padding_side="left", return_tensors="pt")
        options = {"do_sample": False, "max_new_tokens": length + 1, "pad_token_id": 0}
        plain = partial(bench.model.generate, **batch.to(bench.device), **options)

        def assess() -> None:
            bench.assessor.forget()
            list(bench.assessor.assess_many(rows))

        pairs = [(seconds(assess), seconds(plain)) for _ in range(1 + 3)][1:]
        yield [f"{len(rows)} verdicts against one padded batch", ratio(pairs)[1]]


def long_answers(bench: Bench) -> list[str]:
    """A supplied answer of a whole passage, checked over ten, against writing that much."""
    pairs, lengths = [], []
    for one in bench.one_per_passage[: 1 + 3]:
        example, answer = among_others(one, bench.examples, 10), one.passages[0]
        lengths.append(len(bench.generator[1](answer)["input_ids"]))
        bench.assessor.forget()
        check = partial(bench.assessor.assess, example.question, example.passages, answer)
        with warnings.catch_warnings(action="ignore", category=CalibrationWarning):
            pairs.append((seconds(check), seconds(bench.generate(example, lengths[-1]))))
    work = f"A check of a supplied answer ({median(lengths[1:]):.0f} tokens), ten passages"
    return [work, ratio(pairs[1:])[1]]


@contextmanager
def _answers_of(bench: Bench, length: int) -> Iterator[None]:
    answerer = bench.assessor._extractor.answerer
    with (
        patch.object(answerer, "max_new_tokens", length),
        patch.object(type(answerer.stop), "__call__", lambda *_: None),
        warnings.catch_warnings(action="ignore", category=CalibrationWarning),
    ):
        yield


def _cost(work: Callable[[], object], repeats: int = _REPEATS) -> str:
    """The median time after a warm-up, and the most GPU memory beyond the model's."""
    work()
    torch.cuda.reset_peak_memory_stats()
    held = torch.cuda.memory_allocated()
    time = median(seconds(work) for _ in range(repeats))
    return f"{time * 1000:,.0f} ms, {(torch.cuda.max_memory_allocated() - held) / 1e9:.2f} GB"


@app.command()
def main(
    shape: Annotated[str, typer.Option(help=" or ".join(SHAPES))] = "SmolLM2-360M",
    dtype: Annotated[str, typer.Option(help="float32, bfloat16 or float16")] = "float32",
    only: Annotated[Literal["passes", "verdicts"] | None, typer.Option(help="One part")] = None,
) -> None:
    """Time traced passes and whole verdicts on CUDA, against plain passes and generation."""
    if shape not in SHAPES:
        raise FlowtrustError(f"There is no shape '{shape}'; choose from {', '.join(SHAPES)}.")
    if not torch.cuda.is_available():
        raise FlowtrustError("There is no CUDA device; `repro bench` measures the CPU.")
    examples = [question.example for question in load("sample", None)]
    bench = RandomBench(Recipe(shape, dtype=dtype), "cuda", examples, pairs=_PAIRS)
    print(
        f"Random weights in the shape of {shape}, {dtype}, {torch.cuda.get_device_name()}, "
        f"{torch.get_num_threads()} threads, torch {torch.__version__}; model-written questions.\n"
    )
    if only != "verdicts":
        names = ["Plain", "`exact`", "`fast`", "`auto`, `keep=64`"]
        names += [f"{name}, without Triton" for name in names[1:3]]
        columns = [traced_passes(bench, length) for length in _LENGTHS]
        heads = ["Pass", *(f"{length:,} tokens" for length in _LENGTHS)]
        print(table(heads, [list(row) for row in zip(names, *columns, strict=True)]), end="\n\n")
    if only != "passes":
        for work, measured in against_generation(bench):
            print(f"- {work}: {measured}", flush=True)


if __name__ == "__main__":
    terminal.run(app)
