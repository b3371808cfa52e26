import json
import re
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from relevance_shapley import Explainer, rerankers
from relevance_shapley.rerankers import batches
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

QUESTION = "who founded normandy?"
DOCUMENTS = ["rollo founded normandy in 911.", "cider", "apples make cider."]
TINY = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "initializer_range": 1.0,
}
QWEN_PROMPT = (
    "<|im_start|>system\nJudge whether the Document meets the requirements based on the Query and "
    'the Instruct provided. Note that the answer can only be "yes" or "no".<|im_end|>\n'
    "<|im_start|>user\n<Instruct>: Given a web search query, retrieve relevant passages that "
    "answer the query\n<Query>: {}\n<Document>: {}<|im_end|>\n"
    "<|im_start|>assistant\n<think>\n\n</think>\n\n"
)


def saved(folder, model_class, config, tokenizer):
    torch.manual_seed(0)
    model_class(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return Explainer.from_pretrained(str(folder), budget=12)


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    words = sorted(set(re.findall(r"\w+|\S", " ".join([QUESTION, *DOCUMENTS, "a [sep]"]))))
    vocab = {t: n for n, t in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    config = transformers.BertConfig(
        vocab_size=len(vocab), num_attention_heads=2, num_labels=1, **TINY
    )
    model = transformers.BertForSequenceClassification
    return saved(tmp_path_factory.mktemp("bert"), model, config, transformers.BertTokenizer(vocab))


@pytest.fixture(scope="module")
def qwen(tmp_path_factory):
    bpe = Tokenizer(models.BPE())
    bpe.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.BpeTrainer(
        special_tokens=["<|endoftext|>", "<|im_start|>", "<|im_end|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    bpe.train_from_iterator([QWEN_PROMPT, *DOCUMENTS], trainer)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=bpe, pad_token="<|endoftext|>"
    )
    config = transformers.Qwen3Config(
        vocab_size=len(tokenizer), num_attention_heads=2, num_key_value_heads=1, head_dim=8, **TINY
    )
    return saved(tmp_path_factory.mktemp("qwen"), transformers.Qwen3ForCausalLM, config, tokenizer)


def batched(reranker):
    return reranker.score(QUESTION, [reranker.tokenize(text)[0] for text in DOCUMENTS])


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "electra"])
def test_a_cross_encoder_batch_equals_the_stock_model_on_each_pair(bert, tmp_path, family):
    tokenizer, shape = bert.reranker.tokenizer, TINY | {"num_hidden_layers": 2, "pad_token_id": 0}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(tokenizer), num_attention_heads=2, num_labels=1, **shape
    )
    loader = transformers.AutoModelForSequenceClassification
    reranker = saved(tmp_path, loader.from_config, config, tokenizer).reranker
    model = loader.from_pretrained(tmp_path)
    alone = [model(**tokenizer(QUESTION, d, return_tensors="pt")).logits.item() for d in DOCUMENTS]
    np.testing.assert_allclose(batched(reranker), alone, atol=1e-4)


def test_a_yes_no_batch_equals_the_model_on_each_prompt(qwen):
    model, tokenizer = qwen.reranker.model, qwen.reranker.tokenizer
    yes, no = tokenizer.convert_tokens_to_ids(["yes", "no"])
    prompts = [tokenizer(QWEN_PROMPT.format(QUESTION, d), return_tensors="pt") for d in DOCUMENTS]
    logits = [model(**prompt).logits[0, -1] for prompt in prompts]
    alone = [(row[yes] - row[no]).item() for row in logits]
    np.testing.assert_allclose(batched(qwen.reranker), alone, atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "special", "count"), [("bert", "[SEP]", 2), ("qwen", "<|im_end|>", 2)]
)
def test_the_text_of_a_special_token_stays_text(request, kind, special, count):
    explainer, inputs = request.getfixturevalue(kind), []
    reranker = explainer.reranker
    embedding = reranker.model.get_input_embeddings()
    with embedding.register_forward_pre_hook(lambda _, ids: inputs.extend(ids[0].tolist())):
        explainer.explain(f"who {special} founded?", f"Question: rollo {special} cider.")
    special_id = reranker.tokenizer.convert_tokens_to_ids(special)
    assert {ids.count(special_id) for ids in inputs} == {count}


