import warnings

import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModelForSequenceClassification
from verifier import Base, Verifier

CORPUS = ["The gate is red.", "The gate is blue. A ticket costs 14 euros, not 41. [ ] SEP"]


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    """A tiny random DeBERTa-v3 classifier, whose labels are in an unusual order."""
    folder = tmp_path_factory.mktemp("deberta")
    tokenizer = Tokenizer(models.BPE(unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    specials = ["[PAD]", "[CLS]", "[SEP]", "[UNK]"]
    trainer = trainers.BpeTrainer(vocab_size=60, special_tokens=specials, show_progress=False)
    tokenizer.train_from_iterator(CORPUS, trainer)
    labels = ["contradiction", "entailment", "neutral"]
    config = AutoConfig.for_model(
        "deberta-v2",
        vocab_size=tokenizer.get_vocab_size(),
        hidden_size=32,
        pooler_hidden_size=32,
        intermediate_size=48,
        num_hidden_layers=3,
        num_attention_heads=2,
        initializer_range=0.2,
        max_position_embeddings=64,
        position_buckets=16,
        relative_attention=True,
        share_att_key=True,
        position_biased_input=False,
        norm_rel_ebd="layer_norm",
        pos_att_type=["p2c", "c2p"],
        id2label=dict(enumerate(labels)),
        label2id={label: at for at, label in enumerate(labels)},
    )
    torch.manual_seed(0)
    with warnings.catch_warnings(action="ignore"):  # of torch.jit.script, as DeBERTa is imported
        reference = AutoModelForSequenceClassification.from_config(config).eval()
    reference.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder, reference


@pytest.fixture(scope="session")
def untuned(checkpoint):
    return Verifier(Base(str(checkpoint[0]), None, frozen=1, rank=4), dtype=torch.float32)
