"""JSON, or a Python dictionary as it prints, with each value under its parent keys.

`json` gives no positions, and refuses a tool's result that was cut short, so this reads tokens.
"""

import ast
import json
import warnings
from contextlib import suppress
from dataclasses import dataclass, field

import regex

from flowtrust.limits import MAX_DEPTH
from flowtrust.sources.unit import Unit, pieces, scope_of

OPENING = regex.compile(
    r"""(?:\[\s*+){0,4}\{\s*+(?:"[^"\n]*+"|'[^'\n]*+')\s*+:|\[\s*+"[^"\n]*+"\s*+,"""
)
_TOKEN = regex.compile(
    r"""[\s,]*+(?:(?P<open>[{\[])|(?P<close>[}\]])"""
    r"""|(?P<value>"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|[\w.+-]++)(?P<is_key>\s*+:)?)"""
)
_EMPTY = regex.compile(r"(?r)[{\[]\s*+.")
_WORDS = {"true": "yes", "false": "no", "null": "unknown", "none": "unknown", '""': "unknown"}
_HOURS = regex.compile(r"([01]?\d|2[0-4]):([0-5]?\d) ?[-–] ?([01]?\d|2[0-4]):([0-5]?\d)")
_TOGETHER = 200  # characters of neighbouring fields in one unit


@dataclass
class _Level:
    """An object or list that is open. `name` is its first field, which tells it from its like."""

    key: str
    is_list: bool
    name: str = ""
    items: int = 0
    fields: list[Unit] = field(default_factory=list)


def read_record(text: str, start: int, scope: str) -> tuple[list[Unit], int]:
    """The units of the record that opens at `start`, and where it ends or stops being one."""
    units: list[Unit] = []
    levels: list[_Level] = []
    position, key, key_start = start, "", None

    def under() -> str:
        return scope_of(scope, *(x for level in levels for x in (level.key, level.name)))

    def flush() -> None:
        if levels and (fields := levels[-1].fields):
            joined = (", " if levels[-1].is_list else "; ").join(one.text for one in fields)
            units.append(Unit(fields[0].start, fields[-1].end, joined, fields[0].scope))
            fields.clear()

    while (token := _TOKEN.match(text, position)) and len(levels) <= MAX_DEPTH:
        position = token.end()
        if token["is_key"]:
            key, key_start = _spaced(_decoded(token["value"])), token.start("value")

            continue
        if token["open"]:
            flush()
            if levels and levels[-1].is_list:
                levels[-1].items += 1
                key = f"item {levels[-1].items}"
            levels.append(_Level(key, token["open"] == "["))
        elif token["close"]:
            flush()
            if (level := levels.pop()).key and _EMPTY.match(text, start, position):
                units.append(Unit(position - 1, position, f"{level.key}: none", under()))
            if not levels:
                break
        else:
            level, raw = levels[-1], token["value"]
            value = _WORDS.get(raw.lower()) or _with_am_and_pm(_decoded(raw))
            said = f"{key}: {value}" if key else value
            if len(said) + sum(len(one.text) for one in level.fields) > _TOGETHER:
                flush()
            if len(value) > _TOGETHER:
                units += _long(raw, value, token.start("value"), scope_of(under(), key))
            else:
                level.fields.append(
                    Unit(key_start or token.start("value"), position, said, under())
                )
                if not level.name and regex.search(r"(?i)\b(?:name|title|id|date|category)\b", key):
                    level.name = said
        key, key_start = "", None
    flush()
    return units, position


def _long(raw: str, value: str, start: int, scope: str) -> list[Unit]:
    """A unit for each sentence of a long string."""
    origins = [
        x.start() for x in regex.finditer(r"(?si)\\ud[89ab]..\\u.{4}|\\u.{4}|\\x..|\\?.", raw)
    ]
    last = len(origins) - 1
    return [
        Unit(
            start + origins[min(a + 1, last)], start + origins[min(b + 1, last)], value[a:b], scope
        )
        for a, b in pieces(value)
    ]


def _decoded(raw: str) -> str:
    if raw[0] not in "\"'":
        return raw
    if "\\" in raw:
        with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
            value = json.loads(raw, strict=False) if raw[0] == '"' else ast.literal_eval(raw)
            return str(value).encode(errors="replace").decode()  # no lone surrogates
    return raw[1:-1]


def _with_am_and_pm(value: str) -> str:
    """Opening hours as answers give them too, if they are surely on the 24-hour clock."""
    if not (hours := _HOURS.fullmatch(value)) or max(int(hours[1]), int(hours[3])) <= 12:
        return value
    times = (
        f"{int(hour) % 12 or 12}{f':{int(minute):02}' * bool(int(minute))} "
        + ("pm" if 12 <= int(hour) < 24 else "am")
        for hour, minute in (hours.group(1, 2), hours.group(3, 4))
    )
    return f"{value} ({' to '.join(times)})"


def _spaced(key: str) -> str:
    """ "OutdoorSeating" and "outdoor_seating" as two words."""
    return str(regex.sub(r"_|(?<=\p{Ll})(?=\p{Lu}\p{Ll}{2})", " ", key))[:80]
