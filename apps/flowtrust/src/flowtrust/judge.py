"""Decide whether an answer is right, given the gold answers."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import regex

from flowtrust.errors import FlowtrustError
from flowtrust.example import Example

PairScorer = Callable[[Sequence[tuple[str, str]]], Iterable[float]]
"""(premise, hypothesis) pairs -> the probability that each hypothesis follows."""


@dataclass(frozen=True)
class Judgement:
    """A label, and the judge's raw score in [0, 1] that it was cut from."""

    correct: bool
    score: float


class Judge(Protocol):
    @property
    def name(self) -> str: ...

    def judge(self, question: str, answer: str, gold: Sequence[str]) -> Judgement:
        """Judge `answer`. Empty `gold` means that the question is unanswerable."""
        ...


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
            from flowtrust.entailment import Entailment

            self._entailment = Entailment.from_pretrained(device=self._device)
        score = float(max(self._entailment(_statement_pairs(question, answer, gold))))
        return Judgement(score >= self._threshold, score)


def label(example: Example, answer: str, judge: Judge) -> Judgement | None:
    """The example's ready label, or else the judge's; None if it has no gold answers either."""
    if example.correct is not None:
        return Judgement(example.correct, float(example.correct))
    if example.answers is None:
        return None
    return judge.judge(example.question, answer, example.answers)


def load_judge(name: str = "entailment", device: str = "cpu") -> Judge:
    """Return the judge "match", "entailment" or "paper"."""
    if name == "match":
        return MatchJudge()
    if name == "entailment":
        return EntailmentJudge(device=device)
    if name == "paper":
        from flowtrust.paper_judge import PaperJudge

        return PaperJudge.from_pretrained(device=device)
    raise FlowtrustError(f"There is no judge '{name}'; choose from match, entailment, paper.")


_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(
    rf"""(?V1x)
    (?=[{_UNSPACED}]) \X                      # one character, where a script has no spaces
    | (?: (?<!\S) - )? \d+ (?: [.,] \d+ )*    # -3.5
    | [[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+ (?: [+\#]+ (?!\w) )?    # word, C++
    | \p{{So}}
    """
)
# Accents that writers leave out, as opposed to the vowel signs of Thai or Devanagari.
_OPTIONAL_MARKS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{M}+")
_NOT_SPOKEN = regex.compile(
    r"""(?x)
    ['’]s\b | ['’]
    | (?<=\d) (?: ,(?=\d{3}\b) | (?:st|nd|rd|th)\b )    # 1,000 and 4th
    | (?<=\b\p{L}) \. (?=\p{L}\b)                       # U.S.
    """
)
_NUMERALS = {
    word: str(number)
    for words in (
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
        "fifteen sixteen seventeen eighteen nineteen twenty",
        "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
    )
    for number, word in enumerate(words.split())
}
_ARTICLES = {"a", "an", "the"}
_LINKS = {"and", "in", "of", "to"}
_NEGATIONS = {"not", "never", "neither", "nor", "isnt", "wasnt", "arent", "werent", "didnt"}


def _words(text: str) -> list[str]:
    """Split into words, without case, accents, punctuation or English articles."""
    plain = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    plain = unicodedata.normalize("NFC", _NOT_SPOKEN.sub("", plain.replace("−", "-")))
    words = [_NUMERALS.get(word, word) for word in _WORD.findall(plain)]
    # An article that ends the text is a name, as in "vitamin A".
    return [word for word in words[:-1] if word not in _ARTICLES] + words[-1:] or plain.split()


_SOURCE = r"(?:context|passages?|text|documents?|article|information|question)"
_TOLD = (
    r"(?:explicitly |directly |clearly )?"
    r"(?:mentioned|stated|specified|given|provided|known|available|found|answerable|applicable)"
)
_REFUSAL = regex.compile(
    "|".join(
        [
            r"^(?:(?:it|this|that|answer) (?:is )?)?(?:unknown|unclear|unspecified|unanswerable"
            rf"|none|n a|no answer(?: present)?|no idea|not sure|not (?:in {_SOURCE}|{_TOLD}))"
            rf"(?:$| here$| (?:in|from|by|based on) (?:\w+ ){{0,2}}{_SOURCE}\b)",
            rf"\b(?:is not|isnt|are not|arent) {_TOLD}(?:$| in (?:\w+ )?{_SOURCE}\b)",
            r"(?:^|\bi )(?:do not|dont) know(?:$| answer| wh| how| that| from| based)",
            r"\b(?:i|im) (?:am )?(?:cannot|cant|can not|unable to|not sure|have no idea)"
            r"(?:$| answer| tell| say| find| determine| provide| wh| how)",
            r"\b(?:cannot|cant|can not) be (?:answered|determined)\b",
            rf"\b{_SOURCE} (?:\w+ )?(?:does not|doesnt|do not|dont) (?:\w+ly )?"
            r"(?:say|mention|state|specify|provide|contain|give|tell|answer)\b",
            r"(?:^|\bthere (?:is )?|\bi (?=do))(?:no|not enough|insufficient|(?:do not|dont) have"
            r"(?: enough)?) (?:information|mention|answer)\b",
            r"^(?:no lo se|no se|desconocido|unbekannt|ich weiss (?:es )?nicht|je ne sais pas"
            r"|inconnu|(?:я )?не знаю|неизвестно|(?:我 )?不 知 道|未 知|لا اعرف|غير معروف)$",
        ]
    )
)


def is_refusal(text: str) -> bool:
    """Whether the text declines to answer, as "unknown" and "it isn't mentioned" do.

    Covers English, and the barest phrases of six other languages. An empty text is no refusal.
    """
    return _REFUSAL.search(" ".join(_words(text))) is not None


def _by_words(question: str, answer: str, gold: Sequence[str]) -> bool | None:
    """Return the label if the words alone settle it, and otherwise None."""
    if isinstance(gold, str):
        raise TypeError("gold must be a sequence of answers, not one string.")
    if not gold:
        return is_refusal(answer)
    said, truths, asked = _words(answer), [_words(text) for text in gold], _words(question)
    if said and said in truths:  # before refusals, as the gold answer may be "unknown"
        return True
    if not said or is_refusal(answer):
        return False
    for truth in filter(None, truths):
        if truth in (["yes"], ["no"]):
            return said[:1] == truth
        negated = _NEGATIONS.intersection(said).difference(truth, asked)
        # An answer that repeats "A or B?" holds the gold answer without choosing it.
        if _holds(said, truth) and not negated and not _holds(asked, truth):
            return True
    return None


def _holds(words: list[str], part: list[str]) -> bool:
    return f" {' '.join(part)} " in f" {' '.join(words)} "


def _statement_pairs(question: str, answer: str, gold: Sequence[str]) -> list[tuple[str, str]]:
    """List the (premise, hypothesis) pairs of which any one makes the answer right.

    The answer may imply a gold answer. It may also be implied by one, as "Maryland" is by
    "Baltimore, Maryland", but only if they share a word: a vague answer follows from anything.
    """
    prefix = question.strip().rstrip("?？؟") + "? "
    claim = f"{prefix}{answer.strip().rstrip('.')}."
    new_words = set(_words(answer)) - set(_words(question)) - _LINKS
    pairs = []
    for truth in dict.fromkeys(gold):
        fact = f"{prefix}{truth.strip().rstrip('.')}."
        pairs.append((claim, fact))
        if new_words.intersection(_words(truth)):
            pairs.append((fact, claim))
    return pairs
