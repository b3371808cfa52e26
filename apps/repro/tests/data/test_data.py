import errno
import gzip
import json
from collections import Counter
from itertools import groupby

import datasets
import pytest
from flowtrust import FlowtrustError
from flowtrust.example import Example
from repro.data import DataUnavailableError, Question, load, sample


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")

    def write(name, *documents):
        data = "\n".join(map(json.dumps, documents)).encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path

    return write


@pytest.fixture
def hub(monkeypatch):
    return lambda rows: monkeypatch.setattr(datasets, "load_dataset", lambda *_, split: rows)


def marked(question):
    return [question.example.passages[m.passage][m.start : m.end] for m in question.marks]


def test_squad_from_a_file_and_from_the_hub(folder, hub):
    answers = [{"text": "Ada", "answer_start": 3}] * 2 + [{"text": ".", "answer_start": 6}]
    qas = [
        {"id": "1", "question": "Who?", "answers": answers},
        {"id": "2", "question": "Why?", "answers": [], "plausible_answers": answers},
    ]
    data = [{"title": "Mills", "paragraphs": [{"context": "By Ada.", "qas": qas}]}]
    who, why = load("squad", folder("dev-v2.0.json", {"version": "v2.0", "data": data}))
    assert who.example == Example("Who?", ("By Ada.",), "squad:1", answers=("Ada",), group="Mills")
    assert (marked(who), why.example.answers) == (["Ada"], ())

    hub(
        [
            qas[0]
            | {
                "title": "Mills",
                "context": "By Ada.",
                "answers": {"text": ["Ada"], "answer_start": [3]},
            }
        ]
    )
    assert load("squad", None) == [who]


def test_hotpotqa_from_a_file_and_from_the_hub(folder, hub):
    context = [["Noise", ["No."]], ["1984", ["One.", " Two."]]]
    row = {"answer": "yes", "context": context, "supporting_facts": [["1984", 1], ["1984", 9]]}
    rows = [
        row | {"_id": key, "question": q} for key, q in [("a" * 24, "A?"), ("?", "B?"), ("?", "C?")]
    ]
    path = folder("hotpotqa-dev.json.gz", rows)
    gold, full = load("hotpotqa", path), load("hotpotqa-full", path)
    assert len({question.id for question in gold + full}) == 6
    assert gold[0].id == gold[0].group == "hotpotqa:" + "a" * 24
    assert (gold[0].example.passages, len(full[0].example.passages)) == (("One. Two.",), 2)
    assert marked(gold[0]) == marked(full[0]) == ["Two."]
    assert [q.example.question for q in sample(gold, 3)] == [
        q.example.question for q in sample(full, 3)
    ]

    context = {"title": ["Noise", "1984"], "sentences": [["No."], ["One.", " Two."]]}
    facts = {"title": ["1984"], "sent_id": [1]}
    hub(
        [
            {
                "id": "a" * 24,
                "question": "A?",
                "answer": "yes",
                "context": context,
                "supporting_facts": facts,
            }
        ]
    )
    assert load("hotpotqa", None) == gold[:1]


def test_msmarco_in_its_three_layouts(folder):
    records = [{"passage_text": "a", "is_selected": 0}, {"passage_text": "b", "is_selected": 1}]
    row = {"query": "one", "query_id": 1, "answers": ["B"], "passages": records}
    folder("dev_v2.1.json.gz", {name: {"0": value} for name, value in row.items()})
    folder("dev_v1.1.json", row, row | {"query": "two"})
    lists = {"passage_text": ["c", "d"], "is_selected": [0, 0]}
    none = {"query": "three", "query_id": 3, "answers": ["No Answer Present."], "passages": lists}
    path = folder("msmarco-v1.1.jsonl", none)
    assert [(q.id, q.example.passages, q.example.answers) for q in load("msmarco", path)] == [
        ("msmarco:v2.1-1", ("b",), ("B",)),
        ("msmarco:v1.1-1", ("b",), ("B",)),
        ("msmarco:v1.1-3", ("c",), ()),
    ]
    full = load("msmarco-full", path)[0]
    assert (full.example.passages, marked(full)) == (("a", "b"), ["b"])


def test_ramdocs_keeps_each_passages_type_and_answer(folder):
    kinds = [("x", "misinfo", "2"), ("y", "correct", "1"), ("z", "noise", "unknown")]
    documents = [dict(zip(("text", "type", "answer"), kind, strict=True)) for kind in kinds]
    row = {"question": "?", "documents": documents, "gold_answers": ["1"], "wrong_answers": ["2"]}
    (question,) = load("ramdocs", folder("RAMDocs_test.jsonl", row))
    assert question.passage_types == ("misinfo", "correct", "noise")
    assert question.passage_answers == ("2", "1", None)
    assert (question.wrong_answers, marked(question)) == (("2",), ["y"])


def test_unavailable_data_gets_one_sentence(folder, monkeypatch):
    def unreachable(*_, split):
        raise ConnectionError

    monkeypatch.setattr(datasets, "load_dataset", unreachable)
    with pytest.raises(DataUnavailableError, match="Can't reach the data set rajpurkar/squad_v2"):
        load("squad", None)
    path = folder("ramdocs.jsonl", {"other": 1})
    with pytest.raises(DataUnavailableError, match=r"Found no dev-v2\.0\.json"):
        load("squad", path)
    with pytest.raises(DataUnavailableError, match="publisher's layout"):
        load("ramdocs", path)


@pytest.mark.parametrize(
    "cause", [OSError(errno.ENOSPC, "No space left"), OSError("Not enough disk space. Needed: 1")]
)
def test_a_full_disk_is_not_blamed_on_the_file(folder, monkeypatch, cause):
    def fail(*_, **__):
        raise datasets.exceptions.DatasetGenerationError from cause

    monkeypatch.setattr(datasets.Dataset, "from_json", fail)
    with pytest.raises(FlowtrustError, match="no room for the cache"):
        load("ramdocs", folder("ramdocs.jsonl", {}))


def test_the_packaged_sample():
    questions = load("sample", None)
    assert list(Counter(question.group for question in questions).values()) == [6] * 10
    assert sum(question.answerable for question in questions) == 40
    assert len(sample(questions, 99, per_passage=6)) == 60


def squad_like(article, passage, number):
    key, gold = f"squad:{article}-{passage}-{number}", ("a",) * (number % 2)
    return Question(
        Example("?", (f"{article}-{passage}",), key, None, gold, None, f"{article}"), "squad"
    )


POOL = [squad_like(a, p, n) for a in range(5) for p in range(4 + 3 * a) for n in range(10)]


def test_a_sample_is_balanced_spread_and_adjacent():
    drawn = sample(POOL, 60)
    assert [question.answerable for question in drawn] == [True, True, False] * 20
    assert list(Counter(question.group for question in drawn).values()) == [12] * 5
    blocks = [(key, len(list(run))) for key, run in groupby(q.example.passages for q in drawn)]
    assert list(dict(blocks).values()) == [4] * len(blocks)


def test_a_sample_is_a_prefix_of_any_longer_one_whatever_the_input_order():
    longest = sample(POOL, 10_000)
    assert len({question.id for question in longest}) == len(longest) == 50 * 4
    assert all(sample(POOL[::-1], count) == longest[:count] for count in (0, 1, 7, 101))
    assert sample(POOL, 20, seed=1) != longest[:20]


def test_answerable_questions_alone_can_be_sampled():
    assert len(sample([question for question in POOL if question.answerable], 30)) == 30
