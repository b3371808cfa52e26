"""/v1/assess and the routes beside it, on tiny models."""

import json
import logging
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from flowtrust import Example
from flowtrust_serve.engine import Engine, Job
from flowtrust_serve.metrics import Metrics
from flowtrust_serve.settings import Asked, Loading
from prometheus_client.parser import text_string_to_metric_families

# The calibrator's trees, which judge these, were not fitted for the tiny generator.
own_answers = pytest.mark.filterwarnings("ignore::flowtrust.CalibrationWarning")


def row(name="Odo", **more):
    context = [{"id": f"of-{name}", "text": f"{name} founded the town. It has a mill."}]
    return {"id": name, "question": "Who?", "context": context, "answer": f"{name} did."} | more


def post(server, body, **options):
    return server.http.post("/v1/assess", json=body, **options)


def raw(server, head, body=b""):
    connection = socket.create_connection(server.address, timeout=30)
    connection.sendall(
        b"POST /v1/assess HTTP/1.1\r\nHost: localhost\r\n%s\r\n\r\n%s" % (head, body)
    )
    return connection


def test_a_row_gets_the_verdict_that_python_gives_and_is_brief_unless_told(serve, engine):
    server = serve()
    [direct] = engine.assess([Job(Example.from_row(row()), Asked())])
    got = post(server, row()).json()
    assert got == json.loads(json.dumps({"id": "Odo"} | direct.verdict.to_dict()))
    assert (got["support"], got["decision"]) == (None, None)
    assert got["evidence"][0]["passage_id"] == "of-Odo"
    full = post(server, row(brief=False, max_risk=0.2, answers=["Odo"], group="g")).json()
    assert full["support"] is not None
    assert (full["decision"], full["correct"], full["group"]) == ("accept", True, "g")
    wrong = post(serve(max_risk=0.2), row(answer="Emma did.")).json()
    assert (wrong["decision"], wrong["certified"], got["certified"]) == ("abstain", True, False)


@own_answers
def test_rows_are_those_of_the_score_command_and_the_page_names_all_their_fields(
    serve, calibrator, flowtrust, tmp_path
):
    given = [row(correct=True, use="learn", group="g"), row("Emma", answers=["Emma did."])]
    given.append(row("Sibyl", answer=None))
    (rows := tmp_path / "rows.json").write_text(json.dumps(given))
    out, server = tmp_path / "out.jsonl", serve()
    flowtrust("score", rows, "--brief", "--calibrator", calibrator, "--out", out)
    got, scored = post(server, given).json(), [*map(json.loads, out.read_text().splitlines())]
    assert (got[0]["use"], got[1]["judged"], got[2]["generated"]) == ("learn", True, True)
    for one, other in zip(got, scored, strict=True):
        assert (one.keys(), one["answer"]) == (other.keys(), other["answer"])
        assert one["confidence"] == pytest.approx(other["confidence"], abs=2e-3)
    page = server.http.get("/openapi.json").json()["components"]["schemas"]["OutputRow"]
    assert page["properties"].keys() == {name for one in got for name in one}


@pytest.mark.parametrize("named", [False, True])
def test_the_generator_is_loaded_only_if_it_is_named(serve, tiny, calibrator, named):
    engine = Engine(Loading(tiny["model"] if named else None, calibrator=calibrator))
    models = vars(engine._assessor._extractor.models)
    assert len(models["_verifiers"]) == 1 + named  # its answers have a verifier of their own
    assert post(serve(engine=engine), row(brief=False)).json()["support"] == "one"
    assert ("generator" in models) == named


