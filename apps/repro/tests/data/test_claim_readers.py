import gzip
import json

import pytest
from flowtrust import FlowtrustError
from repro.data import DataUnavailableError
from repro.data.claims import Fault, load_claims
from repro.data.claims.word_diff import changed_words


def write(path, *rows):
    path.parent.mkdir(exist_ok=True)
    data = "\n".join(map(json.dumps, rows)).encode()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)


@pytest.fixture
def ragtruth(tmp_path):
    infos = {
        "QA": {"question": "Who?", "passages": "passage 1:Ada won.\n\npassage 2:Bo lost.\n\n"},
        "Summary": "Ada won.\n",
        "Data2txt": {"name": "Café Ada", "WiFi": None},
    }
    sources = [{"source_id": t, "task_type": t, "source_info": info} for t, info in infos.items()]
    write(tmp_path / "ragtruth/source_info.jsonl.gz", *sources)
    labels = [
        {"start": 7, "end": 12, "label_type": "Subtle Baseless Info"},
        {"start": 0, "end": 2, "label_type": "Evident Conflict"},
    ]
    row = {"model": "m", "split": "test", "response": "Bo won twice."}
    answers = [row | {"id": t, "source_id": t, "labels": labels * (t == "QA")} for t in infos]
    write(tmp_path / "ragtruth/response.jsonl", *answers)
    return tmp_path


def test_ragtruth_qa_has_separate_passages_and_faults_in_order(ragtruth):
    (row,) = load_claims("ragtruth-qa", ragtruth)
    assert (row.question, row.passages) == ("Who?", ("Ada won.", "Bo lost."))
    assert row.faults == (Fault(0, 2, "conflict"), Fault(7, 12, "baseless"))
    assert (row.correct, row.peers) == (False, {})


def test_ragtruth_other_tasks_have_no_question(ragtruth):
    (summary,) = load_claims("ragtruth-summary", ragtruth)
    (record,) = load_claims("ragtruth-data2txt", ragtruth)
    assert (summary.question, summary.correct, summary.faults) == (None, True, ())
    assert record.passages == ('{"name": "Café Ada", "WiFi": null}',)


def test_ragtruth_peers_are_joined(ragtruth):
    runs = {"a": {"label": 1, "score": 0.9}, "b": {"label": 0, "spans": []}}
    write(ragtruth / "ragtruth/peers.jsonl", {"id": "QA"} | runs)
    (row,) = load_claims("ragtruth-qa", ragtruth)
    assert row.peers == {"a": {"label": 1, "score": 0.9}, "b": {"label": 0}}


ROW = {"id": 1, "group": "g", "model": "m", "context": ["c"], "answer": "Bo won.", "correct": False}


def test_summedits_marks_the_changed_words(tmp_path):
    write(tmp_path / "claims/summedits.jsonl", ROW | {"split": "evaluation", "original": "Al won."})
    (row,) = load_claims("summedits", tmp_path)
    assert (row.split, row.faults) == ("train", (Fault(0, 2, "conflict"),))


def test_sentence_labels_and_scores_are_high_for_unsupported(tmp_path):
    sentences = [{"start": 0, "end": 2, "label": 1}, {"start": 3, "end": 7, "label": None}]
    peers = {"a": {"supported": 0.25}, "b": {"supported": 1}}
    write(tmp_path / "claims/faithbench.jsonl", ROW | {"sentences": sentences, "peers": peers})
    (row,) = load_claims("faithbench", tmp_path)
    assert (row.split, row.faults, row.sentences) == ("test", None, ((0, 2, True), (3, 7, None)))
    assert row.peers == {"a": {"label": 1, "score": 0.75}, "b": {"label": 0}}


@pytest.mark.parametrize(
    ("edited", "marked"),
    [("It is red today.", ["red"]), ("It is not.", ["not"]), ("It is not red today!", [])],
)
def test_a_deletion_marks_its_neighbour(edited, marked):
    faults = changed_words("It is not red today.", edited)
    assert [edited[fault.start : fault.end] for fault in faults] == marked


@pytest.mark.parametrize(
    ("text", "message"), [("{", "as JSON"), ("{}", "layout"), (None, "no wice")]
)
def test_bad_files_are_explained(tmp_path, text, message):
    if text:
        (tmp_path / "claims").mkdir()
        (tmp_path / "claims/wice.jsonl").write_text(text)
    with pytest.raises(DataUnavailableError, match=message):
        load_claims("wice", tmp_path)


def test_an_unknown_name_lists_the_sets(tmp_path):
    with pytest.raises(FlowtrustError, match="ragtruth-qa"):
        load_claims("nothing", tmp_path)
