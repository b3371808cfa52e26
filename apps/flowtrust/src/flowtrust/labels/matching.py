"""The judges that go by words first: "match", and "entailment"."""

from collections.abc import Sequence

from flowtrust.labels.answering import declines, to_the_point
from flowtrust.labels.judgement import Judgement, PairScorer
from flowtrust.text.refusals import is_refusal
from flowtrust.text.terms import NEGATIONS
from flowtrust.text.words import plain_words


class MatchJudge:
    """Right if the answer holds a gold answer's words, in any script. Needs no model."""

    name = "match"

    def judge(self, question: str, answer: str, gold: Sequence[str]) -> Judgement:
        correct = _by_words(question, answer, gold) is True
        return Judgement(correct, float(correct))


class EntailmentJudge:
    """Match first; where the words don't settle it, ask an entailment model.

    Args:
        entailment: By default `Entailment.from_pretrained()`, loaded on first need.
        threshold: The lowest score that counts as right.
    """

    name = "entailment"

    def __init__(
        self, entailment: PairScorer | None = None, threshold: float = 0.5, device: str = "cpu"
    ) -> None:
        self._entailment, self._threshold, self._device = entailment, threshold, device

    def judge(self, question: str, answer: str, gold: Sequence[str]) -> Judgement:
        correct = _by_words(question, answer, gold)
        if correct is not None:
            return Judgement(correct, float(correct))
        if self._entailment is None:
            from flowtrust.models.entailment import Entailment

            self._entailment = Entailment.from_pretrained(device=self._device)
        pairs = _statement_pairs(question, to_the_point(question, answer, gold), gold)
        score = float(max(self._entailment(pairs)))
        return Judgement(score >= self._threshold, score)


_LINKS = {"and", "in", "of", "to"}


def _by_words(question: str, answer: str, gold: Sequence[str]) -> bool | None:
    """Return the label if the words alone settle it, and otherwise None."""
    if isinstance(gold, str):
        raise TypeError("gold must be a sequence of answers, not one string.")
    if not gold:
        return declines(question, answer)
    answer = to_the_point(question, answer, gold)
    said, truths, asked = (
        plain_words(answer),
        [plain_words(text) for text in gold],
        plain_words(question),
    )
    if said and said in truths:  # before refusals, as the gold answer may be "unknown"
        return True
    if not said or is_refusal(answer) or declines(question, answer):
        return False
    for truth in filter(None, truths):
        if truth in (["yes"], ["no"]):
            return said[:1] == truth
        negated = NEGATIONS.intersection(said).difference(truth, asked, ["no"])  # "No, Rollo did"
        # An answer that repeats "A or B?" holds the gold answer without choosing it.
        if _holds(said, truth) and not negated and not _holds(asked, truth):
            return True
    # The entailment model is shown the question, and treats any option in it as true.
    if all(_holds(asked, truth) and _is_other_option(said, truth, asked) for truth in truths):
        return False
    return None


def _is_other_option(said: list[str], truth: list[str], asked: list[str]) -> bool:
    if set(said).isdisjoint(truth):
        return True
    return _holds(asked, said) and not _holds(said, truth) and not _holds(truth, said)


def _holds(words: list[str], part: list[str]) -> bool:
    return f" {' '.join(part)} " in f" {' '.join(words)} "


def _statement_pairs(question: str, answer: str, gold: Sequence[str]) -> list[tuple[str, str]]:
    """List the (premise, hypothesis) pairs of which any one makes the answer right.

    The answer may imply a gold answer. It may also be implied by one, as "Maryland" is by
    "Baltimore, Maryland", but only if they share a word: a vague answer follows from anything.
    """
    prefix = question.strip().rstrip("?？؟") + "? "
    claim = f"{prefix}{answer.strip().rstrip('.')}."
    new_words = set(plain_words(answer)) - set(plain_words(question)) - _LINKS
    pairs = []
    for truth in dict.fromkeys(gold):
        fact = f"{prefix}{truth.strip().rstrip('.')}."
        pairs.append((claim, fact))
        if new_words.intersection(plain_words(truth)):
            pairs.append((fact, claim))
    return pairs
