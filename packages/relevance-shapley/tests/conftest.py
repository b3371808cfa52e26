import zlib
from itertools import permutations

import numpy as np
import pytest
import regex


class Keywords:
    """A reranker with a known answer: it adds up the worth of the words and pairs it sees."""

    name, mask_id = "keywords", 0

    def __init__(self, worth, pairs=(), window=512):
        self.worth = {self.id(word): value for word, value in worth.items()}
        self.pairs = [({self.id(a), self.id(b)}, value) for a, b, value in pairs]
        self.window, self.documents = window, []

    @staticmethod
    def id(token):
        return zlib.crc32(token.encode())

    def tokenize(self, text):
        tokens = list(regex.finditer(r"\w+|\S", text))
        return np.array([self.id(t[0]) for t in tokens]), np.array([t.span() for t in tokens])

    def room(self, question):
        return self.window - len(question.split())

    def score(self, question, documents):
        assert all(len(ids) <= self.room(question) for ids in documents)
        self.documents += documents
        return np.array([self._score(set(ids.tolist())) for ids in documents])

    def _score(self, seen):
        alone = sum(value for token, value in self.worth.items() if token in seen)
        return -5.0 + alone + sum(value for pair, value in self.pairs if pair <= seen)


@pytest.fixture
def keywords():
    return Keywords


@pytest.fixture
def by_definition():
    """Shapley values the slow way: each player's mean marginal contribution over every order."""

    def shapley(game, players):
        orders = np.array(list(permutations(range(players))))
        values = np.zeros(players)
        for order in orders:
            joined = np.argsort(order) < np.arange(players + 1)[:, None]
            values[order] += np.diff(game(joined))
        return values / len(orders)

    return shapley