@own_answers
def test_a_list_takes_other_tools_names_and_a_bad_row_fails_alone(serve):
    ragas = {"user_input": "Who?", "retrieved_contexts": ["Odo did."], "response": "Odo."}
    own = {"question": "Who?", "context": "Odo did."}
    rows = [ragas, {"id": "b", "question": "Who?"}, 7, row(context="long " * 500), own]
    server = serve(row_tokens=500)
    got = post(server, rows).json()
    assert [one["id"] for one in got] == [1, "b", 3, "Odo", 5]
    assert [one.get("kind") for one in got] == [None, "bad_input", "bad_input", "too_large", None]
    assert (got[0]["answer"], got[1]["error"]) == ("Odo.", "The field 'context' is missing.")
    assert post(server, []).json() == []


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"", 422, "Invalid JSON"),
        (b'{"context": "caf\xe9"}', 422, "not UTF-8"),
        (b'{"context": "a", "answer": "\\ud800"}', 422, "lone surrogate"),
        (b'{"context": "a", "context": "b"}', 422, "appears twice"),
        (b'{"\\ud800": 1, "\\ud800": 2}', 422, "appears twice"),
        (b"[" * 1500, 413, "nested deeper"),
        (json.dumps(row(max_risk=20)).encode(), 422, "'max_risk' must be a number between"),
        (json.dumps(row(brief="no")).encode(), 422, "'brief' must be true or false"),
        (json.dumps(row(answer="é" * 300), ensure_ascii=False).encode(), 413, "the limit is 100"),
        (json.dumps([row()] * 3).encode(), 413, "The list has 3 rows; the limit is 2."),
    ],
    ids=range(10),
)
def test_bad_input_gets_a_kind_and_a_sentence(serve, body, status, words):
    reply = serve(row_tokens=100, request_rows=2).http.post("/v1/assess", content=body)
    assert reply.status_code == status
    assert reply.json()["kind"] == {422: "bad_input", 413: "too_large"}[status]
    assert words in reply.json()["error"]


@pytest.mark.parametrize(
    ("head", "body", "status"),
    [
        (b"Content-Length: 1000000000", b"", b"413"),
        (b"Transfer-Encoding: chunked", b"7d1\r\n" + b" " * 2001 + b"\r\n", b"413"),
        (b"Content-Length: 10", b"{", b"408"),
    ],
    ids=["stated", "endless", "stalled"],
)
def test_a_body_is_refused_before_it_ends(serve, head, body, status):
    with raw(serve(body_bytes=2000, body_seconds=0.3), head, body) as connection:
        assert connection.recv(12).split()[1] == status


def test_while_loading_it_says_so(serve):
    server = serve(loaded=False)
    for reply in server.http.get("/health"), server.http.get("/info"), post(server, row()):
        assert (reply.status_code, reply.json()["kind"]) == (503, "loading")
        assert int(reply.headers["Retry-After"]) > 0


def test_a_full_queue_refuses_the_excess_and_batches_the_rest_by_tokens(serve, eventually):
    server = serve(queue_rows=6, batch_tokens=300)
    with ThreadPoolExecutor(30) as pool:
        first = pool.submit(post, server, row("first", answer="hold"))
        assert server.engine.holding.wait(30)
        others = {f"N{n}": pool.submit(post, server, row(f"N{n}")) for n in range(29)}
        eventually(lambda: sum(one.done() for one in others.values()) == 24)
        for refused in (one.result() for one in others.values() if one.done()):
            assert (refused.status_code, refused.json()["kind"]) == (429, "busy")
            assert int(refused.headers["Retry-After"]) >= 1
        assert server.http.get("/health").json() == {"status": "ready"}
        assert "flowtrust_queue_rows 6.0" in server.http.get("/metrics").text
        server.engine.release.set()
    served = {name: one.result().json() for name, one in others.items() if one.result().is_success}
    assert (first.result().status_code, len(served)) == (200, 5)
    assert [*map(len, server.engine.batches)] == [1, 3, 2]
    for name, verdict in served.items():
        assert verdict["confidence"] == pytest.approx(post(server, row(name)).json()["confidence"])
        assert verdict["evidence"][0]["passage_id"] == f"of-{name}"


def test_a_long_row_holds_up_no_short_one(serve):
    server = serve(batch_tokens=200)
    with ThreadPoolExecutor() as pool:
        long = pool.submit(post, server, row(context="It has a mill. " * 60, answer="hold"))
        assert server.engine.holding.wait(30)
        assert post(server, row()).status_code == 200
        server.engine.release.set()
    assert long.result().status_code == 200


def test_a_caller_with_a_list_takes_turns_with_the_others(serve, eventually):
    server = serve(batch_tokens=200)
    with ThreadPoolExecutor() as pool:
        pool.submit(post, server, [row("a", answer="hold"), *map(row, "bcdefg")])
        assert server.engine.holding.wait(30)
        pool.submit(post, server, row("other"))
        eventually(lambda: server.service.queue.rows == 8)
        server.engine.release.set()
    assert server.engine.batches == [["a", "b"], ["c", "d"], ["other", "e"], ["f", "g"]]


