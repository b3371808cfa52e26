"""Rerankers from transformers: cross-encoders, and causal models that answer yes or no."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from jaxtyping import Float, Int
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
)

from relevance_shapley.game import Scores
from relevance_shapley.reading import Reranker, Tokens

_DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}
_BATCH_TOKENS = 1024  # so that a batch's activations stay in a processor's cache
_BATCH_PADDING = 24  # on a CPU, one more forward pass costs about as much as this many tokens
_READ_AT_FIRST_TOKEN = ("bert", "roberta", "xlm-roberta")

# The model's inputs by name: what precedes a document, what fills its place (None for its own
# ids), and what follows it.
Frame = dict[str, tuple[list[int], int | None, list[int]]]


def load_reranker(name: str, device: str, dtype: str, local_files_only: bool = False) -> Reranker:
    """Load a reranker from the hub or a folder; its architecture tells which kind it is."""
    if dtype not in _DTYPES:
        raise ValueError(f"dtype must be one of {', '.join(_DTYPES)}, got {dtype!r}")
    source: dict[str, Any] = {"local_files_only": local_files_only, "trust_remote_code": False}
    config = AutoConfig.from_pretrained(name, **source)
    architecture = (config.architectures or ["unnamed model"])[0]
    for suffix, loader, kind in (
        ("ForSequenceClassification", AutoModelForSequenceClassification, CrossEncoder),
        ("ForCausalLM", AutoModelForCausalLM, YesNoReranker),
    ):
        if architecture.endswith(suffix):
            # Kernels from the hub are code too.
            model: Any = loader.from_pretrained(
                name, dtype=_DTYPES[dtype], use_kernels=False, **source
            )
            model.to(device)
            if kind is CrossEncoder and config.model_type in _READ_AT_FIRST_TOKEN:
                last = model.base_model.encoder.layer[-1].attention.output
                last.register_forward_pre_hook(_first_token)
            return kind(name, model.eval(), AutoTokenizer.from_pretrained(name, **source))
    raise ValueError(
        f"a reranker must be a ...ForSequenceClassification or a ...ForCausalLM, "
        f"but {name} is a {architecture}"
    )


def _first_token(_: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
    """After the last attention, no other token can change the score, so they are dropped."""
    return tuple(states[:, :1] for states in inputs)


def batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Indices of inputs, shortest first, in batches that are small and have little padding."""
    batch: list[int] = []
    tokens = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        padded = len(batch) * lengths[index]
        if batch and (padded - tokens > _BATCH_PADDING or padded + lengths[index] > _BATCH_TOKENS):
            yield batch
            batch, tokens = [], 0
        batch.append(index)
        tokens += lengths[index]
    if batch:
        yield batch


class _Pretrained(ABC):
    """What both kinds share: a document goes inside a frame that holds the question."""

    def __init__(self, name: str, model: Any, tokenizer: Any) -> None:
        self.name, self.model, self.tokenizer = name, model, tokenizer
        self._pad_id: int = tokenizer.pad_token_id or 0
        self._controls = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
        self.mask_id: int = (
            self._pad_id if tokenizer.mask_token_id is None else tokenizer.mask_token_id
        )
        positions = model.config.max_position_embeddings
        # RoBERTa's family numbers its positions from just after the padding id.
        positions -= getattr(getattr(model.base_model, "embeddings", None), "padding_idx", -1) + 1
        self._window: int = min(tokenizer.model_max_length, positions)

    @abstractmethod
    def _frame(self, question: str) -> Frame: ...

    @abstractmethod
    def _forward(self, inputs: dict[str, torch.Tensor]) -> Float[torch.Tensor, " batch"]: ...

    def _encode(self, *texts: str, **options: bool) -> Any:
        # Splitting special tokens keeps a "[SEP]" in the user's text as text.
        return self.tokenizer(*texts, split_special_tokens=True, verbose=False, **options)

    def tokenize(self, text: str) -> tuple[Tokens, Int[np.ndarray, "token 2"]]:
        pieces = np.array([*self._pieces(text)], dtype=np.int64).reshape(-1, 3)
        return pieces[:, 0].copy(), pieces[:, 1:]

    def _pieces(self, text: str, shift: int = 0) -> Iterator[tuple[int, int, int]]:
        """(token, start, end). XLM-R's vocabulary itself spells "<s>", so that is cut in two."""
        encoding = self._encode(text, add_special_tokens=False, return_offsets_mapping=True)
        offsets = encoding["offset_mapping"]
        for token, (start, end) in zip(encoding["input_ids"], offsets, strict=True):
            if token in self._controls and end - start > 1:
                middle = (start + end + 1) // 2
                yield from self._pieces(text[start:middle], shift + start)
                yield from self._pieces(text[middle:end], shift + middle)
            else:
                yield token, shift + start, shift + end

    def room(self, question: str) -> int:
        before, _, after = self._frame(question)["input_ids"]
        return self._window - len(before) - len(after)

    @torch.inference_mode()
    def score(self, question: str, documents: Sequence[Tokens]) -> Scores:
        frame = self._frame(question)
        before, _, after = frame["input_ids"]
        lengths = [len(before) + len(ids) + len(after) for ids in documents]
        scores = np.empty(len(documents))
        for batch in batches(lengths):
            inputs = {}
            for key, (before, inside, after) in frame.items():
                padding = self._pad_id if inside is None else 0
                rows = np.full((len(batch), lengths[batch[-1]]), padding)
                for row, index in zip(rows, batch, strict=True):
                    ids = documents[index]
                    middle = ids.tolist() if inside is None else [inside] * len(ids)
                    row[: lengths[index]] = before + middle + after
                inputs[key] = torch.from_numpy(rows).to(self.model.device)
            scores[batch] = self._forward(inputs).cpu().numpy()
        return scores


