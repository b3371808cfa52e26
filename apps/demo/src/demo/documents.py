"""The text of Word and PDF files, with a blank line between paragraphs, as if it were pasted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Any

from docx.document import Document
from docx.table import Table
from pypdf import PageObject

_ENDED = re.compile(r"[.!?。！？؟][\"'”’)\]]*$")
_BULLET = re.compile(r"[-*•◦▪–]\s|\d{1,2}[.)]\s")
_PARAGRAPH_GAP, _WIDER = 1.5, 1.15  # times the size of the type, and a paragraph's own line spacing
_FULL_LINE = 50  # characters


def word_text(document: Document) -> Iterator[str]:
    """A heading or a lead-in stays with what follows it, and a list with its lead-in."""
    leads = True
    for block in document.iter_inner_content():
        if isinstance(block, Table):
            rows = ([" ".join(cell.text.split()) for cell in row.cells] for row in block.rows)
            text, style, is_item = "\n".join(f"| {' | '.join(row)} |" for row in rows), "", False
        else:
            text, style = block.text.strip(), (block.style and block.style.name) or ""
            is_item = style.startswith(("List Bullet", "List Number"))
            is_item = is_item or bool(block._p.xpath("w:pPr/w:numPr"))
        if text:
            is_heading = style.startswith(("Heading", "Title", "Caption"))
            marker = "- " if is_item and not is_heading else ""
            yield ("\n" if leads or marker else "\n\n") + marker + text
            leads = is_heading or text.endswith(":")


@dataclass
class _Line:
    height: float
    size: float
    text: str


def pdf_text(page: PageObject) -> Iterator[str]:
    """A PDF has only lines. A paragraph ends where a sentence does, above a wider gap."""
    lines = _lines(page)
    within = [a.height - b.height for a, b in pairwise(lines) if b.text[0].islower()]
    spacing = median(within) if within else 0
    full = max([_FULL_LINE, *(0.7 * len(line.text) for line in lines)])
    for line, below in zip(lines, [*lines[1:], None], strict=False):
        ended = _ENDED.search(line.text)
        gap = max(_PARAGRAPH_GAP * line.size, _WIDER * spacing)
        if below is None or line.height - below.height > gap:
            yield line.text + ("\n\n" if ended else "\n")
        else:
            wraps = len(line.text) >= full or (below.text[0].islower() and not ended)
            yield line.text + (" " if wraps and not _BULLET.match(below.text) else "\n")


def _lines(page: PageObject) -> list[_Line]:
    lines = [_Line(0, 0, "")]

    def visit(text: str, page_matrix: Any, text_matrix: Any, font: Any, size: float) -> None:
        height = text_matrix[4] * page_matrix[1] + text_matrix[5] * page_matrix[3] + page_matrix[5]
        for at, part in enumerate(text.split("\n")):
            if at:
                lines.append(_Line(0, 0, ""))
            if part.strip() and not lines[-1].text.strip():
                lines[-1] = _Line(height, abs(size * text_matrix[3] * page_matrix[3]), "")
            lines[-1].text += part

    page.extract_text(visitor_text=visit)
    return [_Line(x.height, x.size, " ".join(x.text.split())) for x in lines if x.text.strip()]
