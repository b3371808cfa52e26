"""The little that a verdict keeps of an observation, so that it can be drawn later."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
from calibrate import Guarantee
from jaxtyping import Float
from relevance_shapley import Explanation

from flowtrust.signals.span import Observation
from flowtrust.tracing.answerer import Answer
from flowtrust.tracing.flow import Edges
from flowtrust.tracing.prompt import Prompt, Spans
from flowtrust.verdict import Verdict


@dataclass(frozen=True, eq=False)
class View:
    """Nothing here grows with the square of the prompt. Words are those of `relevance`.

    Attributes:
        answer_spans: The characters of the answer that each target predicts.
        reads: What each target took from each word in one step, summed over the layers.
        order: Each word's mean emergence rank.
        edges: The heaviest edges of the principal flow, for the first few targets.
        tokens: The text of each token of the prompt that those edges touch.
        guarantee: The grounds of the verdict's decision, if it has one.
    """

    question: str
    prompt: Prompt
    relevance: Explanation
    answer_spans: Spans
    reads: Float[np.ndarray, "target word"]
    order: Float[np.ndarray, " word"]
    layers: int
    edges: tuple[Edges, ...]
    tokens: Mapping[int, str]
    guarantee: Guarantee | None


def attach(verdict: Verdict, view: View) -> None:
    """Beside the fields, so that `to_dict`, `asdict`, `repr` and `==` know nothing of it."""
    object.__setattr__(verdict, "_view", view)


def view_of(verdict: Verdict) -> View | None:
    """None for a verdict that did not come straight from an Assessor."""
    return getattr(verdict, "_view", None)


def view_from(seen: Observation, tokenizer: Any, guarantee: Guarantee | None) -> View:
    answer, prompt, flow = seen.answer, seen.answer.prompt, seen.answer.flow
    touched = {int(at) for edges in flow.edges for at in (*edges.source, *edges.target)}
    return View(
        answer.example.question,
        prompt,
        seen.relevance,
        _answer_spans(answer, tokenizer),
        seen.words.sum(seen.reads).astype(np.float32),
        seen.words.mean(flow.order[:, prompt.context_tokens].mean(0)),
        len(flow.direct),
        flow.edges,
        {at: tokenizer.decode([prompt.tokens[at]]) for at in touched if at < len(prompt.tokens)},
        guarantee,
    )


def _answer_spans(answer: Answer, tokenizer: Any) -> Spans:
    """A token that holds only part of a character is given the whole of it."""
    if answer.example.answer is not None:
        return answer.prompt.answer_spans
    tokens = list(answer.continuation.tokens)
    texts = [
        tokenizer.decode(tokens[:n], skip_special_tokens=True, clean_up_tokenization_spaces=False)
        for n in range(len(tokens) + 1)
    ]
    whole = texts[-1]
    agreed = [
        len([*takewhile(lambda pair: pair[0] == pair[1], zip(text, whole, strict=False))])
        for text in texts
    ]
    spans = np.array([agreed[:-1], agreed[1:]], np.int64).T
    spans[:, 1] = np.maximum(spans[:, 1], spans[:, 0] + 1)
    return np.asarray((spans - whole.find(answer.text)).clip(0, len(answer.text)))
