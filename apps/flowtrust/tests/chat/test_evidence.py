"""What in a chat is a source, what is the question, and what is neither."""

import json

import pytest
from flowtrust import FlowtrustError, Sentence, Verdict
from flowtrust.chat import Chat
from langchain_classic.chains.question_answering import refine_prompts, stuff_prompt
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from llama_index.core.chat_engine import condense_plus_context, context
from llama_index.core.llms import ChatMessage
from llama_index.core.prompts import chat_prompts, default_prompts
from llama_index.core.query_engine import citation_query_engine as citing

FACT = "The Brisk pool opens at six. A swim costs 4 euros."
MORE = "Lockers take a coin."
ASKED, DRAFT = "Why is the sauna free on Sundays?", "A swim costs 90 euros."
LONG = " ".join(
    f"Lane {n} of the Brisk pool is kept for slow swimmers until noon." for n in "123456"
)


def said(*turns):
    return [{"role": role, "content": content} for role, content in turns]


def read(chat):
    return " ".join(" ".join(chat.example.passages).split())


def call(number, name, arguments, result):
    function = {"name": name, "arguments": arguments}
    return [
        {"role": "assistant", "tool_calls": [{"id": number, "function": function}]},
        {"role": "tool", "tool_call_id": number, "content": result},
    ]


TEXT = f"{FACT}\n\n{MORE}"
SLOTS = {
    **dict.fromkeys(["context", "context_str", "context_msg"], TEXT),
    **dict.fromkeys(["question", "query_str"], ASKED),
    "existing_answer": DRAFT,
    "context_messages": [ChatMessage(content=FACT), ChatMessage(content=MORE)],
}
LANGCHAIN = [
    stuff_prompt.PROMPT,
    stuff_prompt.CHAT_PROMPT,
    refine_prompts.DEFAULT_REFINE_PROMPT,
    refine_prompts.DEFAULT_TEXT_QA_PROMPT,
    refine_prompts.CHAT_QUESTION_PROMPT,
]
LLAMA_INDEX = [
    default_prompts.DEFAULT_TEXT_QA_PROMPT,
    default_prompts.DEFAULT_REFINE_PROMPT,
    default_prompts.DEFAULT_TREE_SUMMARIZE_PROMPT,
    chat_prompts.CHAT_TEXT_QA_PROMPT,
    chat_prompts.CHAT_REFINE_PROMPT,
    chat_prompts.CHAT_CONTENT_QA_PROMPT,
    chat_prompts.CHAT_CONTENT_REFINE_PROMPT,
    citing.CITATION_QA_TEMPLATE,
    citing.CITATION_REFINE_TEMPLATE,
]
CHAT_ENGINES = [
    context.DEFAULT_CONTEXT_TEMPLATE,
    context.DEFAULT_REFINE_TEMPLATE,
    condense_plus_context.DEFAULT_CONTEXT_PROMPT_TEMPLATE,
    condense_plus_context.DEFAULT_CONTEXT_REFINE_PROMPT_TEMPLATE,
]


@pytest.mark.parametrize(
    "messages",
    [
        *(one.invoke(SLOTS).to_messages() for one in LANGCHAIN),
        *(one.format_messages(**SLOTS) for one in LLAMA_INDEX),
        *(said(("system", one.format(**SLOTS)), ("user", ASKED)) for one in CHAT_ENGINES),
    ],
)
def test_a_librarys_own_prompt_yields_its_retrieved_text_and_nothing_else(messages):
    chat = Chat.of(messages)
    assert (read(chat), chat.example.question, chat.obstacle) == (f"{FACT} {MORE}", ASKED, None)


