"""A text's words in the form in which a claim is compared with its passages."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

from relevance_shapley import word_spans

from flowtrust.text.words import plain_words

_NEGATIONS = (
    "not no never none neither nor without cannot cant dont doesnt didnt isnt arent wasnt werent "
    "wont wouldnt shouldnt couldnt hasnt havent hadnt nobody nothing"
)
# Words that carry no fact. Those that an edit could turn, such as "before" or "all", are not here.
_FUNCTION_WORDS = (
    "a an the of to in on at by for from with as and or but that which who whom whose this these "
    "those it its they them their he him his she her we us our you your i me my is are was were "
    "be been being am has have had do does did can could will would should also such there so "
    "then than if into about what when where how why additionally however"
)
NEGATIONS, FUNCTION_WORDS = frozenset(_NEGATIONS.split()), frozenset(_FUNCTION_WORDS.split())
_STEM = 5  # letters that stand in for a stem, in any language


@dataclass(frozen=True)
class Terms:
    """A text's words. A key has no case or accents, and a number's key is its digits."""

    text: str
    spans: tuple[tuple[int, int], ...]
    keys: tuple[str, ...]

    @classmethod
    def of(cls, text: str) -> Self:
        spans = word_spans(text)
        return cls(text, spans, tuple(_key(text[start:end]) for start, end in spans))

    @cached_property
    def stems(self) -> tuple[str, ...]:
        return tuple(key[:_STEM] if key.isalpha() else key for key in self.keys)

    @cached_property
    def content(self) -> tuple[int, ...]:
        """Which words are no function words; all of them, if there is none."""
        some = tuple(at for at, key in enumerate(self.keys) if key not in FUNCTION_WORDS)
        return some or tuple(range(len(self.keys)))

    @cached_property
    def content_stems(self) -> frozenset[str]:
        return frozenset(self.stems[at] for at in self.content)

    def shape(self, at: int) -> str:
        """Whether a word is a "number", a "negation", a "name" or a plain "word"."""
        key = self.keys[at]
        if any(map(str.isdigit, key)):
            return "number"
        if key in NEGATIONS:
            return "negation"
        is_name = self.text[self.spans[at][0]].isupper() and key not in FUNCTION_WORDS
        return "name" if is_name else "word"


def stems(text: str) -> set[str]:
    return set(Terms.of(text).stems) - {""}


def is_negated(text: str) -> bool:
    return not NEGATIONS.isdisjoint(Terms.of(text).keys)


def share(words: set[str], among: set[str]) -> float:
    """The share of the letters of `words` that are in words of `among`; 0 if there are none."""
    return sum(map(len, words & among)) / max(1, sum(map(len, words)))


@lru_cache(maxsize=1 << 16)
def _key(word: str) -> str:
    return "".join(plain_words(word))
