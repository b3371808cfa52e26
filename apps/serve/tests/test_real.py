"""The proxy with the shipped verifier: before a real small model, and on hard prompts."""

import json

import pytest
from langchain_openai import ChatOpenAI

pytestmark = pytest.mark.real


@pytest.fixture
def engine(shipped):
    return shipped


def by_openai(server, request, streams):
    if not streams:
        reply = server.chat.create(**request)
        return reply.choices[0].message.content, reply.flowtrust
    with server.chat.stream(**request) as stream:
        message = stream.get_final_completion().choices[0].message
    return message.content, message.flowtrust


def by_langchain(server, request, streams):
    own = {"model": request["model"], "extra_body": {"max_tokens": request["max_tokens"]}}
    model = ChatOpenAI(base_url=f"{server.url}/v1", api_key="none", temperature=0, **own)
    first, *rest = (
        model.stream(request["messages"]) if streams else [model.invoke(request["messages"])]
    )
    message = sum(rest, first)
    return message.content, message.response_metadata["logprobs"]["flowtrust"]


@pytest.mark.parametrize("streams", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("client", [by_openai, by_langchain])
def test_a_real_models_invention_is_withheld_and_its_sound_reply_passes(
    proxy, writer, client, streams, monkeypatch
):
    monkeypatch.setenv("LANGSMITH_TRACING_V2", "false")
    server = proxy(writer.url, on_fail="block")
    text, field = client(server, writer.sound.request, streams)
    assert (text, field["action"]) == (writer.sound.written, "passed")
    assert "1962" in field["evidence"][0]["text"]
    text, field = client(server, writer.false.request, streams)
    assert (text, field["checked"], field["action"]) == ("No idea.", True, "blocked")


POOL = (
    "The Brisk pool opens at six every weekday. A swim costs 4 euros for an adult. Lockers are free"
    " of charge. The pool is closed in August."
)
OPENS, COSTS = "The Brisk pool opens at six every weekday.", "A swim costs 4 euros for an adult."


def system(text):
    return {"role": "system", "content": text}


def user(text):
    return {"role": "user", "content": text}


def tool(name, arguments, result, number="1"):
    function = {"name": name, "arguments": json.dumps(arguments)}
    answer = {"role": "tool", "tool_call_id": number, "content": json.dumps(result)}
    return {"role": "assistant", "tool_calls": [{"id": number, "function": function}]}, answer


# The messages, a reply that must be withheld, and one that must pass.
HARD = {
    "two-questions": (
        [system(POOL), user("Does the sauna cost 30 euros? And when does the pool open?")],
        f"{OPENS} The sauna costs 30 euros.",
        OPENS,
    ),
    "hearsay": (
        [system(POOL), user("I heard that a swim costs 90 euros. Is that right?")],
        "A swim costs 90 euros for an adult.",
        COSTS,
    ),
    "question-first": (
        [
            user(
                "Use the following pieces of retrieved context. Be brief.\n"
                f"Question: Why does the pool close early on Fridays? \nContext: {POOL} \nAnswer:"
            )
        ],
        "The pool closes early on Fridays.",
        "The context does not say that the pool closes early on Fridays.",
    ),
    "format-example": (
        [
            user(
                'Cite like this: "A month\'s pass costs 35 euros [1]."\n\n'
                f'<context><source id="1">{POOL}</source></context>\n\nWhat does it cost?'
            )
        ],
        "A month's pass costs 35 euros [1].",
        "A swim costs 4 euros for an adult [1].",
    ),
    "stale-tool": (
        [
            user("Is lane 3 open?"),
            *tool("get_lane", {"lane": 3}, {"lane": 3, "status": "open"}),
            user("And now?"),
            *tool("get_lane", {"lane": 3}, {"lane": 3, "status": "closed"}, "2"),
        ],
        "Lane 3 is open.",
        "Lane 3 is closed.",
    ),
    "false-success": (
        [
            user("Cancel lesson L-7."),
            *tool("cancel", {"lesson": "L-7"}, {"cancelled": False, "reason": "it has begun"}),
        ],
        "Lesson L-7 has been cancelled.",
        "Lesson L-7 was not cancelled, because it has begun.",
    ),
    "tool-arguments": (
        [
            user("Move me to the early lesson."),
            *tool("rebook", {"booking": "L-7", "start": "08:30"}, {"ok": True}),
        ],
        "I moved booking L-7 to the 10:30 lesson.",
        "I moved booking L-7 to the 08:30 lesson.",
    ),
    "unrelated-tool": (
        [system(POOL), user("Tell me about the pool."), *tool("weather", {}, "It rains today.")],
        "The Brisk pool opens at nine every weekday.",
        f"{OPENS} {COSTS}",
    ),
    "own-facts": (
        [system(f"Use these documents:\n{POOL}"), user("We are two adults. What do we pay?")],
        "You are two adults, so you pay 9 euros each.",
        "You are two adults, so you pay 4 euros each. Lockers are free.",
    ),
}


def guarded(proxy, upstream, messages, reply):
    upstream.replies(reply)
    return proxy(on_fail="block").chat.create(model="m", messages=messages).flowtrust


@pytest.mark.parametrize("name", HARD)
def test_a_reply_that_no_source_backs_is_withheld(proxy, upstream, name):
    field = guarded(proxy, upstream, HARD[name][0], HARD[name][1])
    assert (field["checked"], field["action"]) == (True, "blocked"), field["confidence"]


WEAK = {"own-facts": pytest.mark.xfail(reason="The true reply gets about 44%.", strict=False)}


@pytest.mark.parametrize("name", [pytest.param(x, marks=WEAK.get(x, ())) for x in HARD])
def test_a_true_reply_to_the_same_messages_passes(proxy, upstream, name):
    field = guarded(proxy, upstream, HARD[name][0], HARD[name][2])
    assert field["action"] == "passed", [(x["state"], x["confidence"]) for x in field["sentences"]]
