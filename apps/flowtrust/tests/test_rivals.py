from math import log
from types import SimpleNamespace

import numpy as np
from ambiguity import Candidate
from flowtrust.rivals import compare, rivals_of
from flowtrust.wording import Wording


def test_a_rival_is_supported_by_a_relevant_sentence_of_another_passage():
    context = "It supplies Oslo and Moss.\n\nIt supplies Bergen.\n\nTromso is cold."
    sentences = [(0, 26), (28, 47), (49, 64)]
    seen = SimpleNamespace(
        answer=SimpleNamespace(text="Oslo", prompt=SimpleNamespace(passage_starts=(0, 28, 49))),
        relevance=SimpleNamespace(sentences=sentences, sentence_scores=np.array([8, 7, -5])),
        wording=Wording(context, sentences),
    )
    odds = {"Oslo": 0.3, "in Oslo": 0.2, "Bergen": 0.2, "Moss": 0.15, "Tromso": 0.1, "Rome": 0.05}
    rivals = rivals_of(seen, compare([Candidate(text, log(p)) for text, p in odds.items()]))
    assert [(one.text, round(one.mass, 2), one.passage, one.supported) for one in rivals] == [
        ("Bergen", 0.2, 1, True),
        ("Moss", 0.15, 0, False),
        ("Tromso", 0.1, 2, False),
        ("Rome", 0.05, None, False),
    ]
