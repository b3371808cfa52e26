"""The generator's half of a verdict: the answer, and how information flowed into it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ambiguity import Candidate
from flow_attrib import Continuation, Readouts, Request, Tracer

from flowtrust.errors import FlowtrustError
from flowtrust.example import Example
from flowtrust.flow import Flow, follow
from flowtrust.prompt import Prompt, Prompter
from flowtrust.stopping import Stop
from flowtrust.templates import template_named


@dataclass(frozen=True)
class Positions:
    """Indices into the read-outs: of the positions that predict each part's tokens."""

    question: slice
    answer: slice


@dataclass(frozen=True, eq=False)
class Answer:
    """An answer with its trace. `candidates` starts with the answer; the rest are its branches."""

    example: Example
    prompt: Prompt
    text: str
    continuation: Continuation
    readouts: Readouts
    flow: Flow
    candidates: tuple[Candidate, ...]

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

    def answer(self, batch: Sequence[tuple[Example, Prompt]], branches: int = 0) -> list[Answer]:
        requests = [
            Request(
                prompt.tokens, prompt.context_tokens, prompt.question_tokens, prompt.answer_tokens
            )
            for _, prompt in batch
        ]
        generations = self.tracer.generate(requests, self.stop, self.max_new_tokens, branches)
        answers = []
        for (example, prompt), generation in zip(batch, generations, strict=True):
            own = generation.answer
            text = self.stop.text(own.tokens) if example.answer is None else example.answer
            candidates = [Candidate(text, sum(own.log_probabilities))] + [
                Candidate(self.stop.text(branch.tokens), sum(branch.log_probabilities))
                for branch in generation.branches
            ]
            flow = follow(generation, prompt.question_tokens)
            answers.append(
                Answer(example, prompt, text, own, generation.readouts, flow, tuple(candidates))
            )
        return answers

    def sample(self, prompt: Prompt, count: int = 10) -> list[tuple[str, Continuation]]:
        """Answers drawn at temperature 1, with their text."""
        room = min(self.max_new_tokens, self.tracer.window - len(prompt.tokens))
        samples = self.tracer.sample(prompt.tokens, self.stop, count, room)
        return [(self.stop.text(sample.tokens), sample) for sample in samples]
