"""Wrong short answers of the type that a question asks for."""

import re
from collections.abc import Iterator, Sequence
from random import Random

from repro.data.claims import number_edits as numbers
from repro.data.claims.fact_edits import RULES, edit
from repro.data.claims.lexicon import LISTS, any_of, content_words, mentions, overlap
from repro.data.claims.names import find_names, listed_together, may_be_the_same, shape_of
from repro.data.claims.statements import split_sentences
from repro.data.question import Question

_TYPES = {
    "date": rf"\b(?:1\d{{3}}|20\d\d)s?\b|{any_of(LISTS['months'])}|century",
    "number": rf"\d|(?i:{any_of(LISTS['numbers'][2:])})",
    "name": r"^(?:[Tt]he )?[A-Z]",
}
_ASKS_FOR = {
    "date": r"^when\b|\b(?:what|which) (?:year|date|decade|century|month)",
    "number": r"\bhow (?:many|much|long|old|far)|\bpercent",
    "name": r"\b(?:who|whom|where)\b|\bname\b|\b(?:what|which) (?:city|country|company|river)",
}


def type_of(answer: str) -> str:
    """One of "date", "number", "name" and "phrase"."""
    return next((name for name, form in _TYPES.items() if re.search(form, answer)), "phrase")


def type_asked_for(question: str) -> str:
    return next(
        (name for name, cue in _ASKS_FOR.items() if re.search(cue, question.lower())), "phrase"
    )


def spans(batch: Sequence[Question]) -> list[str]:
    """The gold answers of a passage's questions, and then its names and years."""
    text = "\n".join(batch[0].example.passages)
    golds = [q.example.answers[0] for q in batch if q.example.answers]
    names = [name.text for name in find_names(text) if name.shape not in ("", "nationalities")]
    years = [n[0] for n in numbers.find_numbers(text) if numbers.role_of(n) == "year"]
    return [
        span
        for span in dict.fromkeys(golds + names + years)
        if mentions(text, span) and len(span.split()) <= 8
    ]


def other_span(question: Question, candidates: Sequence[str], text: str) -> str | None:
    """A span of the gold answer's type that isn't the gold answer, or in a list with it."""
    golds, asked = question.example.answers or (), question.example.question
    if re.search(
        r"(?i)\b(?:one|another|other|example|besides|some)\b|^(?:what|who) (?:is|was) an? ", asked
    ):
        return None  # there may be several right answers
    options = [
        span
        for span in candidates
        if type_of(span) == type_of(golds[0])
        and (overlap(span, asked) < 0.5 or " or " in asked)
        and content_words(span).isdisjoint(content_words(" ".join(golds)))
        and not any(may_be_the_same(span, g) or listed_together(span, g, text) for g in golds)
    ]
    options.sort(key=lambda span: (not mentions(asked, span), shape_of(span) != shape_of(golds[0])))
    return next((span for span in options if not _may_answer(span, asked, golds[0], text)), None)


def _may_answer(span: str, asked: str, gold: str, text: str) -> bool:
    """Whether the span is in another sentence that fits the question as well as the gold's does."""
    fits = {sentence: overlap(asked, sentence) for sentence in split_sentences(text)}
    best = max((fit for sentence, fit in fits.items() if mentions(sentence, gold)), default=0)
    rivals = (fit for s, fit in fits.items() if mentions(s, span) and not mentions(s, gold))
    return not mentions(asked, span) and any(fit >= 0.75 * best for fit in rivals)


def edited_gold(question: Question, text: str, rng: Random) -> str | None:
    golds = question.example.answers or ()
    for kind in rng.sample([*RULES], len(RULES)):
        edited = edit(kind, golds[0], text, rng)
        if edited and not any(mentions(gold, edited.text) for gold in golds):
            return edited.text
    return None


def tempting_span(question: Question, batch: Sequence[Question]) -> str | None:
    """For an unanswerable question, the gold answer of the most similar answerable one."""
    asked = question.example.question
    return max(_tempting(asked, batch), default=(0, None))[1]


def _tempting(asked: str, batch: Sequence[Question]) -> Iterator[tuple[float, str]]:
    for other in batch:
        for gold in (other.example.answers or ())[:1]:
            fits = type_of(gold) == type_asked_for(asked) and len(gold.split()) <= 8
            if fits and overlap(gold, asked) < 0.5:
                yield overlap(asked, other.example.question), gold
