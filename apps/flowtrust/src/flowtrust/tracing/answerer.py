"""The generator's half of a verdict: the answer, and how information flowed into it."""

from collections.abc import Sequence
from typing import Any

from ambiguity import Candidate
from flow_attrib import Continuation, Generation, Request, Tracer
from relevance_shapley import Explanation

from flowtrust.errors import FlowtrustError, blaming
from flowtrust.example import Example
from flowtrust.recipe import Detail, Recipe
from flowtrust.text.templates import TEMPLATES
from flowtrust.tracing.flow import follow
from flowtrust.tracing.prompt import Prompt, Prompter
from flowtrust.tracing.stopping import Stop
from flowtrust.tracing.trace import AnswerTrace

_BRANCHES, _SAMPLES = 3, 10
# A passage is relevant if the reranker puts its best sentence within this many logits of the top.
_RELEVANT_WITHIN = 8.0
# Each passage that is asked alone costs the question's tokens once more.
_FEW_PASSAGES, _MOST_ASKED_ALONE = 3, 6


class Answerer:
    """Prompts a model, and traces it while it answers."""

    def __init__(self, model: Any, tokenizer: Any, recipe: Recipe) -> None:
        with blaming("model"):
            self.tracer = Tracer(
                model, recipe.method, keep="auto" if recipe.keep is None else recipe.keep
            )
        self._recipe, self.max_new_tokens = recipe, recipe.answer_room
        named = TEMPLATES.get(recipe.template)
        self._prompter = Prompter(tokenizer, named or recipe.template, recipe.system)
        # Outside a chat, a model goes on to make up the next question.
        until = None if self._prompter.chat else "\n" if named else "\n\n"
        ends = model.generation_config.eos_token_id
        self.stop = Stop(tokenizer, ends, recipe.whole_answers, until)

    def prompt(self, example: Example) -> Prompt:
        """The example's tokens, if they fit in the model's window."""
        prompt = self._prompter.build(example, self._recipe.reminder_for(example.passages))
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
        detail: Detail = Detail.USUAL,
    ) -> list[AnswerTrace]:
        """Answer prompts as one batch. Each comes with the relevance of its context."""
        asked = [_worth_asking_alone(*row) if Detail.DISPUTES in detail else [] for row in batch]
        requests = [
            self._request(prompt, detail, passages)
            for (prompt, _), passages in zip(batch, asked, strict=True)
        ]
        generations = self.tracer.generate(requests, self.stop, self.max_new_tokens, _BRANCHES)
        return [
            self._read(*row, passages, generation, detail)
            for row, passages, generation in zip(batch, asked, generations, strict=True)
        ]

    def memory(self, prompt: Prompt, detail: Detail) -> int:
        """About how many bytes tracing this prompt will need."""
        return self.tracer.memory(self._request(prompt, detail), self.max_new_tokens)

    def _request(self, prompt: Prompt, detail: Detail, alone: Sequence[int] = ()) -> Request:
        return Request(
            prompt.tokens,
            prompt.context_tokens,
            prompt.question_tokens,
            prompt.answer_tokens,
            _SAMPLES if self._recipe.thorough and Detail.SAMPLES in detail else 0,
            [*map(prompt.passage_tokens, alone)],
            matrices=Detail.LAYOUTS in detail or self._recipe.keep is not None,
        )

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
            follow(generation, prompt.question_tokens, detail, self._recipe.keep is not None),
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


def _worth_asking_alone(prompt: Prompt, relevance: Explanation) -> list[int]:
    """None of one passage, and all of a few. Of many, those that could dispute the answer."""
    best = prompt.best_by_passage(relevance.sentences, relevance.sentence_scores)
    if len(best) <= _FEW_PASSAGES:
        return sorted(best) if len(best) > 1 else []
    least = max(best.values()) - _RELEVANT_WITHIN
    ranked = sorted((at for at in best if best[at] >= least), key=lambda at: -best[at])
    return sorted(ranked[:_MOST_ASKED_ALONE])
