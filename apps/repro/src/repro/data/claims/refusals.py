"""Answers that only refuse: right if the passages lack the answer, and wrong if they hold it."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

from repro.data import load
from repro.data.claims.drafts import Draft, by_passages, rows, take
from repro.data.claims.judged import Judged, Side, side_of
from repro.data.claims.lexicon import LISTS, overlap
from repro.data.claims.other_questions import OtherQuestions
from repro.data.question import Question

SIZES: tuple[tuple[Side, int, int], ...] = (
    ("train", 820, 80),
    ("test", 226, 24),
)  # SQuAD, MS MARCO


def build(data_dir: Path) -> Iterator[Judged]:
    squad, msmarco = load("squad", data_dir), load("msmarco", data_dir)
    others = OtherQuestions(squad)
    for side, from_squad, from_msmarco in SIZES:
        rng = Random(f"refusals {side}")
        batches = by_passages((q for q in squad if side_of(q.group) == side), rng)
        yield from take(
            (_rows(batch[0], _drafts(batch, others, rng)) for batch in batches), from_squad
        )
        for answerable in (True, False):
            kind = "msmarco-answerable" if answerable else "msmarco-no-answer"
            chosen = [
                q
                for q in msmarco
                if side_of(q.group) == side
                and (_holds_answer(q) if answerable else not q.answerable)
            ]
            rng.shuffle(chosen)
            yield from take(
                (_rows(q, [_refusal(kind, q, not answerable, rng)]) for q in chosen),
                from_msmarco // 2,
            )


def _holds_answer(question: Question) -> bool:
    passage, answers = question.example.passages[0], question.example.answers or ()
    return bool(question.marks) and any(overlap(answer, passage) >= 0.8 for answer in answers)


def _drafts(batch: list[Question], others: OtherQuestions, rng: Random) -> list[Draft]:
    """As many right refusals as wrong ones, for one SQuAD paragraph."""
    group, text = batch[0].group, batch[0].example.passages[0]
    lacking = [("unanswerable", q) for q in batch if not q.answerable][:2]
    for kind in ("other-paragraph", "other-paragraph", "unrelated"):
        if other := others.draw(group, text, rng, same_article=kind != "unrelated"):
            lacking.append((kind, other))
    rng.shuffle(lacking)
    drafts = []
    for held, (kind, question) in zip((q for q in batch if q.answerable), lacking, strict=False):
        drafts += [_refusal("answerable", held, False, rng), _refusal(kind, question, True, rng)]
    return drafts


def _refusal(kind: str, question: Question, correct: bool, rng: Random) -> Draft:
    wording = rng.choice(LISTS["refusals"])
    return Draft(kind, question.example.question, wording, () if correct else None)


def _rows(about: Question, drafts: list[Draft]) -> Iterator[Judged]:
    passages = tuple(about.example.passages)
    return rows("refusals", side_of(about.group), about.group, passages, drafts)
