"""Rows between bars, tabs, commas or semicolons, each read with its header."""

import csv
from collections.abc import Sequence
from itertools import zip_longest

import regex

RULE = regex.compile(r"[\s|:+=-]*+")
_WIDEST = 2000  # characters


def cells(line: str, separator: str) -> list[str]:
    if separator == "|":
        return [
            x.strip()
            for x in regex.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
        ]
    return [x.strip() for x in next(csv.reader([line], delimiter=separator), [])]


def separator_of(lines: Sequence[str]) -> str | None:
    """What parts the cells, if these three lines begin a table."""
    if len(lines) < 2 or any(len(line) > _WIDEST for line in lines):
        return None
    if (
        "|" in lines[0]
        and "|" in lines[1]
        and len(cells(lines[0], "|")) == len(cells(lines[1], "|"))
    ):
        return "|"
    for separator in "\t;,":
        header, *rows = (cells(line, separator) for line in lines)
        is_header = all(
            len(x.split()) <= 4 and not regex.search(r"[.:!?](?: |$)", x) for x in header
        )
        fewest = 3 if f"{separator} " in "".join(lines) else 2
        if is_header and len(header) >= fewest and all(len(row) == len(header) for row in rows):
            return separator
    return None


def with_header(header: Sequence[str], row: Sequence[str]) -> str:
    named = zip_longest(header, row, fillvalue="")
    return "; ".join(f"{name[:80]}: {cell}" if name else cell for name, cell in named if cell)


def is_row(line: str, separator: str, width: int) -> bool:
    if len(line) > _WIDEST or separator not in line:
        return False
    return separator == "|" or len(cells(line, separator)) == width
