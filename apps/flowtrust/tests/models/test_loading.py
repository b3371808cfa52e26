"""A model that can't be had gets one sentence on what to do. The hub here is a loopback mock."""

import json
import os
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import torch
from flowtrust import Assessor, FlowtrustError
from flowtrust.confidence.settings import resolve
from flowtrust.models.entailment import Entailment
from flowtrust.models.loading import generator_size, load_explainer, load_generator
from flowtrust.models.revisions import PINNED
from flowtrust.recipe import DEFAULT_RERANKER, EMBEDDING_MODEL, Recipe
from safetensors.numpy import load_file, save_file
from transformers import PreTrainedModel


class Hub(BaseHTTPRequestHandler):
    def refuse(self):
        self.send_response(401)
        self.send_header("X-Error-Code", "GatedRepo" if "gated" in self.path else "RepoNotFound")
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_GET = do_HEAD = refuse  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        address = f"http://127.0.0.1:{server.server_port}"
        yield address
        server.shutdown()


ASK_THRICE = """
import contextlib, sys
from flowtrust import cli
from huggingface_hub import constants

for name in "acme/misspelt", "acme/gated", "acme/offline":
    constants.HF_HUB_OFFLINE = "offline" in name
    sys.argv[1:] = "ask", "--question", "Q", "--context", "C", "--model", name
    with contextlib.suppress(SystemExit):
        cli.main()
"""


def test_a_misspelt_name_a_gate_and_no_network_are_told_apart(command, hub, tmp_path):
    mock = {"HF_ENDPOINT": hub, "HF_HOME": str(tmp_path), "NO_PROXY": "127.0.0.1", "HF_TOKEN": ""}
    done = command("python", "-c", ASK_THRICE, env=os.environ | mock)
    misspelt, gated, offline = done.stderr.splitlines()
    assert misspelt.startswith("Error: Can't load the model 'acme/misspelt': there is no such")
    assert "gated, so accept its licence" in gated
    assert "the hub can't be reached" in offline


@pytest.mark.parametrize("file", ["config.json", "model.safetensors", "tokenizer.json"])
@pytest.mark.parametrize("content", [None, b"{}", b"\x00cut short"])
@pytest.mark.parametrize("role", ["model", "reranker"])
def test_a_damaged_folder(tiny, tmp_path, role, file, content):
    folder = shutil.copytree(tiny[role], tmp_path / "copy")
    (folder / file).unlink()
    if content is not None:
        (folder / file).write_bytes(content)
    load = load_generator if role == "model" else load_explainer
    with pytest.raises(FlowtrustError, match=rf"^Can't load the {role} .*folder's files[^\n]*\.$"):
        load(Recipe(**{role: str(folder)}), "cpu")


def test_missing_weights_are_not_made_up(tiny, tmp_path):
    folder = shutil.copytree(tiny["model"], tmp_path / "copy")
    weights = load_file(folder / "model.safetensors")
    del weights["lm_head.weight"]
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    with pytest.raises(FlowtrustError, match=r"no weights for lm_head\.weight"):
        load_generator(Recipe(str(folder)), "cpu")


def test_a_model_too_large_for_memory_is_refused_with_its_size(tiny, tmp_path):
    folder = shutil.copytree(tiny["model"], tmp_path / "copy")
    config = json.loads((folder / "config.json").read_text())
    # Two layers, each with three matrices of 16 x 10^10.
    (folder / "config.json").write_text(json.dumps(config | {"intermediate_size": 10**10}))
    with pytest.raises(
        FlowtrustError, match=r"weights need about 1920\.0 GB in bfloat16"
    ) as caught:
        load_generator(Recipe(str(folder), dtype="bfloat16"), "cpu")
    assert caught.value.kind == "too_large"


def test_on_an_accelerator_only_a_model_without_a_calibrator_keeps_its_own_dtype(tmp_path, fitted):
    (tmp_path / "config.json").write_text('{"torch_dtype": "bfloat16"}')
    assert resolve(None, True, model=tmp_path)[1].dtype == "bfloat16"
    assert resolve(None, True, model=tmp_path, dtype="float16")[1].dtype == "float16"
    assert resolve(None, False, model=tmp_path)[1].dtype == "float32"
    assert resolve(fitted.folder, True)[1].dtype == "float32"


