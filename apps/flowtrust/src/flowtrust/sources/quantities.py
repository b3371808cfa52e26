"""Numbers with their units, clock times and dates, as a text gives them."""

import unicodedata
from datetime import date
from typing import NamedTuple

import regex

from flowtrust.text.words import UNSPACED

_DAY = 24 * 60
_MEASURES: dict[str, dict[str, float]] = {
    "time": {
        "second sec": 1 / 60,
        "minute min": 1,
        "hour hr h": 60,
        "day night": _DAY,
        "week": 7 * _DAY,
        "fortnight": 14 * _DAY,
    },
    "months": {"month": 1, "year": 12, "decade": 120},
    "length": {
        "mm millimetre millimeter": 1e-3,
        "cm centimetre centimeter": 1e-2,
        "m metre meter": 1,
        "km kilometre kilometer": 1e3,
    },
    "mass": {"mg milligram": 1e-3, "g gram": 1, "kg kilo kilogram": 1e3, "tonne": 1e6},
    "volume": {"ml millilitre milliliter": 1e-3, "l litre liter": 1},
    "data": {"mb": 1, "gb": 1e3, "tb": 1e6},
    **{names: {names: 1} for names in ("$ dollar usd", "€ euro eur", "£ pound gbp", "¥", "₹")},
    "percent": {"% percent": 1},
}
_UNITS = {
    name: (measure, factor)
    for measure, units in _MEASURES.items()
    for names, factor in units.items()
    for name in names.split()
}
_SMALL = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELT: dict[str, float] = {"one": 1, "a": 1, "an": 1, "half a": 0.5, "half an": 0.5}
_SPELT |= {word: at for at, word in enumerate(_SMALL.split(), 2)}
_SPELT |= {word: 10 * at for at, word in enumerate(_TENS.split(), 2)}
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?-i:(?=\p{{Lu}}))(?P<month>{'|'.join(_MONTHS)})(?:[a-z]*(?:ary|ch|il|e|y|ust|ber))?\b"
_QUANTITY = regex.compile(
    rf"""(?ix)(?<![\w.,])(?:
    (?P<year>\d{{4}})-(?P<month>[01][0-9])-(?P<day>[0-3][0-9])T?
    | (?:(?P<day>[0-9]{{1,2}})(?:st|nd|rd|th)?\ {_MONTH}
         | {_MONTH}\ (?P<day>[0-9]{{1,2}})(?:st|nd|rd|th)?\b)
      (?:,?\ (?P<year>[0-9]{{4}})\b)?
    | (?P<hour>[0-9]{{1,2}})(?:[:.](?P<minute>[0-9]{{2}}))?\ ?(?P<half>[ap])\.?m\b
    | (?P<hour>[0-9]{{1,2}}):(?P<minute>[0-9]{{1,2}})\b | (?P<noon>noon|midday|midnight)\b
    | (?P<sign>[$€£¥₹])?
      (?P<number>[0-9]{{1,12}}(?:,[0-9]{{3}}){{0,4}}(?:\.[0-9]{{1,6}})?|\L<spelt>\b)
      (?P<half_more>\ and\ a\ half)?(?:[ -]?(?P<unit>%|\L<units>s?\b))?
    )""",
    spelt=list(_SPELT),
    units=[name for name in _UNITS if name.isalpha()],
)
_TO_ENGLISH = (
    (r"(?<=(?<![\d.,])[1-9]\d{0,2}(?:[. ٬]\d{3})*)[. ٬](?=\d{3}(?!\d))", ""),  # 1.200 and 1 200
    (r"(?<=\d)(?:,(?=\d\d?(?!\d))|٫)", "."),
    (r"(?<![\d.])(\d[\d.]{0,20}+) ?([$€£])(?!\d)", r"\2\1"),
    (rf"(?<=[{UNSPACED}])(?=\d)|(?<=\d)(?=[{UNSPACED}])", " "),
)


class Quantity(NamedTuple):
    """`value` is in its measure's own unit. A "clock" or a "date" is in minutes, as "time" is."""

    text: str
    value: float
    measure: str


def quantities(text: str) -> list[Quantity]:
    """In order, without repeats. A number with no known unit has the measure ""."""
    found = (_quantity(match) for match in _QUANTITY.finditer(text))
    return list(dict.fromkeys(one for one in found if one))


def with_english_numbers(text: str) -> str:
    """Other languages' digits, decimal commas and currency signs, as English writes them."""
    text = regex.sub(r"\d", lambda x: str(int(x[0])), unicodedata.normalize("NFKC", text))
    for pattern, replacement in _TO_ENGLISH:
        text = regex.sub(pattern, replacement, text)
    return text


def _quantity(match: "regex.Match[str]") -> Quantity | None:
    text = match[0]
    if month := match["month"]:
        number = int(month) if month.isdigit() else _MONTHS.index(month.casefold()) + 1
        try:
            # The year is left out, as a text seldom gives it twice.
            return Quantity(text, date(2001, number, int(match["day"])).toordinal() * _DAY, "date")
        except ValueError:
            return None
    if match["noon"]:
        return Quantity(text, 0 if text.lower() == "midnight" else 12 * 60, "clock")
    if match["hour"]:
        hour = int(match["hour"])
        hour = hour % 12 + 12 * (match["half"] in "pP") if match["half"] else hour % 24
        return Quantity(text, 60 * hour + int(match["minute"] or 0), "clock")
    number, unit = match["number"].casefold(), (match["sign"] or match["unit"] or "").casefold()
    measure, factor = _UNITS.get(unit) or _UNITS.get(unit[:-1], ("", 1))
    if number in ("a", "an", "one", "half a", "half an") and not measure:
        return None
    value = _SPELT.get(number) or float(number.replace(",", ""))
    return Quantity(text, (value + 0.5 * bool(match["half_more"])) * factor, measure)
