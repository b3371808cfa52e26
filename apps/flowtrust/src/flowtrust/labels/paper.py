"""The paper's judge: rewrite each answer as a statement, then score the pair with HHEM."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Self

import torch
import transformers

from flowtrust.errors import FlowtrustError
from flowtrust.labels.judgement import Judgement, PairScorer
from flowtrust.models.devices import resolve_device
from flowtrust.models.revisions import NO_HUB_KERNELS
from flowtrust.models.turns import LOADING
from flowtrust.recipe import PAPER_JUDGE_MODELS
from flowtrust.tracing.chat import chat_frame
from flowtrust.tracing.encoding import Encoder

_REFUSALS = ("I don't know", "Not mentioned", "Unknown", "No answer", "It cannot be determined")
_REWRITE = (
    "Rewrite this question and its answer as one declarative sentence. Add nothing, and reply "
    "with the sentence alone.\nQuestion: {}\nAnswer: {}"
)
# The prompt that HHEM-2.1-Open was trained with.
_HHEM = " Determine if the hypothesis is true given the premise?\n\nPremise: {}\n\nHypothesis: {}"


class PaperJudge:
    """Right if a gold statement supports the answer's statement with a score of 0.5 or more.

    For an unanswerable question, a few refusals stand in for the gold statements.

    Args:
        rewrite: (question, answer) -> a statement.
        consistency: Scores (premise, hypothesis) pairs.
    """

    name = "paper"

    def __init__(self, rewrite: Callable[[str, str], str], consistency: PairScorer) -> None:
        self._rewrite, self._consistency = lru_cache(1024)(rewrite), consistency

    @classmethod
    def from_pretrained(
        cls,
        rewriter: str = PAPER_JUDGE_MODELS[0],
        scorer: str = PAPER_JUDGE_MODELS[1],
        foundation: str = "google/flan-t5-base",
        device: str = "cpu",
    ) -> Self:
        """Load both models, running no remote code; `foundation` is the T5 that `scorer` tunes."""
        device = resolve_device(device)
        try:
            with LOADING:
                consistency = _load_hhem(scorer, foundation, device)  # the small one fails sooner
                return cls(_load_rewriter(rewriter, device), consistency)
        except OSError as error:
            raise FlowtrustError(
                f"Can't load the paper's judge ({rewriter} and {scorer}); check your connection "
                "or choose the judge 'entailment'.",
                kind="model",
            ) from error

    def judge(self, question: str, answer: str, gold: Sequence[str]) -> Judgement:
        if not answer.strip():
            return Judgement(False, 0.0)
        if gold:
            statement = self._rewrite(question, answer)
            pairs = [(self._rewrite(question, truth), statement) for truth in gold]
        else:
            pairs = [(refusal, answer) for refusal in _REFUSALS]
        score = float(max(self._consistency(pairs)))
        return Judgement(score >= 0.5, score)


def _load_rewriter(name: str, device: str) -> Callable[[str, str], str]:
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    model: Any = transformers.AutoModelForCausalLM.from_pretrained(
        name, trust_remote_code=False, **NO_HUB_KERNELS
    )
    model.to(device)
    encoder, frame = Encoder(tokenizer), chat_frame(tokenizer)

    def rewrite(question: str, answer: str) -> str:
        ids = _framed(encoder, frame.opening, _REWRITE.format(question, answer), frame.closing)
        inputs = tokenizer.pad({"input_ids": [ids]}, padding=False, return_tensors="pt")
        tokens = model.generate(**inputs.to(device), max_new_tokens=96, do_sample=False)
        reply = tokens[0, len(ids) :]
        return str(tokenizer.decode(reply, skip_special_tokens=True)).strip()

    return rewrite


def _load_hhem(name: str, foundation: str, device: str) -> PairScorer:
    # HHEM's own code only wraps a stock T5 token classifier as `t5`, and reads its first token.
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(foundation, trust_remote_code=False)
    loaded: Any = transformers.T5ForTokenClassification.from_pretrained(
        name,
        config=transformers.T5Config.from_pretrained(foundation),
        key_mapping={r"^t5\.": ""},
        output_loading_info=True,
    )
    model, report = loaded
    if missing := report["missing_keys"]:
        raise FlowtrustError(
            f"'{name}' isn't an HHEM-2.1 model: it lacks {min(missing)}.", kind="model"
        )
    model.to(device)
    encoder, end = Encoder(tokenizer), tokenizer.eos_token or ""

    @torch.inference_mode()
    def consistency(pairs: Sequence[tuple[str, str]]) -> list[float]:
        ids = [_framed(encoder, "<pad>", _HHEM.format(*pair), end) for pair in pairs]
        inputs = tokenizer.pad({"input_ids": ids}, return_tensors="pt", verbose=False)
        logits = model(**inputs.to(device)).logits
        return [float(score) for score in logits[:, 0].softmax(-1)[:, 1]]

    return consistency


def _framed(encoder: Encoder, opening: str, text: str, closing: str) -> list[int]:
    """Only the opening and the closing may have control tokens."""
    own = [(len(opening), len(opening + text))]
    return [token for token, _, _ in encoder.encode(opening + text + closing, own)]
