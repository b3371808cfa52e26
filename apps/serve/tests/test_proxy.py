"""The proxy between the real `openai` client and a mock that fails, stalls and breaks off."""

import gzip
import json
import socket
from dataclasses import replace
from itertools import repeat
from threading import Event

import httpx
import openai
import pytest
from flowtrust.chat import Chat

FACT = "Odo founded the town. It has a mill."
CHAT = {
    "model": "m",
    "messages": [{"role": "system", "content": FACT}, {"role": "user", "content": "Who?"}],
}
REPLY = ["Odo founded", " the café.", " It has", " two mills."]
STOP, DONE = {"finish_reason": "stop"}, b"data: [DONE]\n\n"
TOOL = [{"index": 0, "id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}]


def fields(chunks):
    return [chunk.flowtrust for chunk in chunks if hasattr(chunk, "flowtrust")]


def text(chunks):
    return "".join(chunk.choices[0].delta.content or "" for chunk in chunks)


def test_a_reply_is_unchanged_but_for_the_verdict_that_assess_gives(proxy, upstream):
    server, body = proxy(), json.dumps(CHAT, indent=3).encode()
    upstream.replies("".join(REPLY))
    upstream.script[1].update({"X-Request-Id": "7", "Set-Cookie": "who=first"})
    headers = {"Authorization": "Bearer theirs", "OpenAI-Project": "p"}
    reply = server.http.post("/v1/chat/completions?v=1", content=body, headers=headers)
    [seen] = upstream.seen
    assert (seen.path, seen.body) == ("/v1/chat/completions?v=1", body)
    assert all(seen.headers[name] == value for name, value in headers.items())
    got = reply.json()
    assert got["choices"][0].pop("logprobs") == {"content": [], "flowtrust": got.pop("flowtrust")}
    assert got == json.loads(upstream.body)
    assert reply.headers["X-Request-Id"] == "7"
    row = {"question": "Who?", "context": FACT, "answer": "".join(REPLY)}
    verdict, direct = reply.json()["flowtrust"], server.http.post("/v1/assess", json=row).json()
    assert verdict["checked"]
    assert verdict["confidence"] == pytest.approx(direct["confidence"], abs=2e-3)
    assert verdict["evidence"][0]["passage_id"] == "messages[0]"
    server.chat.create(**CHAT)
    assert "Cookie" not in upstream.seen[1].headers


def test_its_own_key_and_field_never_reach_the_upstream(proxy, upstream):
    server = proxy(key="sesame")
    upstream.replies("Emma did [1].")
    own = {"flowtrust": {"max_risk": 0.2, "documents": [{"id": "d", "text": "Emma did."}]}}
    reply = server.chat.create(**CHAT, extra_body=own, extra_headers={"X-Flowtrust-Key": "sesame"})
    assert reply.flowtrust["decision"] == "accept"
    assert reply.flowtrust["evidence"][0]["passage_id"] == "d"
    assert reply.flowtrust["sentences"][0]["citations"][0]["passage"] == 0
    reply = server.chat.create(**CHAT, extra_headers={"Authorization": "Bearer sesame"})
    assert reply.flowtrust["sentences"][0]["citations"] == []
    with pytest.raises(openai.AuthenticationError):
        server.chat.create(**CHAT)
    assert [one.headers["Authorization"] for one in upstream.seen] == ["Bearer theirs", None]
    assert all("sesame" not in str(one.headers) for one in upstream.seen)
    assert json.loads(upstream.seen[0].body) == CHAT


def test_the_passages_are_read_while_the_upstream_is_silent(proxy, upstream, engine, eventually):
    server, go = proxy(), Event()
    upstream.streams(go, "Odo did.", STOP, DONE)
    with server.chat.create(**CHAT, stream=True) as stream:
        eventually(lambda: engine._replies)
        go.set()
        assert fields(stream)[-1]["checked"]
    assert not engine._replies


def test_a_sentences_verdict_arrives_while_the_upstream_still_writes(proxy, upstream):
    go, chunks = Event(), []
    upstream.streams(*REPLY[:3], go, REPLY[3], STOP, DONE)
    for chunk in proxy().chat.create(**CHAT, stream=True):
        chunks.append(chunk)
        if hasattr(chunk, "flowtrust") and not go.is_set():
            assert text(chunks) == "".join(REPLY[:3])
            go.set()
    *sentences, verdict = fields(chunks)
    assert text(chunks) == verdict["answer"] == "".join(REPLY)
    assert [one["sentence"] for one in sentences] == verdict["sentences"]
    assert (len(sentences), {chunk.id for chunk in chunks}) == (2, {"r"})


def test_tokens_never_wait_for_the_check(proxy, upstream):
    server, chunks = proxy(), []
    upstream.streams("They hold it.", " Odo did.", server.engine.holding, " Yes.", STOP, DONE)
    for chunk in server.chat.create(**CHAT, stream=True):
        chunks.append(chunk)
        if chunk.choices[0].finish_reason:
            assert not fields(chunks)
            server.engine.release.set()
    assert fields(chunks)[-1]["checked"]


def test_events_pass_byte_for_byte_however_they_are_cut(proxy, upstream):
    events = [b": alive\n\n", *map(upstream.event, [*REPLY, STOP])]
    usage = upstream.event(
        {}, usage={"prompt_tokens": 1, "completion_tokens": 2, "total_tokens": 3}
    )
    sent = b"".join([*events, usage, DONE]).replace(b"\n", b"\r\n")
    upstream.streams(*(sent[at : at + 1] for at in range(len(sent))))
    server = proxy()
    got = server.http.post("/v1/chat/completions", json=CHAT | {"stream": True}).content
    lines = got.replace(b"}\n\n", b"}\n").splitlines(keepends=True)
    assert b"".join(line for line in lines if b'"flowtrust"' not in line) == sent
    assert json.loads(lines[-5][5:])["flowtrust"]["answer"] == "".join(REPLY)
    with server.chat.stream(**CHAT) as stream:
        assert stream.get_final_completion().usage.total_tokens == 3


@pytest.mark.parametrize(
    ("settings", "more", "answer", "kind"),
    [
        ({"loaded": False}, {}, "Odo did.", "loading"),
        ({}, {}, "It may crash.", "internal"),
        ({"check_seconds": 0.2}, {}, "They hold it.", "timeout"),
        ({"row_tokens": 20}, {}, "Odo did. " * 9, "too_large"),
        ({"held_tokens": 0, "queue_rows": 0}, {}, "Odo did.", "busy"),
        ({}, {"extra_body": {"documents": [7]}}, "Odo did.", "bad_input"),
        ({}, {"n": 2}, "Odo did.", "skipped"),
        ({"row_statements": 3}, {}, "Odo did. " * 4, "too_large"),
    ],
    ids=range(8),
)
def test_a_reply_arrives_though_its_check_fails(
    proxy, upstream, engine, eventually, settings, more, answer, kind
):
    server = proxy(**settings)
    upstream.replies(answer)
    whole = server.chat.create(**CHAT, **more)
    upstream.streams(answer, STOP, DONE)
    chunks = [*server.chat.create(**CHAT, **more, stream=True)]
    assert whole.choices[0].message.content == text(chunks) == answer
    for outcome in whole.flowtrust, fields(chunks)[-1]:
        assert (outcome["checked"], outcome["kind"]) == (False, kind)
        assert outcome["error"].startswith("The reply was not checked. ")
    server.engine.release.set()
    eventually(lambda: not engine._replies)


def test_a_reply_arrives_though_its_verdict_cannot_be_written(proxy, upstream, monkeypatch):
    monkeypatch.setattr(Chat, "cited", lambda _, sentence: replace(sentence, confidence=object()))
    server = proxy()
    upstream.replies("".join(REPLY))
    whole = server.chat.create(**CHAT)
    upstream.streams(*REPLY, STOP, DONE)
    chunks = [*server.chat.create(**CHAT, stream=True)]
    assert whole.choices[0].message.content == text(chunks) == "".join(REPLY)
    assert whole.flowtrust["kind"] == fields(chunks)[-1]["kind"] == "internal"


def test_with_no_room_to_follow_it_a_reply_is_checked_at_its_end(proxy, upstream):
    upstream.streams(*REPLY, STOP, DONE)
    later, live = (fields(proxy(held_tokens=n).chat.create(**CHAT, stream=True)) for n in (0, 999))
    assert [[*one] for one in later] == [[*one] for one in live]
    assert later[-1]["confidence"] == pytest.approx(live[-1]["confidence"], abs=2e-3)


def test_tool_calls_pass_through(proxy, upstream):
    server = proxy()
    upstream.replies(None, "tool_calls", tool_calls=TOOL)
    whole = server.chat.create(**CHAT)
    upstream.streams({"delta": {"tool_calls": TOOL}}, {"finish_reason": "tool_calls"}, DONE)
    chunks = [*server.chat.create(**CHAT, stream=True)]
    assert whole.choices[0].message.tool_calls[0].id == chunks[0].choices[0].delta.tool_calls[0].id
    assert whole.flowtrust == fields(chunks)[-1]
    assert whole.flowtrust["error"] == "The reply was not checked. It only calls a tool."


@pytest.mark.parametrize("status", [307, 400, 401, 429, 500])
def test_the_upstreams_errors_and_redirects_pass_through(proxy, upstream, status):
    headers = {"Retry-After": "3", "Location": f"{upstream.url}/elsewhere"}
    upstream.script = status, headers | {"Content-Encoding": "gzip"}, [gzip.compress(b"<p>No")]
    reply = proxy().http.post("/v1/chat/completions", content=b"not even JSON")
    assert (reply.status_code, reply.content, len(upstream.seen)) == (status, b"<p>No", 1)
    assert all(reply.headers[name] == value for name, value in headers.items())


def test_an_upstream_that_is_down_or_silent_gets_a_sentence(serve, proxy, upstream):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = serve(f"http://127.0.0.1:{closed.getsockname()[1]}")
        reply = down.http.post("/v1/chat/completions", json=CHAT)
    assert (reply.status_code, reply.json()["kind"]) == (502, "upstream")
    upstream.script = (never := Event()), {}, []
    with pytest.raises(openai.APIStatusError, match=r"504.*did not answer in time"):
        proxy(upstream_seconds=0.2).chat.create(**CHAT)
    never.set()


@pytest.mark.parametrize("ending", ["cut", "stall", "error", "early"])
def test_a_stream_that_is_cut_short_gets_no_verdict(proxy, upstream, ending):
    never, chunks, raised = Event(), [], False
    error = b'data: {"error": {"message": "Overloaded"}}\n\n'
    last = {"cut": "cut", "stall": never, "error": error, "early": b'data: {"choi'}[ending]
    upstream.streams(*REPLY, last)
    try:
        for chunk in proxy(upstream_seconds=0.5).chat.create(**CHAT, stream=True):
            chunks.append(chunk)
    except openai.APIError:
        raised = True
    never.set()
    assert (text(chunks), raised) == ("".join(REPLY), ending != "early")
    assert [one["checked"] for one in fields(chunks) if "checked" in one] == [False] * (
        ending != "error"
    )


def test_a_caller_who_leaves_frees_the_upstream_and_the_model(proxy, upstream, engine, eventually):
    server, go = proxy(), Event()
    upstream.streams("Odo did.", go, *repeat(b": " + b"." * 60_000 + b"\n\n", 300))
    with server.chat.create(**CHAT, stream=True) as stream:
        next(stream)
        eventually(lambda: engine._replies)
    eventually(lambda: not engine._replies and not server.service.queue.held)
    go.set()
    assert upstream.left.get(timeout=30)


def test_other_routes_pass_through_but_never_leave_the_base_url(proxy, upstream):
    server = proxy()
    upstream.script = 200, {"Content-Type": "application/json"}, [b'{"data": []}']
    assert server.http.get("/v1/models?a=b%20c").content == b'{"data": []}'
    assert server.http.get(httpx.URL(f"{server.url}/v1/%2e%2e/private")).status_code == 404
    assert server.http.get("/v1/assess").status_code == 405
    assert [one.path for one in upstream.seen] == ["/v1/models?a=b%20c"]
