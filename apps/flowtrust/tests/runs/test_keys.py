"""A run serves its rows only while all that affects them stays the same."""

import shutil
from dataclasses import replace

import pytest
from flowtrust import Example
from flowtrust.labels.judges import judge_identity
from flowtrust.models.revisions import PINNED, source_options
from flowtrust.recipe import ENTAILMENT_MODEL, Detail, Recipe
from flowtrust.runs import keys
from flowtrust.runs.keys import key_of, open_run
from flowtrust.text.templates import TEMPLATES
from huggingface_hub import constants

RECIPE = Recipe("acme/model", reranker="acme/reranker", thorough=True)
MODELS = RECIPE.model, RECIPE.reranker


@pytest.fixture
def download(tmp_path, monkeypatch):
    """Puts a revision of a model in a hub cache of the test's own, as a download would."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))

    def put(name, commit):
        folder = tmp_path / "hub" / f"models--{name.replace('/', '--')}"
        (folder / "snapshots" / commit).mkdir(parents=True)
        (folder / "snapshots" / commit / "config.json").write_text("{}")
        (folder / "refs").mkdir(exist_ok=True)
        (folder / "refs" / "main").write_text(commit)

    for name in MODELS:
        put(name, "a" * 40)
    return put


@pytest.mark.parametrize("name", MODELS)
def test_a_new_hub_revision_starts_a_new_run(download, tmp_path, name):
    open_run(tmp_path, RECIPE).append([{"key": "k"}])
    assert open_run(tmp_path, RECIPE).keys() == {"k"}
    download(name, "b" * 40)
    assert not open_run(tmp_path, RECIPE).keys()


def test_a_default_model_follows_its_pin_and_not_the_hub(download, tmp_path, monkeypatch):
    def identity():
        return open_run(tmp_path, RECIPE).folder, judge_identity("entailment")

    before = identity()
    download(ENTAILMENT_MODEL, "b" * 40)
    assert identity() == before
    assert source_options(ENTAILMENT_MODEL)["revision"] == PINNED[ENTAILMENT_MODEL]
    monkeypatch.setitem(PINNED, ENTAILMENT_MODEL, "b" * 40)
    assert all(old != new for old, new in zip(before, identity(), strict=True))


def test_another_verifier_reads_only_the_supplied_answers_again(tiny):
    own = Example("Who?", ("Odo did.",))
    recipes = [replace(RECIPE, verifier=name) for name in ("large", tiny["verifier"])]
    rows = own, replace(own, answer="Odo")
    assert [len({key_of(row, Detail.CHECK, one) for one in recipes}) for row in rows] == [1, 2]


def test_another_verifier_of_short_answers_reads_only_the_models_own_again(
    tiny, tmp_path, monkeypatch
):
    own, detail = Example("Who?", ("Odo did.",)), Detail.USUAL | Detail.CHECK
    recipe = replace(RECIPE, verifier="large")

    def places():
        folder = open_run(tmp_path, recipe, detail).folder
        return [(folder, key_of(row, detail, recipe)) for row in (own, replace(own, answer="Odo"))]

    monkeypatch.setenv("FLOWTRUST_ANSWER_VERIFIER", "large")
    before = places()
    monkeypatch.setenv("FLOWTRUST_ANSWER_VERIFIER", tiny["verifier"])
    assert [old == new for old, new in zip(before, places(), strict=True)] == [False, True]
    assert key_of(replace(own, titles=("Normans",)), detail, recipe) != places()[0][1]


def test_so_do_new_code_new_wording_and_more_detail(download, tmp_path, monkeypatch):
    folders = {open_run(tmp_path, RECIPE).folder}
    folders.add(open_run(tmp_path, RECIPE, Detail.USUAL | Detail.FLOW_BY_DEPTH).folder)
    monkeypatch.setattr(keys, "RECORD_VERSION", 99)
    folders.add(open_run(tmp_path, RECIPE).folder)
    monkeypatch.setitem(TEMPLATES, "example", replace(TEMPLATES["example"], after="\nA:"))
    folders.add(open_run(tmp_path, RECIPE).folder)
    assert len(folders) == 4


def test_so_does_a_folders_new_tokenizer_but_not_its_log(tiny, tmp_path):
    model = shutil.copytree(tiny["model"], tmp_path / "model")
    recipe = Recipe(str(model), reranker=tiny["reranker"])
    open_run(tmp_path, recipe).append([{"key": "k"}])
    (model / "training.log").write_text("done")
    assert open_run(tmp_path, recipe).keys() == {"k"}
    (model / "tokenizer.json").write_text("{}")
    assert not open_run(tmp_path, recipe).keys()
