"""Draw questions in a fixed order, so that a larger sample starts with every smaller one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle, islice, repeat

from flowtrust import FlowtrustError

from repro.data.question import Question, digest

# Two answerable questions, then an unanswerable one. This is the mix of SQuAD's training set; in
# its dev set, half are unanswerable.
_SQUAD_MIX = (True, True, False)

Passage = list[Question]
Article = list[Passage]


def sample(
    questions: Sequence[Question], count: int, seed: int = 0, per_passage: int = 4
) -> list[Question]:
    """Return the first `count` questions of an order that depends only on their ids and `seed`.

    Groups take turns, and each turn gives up to `per_passage` adjacent questions on one new
    passage. In SQuAD and the packaged sample, every third question is unanswerable. Fewer than
    `count` come back if the questions run out under these rules.
    """
    if count < 0 or per_passage < 1:
        raise FlowtrustError(
            f"A sample needs count >= 0 and per_passage >= 1, not {count} and {per_passage}."
        )
    like_squad = all(question.dataset in ("squad", "sample") for question in questions)
    balance = like_squad and len({question.answerable for question in questions}) == 2
    kinds = cycle(_SQUAD_MIX) if balance else repeat(None)
    return list(islice(_in_turns(_shuffled(questions, seed), kinds, per_passage), count))


def _shuffled(questions: Sequence[Question], seed: int) -> list[Article]:
    def rank(question: Question) -> str:
        # Drop the data set's name, so that "hotpotqa" and "hotpotqa-full" get the same order.
        return digest(f"{seed}:{question.id.partition(':')[2]}")

    groups: dict[str, dict[tuple[str, ...], Passage]] = defaultdict(lambda: defaultdict(list))
    for question in sorted(questions, key=rank):
        groups[question.group][question.example.passages].append(question)
    return [list(passages.values()) for passages in groups.values()]


def _in_turns(
    articles: list[Article], kinds: Iterator[bool | None], per_passage: int
) -> Iterator[Question]:
    """Yield one question for each of `kinds`: answerable (True), not (False) or either (None)."""

    def fitting(passage: Passage) -> Question | None:
        return next((question for question in passage if kind in (None, question.answerable)), None)

    kind = next(kinds)
    while any(fitting(passage) for article in articles for passage in article):
        for article in articles:
            passage = next((passage for passage in article if fitting(passage)), None)
            if passage is None:
                continue
            article.remove(passage)
            for _ in range(per_passage):
                if (question := fitting(passage)) is None:
                    break
                passage.remove(question)
                yield question
                kind = next(kinds)
