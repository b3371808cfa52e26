import pytest
import torch
import transformers
from flowtrust.errors import FlowtrustError
from flowtrust.labels.judgement import Judgement
from flowtrust.labels.paper import PaperJudge
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers


def test_the_best_gold_statement_decides():
    scores = {("Q: a", "Q: x"): 0.1, ("Q: b", "Q: x"): 0.5}
    judge = PaperJudge(lambda q, a: f"{q}: {a}", lambda pairs: [scores[pair] for pair in pairs])
    assert judge.judge("Q", "x", ["a", "b"]) == Judgement(True, 0.5)
    assert judge.judge("Q", "x", ["a"]) == Judgement(False, 0.1)
    assert judge.judge("Q", " ", ["a"]) == Judgement(False, 0.0)


def test_an_unanswerable_question_is_compared_with_refusals():
    judge = PaperJudge(lambda q, a: q, lambda pairs: [float(p == h) for p, h in pairs])
    assert judge.judge("Q", "Not mentioned", []).correct
    assert not judge.judge("Q", "Rollo", []).correct


def test_loaders_on_tiny_models_of_the_same_classes(tmp_path):
    torch.manual_seed(0)
    words = Tokenizer(models.WordLevel({"<pad>": 0, "?": 1, "Unknown": 2, "Rollo": 3}, "?"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, pad_token="<pad>", chat_template="{{ messages[0].content }}"
    )
    config = transformers.T5Config(vocab_size=4, d_model=8, d_kv=4, d_ff=8, num_layers=1)
    t5 = transformers.T5ForTokenClassification(config).eval()
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2}
    qwen = transformers.Qwen2ForCausalLM(transformers.Qwen2Config(vocab_size=300, **sizes, **heads))
    rewriter, scorer, foundation = folders = [tmp_path / name for name in ("qwen", "hhem", "t5")]
    qwen.save_pretrained(rewriter)
    config.save_pretrained(foundation)
    tokenizer.save_pretrained(foundation)
    transformers.Qwen2Tokenizer(
        vocab={"<|endoftext|>": 0, "e": 1}, merges=[], chat_template=tokenizer.chat_template
    ).save_pretrained(rewriter)
    scorer.mkdir()
    weights = {f"t5.{k}": v for k, v in t5.state_dict().items() if "embed_tokens" not in k}
    save_file(weights, scorer / "model.safetensors")

    judge = PaperJudge.from_pretrained(*map(str, folders))
    prompt = (
        "<pad> Determine if the hypothesis is true given the premise?\n\n"
        "Premise: Unknown\n\nHypothesis: Rollo"
    )
    expected = t5(**tokenizer(prompt, return_tensors="pt")).logits[0, 0].softmax(-1)[1].item()
    assert judge._consistency([("Unknown", "Rollo")]) == pytest.approx([expected], abs=1e-6)
    assert 0 < judge.judge("Who led?", "Rollo", ["Rollo"]).score < 1

    del weights["t5.classifier.weight"]
    save_file(weights, scorer / "model.safetensors")
    with pytest.raises(FlowtrustError, match=r"lacks classifier\.weight"):
        PaperJudge.from_pretrained(*map(str, folders))