class CrossEncoder(_Pretrained):
    """A classifier of (question, document) pairs. The score is its logit of relevance."""

    def __init__(self, name: str, model: Any, tokenizer: Any) -> None:
        if (labels := model.config.num_labels) > 2:
            raise ValueError(f"a cross-encoder must have 1 or 2 labels, but {name} has {labels}")
        super().__init__(name, model, tokenizer)

    def _frame(self, question: str) -> Frame:
        # The tokenizer lays out a pair of stand-ins, and says where each went.
        pair, asked = self._encode("a", "a", return_attention_mask=True), self.tokenize(question)[0]
        first, second = (
            [index for index, part in enumerate(pair.sequence_ids()) if part == side]
            for side in (0, 1)
        )
        frame: Frame = {}
        for key, ids in pair.items():
            own = asked.tolist() if key == "input_ids" else [ids[first[0]]] * len(asked)
            before = ids[: first[0]] + own + ids[first[-1] + 1 : second[0]]
            filler = None if key == "input_ids" else ids[second[0]]
            frame[key] = before, filler, ids[second[-1] + 1 :]
        return frame

    def _forward(self, inputs: dict[str, torch.Tensor]) -> Float[torch.Tensor, " batch"]:
        logits: torch.Tensor = self.model(**inputs).logits.float()
        return logits[:, 0] if logits.shape[1] == 1 else logits[:, 1] - logits[:, 0]


class YesNoReranker(_Pretrained):
    """A causal model in Qwen3-Reranker's prompt. The score is the log-odds of "yes" to "no"."""

    _OPENING = (
        "<|im_start|>system\nJudge whether the Document meets the requirements based on the Query "
        'and the Instruct provided. Note that the answer can only be "yes" or "no".<|im_end|>\n'
        "<|im_start|>user\n"
    )
    _REQUEST = (
        "<Instruct>: Given a web search query, retrieve relevant passages that answer the query\n"
        "<Query>: {question}\n<Document>:"
    )
    _CLOSING = "<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\n\n"

    def __init__(self, name: str, model: Any, tokenizer: Any) -> None:
        super().__init__(name, model, tokenizer)
        vocabulary = tokenizer.get_vocab()
        if missing := [word for word in ("yes", "no", "<|im_start|>") if word not in vocabulary]:
            raise ValueError(f"{name} is not a yes/no reranker: it has no token for {missing}")
        self._answers = [vocabulary["yes"], vocabulary["no"]]
        self._opening = tokenizer.encode(self._OPENING, add_special_tokens=False)
        self._closing = tokenizer.encode(self._CLOSING, add_special_tokens=False)
        self._window = min(self._window, 8192)  # the length that Qwen3-Reranker's authors use

    def tokenize(self, text: str) -> tuple[Tokens, Int[np.ndarray, "token 2"]]:
        # The space after "<Document>:" is part of the document's first token.
        ids, offsets = super().tokenize(" " + text)
        return ids, np.maximum(offsets - 1, 0)

    def _frame(self, question: str) -> Frame:
        request = self._pieces(self._REQUEST.format(question=question))
        before = self._opening + [token for token, _, _ in request]
        return {
            "input_ids": (before, None, self._closing),
            "attention_mask": ([1] * len(before), 1, [1] * len(self._closing)),
        }

    def _forward(self, inputs: dict[str, torch.Tensor]) -> Float[torch.Tensor, " batch"]:
        states = self.model.base_model(**inputs, use_cache=False).last_hidden_state
        last = states[torch.arange(len(states)), inputs["attention_mask"].sum(dim=1) - 1]
        logits: torch.Tensor = self.model.get_output_embeddings()(last)[:, self._answers].float()
        return logits[:, 0] - logits[:, 1]
