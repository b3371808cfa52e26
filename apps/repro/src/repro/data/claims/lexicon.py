"""Model-written English word lists, and the word-level steps that the rules share."""

import json
import re
from collections.abc import Iterable, Mapping
from importlib.resources import files

_DATA = json.loads(files("repro.data.claims").joinpath("lexicon.json").read_bytes())
LISTS: Mapping[str, list[str]] = _DATA["lists"]
MAPS: Mapping[str, dict[str, str]] = _DATA["maps"]
FUNCTION_WORDS = frozenset(LISTS["function"])
# A word after which a sentence is no longer one plain assertion.
SUBORDINATE = re.compile(
    r"\b(?:that|which|who|whom|whose|when|where|while|if|whether|because|although|though|until"
    r"|unless|since|after|before|but|as|what|how)\b",
    re.IGNORECASE,
)


def any_of(phrases: Iterable[str]) -> str:
    """A pattern for any of the phrases as whole words, longest first."""
    choices = "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))
    return rf"(?<![\w'’-])(?:{choices})(?![\w'’-])"


def content_words(text: str) -> set[str]:
    """Numbers, and the first five letters of each word that isn't a function word."""
    words = re.findall(r"\d+(?:[.,]\d+)*|[^\W\d]+", text.lower())
    return {w if w[0].isdigit() else w[:5] for w in words if w not in FUNCTION_WORDS} - {"s"}


def overlap(claim: str, text: str) -> float:
    """The share of the claim's content words that the text has."""
    words = content_words(claim)
    return len(words & content_words(text)) / max(len(words), 1)


def mentions(text: str, phrase: str) -> bool:
    """Whether the text has the phrase as whole words, in any case."""
    text, phrase = text.lower(), phrase.lower()
    return phrase in text and bool(re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", text))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def replace_words(text: str, start: int, end: int, new: str) -> tuple[str, int]:
    """Replace `text[start:end]`, mending an "a" or "an" before it. Also say where `new` starts."""
    head = text[:start]
    if new[:1].isalpha() and (article := re.search(r"\b([Aa])n? $", head)):
        vowel = re.match(r"(?i)(?!uni[^mn]|us|eu|one)[aeiou]|hour", new)
        head = head[: article.start()] + article[1] + ("n " if vowel else " ")
    return head + new + text[end:], len(head)
