"""The generator's half of a verdict: the answer, and how information flowed into it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ambiguity import Candidate
from flow_attrib import Continuation, Generation, Readouts, Request, Tracer

from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.text.templates import template_named
from flowtrust.text.words import share, stems
from flowtrust.tracing.flow import Flow, follow
from flowtrust.tracing.prompt import Prompt, Prompter
from flowtrust.tracing.stopping import Stop

# Each passage that is asked alone costs the question's tokens once more.
_MOST_ASKED_ALONE = 6


@dataclass(frozen=True)
class Positions:
    """Indices into the read-outs: of the positions that predict each part's tokens."""

    question: slice
    answer: slice


@dataclass(frozen=True, eq=False)
class Answer:
    """An answer with its trace.

    Attributes:
        candidates: The answer, and then its branches.
        by_passage: Where there are several passages, the likely answer from each alone.
        samples: Answers drawn at temperature 1, with their text, if any were asked for.
    """

    example: Example
    prompt: Prompt
    text: str
    continuation: Continuation
    readouts: Readouts
    flow: Flow
    candidates: tuple[Candidate, ...]
    by_passage: Mapping[int, Candidate] = field(default_factory=dict)
    samples: tuple[tuple[str, Continuation], ...] = ()

    @property
    def positions(self) -> Positions:
        question, first = self.prompt.question_tokens, self.readouts.first + 1
        start = len(self.prompt.tokens) - first
        return Positions(
            slice(question.start - first, question.stop - first),
            slice(start, start + len(self.flow.order)),
        )


class Answerer:
    """Prompts a model, and traces it while it answers."""

    def __init__(self, model: Any, tokenizer: Any, template: str, tracer: Tracer) -> None:
        wording = template_named(template)
        self.tracer, self.max_new_tokens = tracer, wording.max_new_tokens
        self.stop = Stop(tokenizer, model.generation_config.eos_token_id)
        self._prompter = Prompter(tokenizer, wording)

    def prompt(self, example: Example) -> Prompt:
        """The example's tokens, if they fit in the model's window."""
        prompt = self._prompter.build(example)
        room = self.max_new_tokens if prompt.answer_tokens is None else len(prompt.answer_tokens)
        if len(prompt.tokens) + room > self.tracer.window:
            raise FlowtrustError(
                f"The prompt has {len(prompt.tokens)} tokens and its answer needs room for {room}, "
                f"but the model's window is {self.tracer.window}; shorten the context."
            )
        return prompt

    def answer(
        self, batch: Sequence[tuple[Example, Prompt]], branches: int = 0, samples: int = 0
    ) -> list[Answer]:
        """With no `branches`, no rival is sought: the passages are not asked alone either."""
        asked = [_worth_asking_alone(example) if branches else [] for example, _ in batch]
        requests = [
            Request(
                prompt.tokens,
                prompt.context_tokens,
                prompt.question_tokens,
                prompt.answer_tokens,
                samples,
                [*map(prompt.passage_tokens, passages)],
            )
            for (_, prompt), passages in zip(batch, asked, strict=True)
        ]
        generations = self.tracer.generate(requests, self.stop, self.max_new_tokens, branches)
        return [
            self._read(*row, passages, generation)
            for row, passages, generation in zip(batch, asked, generations, strict=True)
        ]

    def _read(
        self, example: Example, prompt: Prompt, passages: list[int], generation: Generation
    ) -> Answer:
        own = generation.answer
        text = self.stop.text(own.tokens) if example.answer is None else example.answer
        alone = zip(passages, generation.by_part, strict=True)
        return Answer(
            example,
            prompt,
            text,
            own,
            generation.readouts,
            follow(generation, prompt.question_tokens),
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
