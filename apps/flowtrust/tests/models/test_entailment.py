import numpy as np
import pytest
import torch
from flowtrust.errors import FlowtrustError
from flowtrust.models.entailment import Entailment
from scipy.special import expit
from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "[", "]", "sep", "red", "blue"]


def tiny(*labels):
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(WORDS),
        hidden_size=8,
        intermediate_size=8,
        num_hidden_layers=1,
        num_attention_heads=2,
        initializer_range=1.0,
        id2label=dict(enumerate(labels)),
    )
    tokenizer = BertTokenizer(vocab={word: index for index, word in enumerate(WORDS)})
    return BertForSequenceClassification(config).eval(), tokenizer


def test_batches_give_each_pair_its_own_score_for_the_named_label():
    model, tokenizer = tiny("neutral", "contradiction", "ENTAILMENT")
    pairs = [("red " * (1 + n * 7 % 11), "blue " * (1 + n % 3)) for n in range(40)]
    with torch.no_grad():
        alone = [
            model(**tokenizer(*p, return_tensors="pt")).logits.softmax(-1)[0, 2] for p in pairs
        ]
    np.testing.assert_allclose(Entailment(model, tokenizer)(pairs), alone, atol=1e-5)
    assert Entailment(model, tokenizer)([]).shape == (0,)


def test_a_model_without_the_label_is_refused():
    with pytest.raises(FlowtrustError, match="but has good, bad"):
        Entailment(*tiny("good", "bad"))


def test_a_folder_without_a_model_gets_one_sentence(tmp_path):
    with pytest.raises(FlowtrustError, match="Can't load the entailment model"):
        Entailment.from_pretrained(str(tmp_path))


@pytest.mark.real
def test_the_default_model_is_directional_and_keeps_special_tokens_as_text():
    entailment, inputs = Entailment.from_pretrained(), []
    entailment._model.register_forward_pre_hook(
        lambda _, args, kwargs: inputs.append(kwargs["input_ids"]), with_kwargs=True
    )
    dog, animal = "A dog is asleep.", "An animal is asleep."
    forward, backward, _ = entailment([(dog, animal), (animal, dog), ("a [SEP] b", "[SEP]")])
    assert forward > 0.5 > backward
    assert (inputs[0] == entailment._tokenizer.sep_token_id).sum(1).tolist() == [2, 2, 2]


@pytest.mark.real
def test_inferring_gives_the_stock_models_labels_and_leaves_it_as_it_was():
    entailment = Entailment.from_pretrained(packed=False)
    pairs = [
        ("A dog is asleep. " * n, one) for n in (1, 40, 90) for one in ("A dog runs.", "It rests")
    ]
    before, found = entailment(pairs), entailment.infer(pairs)
    np.testing.assert_allclose(expit([one.entails for one in found]), before, atol=1e-4)
    np.testing.assert_allclose(entailment(pairs), before, atol=1e-6)
    assert found[0].contradicts > 0 > found[1].contradicts
    assert [pairs[0][1][start:end].strip() for start, end in found[0].spans] == [
        "A",
        "dog",
        "runs",
        ".",
    ]
