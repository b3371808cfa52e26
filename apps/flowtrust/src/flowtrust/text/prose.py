"""Whether passages are prose, or data such as JSON, tables and settings."""

import re
from collections.abc import Sequence

# How a line of JSON, XML or a Markdown table starts. It may be of any length.
_MARKUP = re.compile(r'[{|]|\[\s*[{\["]|</?\w+[ >/]|"[^"]{1,60}"\s*:')
_SEPARATOR = re.compile(r"\w: \S|=|\S[,;](?!\d{3}\b)\S|\t|\S  +\S")  # but not as in 1,200
_LONGEST_ROW = 160  # characters


def is_data(passages: Sequence[str]) -> bool:
    """Whether more than half of the characters are in lines of data."""
    lines = [line.strip() for passage in passages for line in passage.splitlines()]
    return 2 * sum(len(line) for line in lines if _is_row(line)) > sum(map(len, lines))


def _is_row(line: str) -> bool:
    if line.endswith((".", "!", "?")):
        return False
    return bool(_MARKUP.match(line) or (len(line) <= _LONGEST_ROW and _SEPARATOR.search(line)))
