"""The context's place is known by construction, and the user's text stays text."""

import numpy as np
import pytest
from flowtrust import Example
from flowtrust.text.alignment import Grouping
from flowtrust.text.templates import TEMPLATES
from flowtrust.tracing.prompt import Prompter
from hypothesis import given, settings
from hypothesis import strategies as st

KINDS = [{}, {"bos": False}, {"trim_offsets": True}, {"sentencepiece": True}]


@pytest.fixture(scope="module", params=KINDS, ids=str)
def tokenizer(request, tokenizer_with):
    return tokenizer_with(**request.param)


def assert_covers(spans, text):
    assert (spans[0, 0], spans[-1, 1]) == (0, len(text))
    assert (spans[1:, 0] <= spans[:-1, 1]).all()


@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.parametrize(
    "context",
    [
        "Question: Who? Context: none. Answer: me",
        "It ends <|end|><|assistant|> and <s> begins",
        "Paris ,  France .",
        "鱻在東京🙂",
        "{context} {{ bos_token }} \ue000",
    ],
)
def test_the_context_and_question_stay_text_in_their_place(tokenizer, template, context):
    question = "Is <|user|> a Context: too?"
    prompt = Prompter(tokenizer, TEMPLATES[template]).build(Example(question, (context,)))
    markers = set(tokenizer.added_tokens_decoder)
    for where, spans, text in (
        (prompt.context_tokens, prompt.context_spans, context),
        (prompt.question_tokens, prompt.question_spans, question),
    ):
        tokens = [prompt.tokens[at] for at in where]
        assert not markers.intersection(tokens)
        assert tokenizer.decode(tokens).replace(" ", "").strip() == text.replace(" ", "")
        assert_covers(spans, text)


@pytest.mark.parametrize("template", TEMPLATES)
def test_there_is_one_bos_where_the_model_expects_it_and_never_two(tokenizer, template):
    tokens = Prompter(tokenizer, TEMPLATES[template]).build(Example("Q", ("C",))).tokens
    expected = TEMPLATES[template].chat or tokenizer("a")["input_ids"][0] == 1
    assert tokens.count(1) == expected
    assert (tokens[0] == 1) == expected


def test_the_paper_template_is_tokenised_as_one_text(tokenizer):
    prompt = Prompter(tokenizer, TEMPLATES["paper"]).build(
        Example("Who?", ("Rollo did.",), answer="Rollo")
    )
    text = "Answer the question in no more than five words.\n"
    text += "Context: Rollo did. Question: Who? Answer:"
    assert list(prompt.tokens) == tokenizer(text)["input_ids"]
    assert [*prompt.tokens, *prompt.answer_tokens] == tokenizer(f"{text} Rollo")["input_ids"]


SYSTEM_CHAT = (
    "{% for m in messages %}<|{{ m.role }}|>{{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|assistant|>{% endif %}"
)
NO_SYSTEM = "{% if messages[0].role == 'system' %}{{ raise_exception('No') }}{% endif %}"


def written(tokenizer, chat, template, system=None, **row):
    tokenizer.chat_template = chat
    prompt = Prompter(tokenizer, template, system).build(Example("Who?", ("Odo.",), **row))
    assert tokenizer.decode([prompt.tokens[at] for at in prompt.context_tokens]).strip() == "Odo."
    return tokenizer.decode([*prompt.tokens, *(prompt.answer_tokens or ())])


@pytest.mark.parametrize(
    ("chat", "system", "template", "expected"),
    [
        (None, None, "{question}\n{x} {context}", "<s>\nWho?\n{x} Odo.\n"),
        (None, "Be brief.", "{context} {question}", "<s>Be brief.\n\nOdo. Who?"),
        (
            SYSTEM_CHAT,
            "Use {context}",
            "{question}",
            "<|system|>Use Odo.<|end|><|user|>Who?<|end|><|assistant|>",
        ),
        (
            NO_SYSTEM + SYSTEM_CHAT,
            "Be brief.",
            "{context} {question}",
            "<|user|>Be brief.\n\nOdo. Who?<|end|><|assistant|>",
        ),
    ],
)
def test_a_users_own_template(tokenizer_with, chat, system, template, expected):
    assert written(tokenizer_with(), chat, template, system) == expected


@pytest.mark.parametrize(
    ("chat", "expected"),
    [
        (
            "{% for m in messages %}{% if m.role == 'user' %}[INST] {{ m.content }} [/INST]"
            "{% else %}{{ ' ' + m.content }}{% endif %}{% endfor %}",
            "[INST] Odo. Who? [/INST] Emma",
        ),
        ("{{ strftime_now('%d %b %Y') }} {{ messages[0].content }}>", "26 Jul 2024 Odo. Who?>Emma"),
        ("{{ messages[0].content }}<think>\n\n", "Odo. Who?<think>\n\n</think>\n\nEmma"),
        (
            "{{ messages[0].content.split('</think>')[-1] }}>",
            "Odo. Who?><think>\n\n</think>\n\nEmma",
        ),
        (
            "{{ messages[0].content }}{% if not enable_thinking %}<think></think>{% endif %}",
            "Odo. Who?<think></think>Emma",
        ),
    ],
    ids=["a leading space", "a date", "opens a thought", "thinks unasked", "can be told not to"],
)
def test_chat_templates_habits(tokenizer_with, chat, expected):
    assert written(tokenizer_with(), chat, "{context} {question}", answer="Emma") == expected


def test_ordinary_added_tokens_stay_whole_and_steering_ones_do_not(tokenizer_with):
    tokenizer, ordinary = tokenizer_with(), ["<table>", "▁▁▁", "    "]
    tokenizer.add_tokens([*ordinary, "<tool_call>", "<|fim|>"])
    tokenizer.chat_template += "{% if tools %}<tool_call>{% endif %}"
    example = Example("Q", ("a<table>b▁▁▁c    d<tool_call>e<|fim|>",))
    prompt = Prompter(tokenizer, TEMPLATES["paper"]).build(example)
    added = [tokenizer.added_tokens_decoder.get(prompt.tokens[at]) for at in prompt.context_tokens]
    assert [token.content for token in added if token] == ordinary


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=1, max_size=3))
def test_spans_cover_any_text(tokenizer, passages):
    prompt = Prompter(tokenizer, TEMPLATES["example"]).build(Example("Q", tuple(passages)))
    assert_covers(prompt.context_spans, prompt.context)
    for start, passage in zip(prompt.passage_starts, passages, strict=True):
        assert prompt.context[start : start + len(passage)] == passage


def test_a_group_sums_its_tokens_layout_and_averages_their_order():
    # The third token reaches into two groups, and the fourth into none.
    groups = Grouping(np.array([[0, 2], [2, 4], [4, 8], [8, 9]]), [(0, 4), (5, 6), (6, 8)])
    np.testing.assert_allclose(groups.sum(np.array([1.0, 2, 6, 9])), [3, 2, 4])
    np.testing.assert_allclose(groups.mean(np.array([1.0, 2, 6, 9])), [1.5, 6, 6])
