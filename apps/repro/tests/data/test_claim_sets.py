import json
from itertools import groupby

import datasets
import pytest
from repro.data.claims import load_claims


def paragraph(title, number):
    year, doors, maker = 1800 + number, 23 + number, ("Mary Holm", "John Reed")[number % 2]
    context = (
        f"The {title} mill was opened in {year}. It was built by {maker}. "
        f"The large hall has {doors} doors on the north side. The wheel is not made of iron."
    )
    asked = {
        f"When was the {title} mill opened?": [str(year)],
        f"Who built the {title} mill?": [maker],
        "How many doors does the hall have?": [str(doors)],
        f"When was the {title} mill sold?": [],
    }
    qas = [
        {
            "id": f"{title}-{number}-{question}",
            "question": question,
            "answers": [{"text": a, "answer_start": context.index(a)} for a in answers],
        }
        for question, answers in asked.items()
    ]
    return {"context": context, "qas": qas}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    titles = [
        f"{start}{end}" for start in ("Ash", "Oak", "Elm", "Fen") for end in ("by", "ton", "ham")
    ]
    articles = [
        {"title": title, "paragraphs": [paragraph(title, 3 * i + j) for j in range(3)]}
        for i, title in enumerate(titles)
    ]
    hotpot = {"question": "Is Tarn a lake?", "answer": "yes", "supporting_facts": [["Tarn", 0]]}
    passage = {"passage_text": "A kiln holds 40 pots.", "is_selected": 1}
    source = {"question": "kiln", "passages": "passage 1:The large kiln is 25 feet wide."}
    answer = {"id": "1", "source_id": "1", "model": "m", "split": "train", "labels": []}
    files = {
        "dev-v2.0.json": {"data": articles},
        "hotpotqa-dev.json": [hotpot | {"context": [["Tarn", ["Tarn is a lake."]]]}],
        "msmarco-v2.1.jsonl": {
            "query_id": 1,
            "query": "kiln size",
            "answers": ["40 pots"],
            "passages": [passage],
        },
        "ragtruth/source_info.jsonl": {"source_id": "1", "task_type": "QA", "source_info": source},
        "ragtruth/response.jsonl": answer | {"response": "The large kiln is 25 feet wide."},
    }
    (tmp_path / "ragtruth").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(json.dumps(content))
    return tmp_path


@pytest.mark.parametrize("name", ["short", "refusals"])
def test_rule_made_sets_are_repeatable_balanced_and_split_by_source(folder, name):
    rows = load_claims(name, folder)
    assert rows == load_claims(name, folder)
    assert len({row.id for row in rows}) == len(rows)
    assert 0.45 < sum(row.correct for row in rows) / len(rows) < 0.55
    assert {row.split for row in rows} == {"train", "test"}
    assert len({(row.group, row.split) for row in rows}) == len({row.group for row in rows})
    runs = [passages for passages, _ in groupby(row.passages for row in rows)]
    assert len(runs) == len(set(runs))
    for row in rows:
        assert row.correct == (row.faults == ())
        assert all(0 <= fault.start < fault.end <= len(row.answer) for fault in row.faults or ())