def test_a_caller_who_leaves_frees_the_queue_and_costs_no_work(serve, eventually):
    server, body = serve(), json.dumps(row("left")).encode()
    with ThreadPoolExecutor() as pool:
        stays = pool.submit(post, server, row("stays", answer="hold"))
        assert server.engine.holding.wait(30)
        with raw(server, b"Content-Length: %d" % len(body), body):
            eventually(lambda: server.service.queue.rows == 2)
        eventually(lambda: server.service.queue.rows == 1)
        server.engine.release.set()
    assert (stays.result().status_code, server.engine.batches) == (200, [["stays"]])


def test_a_row_that_breaks_the_engine_fails_alone_and_its_text_is_nowhere(serve, engine, caplog):
    caplog.set_level(logging.DEBUG, "flowtrust_serve")
    name = "Sec" + "ret"
    got = post(serve(), [row(), row(name, answer=f"{name} crash"), row("Emma")]).json()
    assert [one.get("kind") for one in got] == [None, "internal", None]
    assert "RuntimeError" in caplog.text
    assert name not in caplog.text + got[1]["error"]
    assert not engine._assessor._extractor._library.cache_info().currsize


def test_the_key_guards_all_but_health(serve):
    server = serve(key="sesame")
    assert server.http.get("/health").status_code == 200
    for headers in {}, {"Authorization": "Bearer sesam"}, {"X-Flowtrust-Key": ""}:
        for path in "/info", "/metrics", "/v1/assess":
            reply = server.http.get(path, headers=headers)
            assert (reply.status_code, reply.json()["kind"]) == (401, "unauthorized")
    for headers in {"Authorization": "bearer sesame"}, {"X-Flowtrust-Key": "sesame"}:
        assert post(server, row(), headers=headers).status_code == 200
        assert "sesame" not in server.http.get("/info", headers=headers).text


def test_info_and_metrics_tell_what_runs_and_what_it_found(serve, tiny):
    server = serve(queue_rows=9)
    verdicts = post(server, [row(max_risk=0.2), row(context="Одо."), {}]).json()
    info = server.http.get("/info").json()
    assert (info["model"], info["checker"]) == (tiny["model"], verdicts[0]["calibrator"])
    assert Path(info["verifier"]).is_dir()
    assert info["limits"]["queue_rows"] == 9
    families = text_string_to_metric_families(server.http.get("/metrics").text)
    found = {(s.name[10:], *s.labels.values()): s.value for f in families for s in f.samples}
    assert found["decisions_total", "accept"] == found["decisions_total", "none"] == 1
    assert (found["out_of_scope_total",], found["confidence_count",]) == (1, 2)
    assert found["confidence_sum",] == pytest.approx(sum(v["confidence"] for v in verdicts[:2]))
    assert found["faults_total", "bad_input"] == 1
    metrics = Metrics()
    for coverage in 0.4, None, 0.4:
        metrics.count(verdicts[0] | {"coverage": coverage})
    assert metrics.registry.get_sample_value("flowtrust_expected_accepts_total") == 0.8
    assert found["request_seconds_count", "/v1/assess", "200"] == 1


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [("/v1/assess", 405, "method"), ("/docs", 404, "no such"), ("/v1/chat/completions", 404, "up")],
)
def test_a_wrong_route_is_json_too(serve, path, status, words):
    reply = serve().http.get(path)
    assert (reply.status_code, words in str(reply.json()["error"])) == (status, True)


@own_answers
def test_schemathesis_finds_no_fault_with_the_openapi_page(serve, upstream, command, tmp_path):
    upstream.replies("Odo did.")
    server = serve(upstream.url, key="sesame")
    # A row is checked more closely than a schema can say, and a list's bad row is no failure.
    lenient = "positive_data_acceptance,negative_data_rejection"
    options = "--checks", "all", "--exclude-checks", lenient, "--max-examples", 15, "--seed", 0
    page, key = f"{server.url}/openapi.json", "X-Flowtrust-Key: sesame"
    done = command("schemathesis", "run", page, "-H", key, *options, cwd=tmp_path, timeout=300)
    assert done.returncode == 0, done.stdout
    assert server.engine.batches
