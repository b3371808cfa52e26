"""Change one fact of a supported sentence, so that its source no longer supports it."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from random import Random

from repro.data.claims import number_edits as numbers
from repro.data.claims.judged import Fault
from repro.data.claims.lexicon import (
    LISTS,
    MAPS,
    any_of,
    content_words,
    mentions,
    overlap,
    replace_words,
)
from repro.data.claims.names import LISTED, find_names, may_be_the_same
from repro.data.claims.statements import split_sentences

Change = tuple[int, int, str]  # start, end and the new words
Changes = Iterator[tuple[Change, ...]]


@dataclass(frozen=True)
class Edited:
    text: str
    faults: tuple[Fault, ...]


def edit(kind: str, sentence: str, source: str, rng: Random) -> Edited | None:
    """Make one edit of this kind, or return None if none is surely unsupported by `source`."""
    options = list(RULES[kind](sentence, source, rng))
    rng.shuffle(options)
    for changes in options:
        edited = _apply(sentence, changes)
        if not mentions(source, edited.text.rstrip(".")) and _is_new(changes[0], sentence, source):
            return edited
    return None


def _apply(sentence: str, changes: tuple[Change, ...]) -> Edited:
    text, faults = sentence, []
    for start, end, new in sorted(changes):
        shift = len(text) - len(sentence)
        text, place = replace_words(text, start + shift, end + shift, new)
        faults.append(Fault(place, place + len(new), "conflict"))
    return Edited(text, tuple(faults))


def _is_new(change: Change, sentence: str, source: str) -> bool:
    """The source must have the old words, and not have the new ones in a like statement."""
    start, end, new = change
    olds, news = _spellings(sentence[start:end]), _spellings(new)
    if not any(mentions(source, old) for old in olds) or mentions(sentence, new):
        return False
    rest = f"{sentence[:start]} {sentence[end:]}"
    neighbours = content_words(" ".join(sentence[:start].split()[-3:] + sentence[end:].split()[:2]))
    for stated in split_sentences(source):
        if any(mentions(stated, form) for form in news):
            same_setting = len(neighbours & content_words(stated)) >= 2
            if same_setting or overlap(rest, stated) >= 0.4 or mentions(stated, olds[0]):
                return False
    return True


def _spellings(words: str) -> list[str]:
    is_number = re.fullmatch(r"\d[\d,]*(?:\.\d+)?", words) or words in LISTS["numbers"]
    return numbers.spellings(words) if is_number else [words]


def _number(
    change: Callable[[str, Random], str], dates: bool, sentence: str, _: str, rng: Random
) -> Changes:
    for found in numbers.find_numbers(sentence):
        new = change(found[0], rng)
        if (numbers.role_of(found) in ("year", "day")) == dates and numbers.can_replace(found, new):
            yield ((*found.span(), new),)


def _date(sentence: str, source: str, rng: Random) -> Changes:
    yield from _number(rng.choice((numbers.nearby, numbers.swap_digits)), True, sentence, "", rng)
    for name in ("months", "weekdays"):
        for found in re.finditer(rf"(?<=.){any_of(LISTS[name])}", sentence):
            if not re.search(
                r"\b(?:by|before|after|between|since) (?:\d+ )?$", sentence[: found.start()]
            ):
                yield ((*found.span(), rng.choice(LISTS[name])),)


def _unit(sentence: str, _: str, __: Random) -> Changes:
    for found in re.finditer(
        rf"(?:(?<=\d)|{any_of(LISTS['numbers'])}) ?({_UNIT})|({_RATE})", sentence
    ):
        group = 1 if found[1] else 2
        if not re.search(
            r"\b(?:than|over|under|least|within|up to) \S+$", sentence[: found.start()]
        ):
            yield ((*found.span(group), MAPS["units"][found[group]]),)


def _name_from_elsewhere(sentence: str, source: str, rng: Random) -> Changes:
    for name in find_names(sentence):
        if name.shape in (*LISTED, "people"):
            new = rng.choice(LISTS[name.shape])
            if not mentions(source, new) and not may_be_the_same(name.text, new):
                yield ((name.start, name.end, new),)


_UNIT = "(?:{})\\b".format("|".join(sorted(MAPS["units"], key=len, reverse=True)))
_RATE = any_of(unit for unit in MAPS["units"] if unit.startswith("per "))

Rule = Callable[[str, str, Random], Changes]
RULES: Mapping[str, Rule] = {
    "number-digits": partial(_number, numbers.swap_digits, False),
    "number-near": partial(_number, numbers.nearby, False),
    "date": _date,
    "unit": _unit,
    "name-elsewhere": _name_from_elsewhere,
}
