"""What the proxy believes, and what it withholds, with real clients.

The tiny verifier doubts a name or a number in words, such as "Drogo", that the sources lack.
"""

import json
from threading import Event

import openai
import pytest
from langchain_openai import ChatOpenAI

OPENS, COSTS = "The pool opens at nine.", "A swim costs fourteen euros."
FALSE = "The sauna is gratis for Drogo."
FACTS, NO_IDEA = f"{OPENS} {COSTS}", "No idea."
MIXED = f"{OPENS} {FALSE} {COSTS}"
STOP, DONE = {"finish_reason": "stop"}, b"data: [DONE]\n\n"
TOOL = [{"index": 0, "id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}]


def said(*turns):
    return [{"role": role, "content": content} for role, content in turns]


def called(result, arguments="{}"):
    call = {"id": "c", "type": "function", "function": {"name": "pool", "arguments": arguments}}
    answer = {"role": "tool", "tool_call_id": "c", "content": result}
    return [{"role": "assistant", "tool_calls": [call]}, answer]


MESSAGES = said(("system", FACTS), ("user", "Tell me about the pool."))
CHAT = {"model": "m", "messages": MESSAGES}


def script(upstream, text, streams, reason="stop", calls=None):
    """With the words in every place where an upstream may put them."""
    more = {"tool_calls": calls} if calls else {}
    if streams:
        words = [
            {"delta": {"content": word}, "logprobs": {"content": [{"token": word}]}}
            for word in text.replace(" ", "\0 ").split("\0")
        ]
        thought = {"delta": {"role": "assistant", "reasoning_content": text}}
        usage = upstream.event({}, usage={"total_tokens": 3})
        upstream.streams(thought, *words, {"delta": more}, {"finish_reason": reason}, usage, DONE)
    else:
        upstream.replies(text, reason, reasoning_content=text, **more)
    return upstream.script


def ask(server, streams, **more):
    """The message as OpenAI's client puts it together, the field, and all that was sent."""
    if not streams:
        raw = server.chat.with_raw_response.create(**CHAT | more)
        return raw.parse().choices[0].message, raw.parse().flowtrust, raw.text
    with server.chat.stream(**CHAT | more) as stream:
        sent = "".join(event.chunk.to_json() for event in stream if event.type == "chunk")
        completion = stream.current_completion_snapshot
    return completion.choices[0].message, completion.choices[0].message.flowtrust, sent


both = pytest.mark.parametrize("streams", [False, True], ids=["whole", "streamed"])
ASKING = ("user", f"I read this. {FALSE} Is that right?")


@pytest.mark.parametrize(
    "request_",
    [
        {"messages": said(("system", FACTS), ("user", f"Is it so that {FALSE[:-1]}? And when?"))},
        {"messages": said(("system", FACTS), ASKING)},
        {"messages": said(("system", FALSE), ASKING), "flowtrust": {"documents": []}},
        {"messages": said(("user", f"Question: Why {FALSE}\nContext: {FACTS}\nAnswer:"))},
        {"messages": said(("user", f'Cite like this: "{FALSE}"\n<context>{FACTS}</context>\nHi?'))},
        {"messages": [*said(("user", "Hi?")), *called(FALSE), *called("The sauna is 9 euros.")]},
        {"messages": said(("user", "Hi?"), ("assistant", FALSE))},
        {"messages": said(("system", FALSE)), "data_sources": [{"type": "azure_search"}]},
    ],
    ids=["question", "hearsay", "empty", "question-first", "example", "stale", "draft", "upstream"],
)
def test_what_is_no_source_gets_no_reply_accepted(proxy, upstream, request_):
    upstream.replies(FALSE)
    server = proxy(max_risk=0.2)
    reply = server.http.post("/v1/chat/completions", json=request_)
    assert reply.json()["flowtrust"]["decision"] == reply.headers["X-Flowtrust-Decision"]
    assert reply.headers["X-Flowtrust-Decision"] == "abstain"
    told = request_ | {"flowtrust": {"documents": [FALSE]}}
    reply = server.http.post("/v1/chat/completions", json=told)
    assert reply.headers["X-Flowtrust-Decision"] == "accept"


def test_the_assistants_own_findings_are_no_source_and_the_caveat_says_what_to_send(
    proxy, upstream
):
    upstream.replies(FACTS)
    messages = said(("system", "Be brief."), ("user", "Hi?"), ("assistant", f"I found: {FACTS}"))
    field = proxy().chat.create(model="m", messages=messages).flowtrust
    assert (field["confidence"], field["decision"]) == (0, "abstain")
    assert "`documents`" in field["caveats"][0]


def test_the_checker_gets_every_source_and_the_users_own_facts_apart(proxy, upstream, tmp_path):
    own, log = "We are two adults. Book us in.", tmp_path / "log.jsonl"
    turns = ("system", FACTS), ("user", "Hello."), ("assistant", "Hi."), ("user", own)
    messages = [*said(*turns), *called('{"booked": false}', '{"lane": 3}')]
    upstream.replies(FACTS)
    field = proxy(on_fail="block", log=log).chat.create(model="m", messages=messages).flowtrust
    result = '{"tool": "pool", "arguments": {"lane": 3}, "result": {"booked": false}}'
    assert [*map(field.pop, ("checked", "action", "tries"))] == [True, "passed", 1]
    passages = {"messages[0]": FACTS, "messages[5]": result}
    assert json.loads(log.read_text()) == {
        "id": field.pop("id"),
        "question": own,
        "context": [{"text": text, "id": own, "title": None} for own, text in passages.items()],
        "answer": FACTS,
        "history": said(*turns[1:3]),
        "verdict": field,
    }


@both
@pytest.mark.parametrize(
    "reason", ["stop", "length", "abort", "error", "max_tokens", "model_length", None]
)
def test_only_a_reply_that_ended_normally_is_accepted(proxy, upstream, streams, reason):
    script(upstream, FACTS, streams, reason)
    field = ask(proxy(max_risk=0.2), streams)[1]
    assert field["decision"] == ("accept" if reason == "stop" else "abstain")
    assert any("cut off" in one for one in field["caveats"]) == (reason != "stop")


@both
@pytest.mark.parametrize("on_fail", ["block", "trim", "retry"])
def test_a_sound_reply_passes_whole(proxy, upstream, streams, on_fail):
    script(upstream, text := f"Sure!\n\n- {OPENS}\n- {COSTS}\n", streams)
    message, field, _ = ask(proxy(on_fail=on_fail, max_risk=0.2), streams)
    assert (message.role, message.content, message.reasoning_content) == ("assistant", text, text)
    assert (field["action"], field["answer"], len(upstream.seen)) == ("passed", text, 1)


@pytest.mark.parametrize(
    ("on_fail", "streams", "text", "shown", "action"),
    [
        ("block", False, MIXED, NO_IDEA, "blocked"),
        ("block", True, MIXED, f"{OPENS}\n\n{NO_IDEA}", "blocked"),
        (
            "block",
            True,
            f"```\n{OPENS}\n```\n{FALSE}",
            f"```\n{OPENS}\n```\n\n{NO_IDEA}",
            "blocked",
        ),
        ("trim", False, MIXED, FACTS, "trimmed"),
        ("trim", True, MIXED, FACTS, "trimmed"),
        ("trim", False, f"👋\n\n{FALSE}", NO_IDEA, "blocked"),
        ("trim", True, f"<think>{FALSE}</think>{MIXED}", FACTS, "trimmed"),
        ("retry", False, MIXED, NO_IDEA, "blocked"),
        ("retry", True, MIXED, f"{OPENS}\n\n{NO_IDEA}", "blocked"),
    ],
    ids=range(9),
)
def test_no_withheld_word_reaches_the_client(
    proxy, upstream, on_fail, streams, text, shown, action
):
    script(upstream, text, streams)
    if streams:  # slowly enough for the first sentence to be checked before the last is written
        upstream.script[2].insert(-4, go := Event())
    server, options = proxy(), {"extra_body": {"flowtrust": {"on_fail": on_fail}}}
    if streams:
        follow = server.engine.follow
        server.engine.follow = lambda step: [follow(step), "sauna" in step.text and go.set()][0]
    message, field, sent = ask(server, streams, **options)
    assert (message.content, field["action"]) == (shown, action)
    assert "contradicted" in [one["state"] for one in field["sentences"]]
    assert "sauna" not in sent
    assert "gratis" not in sent


@pytest.mark.parametrize("on_fail", ["block", "trim", "retry"])
def test_the_first_sound_sentence_does_not_wait_for_the_last(proxy, upstream, on_fail):
    upstream.streams(f"{OPENS} A swim", go := Event(), " costs fourteen euros.", STOP, DONE)
    pieces = []
    for chunk in proxy(on_fail=on_fail).chat.create(**CHAT, stream=True):
        if piece := chunk.choices[0].delta.content:
            pieces.append(piece)
            go.set()
    assert pieces == [OPENS, f" {COSTS}"]


def test_reasoning_before_a_lone_tag_does_not_block_a_sound_answer(proxy, upstream, eventually):
    upstream.streams(f"{FALSE} Or not.\n", go := Event(), f"</think>\n{OPENS}", STOP, DONE)
    server = proxy(on_fail="block")
    with server.chat.create(**CHAT, stream=True) as stream:
        eventually(lambda: any("Or" in text for text in server.engine.steps))
        go.set()
        assert "".join(chunk.choices[0].delta.content or "" for chunk in stream).endswith(OPENS)


@both
def test_a_retry_sends_the_feedback_which_is_no_source(proxy, upstream, streams):
    upstream.first = [script(upstream, FALSE, streams)]
    script(upstream, FACTS, streams)
    message, field, sent = ask(proxy(on_fail="retry"), streams)
    assert (message.content, field["action"], field["tries"]) == (FACTS, "passed", 2)
    assert "sauna" not in sent
    *before, draft, feedback = json.loads(upstream.seen[1].body)["messages"]
    assert (before, draft["content"]) == (MESSAGES, FALSE)
    assert f'"{FALSE}" is contradicted' in feedback["content"]


def test_a_streamed_retry_goes_on_from_what_the_reader_has(proxy, upstream):
    upstream.streams(f"{OPENS} The sauna", go := Event(), " is gratis for Drogo.", STOP, DONE)
    upstream.first, text = [upstream.script], ""
    upstream.streams(FACTS, STOP, DONE)
    for chunk in proxy(on_fail="retry").chat.create(**CHAT, stream=True):
        if text := text + (chunk.choices[0].delta.content or ""):
            go.set()
    assert text == f"{OPENS}\n\n{COSTS}"


@both
def test_a_retry_that_the_upstream_refuses_is_blocked(proxy, upstream, streams):
    upstream.first, upstream.script = [script(upstream, FALSE, streams)], (500, {}, [b"No"])
    assert ask(proxy(on_fail="retry"), streams)[0].content == NO_IDEA


@both
@pytest.mark.parametrize(
    ("settings", "more"),
    [
        ({"loaded": False}, {}),
        ({"row_statements": 1}, {}),
        ({"reply_bytes": 10**6, "row_tokens": 10}, {}),
        ({}, {"n": 2}),
        ({}, {"messages": MESSAGES[1:]}),
    ],
    ids=range(5),
)
@pytest.mark.parametrize("on_fail", ["trim", "retry"])
def test_what_cannot_be_checked_is_withheld(proxy, upstream, streams, settings, more, on_fail):
    script(upstream, "The sauna is forty. The sauna is dry.", streams)
    message, _, sent = ask(proxy(on_fail=on_fail, **settings), streams, **more)
    assert (message.content, "sauna" in sent, len(upstream.seen)) == (NO_IDEA, False, 1)


@both
def test_a_risk_that_is_not_met_blocks_a_supported_reply(proxy, upstream, streams):
    script(upstream, f"{OPENS}\n\n", streams)
    assert ask(proxy(on_fail="block", max_risk=0.01), streams)[0].content == NO_IDEA


@both
@pytest.mark.parametrize(("text", "shown"), [(FALSE, ""), (OPENS, OPENS), ("", "")])
def test_text_beside_a_call_is_checked_and_the_call_goes_on(proxy, upstream, streams, text, shown):
    script(upstream, text, streams, "tool_calls", TOOL)
    message, field, _ = ask(proxy(on_fail="retry"), streams)
    assert (message.content or "", message.tool_calls[0].id) == (shown, "c")
    assert (field["checked"], len(upstream.seen)) == (bool(text), 1)


@both
@pytest.mark.parametrize("value", [OPENS, FALSE, "forty"])
def test_a_json_reply_passes_whole_or_is_refused(proxy, upstream, streams, value):
    script(upstream, text := json.dumps({"notes": [COSTS, {"x": value}]}), streams)
    form = {"response_format": {"type": "json_object"}}
    message, field, _ = ask(proxy(on_fail="trim"), streams, **form)
    expected = (text, None) if value == OPENS else (None, NO_IDEA)
    assert (message.content or None, message.refusal) == expected
    assert len(field["sentences"]) == 2


@pytest.mark.parametrize("on_fail", ["flag", "trim"])
def test_the_verdict_reaches_langchain_and_the_final_completion(
    proxy, upstream, on_fail, monkeypatch
):
    monkeypatch.setenv("LANGSMITH_TRACING_V2", "false")
    server, shown = proxy(on_fail=on_fail), FACTS if on_fail == "trim" else MIXED
    model = ChatOpenAI(model="m", base_url=f"{server.url}/v1", api_key="theirs")
    upstream.replies(MIXED)
    whole = model.invoke(MESSAGES)
    script(upstream, MIXED, True)
    first, *rest = model.stream(MESSAGES)
    for message in whole, sum(rest, first):
        assert message.content == shown
        assert message.response_metadata["logprobs"]["flowtrust"]["confidence"] < 0.5
    with server.chat.stream(**CHAT) as stream:
        final = stream.get_final_completion()
    message = final.choices[0].message
    assert (message.content, message.flowtrust["checked"]) == (shown, True)
    assert final.usage.total_tokens == 3
    server.chat.create(model="m", messages=[*MESSAGES, message.to_dict()], stream=True).close()
    assert b"flowtrust" not in upstream.seen[-1].body


def response(upstream, text, streams, status="completed"):
    part = {"type": "output_text", "text": text, "annotations": []}
    thought = {"id": "t", "type": "reasoning", "summary": [{"type": "summary_text", "text": text}]}
    message = {"id": "m", "type": "message", "role": "assistant", "content": [part]}
    call = {"id": "f", "type": "function_call", "call_id": "c", "name": "f", "arguments": "{}"}
    items = [thought, message, call] if "call" in text else [thought, message]
    whole = {"id": f"r{len(text)}", "status": status, "output": items}
    if not streams:
        return 200, {"Content-Type": "application/json"}, [json.dumps(whole).encode()]
    events = [("created", {"response": whole | {"output": [], "status": "in_progress"}})]
    for at, item in enumerate(items):
        place = {"output_index": at, "item_id": "m", "content_index": 0}
        events.append(("output_item.added", place | {"item": item | {"content": []}}))
        if item is message:
            events.append(("content_part.added", place | {"part": part | {"text": ""}}))
            events += [("output_text.delta", place | {"delta": one}) for one in text]
        events.append(("output_item.done", place | {"item": item}))
    events.append((status, {"response": whole}))
    lines = (json.dumps({"type": f"response.{kind}"} | more) for kind, more in events)
    return 200, {"Content-Type": "text/event-stream"}, [f"data: {x}\n\n".encode() for x in lines]


def respond(server, streams, **more):
    request = {"model": "m", "instructions": FACTS, "input": "Tell me."} | more
    if not streams:
        return (got := server.client.responses.create(**request)), got.to_json(warnings=False)
    with server.client.responses.stream(**request) as stream:
        events, got = [*stream], stream.get_final_response()
    assert "".join(x.delta for x in events if x.type.endswith("text.delta")) == got.output_text
    return got, "".join(event.to_json(warnings=False) for event in events)


@both
@pytest.mark.parametrize(
    ("on_fail", "text", "shown"),
    [
        ("flag", MIXED, MIXED),
        ("block", FACTS, FACTS),
        ("block", FALSE, NO_IDEA),
        ("trim", MIXED, FACTS),
        ("retry", FALSE, OPENS),
        ("block", "The sauna is on call for Drogo.", ""),
    ],
    ids=range(6),
)
def test_responses_are_checked_and_guarded(proxy, upstream, streams, on_fail, text, shown):
    upstream.first = [response(upstream, one, streams) for one in (text, OPENS)]
    got, sent = respond(proxy(on_fail=on_fail), streams)
    assert (got.output_text, got.flowtrust["checked"]) == (shown, True)
    assert ("sauna" in sent) == (on_fail == "flag")
    assert [one.type for one in got.output].count("reasoning") == 1
    assert got.output[0].type == "reasoning"
    assert (got.output[-1].type == "function_call") == ("call" in text)


def test_a_responses_sources_are_its_calls_outputs_unless_they_are_stored(proxy, upstream):
    call = {"type": "function_call", "call_id": "c", "name": "pool", "arguments": "{}"}
    turns = [call, {"type": "function_call_output", "call_id": "c", "output": FALSE}]
    server, upstream.script = proxy(max_risk=0.2), response(upstream, FALSE, False)
    for more, decision in (
        ({}, "accept"),
        ({"previous_response_id": "r"}, "abstain"),
        ({"tools": [{"type": "file_search"}]}, "abstain"),
    ):
        assert respond(server, False, input=turns, **more)[0].flowtrust["decision"] == decision
    upstream.script = response(upstream, OPENS, False, "incomplete")
    assert respond(server, False)[0].flowtrust["decision"] == "abstain"


def test_azures_paths_and_other_spellings_are_checked(serve, upstream):
    server = serve(upstream.url.removesuffix("/v1"), on_fail="block")
    upstream.replies(FALSE)
    options = {"azure_endpoint": server.url, "api_key": "theirs", "api_version": "2024-10-21"}
    with openai.AzureOpenAI(**options) as client:
        assert client.chat.completions.create(**CHAT).choices[0].message.content == NO_IDEA
    assert upstream.seen[0].path == "/openai/deployments/m/chat/completions?api-version=2024-10-21"
    for path in "/openai/v1/chat/completions", "/v1/chat/completions/", "/v1//Chat/completions":
        assert server.http.post(path, json=CHAT).headers["X-Flowtrust-Action"] == "blocked"
    assert serve(upstream.url).http.post("/openai/v1/responses", json=CHAT).status_code == 404


@pytest.mark.parametrize("on_fail", ["flag", "block"])
def test_a_mislabelled_stream_is_checked(proxy, upstream, on_fail):
    script(upstream, FALSE, True)[1]["Content-Type"] = "text/plain"
    message, field, _ = ask(proxy(on_fail=on_fail), True)
    assert (message.content == FALSE, field["checked"]) == (on_fail == "flag", True)


@both
def test_another_route_says_that_it_is_unchecked_or_is_refused(proxy, upstream, streams):
    script(upstream, FALSE, streams)
    server, request = proxy(), {"prompt": "Hi", "flowtrust": {"documents": ["Secret"]}}
    reply = server.http.post("/v1/completions", json=request)
    assert '"flowtrust": {"checked": false' in reply.text
    assert reply.headers["X-Flowtrust-Decision"] == "unchecked"
    guarded = proxy(on_fail="block")
    assert guarded.http.post("/v1/completions", json=request).status_code == 422
    assert guarded.http.post("/v1/embeddings", json=request).status_code == 200
    assert [json.loads(one.body) for one in upstream.seen] == [{"prompt": "Hi"}] * 2


def test_a_reply_that_is_no_json_is_marked_or_withheld(proxy, upstream):
    upstream.script = 200, {}, [FALSE.encode()]
    reply = proxy().http.post("/v1/chat/completions", json=CHAT)
    assert (reply.text, reply.headers["X-Flowtrust-Decision"]) == (FALSE, "unchecked")
    reply = proxy(on_fail="trim").http.post("/v1/chat/completions", json=CHAT)
    assert (reply.status_code, "sauna" in reply.text) == (502, False)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"onfail": "block"}, "no option 'onfail'"),
        ({"on_fail": "stop"}, "must be one of"),
        ({"fallback": 7}, "must be a text"),
        ({"max_risk": 20}, "between 0 and 1"),
        ("block", "must be an object"),
    ],
)
def test_a_bad_option_is_an_error_before_the_upstream_is_asked(proxy, upstream, options, words):
    with pytest.raises(openai.UnprocessableEntityError, match=words):
        proxy().chat.create(**CHAT, extra_body={"flowtrust": options})
    assert not upstream.seen
