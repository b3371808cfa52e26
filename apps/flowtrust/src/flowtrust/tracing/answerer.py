"""The generator's half of a verdict: the answer, and how information flowed into it."""

from collections.abc import Sequence
from typing import Any

from ambiguity import Candidate
from flow_attrib import Continuation, Generation, Request, Tracer
from relevance_shapley import Explanation

from flowtrust.errors import FlowtrustError, blaming
from flowtrust.example import Example
from flowtrust.recipe import Detail, Recipe
from flowtrust.text.templates import template_named
from flowtrust.text.words import share, stems
from flowtrust.tracing.flow import follow
from flowtrust.tracing.prompt import Prompt, Prompter
from flowtrust.tracing.stopping import Stop
from flowtrust.tracing.trace import AnswerTrace

_BRANCHES = 3
# Each passage that is asked alone costs the question's tokens once more.
_MOST_ASKED_ALONE = 6


class Answerer:
    """Prompts a model, and traces it while it answers."""

    def __init__(self, model: Any, tokenizer: Any, recipe: Recipe) -> None:
        wording = template_named(recipe.template)
        with blaming("model"):
            self.tracer = Tracer(model, recipe.method, keep=recipe.keep)
        self.max_new_tokens = wording.max_new_tokens
        self.stop = Stop(tokenizer, model.generation_config.eos_token_id)
        self._prompter = Prompter(tokenizer, wording)

    def prompt(self, example: Example) -> Prompt:
        """The example's tokens, if they fit in the model's window."""
        prompt = self._prompter.build(example)
        room = self.max_new_tokens if prompt.answer_tokens is None else len(prompt.answer_tokens)
        if len(prompt.tokens) + room > self.tracer.window:
            raise FlowtrustError(
                f"The prompt has {len(prompt.tokens)} tokens and its answer needs room for {room}, "
                f"but the model's window is {self.tracer.window}; shorten the context.",
                kind="too_large",
            )
        return prompt

    def trace(
        self,
        batch: Sequence[tuple[Prompt, Explanation]],
        samples: int = 0,
        detail: Detail = Detail.NONE,
    ) -> list[AnswerTrace]:
        """Answer prompts as one batch. Each comes with the relevance of its context."""
        asked = [_worth_asking_alone(prompt.example) for prompt, _ in batch]
        requests = [
            Request(
                prompt.tokens,
                prompt.context_tokens,
                prompt.question_tokens,
                prompt.answer_tokens,
                samples,
                [*map(prompt.passage_tokens, passages)],
            )
            for (prompt, _), passages in zip(batch, asked, strict=True)
        ]
        generations = self.tracer.generate(requests, self.stop, self.max_new_tokens, _BRANCHES)
        return [
            self._read(*row, passages, generation, detail)
            for row, passages, generation in zip(batch, asked, generations, strict=True)
        ]

    def complete(self, prompts: Sequence[Sequence[int]]) -> list[str]:
        """The greedy answer to each list of tokens, untraced."""
        answers = self.tracer.complete(prompts, self.stop, self.max_new_tokens)
        return [self.stop.text(answer.tokens) for answer in answers]

    def _read(
        self,
        prompt: Prompt,
        relevance: Explanation,
        passages: list[int],
        generation: Generation,
        detail: Detail,
    ) -> AnswerTrace:
        own, text, spans = generation.answer, prompt.example.answer, prompt.answer_spans
        if text is None:
            text, spans = self.stop.text(own.tokens), self.stop.spans(own.tokens)
        alone = zip(passages, generation.by_part, strict=True)
        return AnswerTrace(
            prompt,
            relevance,
            text,
            spans,
            generation.readouts,
            follow(generation, prompt.question_tokens, detail),
            (
                Candidate(text, sum(own.log_probabilities)),
                *map(self._candidate, generation.branches),
            ),
            {passage: self._candidate(one) for passage, one in alone if one is not None},
            tuple((self.stop.text(sample.tokens), sample) for sample in generation.samples),
        )

    def _candidate(self, continuation: Continuation) -> Candidate:
        return Candidate(self.stop.text(continuation.tokens), sum(continuation.log_probabilities))

    def sample(self, prompt: Prompt, count: int = 10) -> list[tuple[str, Continuation]]:
        """Answers drawn at temperature 1, with their text."""
        room = min(self.max_new_tokens, self.tracer.window - len(prompt.tokens))
        samples = self.tracer.sample(prompt.tokens, self.stop, count, room)
        return [(self.stop.text(sample.tokens), sample) for sample in samples]


def _worth_asking_alone(example: Example) -> list[int]:
    """The passages that have the most of the question's words; none if there is only one."""
    asked = stems(example.question)
    shares = {
        at: share(asked, stems(text)) for at, text in enumerate(example.passages) if text.strip()
    }
    best = sorted(shares, key=lambda at: -shares[at])[:_MOST_ASKED_ALONE]
    return sorted(best) if len(best) > 1 else []
