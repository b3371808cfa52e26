"""Change one fact of a supported sentence, so that its source no longer supports it."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from random import Random

from repro.data.claims import number_edits as numbers
from repro.data.claims.judged import Fault
from repro.data.claims.lexicon import (
    LISTS,
    MAPS,
    NEGATION,
    SUBORDINATE,
    any_of,
    both_ways,
    content_words,
    mentions,
    overlap,
    replace_words,
)
from repro.data.claims.names import LISTED, find_names, listed_together, may_be_the_same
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
        if not mentions(source, edited.text.rstrip(".")) and (
            kind.startswith(("negation", "swapped")) or _is_new(changes[0], sentence, source)
        ):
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


def _number_from_passage(sentence: str, source: str, _: Random) -> Changes:
    others = [(other[0], numbers.role_of(other)) for other in numbers.find_numbers(source)]
    for found in numbers.find_numbers(sentence):
        for new, role in others:
            alike = abs(len(new) - len(found[0])) <= 2 and new.isalpha() == found[0].isalpha()
            if alike and role == numbers.role_of(found) and numbers.can_replace(found, new):
                yield ((*found.span(), new),)


def _unit(sentence: str, _: str, __: Random) -> Changes:
    for found in re.finditer(
        rf"(?:(?<=\d)|{any_of(LISTS['numbers'])}) ?({_UNIT})|({_RATE})", sentence
    ):
        group = 1 if found[1] else 2
        if not re.search(
            r"\b(?:than|over|under|least|within|up to) \S+$", sentence[: found.start()]
        ):
            yield ((*found.span(group), MAPS["units"][found[group]]),)


def _name_from_passage(sentence: str, source: str, _: Random) -> Changes:
    for name in find_names(sentence):
        for other in find_names(source):
            # Without a known shape, the same two words before it suggest the same part of speech.
            alike = name.shape == other.shape and (
                name.shape or _setting(sentence, name.start) == _setting(source, other.start) != ""
            )
            if alike and not may_be_the_same(name.text, other.text):
                yield ((name.start, name.end, other.text),)


def _setting(text: str, start: int) -> str:
    """The preposition before a name, with any "the"."""
    found = re.search(
        r"\b(?:by|in|at|from|with|to|called|named)(?: the)? $", text[max(start - 16, 0) : start]
    )
    return found[0] if found else ""


def _name_from_elsewhere(sentence: str, source: str, rng: Random) -> Changes:
    for name in find_names(sentence):
        if name.shape in (*LISTED, "people"):
            new = rng.choice(LISTS[name.shape])
            if not mentions(source, new) and not may_be_the_same(name.text, new):
                yield ((name.start, name.end, new),)


def _swapped_roles(sentence: str, source: str, _: Random) -> Changes:
    """Exchange two names, or two numbers, unless their order doesn't matter."""
    if re.search(
        r"\b(?:with|married|between|known as|referred|born [A-Z]|or|met|borders)", sentence
    ):
        return
    things = [(n.start, n.end, n.text, n.shape) for n in find_names(sentence) if n.shape]
    things += [(*n.span(), n[0], numbers.role_of(n)) for n in numbers.find_numbers(sentence)]
    for (a, b, first, shape), (c, d, second, other) in combinations(things, 2):
        between = sentence[b:c]
        has_verb = shape == "people" or " and " not in between or first[0].isdigit()
        if (
            shape == other
            and has_verb
            and "1" not in (first, second)
            and len(between.split()) >= 2
            and mentions(source, first)
            and mentions(source, second)
            and not may_be_the_same(first, second)
            and not listed_together(first, second, sentence)
        ):
            yield (a, b, second), (c, d, first)


def _negation_added(sentence: str, source: str, rng: Random) -> Changes:
    """Negate the first verb. "Some are" and "some are not" can both be true, so skip those."""
    found = _VERB.search(sentence)
    if not found or NEGATION.search(sentence) or _VAGUE.search(sentence):
        return
    subject = re.sub(any_of(LISTS["lead_ins"]), "", sentence[: found.start()])
    after = sentence[found.end() :]
    if SUBORDINATE.search(subject) or re.search(
        r"\w+ed\b|\b(?:to|be|the|an?|have|\w+ly) $", subject
    ):
        return
    verb = found[0]
    if verb in _BASE_FORMS:
        if verb in ("has", "had") and re.match(
            r" (?:been|\w+(?:ed|en|wn|me|ly)|\w+ \w+ed)\b", after
        ):
            return
        if re.match(r" (?:by|in|on|as|for|at|to)\b|,", after) or subject.endswith((", ", "(")):
            return  # probably a participle, as in "a film made by"
        new = f"{'does' if verb in MAPS['present'].values() else 'did'} not {_BASE_FORMS[verb]}"
    else:
        new = f"{verb} not"
    if rng.random() < 0.3:
        new = re.sub(r"^\w+ not", lambda words: MAPS["contractions"][words[0]], new)
    if not mentions(source, new + " ".join(after.split(" ")[:2])):
        yield ((*found.span(), new),)


