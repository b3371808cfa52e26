"""A list inside one string: as JSON, as Python or NumPy prints it, or joined by DeepEval's bars."""

import ast
import json
import re
from collections import defaultdict
from contextlib import suppress
from typing import Any

from flowtrust.errors import FlowtrustError

_STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_OF_STRINGS = re.compile(rf"\[\s*+(?:{_STRING}[\s,]*+)*+\]")
_OPENING = re.compile(r"""\[[\s\[]*+(?:['"]|\{\s*['"]|None\b|(?:np\.str_|Document)\()""")
_PIECE = re.compile(rf"""(?s){_STRING}|[\[\]]|['"].*""")
_RULE = re.compile(r"\s*+\|?+(?:\s*+:?-++:?\s*+\|)++(?:\s*+:?-++:?)?\s*+$")


def parsed(field: str, cell: str) -> Any:
    """The list or object that a cell spells, or else the cell.

    Raises:
        FlowtrustError: It is plainly a printed list, but can't be read as one.
    """
    if not (text := cell.strip()).startswith(("[", "{")):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if _OF_STRINGS.fullmatch(text):
        # One string at a time: NumPy prints no commas, and Python would join the neighbours.
        with suppress(ValueError, SyntaxError):
            return [ast.literal_eval(item) for item in re.findall(_STRING, text)]
    if not _OPENING.match(text) or (end := _end_of_list(text)) not in (None, len(text)):
        return cell  # such as ["Hello"] at the start of a sentence
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return _value(ast.parse(text, mode="eval").body)
    fault = "is cut off" if end is None or "..." in re.sub(_STRING, "", text) else "can't be read"
    raise FlowtrustError(f"The field '{field}' is a printed list that {fault}; write it as JSON.")


def between_bars(cell: str) -> list[str]:
    """The pieces between bars. The bars of a Markdown table are its own."""
    lines, own = cell.splitlines(keepends=True), defaultdict[int, list[slice]](list)
    for at, line in enumerate(lines):
        if at and _RULE.match(line):
            count = line.count("|")
            own[at - 1].append(slice(-count, None))
            own[at].append(slice(None))
            for row in range(at + 1, len(lines)):
                if (bars := lines[row].count("|")) >= count:
                    own[row].append(slice(count))
                if bars != count or _RULE.match(
                    lines[row]
                ):  # the table ends, perhaps where the next piece begins
                    break
    pieces: list[list[str]] = [[]]
    for at, line in enumerate(lines):
        places, start = [found.start() for found in re.finditer(r"\|", line)], 0
        for place in sorted({*places} - {place for some in own[at] for place in places[some]}):
            pieces[-1].append(line[start:place])
            pieces.append([])
            start = place + 1
        pieces[-1].append(line[start:])
    return [*map("".join, pieces)]


def _end_of_list(text: str) -> int | None:
    depth = 0
    for piece in _PIECE.finditer(text):
        if not (depth := depth + {"[": 1, "]": -1}.get(piece[0], 0)):
            return piece.end()
    return None


def _value(node: ast.expr) -> Any:
    """Nothing is run: `Document(...)` gives its keywords, and `np.str_(...)` its text."""
    if isinstance(node, ast.List):
        return [*map(_value, node.elts)]
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "Document":
        return {keyword.arg: _value(keyword.value) for keyword in node.keywords}
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "np.str_":
        [node] = node.args
    if (value := ast.literal_eval(node)) is Ellipsis:
        raise ValueError("The printer left some items out.")
    return value
