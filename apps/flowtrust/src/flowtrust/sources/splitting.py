"""Cuts a passage into units, line by line. A new kind of source gets a branch in `units_of`."""

from itertools import islice

import regex

from flowtrust.sources import tables
from flowtrust.sources.records import OPENING, read_record
from flowtrust.sources.unit import Unit, pieces, scope_of

_LINE = regex.compile(r"(?P<indent>[ \t]*+)(?P<text>\S(?:[^\r\n]*\S)?)")
# A line that was broken to fit a margin goes on in the next.
_PARAGRAPH = regex.compile(r"(?:[^\r\n]{50,}+(?<![.!?:|])\r?\n[ \t]*+(?=\p{Ll}++[ ,.]))*+[^\r\n]*+")
_HEADING = regex.compile(r"(?P<signs>#{1,6}) +(?P<name>.{1,120})|\*\*(?P<name>[^*]{1,80})\*\*:?")
_BULLET = regex.compile(r"(?:[-*•+]|\d{1,2}[.)]) ++")
_SPEAKER = regex.compile(r"(?:\[[^\]]{1,20}\] )?(?P<name>\p{Lu}[^:.!?]{0,40}): ")


def units_of(passage: str, title: str = "") -> list[Unit]:
    units: list[Unit] = []
    headings: dict[int, str] = {0: " ".join(title[:200].split())}
    lead_ins: list[tuple[int, str]] = []  # with the depth of their own line
    position = 0
    while line := _LINE.search(passage, position):
        (start, end), text = line.span("text"), line["text"]
        bullet = _BULLET.match(text)
        depth = 2 * len(line["indent"]) + bool(bullet)
        lead_ins = [one for one in lead_ins if one[0] < depth]
        scope = scope_of(*headings.values(), *(name for _, name in lead_ins))
        following = [x["text"] for x in islice(_LINE.finditer(passage, start, start + 6000), 3)]
        if record := OPENING.search(passage, start, max(end, min(end + 200, start + 200))):
            record = record if record.start() < end else None
        if record:
            before = passage[start : record.start()]
            found, position = read_record(passage, record.start(), scope_of(scope, before.strip()))
            units += [*_prose(before, start, scope), *found]
        elif separator := tables.separator_of(following):
            caption = units[-1].text if units and len(units[-1].text) < 80 else ""
            scope = scope if caption.strip("#*: ") in scope else scope_of(scope, caption)
            found, position = _table(passage, start, separator, scope)
            units += found
        elif heading := _HEADING.fullmatch(text):
            level = len(heading["signs"] or "#" * 7)
            headings = {at: name for at, name in headings.items() if at < level}
            units.append(
                Unit(
                    start + heading.start("name"),
                    start + heading.end("name"),
                    heading["name"],
                    scope_of(*headings.values()),
                )
            )
            headings[level], position = heading["name"], end
        else:
            paragraph = _PARAGRAPH.match(passage, start)
            assert paragraph is not None
            skipped = bullet.end() if bullet and not bullet[0][0].isdigit() else 0
            units += _prose(paragraph[0][skipped:], start + skipped, scope)
            is_label = len(text) <= 60 and text[-1] not in ".!?。！？؟"
            if is_label and not position and not regex.search("[:：]", text):
                headings[1] = "" if bullet else text
            elif units and (is_label or text[-1] in ":："):
                lead_ins.append((depth, units[-1].text.rstrip(":：")))
            position = paragraph.end()
    return units


def _prose(text: str, shift: int, scope: str) -> list[Unit]:
    """The later sentences of a turn keep its speaker."""
    speaker, flat = _SPEAKER.match(text), regex.sub(r"[\r\n]", " ", text)
    later = scope_of(scope, speaker["name"]) if speaker else scope
    return [
        Unit(
            shift + start, shift + end, " ".join(text[start:end].split()), later if start else scope
        )
        for start, end in pieces(flat)
    ]


def _table(passage: str, start: int, separator: str, scope: str) -> tuple[list[Unit], int]:
    """The header is a unit too, since a table may have none."""
    lines = _LINE.finditer(passage, start)
    first = next(lines)
    header, end = tables.cells(first["text"], separator), first.end()
    units = [Unit(start, end, ", ".join(filter(None, header))[:320], scope)]
    for line in lines:
        is_apart = passage.count("\n", end, line.start()) > 1
        if is_apart or not tables.is_row(line["text"], separator, len(header)):
            break
        end = line.end()
        if not tables.RULE.fullmatch(line["text"]):
            row = tables.cells(line["text"], separator)
            said = tables.with_header(header, row)
            parts = [(0, len(said))] if len(said) <= 400 else list(pieces(said))
            units += [
                Unit(
                    line.start("text"),
                    line.end("text"),
                    said[a:b],
                    scope_of(scope, row[0]) if a else scope,
                )
                for a, b in parts
            ]
    return units, end