@pytest.mark.parametrize("kind", ["bert", "qwen"])
@pytest.mark.parametrize("strategy", ["focused", "paper"])
@pytest.mark.parametrize("context", ["鱻在東京🙂 cafe\u0301", "\u200b", "cider " * 600])
def test_any_text_is_explained(request, kind, strategy, context):
    reranker = request.getfixturevalue(kind).reranker
    explanation = Explainer(reranker, 8, strategy).explain(QUESTION, context)
    assert explanation.values.sum() == pytest.approx(explanation.score - explanation.baseline)


def test_other_models_are_refused_by_name(tmp_path):
    transformers.BertConfig(architectures=["BertForMaskedLM"]).save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="is a BertForMaskedLM"):
        Explainer.from_pretrained(str(tmp_path))
    with pytest.raises(ValueError, match="float16, got 'int8'"):
        Explainer.from_pretrained(str(tmp_path), dtype="int8")


def test_a_models_own_code_is_refused_without_asking(tmp_path, monkeypatch):
    config = {"model_type": "homemade", "auto_map": {"AutoConfig": "homemade.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    asked = []
    monkeypatch.setattr("builtins.input", lambda question: asked.append(question) or "no")
    with pytest.raises(ValueError, match="custom code"):
        Explainer.from_pretrained(str(tmp_path))
    assert not asked


@pytest.mark.parametrize("local", [False, True])
def test_every_part_is_loaded_with_the_same_restrictions(bert, monkeypatch, local):
    seen = []

    def recording(load):
        def from_pretrained(name, **options):
            seen.append((options["local_files_only"], options["trust_remote_code"]))
            return load(name, **options)

        return SimpleNamespace(from_pretrained=from_pretrained)

    for part in ("AutoConfig", "AutoModelForSequenceClassification", "AutoTokenizer"):
        monkeypatch.setattr(rerankers, part, recording(getattr(rerankers, part).from_pretrained))
    Explainer.from_pretrained(bert.reranker.name, local_files_only=local)
    assert seen == [(local, False)] * 3


def test_a_long_input_is_not_batched_with_short_ones():
    assert list(batches([300, 4, 3, 301])) == [[2, 1], [0, 3]]


@pytest.mark.real
def test_minilm_finds_evidence_past_its_512th_token():
    filler = (
        "Apples are pressed in autumn, and the juice is left in oak barrels until spring. " * 35
    )
    context = filler + "The Viking chief Rollo founded Normandy in 911."
    explanation = Explainer.from_pretrained().explain("Who founded Normandy?", context)
    best = [context[slice(*explanation.spans[i])] for i in np.argsort(-explanation.values)[:2]]
    assert set(best) == {"founded", "Normandy"}
    assert explanation.score > explanation.sentence_scores[0] + 5


def test_a_vocabulary_that_spells_its_control_tokens_still_reads_them_as_text(tmp_path):
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *"▁<>/sa"]
    tokenizer = transformers.XLMRobertaTokenizer([(one, -(len(one) ** 0.5)) for one in pieces])
    config = transformers.XLMRobertaConfig(
        vocab_size=len(tokenizer), num_attention_heads=2, num_labels=1, **TINY
    )
    model, text = transformers.XLMRobertaForSequenceClassification, "a <s>a</s>"
    assert 0 in tokenizer(text, split_special_tokens=True, add_special_tokens=False)["input_ids"]
    reranker, seen = saved(tmp_path, model, config, tokenizer).reranker, []
    reranker.model.register_forward_pre_hook(
        lambda _, __, given: seen.extend(given["input_ids"][0].tolist()), with_kwargs=True
    )
    reranker.score(text, [reranker.tokenize(text)[0]])
    assert [token for token in seen if token < 5] == [0, 2, 2, 2]
    assert "".join(pieces[token] for token in seen if token > 5) == "a<s>a</s>" * 2
