"""Find questions that a passage can't answer, because they were asked about another one."""

from collections.abc import Sequence
from random import Random

from repro.data.claims.lexicon import content_words, overlap
from repro.data.question import Question
from repro.data.splits import fold_of


class OtherQuestions:
    """Draws answerable questions from the same fold, so that no text crosses a split."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self._by_fold: dict[int, list[Question]] = {}
        for question in questions:
            if question.answerable:
                self._by_fold.setdefault(fold_of(question.group), []).append(question)

    def draw(self, group: str, text: str, rng: Random, *, same_article: bool) -> Question | None:
        """A question, most of whose words and all of whose gold answers are missing from `text`."""
        pool = [
            q for q in self._by_fold.get(fold_of(group), ()) if (q.group == group) == same_article
        ]
        words = content_words(text)
        for question in rng.sample(pool, min(len(pool), 30)):
            gold = content_words(" ".join(question.example.answers or ()))
            if gold and words.isdisjoint(gold) and overlap(question.example.question, text) <= 0.5:
                return question
        return None