def _negation_removed(sentence: str, source: str, _: Random) -> Changes:
    if len(NEGATION.findall(sentence)) != 1 or _NEEDS_NEGATION.search(sentence):
        return
    if not NEGATION.search(source):
        return
    if found := _NEGATED_VERB.search(sentence):
        auxiliary, word = found.groups()
        forms = {"does": MAPS["present"], "did": MAPS["past"], "do": {word: word}}
        if auxiliary not in forms:
            yield ((*found.span(), f"{auxiliary} {word}"),)
        elif verb := forms[auxiliary].get(word):
            yield ((*found.span(), verb),)
    elif found := re.search(r"\bcan(?:not| not|['’]t)\b", sentence):
        yield ((*found.span(), "can"),)
    elif found := re.search(r"\bnever (\w+ed|been)\b", sentence):
        yield ((*found.span(), found[1]),)


def _opposite(table: Mapping[str, str], pattern: str, sentence: str, _: str, __: Random) -> Changes:
    lowered = sentence[0].lower() + sentence[1:]
    for found in re.finditer(pattern, lowered):
        in_name = found.start() == 0 and sentence[found.end() + 1 :][:1].isupper()
        if not in_name and not NEGATION.search(sentence[: found.start()]):
            new = table[found[0]]
            yield ((*found.span(), new if found.start() else new.capitalize()),)


def _from(table: Mapping[str, str], unless_after: str = "", unless_before: str = "(?!)") -> "Rule":
    behind = "".join(rf"(?<!\b{word} )" for word in unless_after.split())
    return partial(_opposite, table, rf"{behind}{any_of(table)}(?! (?:{unless_before}))")


def _ordinal(sentence: str, _: str, rng: Random) -> Changes:
    for found in re.finditer(
        rf"(?:(?<=the )|(?<=his )|(?<=its )|(?<=her )){any_of(LISTS['ordinals'])}", sentence
    ):
        yield ((*found.span(), rng.choice(LISTS["ordinals"][:6])),)
    for found in re.finditer(r"\b(1[4-9]|[4-9])th\b", sentence):
        tens = "1" if len(found[1]) == 2 else ""
        yield ((*found.span(), f"{tens}{rng.randint(4, 9)}th"),)


_UNIT = "(?:{})\\b".format("|".join(sorted(MAPS["units"], key=len, reverse=True)))
_RATE = any_of(unit for unit in MAPS["units"] if unit.startswith("per "))
_BASE_FORMS = {form: base for tense in ("past", "present") for base, form in MAPS[tense].items()}
_VERB = re.compile(any_of(["is", "are", "was", "were", "will", "should", *_BASE_FORMS]))
_VAGUE = re.compile(
    r"(?i)\b(?:some|many|several|often|sometimes|also|still|may|might|can|could|would|both|few"
    r"|various|there|then|already|later)\b"
)
_NEGATED_VERB = re.compile(
    r"\b(is|are|was|were|has|have|had|could|would|should|will|must|does|did|do)"
    r"(?: not|n['’]t) (\w+)"
)
_NEEDS_NEGATION = re.compile(
    r"\b(?:any\w*|either|until|yet|only|just|but|even|necessarily|at all|rather|[Ii]f|whether"
    r"|[Ss]ome)\b"
)

Rule = Callable[[str, str, Random], Changes]
RULES: Mapping[str, Rule] = {
    "number-digits": partial(_number, numbers.swap_digits, False),
    "number-near": partial(_number, numbers.nearby, False),
    "number-passage": _number_from_passage,
    "unit": _unit,
    "date": _date,
    "name-passage": _name_from_passage,
    "name-elsewhere": _name_from_elsewhere,
    "negation-added": _negation_added,
    "negation-removed": _negation_removed,
    "antonym": _from(
        both_ways("antonyms"), "to at in most more", r"schools?\b|to\b|known|of\b|as\b|with\b"
    ),
    "swapped-roles": _swapped_roles,
    "unseen:comparative": _from(both_ways("comparatives"), "named no", r"\w+ing\b"),
    "unseen:quantifier": _from(
        MAPS["quantifiers"],
        "at the as how so of in for almost nearly are were most more very",
        r"\d|time|over",
    ),
    "unseen:ordinal": _ordinal,
    "unseen:compass": _from(both_ways("compass")),
}
