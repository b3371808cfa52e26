"""Tiny random models on disk, for the tests of both apps."""

import json
import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
from tokenizers import (
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    PreTrainedTokenizerFast,
)
from verifier import Base, Verifier

CORPUS = [
    "Context: Rollo founded Normandy in 911. Question: Who founded Normandy? Answer: Rollo",
    "The U.S. Navy sold 3.5 million maps in St. Louis.",
    "Paris is in France.\n\n東京は日本の首都です。",
]
ANSWER_VERIFIER = "FLOWTRUST_ANSWER_VERIFIER"
CHAT = "{{ bos_token }}<|user|>{{ messages[0].content }}<|end|><|assistant|>"


def build_tokenizer(bos=True, trim_offsets=False, sentencepiece=False):
    specials = ["<pad>", "<s>", "<|end|>", "<|user|>", "<|assistant|>"]
    if sentencepiece:
        core = Tokenizer(models.BPE(byte_fallback=True))
        core.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
        core.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Metaspace()])
        alphabet = []
    else:
        core = Tokenizer(models.BPE())
        core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        core.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=380, special_tokens=specials, initial_alphabet=alphabet, show_progress=False
    )
    core.train_from_iterator(CORPUS, trainer)
    if sentencepiece:
        state = json.loads(core.to_str())
        vocabulary = state["model"]["vocab"]
        vocabulary |= {f"<0x{byte:02X}>": len(vocabulary) + byte for byte in range(256)}
        core = Tokenizer.from_str(json.dumps(state))
    frame = processors.TemplateProcessing(
        single="<s> $A" if bos else "$A",
        pair="<s> $A <|end|> $B <|end|>",
        special_tokens=[("<s>", 1), ("<|end|>", 2)],
    )
    core.post_processor = processors.Sequence(
        [processors.ByteLevel(trim_offsets=trim_offsets), frame]
    )
    names = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "<|end|>"}
    return PreTrainedTokenizerFast(tokenizer_object=core, chat_template=CHAT, **names)


@pytest.fixture(scope="session")
def tokenizer_with():
    return build_tokenizer


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Tiny generators are read by the tiny verifier, also in fixtures that outlive a test."""
    os.environ.pop(ANSWER_VERIFIER, None)
    if "tiny" in item.fixturenames and (built := getattr(item.config, "tiny_verifier", None)):
        os.environ[ANSWER_VERIFIER] = built


@pytest.fixture(scope="session")
def tiny(tmp_path_factory, pytestconfig):
    """The folders of two generators of different depth, a reranker and a verifier."""
    root, tokenizer = tmp_path_factory.mktemp("models"), build_tokenizer()
    shape = {
        "vocab_size": len(tokenizer),
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_attention_heads": 2,
        "initializer_range": 0.3,
        "pad_token_id": 0,
    }
    kinds = {
        "model": (AutoModelForCausalLM, "llama", {"num_hidden_layers": 2}),
        "deeper": (
            AutoModelForCausalLM,
            "qwen3",
            {"num_hidden_layers": 3, "num_key_value_heads": 1},
        ),
        "reranker": (
            AutoModelForSequenceClassification,
            "bert",
            {"num_hidden_layers": 1, "num_labels": 1},
        ),
    }
    for name, (loader, family, options) in kinds.items():
        torch.manual_seed(0)
        window = 256 if name == "reranker" else 1024
        config = AutoConfig.for_model(family, max_position_embeddings=window, **shape, **options)
        loader.from_config(config).save_pretrained(root / name)
        tokenizer.save_pretrained(root / name)
    verifier = build_verifier(root)
    os.environ[ANSWER_VERIFIER] = pytestconfig.tiny_verifier = verifier
    return {name: str(root / name) for name in kinds} | {"verifier": verifier}


def build_verifier(root):
    """A tiny DeBERTa with heads set by hand: it doubts any known word that the source lacks."""
    words = "rollo emma odo gunnor tancred sibyl drogo mill river nine fourteen forty"
    vocabulary = {word: at for at, word in enumerate(["[UNK]", "[CLS]", "[SEP]", *words.split()])}
    core = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    core.normalizer, core.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    config = AutoConfig.for_model(
        "deberta-v2",
        **{"vocab_size": len(vocabulary), "hidden_size": 16, "intermediate_size": 16},
        **{"num_hidden_layers": 1, "num_attention_heads": 2, "position_buckets": 16},
        **{"relative_attention": True, "share_att_key": True, "position_biased_input": False},
        norm_rel_ebd="layer_norm",
        pos_att_type=["p2c", "c2p"],
        id2label=dict(enumerate(["entailment", "neutral", "contradiction"])),
        label2id={"entailment": 0, "neutral": 1, "contradiction": 2},
    )
    torch.manual_seed(0)
    with warnings.catch_warnings(action="ignore"):  # of torch.jit.script, as DeBERTa is imported
        AutoModelForSequenceClassification.from_config(config).save_pretrained(root / "deberta")
    core.save(str(root / "deberta" / "tokenizer.json"))
    heads = {"roles": (6, 16), "pooled.weight": (4, 16), "pooled.bias": (4,)}
    heads |= {"claim.weight": (4, 16), "tokens.weight": (2, 16), "tokens.bias": (2,)}
    heads = {name: torch.zeros(shape) for name, shape in heads.items()}
    # Each role drowns its token. Only a claim's own words put the first dimension above the second.
    heads["roles"][:, 2], heads["roles"][2], heads["roles"][4] = 1e4, *1e4 * torch.eye(16)[[0, 3]]
    heads["claim.weight"][2, :2] = torch.tensor([60, -60])
    heads["pooled.bias"][:] = torch.tensor([3, -6, 0, -6])
    heads["tokens.weight"][0, 0] = heads["tokens.weight"][1, 3] = 1
    adapter = {f"heads.{name}": value for name, value in heads.items()}
    Verifier(Base(str(root / "deberta"), None, 0), adapter).save(root / "verifier")
    return str(root / "verifier")


@pytest.fixture
def pinned(request):
    """Compares an output with what was stored for its version, in `versions/` beside the test.

    A version's file is written once, by the first run that meets it, and that run fails.
    """

    def flat(value, place=""):
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, dict | list | tuple):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            return {k: v for key, one in items for k, v in flat(one, f"{place}/{key}").items()}
        return {place: round(value, 5) if isinstance(value, float) else value}

    def compare(name, version, output):
        file, found = request.path.parent / "versions" / f"{name}-{version}.json", flat(output)
        if not file.exists():
            file.parent.mkdir(exist_ok=True)
            file.write_text(json.dumps(found, indent=0) + "\n")
            pytest.fail(f"Wrote {file} for the new version. Commit it, and delete the older one.")
        expected = {
            place: pytest.approx(one, rel=2e-3, abs=2e-3) if isinstance(one, float) else one
            for place, one in json.loads(file.read_text()).items()
        }
        assert found == expected, f"The stored {name} changed, so raise its version."

    return compare


@pytest.fixture(scope="session")
def command():
    """Runs an installed command as a user would."""

    def run(name, *arguments, **options):
        line = [Path(sys.executable).with_name(name), *map(str, arguments)]
        return subprocess.run(line, capture_output=True, encoding="utf-8", **options)

    return run
