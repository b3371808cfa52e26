"""A run serves its rows only while all that affects them stays the same."""

import shutil
from dataclasses import replace

import pytest
from flowtrust.labels.judges import judge_identity
from flowtrust.recipe import ENTAILMENT_MODEL, Detail, Recipe
from flowtrust.runs import keys
from flowtrust.runs.keys import open_run
from flowtrust.text.templates import TEMPLATES
from huggingface_hub import constants

RECIPE = Recipe("acme/model", reranker="acme/reranker", thorough=True)
MODELS = RECIPE.model, RECIPE.reranker, ENTAILMENT_MODEL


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
    judge = judge_identity("entailment")
    assert open_run(tmp_path, RECIPE).keys() == {"k"}
    download(name, "b" * 40)
    assert not open_run(tmp_path, RECIPE).keys()
    assert (judge_identity("entailment") != judge) == (name == ENTAILMENT_MODEL)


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
