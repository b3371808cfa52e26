import pytest
from flowtrust.tracing.stopping import Stop


@pytest.mark.parametrize(
    ("generated", "answer"),
    [
        (" 3.5 million. That is a lot", "3.5 million"),
        (" U.S. Navy\n\nContext:", "U.S. Navy"),
        (" St. Louis.<|end|>", "St. Louis"),
        (" the U.S.<|end|>", "the U.S."),
        ("\n\nRollo\nQuestion:", "Rollo"),
        ("東京。日本", "東京"),
        (" 鱻🙂<|end|>", "鱻🙂"),
        ("<|end|>", ""),
    ],
)
def test_an_answer_ends_with_its_first_sentence_and_stays_whole(tokenizer_with, generated, answer):
    tokenizer = tokenizer_with(bos=False)
    tokens, stop = tokenizer(generated)["input_ids"], Stop(tokenizer, None)
    keep = next(n for end in range(len(tokens)) if (n := stop(tokens[: end + 1])) is not None)
    assert stop.text(tokens[:keep]) == answer
    assert tokenizer.decode(tokens[:keep]).strip() == answer
