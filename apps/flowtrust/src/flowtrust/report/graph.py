"""The principal flow on a grid of layers and tokens.

Only the tokens that the heaviest edges touch get a column, so the width is the same at any length.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, TypeAlias

import numpy as np
from relevance_shapley import word_spans

from flowtrust.report.shading import Shade, Shading, depths, shade

Part: TypeAlias = Literal["template", "context", "question", "answer"]
Edge: TypeAlias = tuple[int, int, int]  # layer, source, target

_LINES_PER_COLUMN = 4
_LONGEST_LABEL = 13


@dataclass(frozen=True)
class Column:
    """`x` runs from 0 to 1. `label` is the token, between the parts of its word on either side."""

    x: float
    follows_gap: bool
    part: Part
    label: tuple[str, str, str]


@dataclass(frozen=True)
class Line:
    """From `source` as it enters a layer (counted from 0) to `target` as it leaves."""

    layer: int
    source: Column
    target: Column
    shade: Shade


@dataclass(frozen=True)
class Graph:
    """`bands` gives the first and last column of each part of the prompt.

    `undrawn` has the words of the answer that have no line, each with whether it was followed.
    """

    columns: list[Column]
    lines: list[Line]
    bands: list[tuple[Column, Column]]
    undrawn: dict[int, bool]


def graph_of(shading: Shading, most_columns: int) -> Graph | None:
    """None if the view has no edges."""
    view = shading.view
    carried: dict[Edge, np.ndarray] = defaultdict(lambda: np.zeros(len(view.reads)))
    for at, one in enumerate(view.edges):
        found = zip(one.layer.tolist(), one.source.tolist(), one.target.tolist(), strict=True)
        for edge, share in zip(found, one.carried, strict=True):
            carried[edge][at] = share
    edges: list[Edge] = []
    shown: set[int] = set()
    if not carried:
        return None
    # Each word's heaviest edge comes first, so that a faint word is not crowded out.
    by_word = shading.parts.sum(np.array([*carried.values()]))
    weights = by_word.sum(1) / max(by_word.sum(), 1e-12)
    weights += (by_word / by_word.max(0, initial=1e-12)).max(1, initial=0) == 1
    for _, edge in sorted(zip(-weights, carried, strict=True)):
        if len(shown | {*edge[1:]}) <= most_columns:
            edges.append(edge)
            shown |= {*edge[1:]}
        if len(edges) == most_columns * _LINES_PER_COLUMN:
            break
    if not edges:
        return None

    positions = sorted(shown)
    gaps = np.diff(positions, prepend=positions[0]) > 1
    places = np.cumsum(1 + 0.5 * gaps) - 1
    columns = {
        at: Column(x, gap, *_named(shading, at))
        for at, x, gap in zip(positions, (places / places[-1]).tolist(), gaps.tolist(), strict=True)
    }
    by_target = np.array([carried[edge] for edge in edges])
    strengths = depths(np.vstack([by_target.sum(1), shading.parts.sum(by_target).T]))
    lines = [
        Line(layer, columns[source], columns[target], shade(strength))
        for (layer, source, target), strength in zip(edges, strengths.T, strict=True)
    ]
    runs = ([*run] for _, run in groupby(columns.values(), lambda column: column.part))
    # The heaviest are drawn last, on top.
    drawn = {name for line in lines for name, _ in line.shade}
    undrawn = {at: bool(own.any()) for at, own in enumerate(by_word.T) if f"w{at}" not in drawn}
    return Graph([*columns.values()], lines[::-1], [(run[0], run[-1]) for run in runs], undrawn)


def _named(shading: Shading, at: int) -> tuple[Part, tuple[str, str, str]]:
    """A position that predicts a token of the answer is named after that token."""
    view, prompt = shading.view, shading.view.prompt
    writing = range(len(prompt.tokens) - 1, len(prompt.tokens) - 1 + len(view.answer_spans))
    if at in writing:
        answer = "".join(piece.text for piece in shading.answer)
        return "answer", _label(answer, *view.answer_spans[at - writing.start])
    if at in prompt.context_tokens:
        span = prompt.context_spans[at - prompt.context_tokens.start]
        return "context", _label(prompt.context, *span)
    if at in prompt.question_tokens:
        span = prompt.question_spans[at - prompt.question_tokens.start]
        return "question", _label(prompt.example.question, *span)
    return "template", _label(view.tokens[at], 0, len(view.tokens[at]))


def _label(text: str, start: int, end: int) -> tuple[str, str, str]:
    """Slices of the user's own text, because decoding a token may split a character."""
    token = text[start:end].strip()
    if not token:
        return "", "(new line)" if "\n" in text[start:end] else "(space)", ""
    if len(token) > _LONGEST_LABEL:
        return "", token[: _LONGEST_LABEL - 1] + "…", ""
    start = text.index(token, start)
    end, shift = start + len(token), max(0, start - _LONGEST_LABEL)
    for left, right in word_spans(text[shift : end + _LONGEST_LABEL]):
        if left <= start - shift and end - shift <= right <= left + _LONGEST_LABEL:
            return text[shift + left : start], token, text[end : shift + right]
    return "", token, ""
