"""Which words of a context the data set itself marks as evidence."""

from itertools import accumulate

import numpy as np
from flowtrust.research.tracing import PASSAGE_BREAK
from jaxtyping import Bool

from repro.data.cases import Case, Cases


def with_marks(rows: Cases) -> Cases:
    """The rows whose data set marks evidence inside the context.

    MS MARCO is left out, because it marks whole passages and its context here is one passage.
    """
    return rows.where(
        row.question.dataset != "msmarco" and bool(row.question.marks) for row in rows
    )


def offset(row: Case, passage: int) -> int:
    """Where a passage starts in the joined context."""
    lengths = (len(text + PASSAGE_BREAK) for text in row.question.example.passages)
    return list(accumulate(lengths, initial=0))[passage]


def marked_words(row: Case) -> Bool[np.ndarray, " word"]:
    """The words of a gold answer's sentence in SQuAD, and of the supporting facts in HotpotQA."""
    words, sentences = np.array(row.relevance.spans), np.array(row.relevance.sentences)
    marked = np.zeros(len(words), bool)
    for mark in row.question.marks:
        start, end = (offset(row, mark.passage) + place for place in (mark.start, mark.end))
        if row.question.dataset == "squad":
            touched = sentences[(sentences[:, 0] < end) & (sentences[:, 1] > start)]
            start, end = touched.min(initial=start), touched.max(initial=end)
        marked |= (words[:, 0] < end) & (words[:, 1] > start)
    return marked