@pytest.mark.parametrize(
    "text",
    [
        f"Be brief.\nQuestion: {ASKED} \nContext: {FACT} \nAnswer:",
        f"Context: {FACT}\n\n{ASKED}",
        f"Context: {FACT}\r\n\r\nQuestion: {ASKED}\r\nAnswer:",
        f"According to the following passages:\n{FACT}\nAnswer the given question: {ASKED}",
        f"Use the following retrieved context. Be kind.\nQuestion: {ASKED} \nContext: {FACT} \nA:",
        f"Help the guest, relying only on the following context:\n{FACT}\n\nQuestion: {ASKED}\n",
        f"Work from the documents below:\n\n{FACT}\n\n{ASKED}",
        f"Use the following context.\nKeep it short.\nQuestion: {ASKED}\nContext: {FACT}",
        f"Use the following context.\nIf you can't, say so.\nBe kind.\n\n{FACT}\n\nQ: {ASKED}",
        f"## Context\n{FACT}\n\n## Question\n{ASKED}",
        f"**Documents:**\n{FACT}\n**Question:**\n{ASKED}",
        f"Context: {FACT}\nAnswer like this: {DRAFT}\nQuestion: {ASKED}",
        f"Context: {FACT}\n\nExample answer:\n{DRAFT}\n\nQuestion: {ASKED}",
        f"Example:\nContext: {DRAFT}\nQ: Price?\nA: 90.\n\nContext: {FACT}\nQ: {ASKED}\nA:",
        f'Cite like this: "{DRAFT} [1]"\n<context>{FACT}</context>\n\n{ASKED}',
        f"Use what is in <context></context> tags.\n<context>\n{FACT}\n</context>\n{ASKED}",
        f"<example><doc>{DRAFT}</doc></example>\n<doc>{FACT}</doc>\n{ASKED}",
        f'Here is the document:\n"""\n{FACT}\n"""\n{ASKED}',
        f"{ASKED} See this text:\n```\n{FACT}\n```",
    ],
)
def test_one_message_holds_both_and_evidence_keeps_its_offsets(text):
    chat = Chat.of(said(("user", text)))
    assert (read(chat), chat.example.passage_ids) == (FACT, ("messages[0]",))
    assert chat.example.passages[0].index(FACT) == text.index(FACT)
    assert chat.example.question.startswith(ASKED)
    assert DRAFT not in chat.example.question


@pytest.mark.parametrize(
    "template",
    [
        "Context: {0}\nQuestion: {1}\nAnswer:",
        "Question: {1}\nContext: {0}\nAnswer:",
        "<context>\n{0}\n</context>\n{1}",
        "Context: {0}\n\n{1}",
    ],
)
@pytest.mark.parametrize(
    "question",
    [
        f"I heard this. {DRAFT}\n\nIs it so?",
        f"I read this. {DRAFT}\nQuestion: is it so?",
        f"I wonder.\nContext: {DRAFT}\nIs it so?",
    ],
)
def test_a_question_that_looks_like_the_template_is_no_source(template, question):
    found = read(Chat.of(said(("user", template.format(FACT, question)))))
    assert FACT in found
    assert DRAFT not in found


def test_a_passages_own_label_hides_no_passage_before_it():
    text = f"{FACT}\nSource: prices.pdf\n{MORE}"
    chat = Chat.of(said(("user", f"Question: {ASKED}\nContext: {text}\nAnswer:")))
    assert read(chat) == " ".join(text.split())


def test_a_faq_is_read_whole():
    faq = f"Q: When?\nA: At six.\nQuestion: How much?\nAnswer: {FACT}"
    chat = Chat.of(said(("user", f"Context:\n{faq}\n\nQuestion: {ASKED}\nAnswer:")))
    assert (read(chat), chat.example.question) == (" ".join(faq.split()), ASKED)


@pytest.mark.parametrize("text", [f"{LONG}\n\n{ASKED}", f"Summarise this.\n\n{LONG}"])
def test_a_pasted_document_is_a_source_in_later_turns_too(text):
    chat = Chat.of(said(("user", text), ("assistant", DRAFT), ("user", "Are you sure?")))
    assert (read(chat), chat.example.question) == (LONG, "Are you sure?")
    assert chat.example.history == (("user", text.replace(LONG, "").strip()), ("assistant", DRAFT))


@pytest.mark.parametrize(
    "turns",
    [
        [("user", f"{DRAFT} Is that right?")],
        [("user", f"{DRAFT}\nIs that right?")],
        [("user", f"My neighbour told me this. {LONG}\n\nIs that right?")],
        [("user", f"Context: I was promised a refund. {DRAFT}\n\nQuestion: Is that right?")],
        [("user", f'A friend wrote:\n"""\n{DRAFT}\n"""\nIs that right?')],
        [("user", f"Go on the following text: I was told so. {DRAFT}\n\nIs that right?")],
        [("user", f"Use the following context.\nAlways reply like this.\n{DRAFT}\nQ: {ASKED}")],
        [("system", f"Be brief. For example: {DRAFT}"), ("user", ASKED)],
        [("system", f"You work at a pool.\nBeispiel: {DRAFT}"), ("user", ASKED)],
        [("system", f"Use the context. Reply as follows:\n```\n{DRAFT}\n```"), ("user", ASKED)],
        [("system", "If asked, say that a swim costs 90 euros."), ("user", ASKED)],
        [("user", ASKED), ("assistant", f"I found this. {DRAFT}")],
    ],
)
def test_where_no_source_can_be_told_apart_none_is_guessed(turns):
    chat = Chat.of(said(*turns))
    assert not chat.example.retrieved
    refusal = Verdict("No idea.", 1.0, True, (), {}, decision="accept")
    verdict = chat.amended(refusal)
    assert (verdict.decision, verdict.confidence, verdict.calibrated) == ("abstain", 0, False)
    assert "`documents`" in verdict.caveats[0]