def test_the_device_spread_gives_the_same_answer(tiny, fitted, assessor):
    spread = Assessor.from_pretrained(tiny["model"], device="spread", calibrator=fitted.folder)
    assert spread.assess("Who?", "Odo did.").answer == assessor.assess("Who?", "Odo did.").answer


def test_no_model_takes_kernels_from_the_hub(tiny, monkeypatch):
    asked = []
    monkeypatch.setattr(PreTrainedModel, "set_use_kernels", lambda _, use, *__: asked.append(use))
    recipe = Recipe(tiny["model"], reranker=tiny["reranker"])
    load_generator(recipe, "cpu")
    load_explainer(recipe, "cpu")
    with pytest.raises(FlowtrustError, match="entailment"):  # it loads, but has no such label
        Entailment.from_pretrained(tiny["reranker"])
    assert asked == [False] * 3


def test_loads_in_several_threads_leave_torchs_default_dtype_alone(tiny, monkeypatch):
    change, changes = torch.set_default_dtype, []

    def slowly(dtype):
        change(dtype)
        changes.append(threading.get_ident())
        time.sleep(0.1)

    monkeypatch.setattr(torch, "set_default_dtype", slowly)
    recipes = [Recipe(tiny["model"], dtype=name) for name in ("bfloat16", "float16")]
    with ThreadPoolExecutor(2) as pool:
        loaded = [*pool.map(lambda recipe: load_generator(recipe, "cpu")[0].dtype, recipes)]
    assert (loaded, torch.get_default_dtype()) == ([torch.bfloat16, torch.float16], torch.float32)
    assert changes == sorted(changes, key=changes.index)  # one thread's, and then the other's


def test_sizing_a_bfloat16_checkpoint_changes_no_default(tiny, tmp_path, monkeypatch):
    folder, asked = shutil.copytree(tiny["model"], tmp_path / "copy"), set()
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"dtype": "bfloat16"}))
    monkeypatch.setattr(torch, "set_default_dtype", asked.add)
    assert generator_size(Recipe(str(folder))) == generator_size(Recipe(tiny["model"]))
    assert asked <= {torch.float32}


@pytest.mark.parametrize("answer", [None, "Odo built the mill. Emma sold it."])
def test_a_verdict_is_the_same_while_another_thread_loads_in_bfloat16(assessor, answer):
    row = "Who built the mill?", "Odo built the mill. It has a wheel.", answer
    usual = assessor.assess(*row)
    torch.set_default_dtype(torch.bfloat16)  # as such a load does for a while
    try:
        meanwhile = assessor.assess(*row)
    finally:
        torch.set_default_dtype(torch.float32)
    assert meanwhile.confidence == pytest.approx(usual.confidence, abs=1e-4)
    assert [one.text for one in meanwhile.evidence] == [one.text for one in usual.evidence]


@pytest.mark.real
def test_what_download_fetches_is_enough_with_no_network(command, tiny, tmp_path):
    """Of the models here, only the default reranker is on the hub."""
    home, models = {"HF_HOME": str(tmp_path)}, ("--model", tiny["model"])
    models += "--verifier", tiny["verifier"]
    code = f"""
from flowtrust import cli
from flowtrust.models import loading
loading.ENTAILMENT_MODEL = {tiny["reranker"]!r}  # spares the test a large download
cli.main()
"""
    fetched = command("python", "-c", code, "download", *models, env=os.environ | home)
    assert f"snapshots/{PINNED[DEFAULT_RERANKER]}" in fetched.stdout, fetched.stderr
    offline = os.environ | home | {"HF_HUB_OFFLINE": "1"}
    done = command("flowtrust", "ask", "--question", "Q", "--context", "C", *models, env=offline)
    assert "Confidence" in done.stdout, done.stderr


@pytest.mark.real
def test_download_names_what_it_cannot_fetch(flowtrust, tiny):
    models = "--model", "./no/such/folder", "--verifier", tiny["verifier"]
    assert "there is no such folder" in flowtrust("download", *models).err
    _, embedder = flowtrust("download", *models, "--verifier-only").out.splitlines()
    assert embedder.startswith(f"{EMBEDDING_MODEL} is in ")
