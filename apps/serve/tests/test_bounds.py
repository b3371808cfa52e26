"""Limits on work, size and time; who may call; and what a tracer gets."""

import asyncio
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event

import httpx
import openai
import pytest
from flowtrust_serve.proxy import events
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

ROW = {"question": "Who?", "context": "Odo did.", "answer": "Odo did."}
CHAT = {"model": "m", "messages": [{"role": "system", "content": "Odo did."}]}


def test_an_answer_of_too_many_statements_is_refused_unread(serve):
    server = serve()
    reply = server.http.post("/v1/assess", json=ROW | {"answer": "- a\n" * 201})
    assert (reply.status_code, server.engine.batches, server.engine.steps) == (413, [], [])
    assert "more than 200 sentences" in reply.json()["error"]
    got = server.http.post("/v1/assess", json=ROW | {"answer": "- a\n" * 200, "correct": True})
    assert (len(got.json()["sentences"]), got.json()["correct"]) == (200, True)


def test_many_statements_count_in_the_queue_and_stop_when_their_caller_leaves(
    serve, engine, eventually
):
    server, body = serve(), json.dumps(ROW | {"answer": "- hold\n" * 150}).encode()
    head = b"POST /v1/assess HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(body)
    with socket.create_connection(server.address) as connection:
        connection.sendall(head + body)
        assert server.engine.holding.wait(30)
        assert server.service.queue.tokens > 4000
        assert server.http.post("/v1/assess", json=ROW).status_code == 200
    eventually(lambda: not server.service.queue.rows)
    server.engine.release.set()
    server.http.post("/v1/assess", json=ROW | {"answer": "- a\n" * 20})  # in the same lane
    assert sum("hold" in text for text in server.engine.steps) == 1
    eventually(lambda: not engine._replies)


def test_each_byte_of_an_unended_event_is_searched_about_once(monkeypatch):
    pattern, searched = events._END, []

    class Counting:
        def finditer(self, text, start):
            searched.append(len(text) - start)
            return pattern.finditer(text, start)

    async def pieces():
        for piece in [b'data: {"a": "', *[b"x" * 1000] * 500, b'"}\r\n\r', b"\n"]:
            yield piece

    async def read():
        return [event async for event in events.events_in(pieces())]

    monkeypatch.setattr(events, "_END", Counting())
    [event] = asyncio.run(read())
    assert len(event.data["a"]) == 500_000 < sum(searched) < 510_000


@pytest.mark.parametrize("streams", [False, True])
def test_a_reply_past_the_limit_is_broken_off(proxy, upstream, streams):
    upstream.streams("x" * 5000) if streams else upstream.replies("x" * 5000)
    with pytest.raises(openai.APIError, match="over the limit of 2,000 bytes"):
        [*proxy(reply_bytes=2000).chat.create(**CHAT, stream=streams)]


def test_stopping_has_a_deadline(proxy, upstream, eventually):
    server = proxy(stop_seconds=0.1)
    upstream.streams("Odo", never := Event())
    with ThreadPoolExecutor() as pool:
        call = pool.submit(server.http.post, "/v1/chat/completions", json=CHAT)
        eventually(lambda: server.engine.steps)
        pool.submit(server.stop).result(20)
        never.set()
        with suppress(httpx.TransportError):
            assert "checked" not in call.result().text


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:80", "Origin": "http://[::1]:3000"}, 200),
        ({"Host": "Mine.test", "Origin": "https://mine.test"}, 200),
        ({"Host": "other.test"}, 403),
        ({"Host": "127.0.0.1.other.test"}, 403),
        ({"Origin": "https://other.test"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused_on_the_loopback_address(serve, headers, status):
    assert serve(hosts=("mine.test",)).http.get("/info", headers=headers).status_code == status
    assert serve(hosts=None).http.get("/info", headers=headers).status_code == 200


def test_the_key_may_come_as_other_tools_send_it(serve):
    http = serve(key="sesame").http
    for key, status in ("sesame", 200), ("sesam", 401):
        for way in {"auth": ("x", key)}, *({"headers": {x: key}} for x in ("x-api-key", "api-key")):
            assert http.get("/info", **way).status_code == status


def test_a_verdict_joins_the_callers_trace(proxy, upstream, monkeypatch):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    upstream.replies("Emma did.")
    proxy().chat.create(**CHAT, extra_headers={"traceparent": f"00-{7:032x}-{9:016x}-01"})
    [span] = exporter.get_finished_spans()
    assert (span.context.trace_id, span.parent.span_id) == (7, 9)
    assert span.events[0].attributes["gen_ai.evaluation.score.label"] == "fail"
    assert "Emma" not in span.to_json()
