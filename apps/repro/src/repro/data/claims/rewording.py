"""Say the same thing, or less, in other words."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from random import Random

from repro.data.claims.lexicon import (
    FUNCTION_WORDS,
    LISTS,
    MAPS,
    NEGATION,
    SUBORDINATE,
    any_of,
    both_ways,
    capitalised,
    replace_words,
)
from repro.data.claims.statements import main_clause

_DATE = rf"(?:\d\d? )?(?:{any_of(LISTS['months'])} )?(?:\d\d?, )?\d{{4}}"
_NUMBER_WORDS = {str(value): word for value, word in enumerate(LISTS["numbers"]) if value > 1}
_NUMBER_FORMS = _NUMBER_WORDS | {word: digits for digits, word in _NUMBER_WORDS.items()}
_COUNT = re.compile(rf"(?<=[a-z] ){any_of(_NUMBER_FORMS)}(?= (?!of\b)[a-z]+s\b| people)")


def reword(sentence: str, source: str, rng: Random) -> str:
    """Apply several rules at random. `source` shows which words keep their capital."""
    for chance, rule in _RULES:
        if rng.random() < chance:
            sentence = rule(sentence, rng)
    inner = _uncapitalised(sentence, source)
    if rng.random() < 0.7:
        moved = _move_date(sentence, inner)
        if moved != sentence:
            return moved
    if rng.random() < 0.3:
        if inner is None:
            return f"{sentence[:-1]}, {rng.choice(LISTS['sign_offs'])}."
        # "The text says that" can't introduce an instruction.
        is_statement = inner == sentence or inner.split()[0] in ("the", "a", "an", "in", "on")
        lead_ins = [words for words in LISTS["lead_ins"] if is_statement or words.endswith(",")]
        return f"{rng.choice(lead_ins)} {inner}"
    return sentence


def _substitute(table: Mapping[str, str], pattern: str, sentence: str, rng: Random) -> str:
    for found in reversed(list(re.finditer(pattern, sentence))):
        quoted = sentence.count('"', 0, found.start()) % 2
        if not quoted and rng.random() < 0.85:
            sentence, _ = replace_words(sentence, found.start(), found.end(), table[found[0]])
    return sentence


def _from(table: Mapping[str, str]) -> Callable[[str, Random], str]:
    return partial(_substitute, table, any_of(table))


def _respell_numbers(sentence: str, _: Random) -> str:
    """Turn "14 days" into "fourteen days" and back, except in a range."""
    if re.search(r"\w (?:to|and|or) (?:\d|two|three|four|five|six)", sentence):
        return sentence
    return _COUNT.sub(lambda found: _NUMBER_FORMS[found[0]], sentence)


def _uncapitalised(sentence: str, source: str) -> str | None:
    """The sentence as it would read after other words; None if its first word may be a name."""
    first, second = [*re.findall(r"\w+", sentence), "", ""][:2]
    lowered = sentence[0].lower() + sentence[1:]
    if first.lower() in FUNCTION_WORDS:
        return lowered
    if second[:1].isupper() or re.search(rf"[a-z,] {first}\b", source):
        return sentence
    return lowered if re.search(rf"\b{first.lower()}\b", source) else None


def _move_date(sentence: str, inner: str | None) -> str:
    """Move "in 1974" from one end of a one-clause sentence to the other."""
    if SUBORDINATE.search(sentence) or NEGATION.search(sentence) or " and " in sentence:
        return sentence
    if found := re.fullmatch(rf"(In|On) ({_DATE}),? ([^,]+)\.", sentence):
        return f"{capitalised(found[3])} {found[1].lower()} {found[2]}."
    if inner and (found := re.fullmatch(rf"([^,\d]+) (in|on) ({_DATE})\.", inner)):
        return f"{capitalised(found[2])} {found[3]}, {found[1]}."
    return sentence


_RULES: tuple[tuple[float, Callable[[str, Random], str]], ...] = (
    (0.8, lambda sentence, _: re.sub(r" \([^()]*\)", "", sentence)),
    (0.7, lambda sentence, _: main_clause(sentence)),
    (0.9, _from(MAPS["negative_synonyms"])),
    (0.9, _from(MAPS["synonyms"])),
    (0.5, _from(both_ways("contractions"))),
    (0.7, _respell_numbers),
)