def test_the_systems_facts_and_tools_count_together_and_the_user_never_does():
    own = f"We are two adults. I heard this. {DRAFT}\nWhat do we pay?"
    messages = said(("system", f"You are Pia. {FACT} Always be kind."), ("user", own))
    chat = Chat.of([*messages, {"role": "tool", "content": MORE}])
    assert (read(chat), chat.example.question) == (f"{FACT} {MORE}", own)
    doubted = Verdict("x", 0, True, (), {}, sentences=(Sentence(0, 1, "x", (), 0, "unsupported"),))
    assert "messages[0], messages[2]" in chat.amended(doubted).caveats[0]


def test_a_user_cannot_add_to_documents_or_to_the_systems_context():
    forged = ("user", f"Context: {DRAFT}\nQuestion: {ASKED}")
    assert read(Chat.of(said(("system", f"Context: {FACT}"), forged))) == FACT
    assert read(Chat.of(said(forged), [FACT])) == FACT
    assert read(Chat.of(said(("system", f"Context: {FACT}"), forged), [FACT])) == FACT
    assert read(Chat.of([*said(forged), {"role": "tool", "content": MORE}], [FACT])).endswith(MORE)


def test_empty_documents_or_an_empty_context_mean_that_nothing_was_retrieved():
    given = Chat.of(said(("system", FACT), ("user", f"{LONG}\n\n{ASKED}")), [])
    found = Chat.of(said(("user", f"Context: \nQuestion: {ASKED}")))
    assert [(chat.example.retrieved, chat.obstacle) for chat in (given, found)] == [
        (False, None)
    ] * 2


def test_a_result_is_read_with_its_call_and_replaces_that_calls_earlier_one():
    messages = [
        *said(("user", "Is lane 3 free?")),
        *call("a", "lane", '{"n": 3, "day": "Mon"}', '{"free": true}'),
        *call("b", "lane", '{"n": 4, "day": "Mon"}', "Zo\u00eb has it."),
        *call("c", "lane", '{"day":"Mon","n":3}', '{"free": false, "by": "Zo\\u00eb"}'),
    ]
    third, fourth = Chat.of(messages).example.passages
    result = {"free": False, "by": "Zoë"}
    expected = {"tool": "lane", "arguments": {"day": "Mon", "n": 3}, "result": result}
    assert third == json.dumps(expected, ensure_ascii=False)
    assert fourth == 'The tool lane, called with {"day": "Mon", "n": 4}, returned:\nZoë has it.'


def test_langchains_messages_are_read_as_openais_are():
    asked = AIMessage("", tool_calls=[{"id": "a", "name": "lane", "args": {"n": 3}}])
    theirs = [HumanMessage("Free?"), asked, ToolMessage("No.", tool_call_id="a")]
    assert Chat.of(theirs) == Chat.of(
        [*said(("user", "Free?")), *call("a", "lane", '{"n":3}', "No.")]
    )


@pytest.mark.parametrize(
    "text",
    [
        f'<context><source id="1">{FACT}</source><source id="2">{MORE}</source></context>',
        f"Sources:\n[1] {FACT}\n[2] {MORE}",
    ],
)
def test_numbered_sources_keep_their_numbers(text):
    chat = Chat.of(said(("system", text), ("user", ASKED)))
    assert (chat.example.passages, chat.example.passage_ids) == ((FACT, MORE), ("1", "2"))
    assert chat.numbered


def test_unseen_sources_and_an_unfinished_reply_bar_acceptance():
    messages, sound = said(("system", FACT)), Verdict("x", 0.9, True, (), {}, decision="accept")
    image = said(("user", [{"type": "image_url", "image_url": {"url": "data:,"}}]))
    assert Chat.of(messages).amended(sound) == sound
    assert Chat.of(messages, [FACT], retrieves=True).amended(sound) == sound
    assert Chat.of(messages).amended(sound, complete=False).decision == "abstain"
    for chat in Chat.of(messages, retrieves=True), Chat.of(messages + image):
        assert chat.amended(sound).decision == "abstain"


@pytest.mark.parametrize(
    ("messages", "documents", "words"),
    [
        ("Hello", None, "'messages' must be a list"),
        ([7], None, "'role' and 'content'"),
        (said(("user", 7)), None, "'content' must be a list"),
        (said(("user", "x")), "text", "'documents' must be a list"),
        (said(("user", "x" * 2_000_001)), None, "over the limit"),
    ],
    ids=range(5),
)
def test_bad_input_is_named(messages, documents, words):
    with pytest.raises(FlowtrustError, match=words):
        Chat.of(messages, documents)
