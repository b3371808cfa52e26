"""Bare short answers: gold ones, and as many wrong ones to the same passages."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

from repro.data import load
from repro.data.claims import wrong_answers as wrong
from repro.data.claims.drafts import Draft, by_passages, rows, take
from repro.data.claims.judged import Fault, FaultKind, Judged, Side, side_of
from repro.data.claims.lexicon import LISTS, mentions
from repro.data.claims.other_questions import OtherQuestions
from repro.data.claims.statements import as_statement
from repro.data.question import Question

SIZES: dict[Side, dict[str, int]] = {
    "train": {"squad": 1900, "hotpotqa": 130, "yes-no": 70, "msmarco": 100},
    "test": {"squad": 420, "hotpotqa": 36, "yes-no": 20, "msmarco": 24},
}
_OPPOSITE = {"yes": "no", "no": "yes"}
_BASELESS = ("unanswerable", "merely-mentioned", "gold-without-passage")


def build(data_dir: Path) -> Iterator[Judged]:
    squad, hotpotqa, msmarco = (load(name, data_dir) for name in ("squad", "hotpotqa", "msmarco"))
    others = OtherQuestions(squad)
    held_out = {
        p for q in hotpotqa + msmarco if side_of(q.group) == "test" for p in q.example.passages
    }
    pools = {
        "hotpotqa": [q for q in hotpotqa if _is_short_span(q)],
        "yes-no": [q for q in hotpotqa if _gold(q) in _OPPOSITE],
        "msmarco": [q for q in msmarco if q.marks and _is_short_span(q)],
    }
    for side, sizes in SIZES.items():
        rng = Random(f"short {side}")
        batches = by_passages((q for q in squad if side_of(q.group) == side), rng)
        yield from take((_squad(batch, batches, others, rng) for batch in batches), sizes["squad"])
        for name, pool in pools.items():
            chosen = [
                q
                for q in rng.sample(pool, len(pool))
                if side_of(q.group) == side
                and (side == "test" or held_out.isdisjoint(q.example.passages))
            ]
            yield from take((_pair(question, rng) for question in chosen), sizes[name])


def _gold(question: Question) -> str:
    return question.example.answers[0] if question.example.answers else ""


def _is_short_span(question: Question) -> bool:
    gold = _gold(question).rstrip(".")
    stated = mentions("\n".join(question.example.passages), gold)
    return 0 < len(gold.split()) <= 8 and gold.lower() not in _OPPOSITE and stated


def _squad(
    batch: list[Question], batches: list[list[Question]], others: OtherQuestions, rng: Random
) -> Iterator[Judged]:
    group, passages = batch[0].group, list(batch[0].example.passages)
    if rng.random() < 0.15:
        article = [
            b[0].example.passages[0] for b in batches if b[0].group == group and b is not batch
        ]
        passages += rng.sample(article, min(len(article), rng.choice((2, 3))))
        rng.shuffle(passages)
    text, spans = "\n".join(passages), wrong.spans(batch)
    answerable = [question for question in batch if _is_short_span(question)][:6]
    options: list[tuple[str, Question, str | None]] = []
    for question in answerable:
        options.append(("other-span", question, wrong.other_span(question, spans, text)))
        options.append(("edited-gold", question, wrong.edited_gold(question, text, rng)))
    unanswerable = [question for question in batch if not question.answerable][:1]
    options += [("unanswerable", q, wrong.tempting_span(q, batch)) for q in unanswerable]
    if spans and (other := others.draw(group, text, rng, same_article=False)):
        typed = [span for span in spans if wrong.type_of(span) == wrong.type_of(_gold(other))]
        options.append(("merely-mentioned", other, rng.choice(typed or spans)))
    if (other := others.draw(group, text, rng, same_article=True)) and _is_short_span(other):
        options.append(("gold-without-passage", other, _gold(other)))
    found = [(kind, question, answer) for kind, question, answer in options if answer]
    rng.shuffle(found)
    drafts = []
    for question, mistake in zip(answerable, found, strict=False):
        drafts += [_draft("gold", question, _gold(question), rng), _draft(*mistake, rng)]
    return rows("short", side_of(group), group, tuple(passages), drafts if len(drafts) > 4 else [])


def _pair(question: Question, rng: Random) -> Iterator[Judged]:
    """The gold answer and one or no wrong answer, for a question with passages of its own."""
    passages, gold = tuple(question.example.passages), _gold(question).rstrip(".")
    text = "\n".join(passages)
    options = {
        "yes-no-flipped": _OPPOSITE.get(gold),
        "other-span": wrong.other_span(question, wrong.spans([question]), text),
        "edited-gold": wrong.edited_gold(question, text, rng),
    }
    found = [(kind, answer) for kind, answer in options.items() if answer]
    if found:
        kind, answer = found[0] if gold in _OPPOSITE else rng.choice(found)
        right = "yes-no-gold" if gold in _OPPOSITE else "gold"
        drafts = [
            _draft(right, question, gold, rng),
            _draft(kind, question, answer.rstrip("."), rng),
        ]
        yield from rows("short", side_of(question.group), question.group, passages, drafts)


def _draft(kind: str, question: Question, answer: str, rng: Random) -> Draft:
    """Phrase about one answer in ten as a sentence, whatever its label."""
    asked, answer = question.example.question, answer.rstrip(",;")
    statement = None if answer in _OPPOSITE else as_statement(asked, answer)
    if statement and rng.random() < 0.45:
        answer = statement
    elif rng.random() < 0.04:
        answer = rng.choice(LISTS["answer_frames"]).format(answer.rstrip("."))
    if kind in ("gold", "yes-no-gold"):
        return Draft(kind, asked, answer)
    fault: FaultKind = "baseless" if kind in _BASELESS else "conflict"
    return Draft(kind, asked, answer, (Fault(0, len(answer), fault),))
