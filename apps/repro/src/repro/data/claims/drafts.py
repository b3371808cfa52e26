"""Turn rule-made answers into rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from random import Random

from repro.data.claims.judged import Fault, Judged, Side
from repro.data.question import Question, digest


@dataclass(frozen=True)
class Draft:
    """An answer without its passages. It is correct if `faults` is empty, and not None."""

    kind: str
    question: str | None
    answer: str
    faults: tuple[Fault, ...] | None = ()
    history: tuple[tuple[str, str], ...] = ()


def rows(
    dataset: str, split: Side, group: str, passages: tuple[str, ...], drafts: Iterable[Draft]
) -> Iterator[Judged]:
    """Make a row of each distinct draft. Its id is a hash of its text."""
    by_id = {digest(repr((passages, d.history, d.question, d.answer))): d for d in drafts}
    for key, draft in by_id.items():
        yield Judged(
            id=f"{dataset}:{key}",
            dataset=dataset,
            split=split,
            group=group,
            writer="rule",
            question=draft.question,
            passages=passages,
            answer=draft.answer,
            correct=draft.faults == (),
            faults=draft.faults,
            history=draft.history,
            kind=draft.kind,
        )


def take(batches: Iterable[Iterable[Judged]], size: int) -> Iterator[Judged]:
    """Take whole batches until there are `size` rows, skipping any whose passages were used."""
    seen = set()
    for batch in map(list, batches):
        if batch and batch[0].passages not in seen:
            seen.add(batch[0].passages)
            yield from batch
            size -= len(batch)
            if size <= 0:
                return


def by_passages(questions: Iterable[Question], rng: Random) -> list[list[Question]]:
    """Gather the questions that share passages, and shuffle both levels."""
    gathered: dict[tuple[str, ...], list[Question]] = {}
    for question in questions:
        gathered.setdefault(tuple(question.example.passages), []).append(question)
    batches = [rng.sample(batch, len(batch)) for batch in gathered.values()]
    return rng.sample(batches, len(batches))
