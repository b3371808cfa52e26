"""Budgeted Shapley values, and a reranker's score explained with them."""

from relevance_shapley.explainer import DEFAULT_BUDGET, PAPER_BUDGET, Explainer
from relevance_shapley.explanation import Explanation
from relevance_shapley.reading import Reranker
from relevance_shapley.shapley import ShapleyValues, shapley_values
from relevance_shapley.text import sentence_spans, word_spans

__all__ = [
    "DEFAULT_BUDGET",
    "PAPER_BUDGET",
    "Explainer",
    "Explanation",
    "Reranker",
    "ShapleyValues",
    "sentence_spans",
    "shapley_values",
    "word_spans",
]
