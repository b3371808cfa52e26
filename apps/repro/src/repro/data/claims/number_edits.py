"""Find numbers whose value matters, and give them other values of the same form."""

import re
from collections.abc import Iterator
from random import Random

from repro.data.claims.lexicon import LISTS, any_of

_WORDS = LISTS["numbers"]
_NUMBER = re.compile(
    rf"(?<![\w.,:/–-])\d+(?:,\d{{3}})*(?:\.\d+)?(?![\w/–-]|[.,:]\d)|{any_of(_WORDS[2:])}"
)
# "Over 12" follows from "over 14", and a range may hold the new value too.
_LOOSE_BEFORE = re.compile(
    r"(?i)(?:\b(?:than|over|under|least|most|up to|within|since|before|after|by|until|above|below"
    r"|between|exceeding|as|passage|step)|\d\S* (?:to|and|or|-|–)) \W?$"
)
_LOOSE_AFTER = re.compile(r"\S* (?:(?:to|or|-|–) \W?\d|or (?:more|less|fewer)|\d/)")
_ROUGH = re.compile(
    r"(?i)\b(?:about|around|approximately|roughly|nearly|almost|some|estimated) \W?$"
)
_MONTH = any_of(LISTS["months"])


def find_numbers(text: str) -> Iterator[re.Match[str]]:
    for found in _NUMBER.finditer(text):
        before, after = text[max(found.start() - 24, 0) : found.start()], text[found.end() :]
        if not _LOOSE_BEFORE.search(before) and not _LOOSE_AFTER.match(after):
            yield found


def value_of(number: str) -> float:
    return _WORDS.index(number) if number in _WORDS else float(number.replace(",", ""))


def spellings(number: str) -> list[str]:
    """The number as written, in plain digits and, up to twenty, as a word."""
    value = value_of(number)
    word = [_WORDS[int(value)]] if value in range(len(_WORDS)) else []
    return [number, f"{value:.12g}", *word]


def role_of(number: re.Match[str]) -> str:
    """One of "year", "day", "percent", "money" and "amount"."""
    before, after = number.string[: number.start()], number.string[number.end() :]
    if before.endswith(("$", "£", "€")):
        return "money"
    if re.match(r"%| per ?cent", after):
        return "percent"
    if re.fullmatch(r"1\d{3}|20[0-2]\d", number[0]):
        return "year"
    beside_month = re.match(f" {_MONTH}", after) or re.search(f"{_MONTH} $", before[-12:])
    return "day" if beside_month else "amount"


def can_replace(number: re.Match[str], new: str) -> bool:
    """Whether `new` is plausible there, and differs by more than any "about" allows."""
    old, value, role = value_of(number[0]), value_of(new), role_of(number)
    if value == old or 1 in (old, value) or value <= 0 or re.match(r"0\d", new):
        return False
    if _ROUGH.search(number.string[: number.start()]) and 0.7 < old / value < 1.4:
        return False
    return value <= {"year": 2025, "day": 28, "percent": max(old, 99)}.get(role, float("inf"))


def swap_digits(number: str, rng: Random) -> str:
    """Exchange two neighbouring digits, as in 14 and 41. A year keeps its century."""
    first = 2 if re.fullmatch(r"[12]\d{3}", number) else 0
    places = [
        i
        for i in range(first, len(number) - 1)
        if number[i : i + 2].isdigit() and number[i] != number[i + 1]
    ]
    if not places:
        return number
    i = rng.choice(places)
    return number[:i] + number[i + 1] + number[i] + number[i + 2 :]


def nearby(number: str, rng: Random) -> str:
    """A close value, with as many decimals and trailing zeros."""
    step = rng.choice((-3, -2, -1, 1, 2, 3, 4))
    value = value_of(number)
    if number in _WORDS:
        return _WORDS[min(max(int(value) + step, 2), len(_WORDS) - 1)]
    decimals = len(number.partition(".")[2])
    digits = number.replace(",", "")
    zeros = 0 if re.fullmatch(r"1\d{3}|20\d\d", number) else len(digits) - len(digits.rstrip("0"))
    unit = 10.0 ** (-decimals if decimals else zeros)
    return format(abs(value + step * unit), f"{',' if ',' in number else ''}.{decimals}f")
