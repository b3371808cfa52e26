"""`flowtrust-serve` as a process: starting, stopping, and replicas on Ray."""

import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_address
from threading import Event

import psutil
import pytest

CHAT = {"messages": [{"role": "system", "content": "Odo founded it."}], "stream": True}
ENDING = {"finish_reason": "stop"}, b"data: [DONE]\n\n"


def row(number):
    text = f"Odo founded town {number}."
    return {"id": number, "question": "Who?", "context": text, "answer": text}


def listeners(process):
    for one in [process, *process.children(recursive=True)]:
        if one.status() != psutil.STATUS_ZOMBIE:
            for each in one.net_connections():
                if each.status == psutil.CONN_LISTEN:
                    yield ip_address(each.laddr.ip.removeprefix("::ffff:"))


def test_it_listens_before_it_loads_and_sigterm_finishes_the_work_in_hand(
    launched, calibrator, upstream, eventually
):
    models, go = ("--calibrator", calibrator), Event()
    upstream.streams("Odo did.", go, " It is Secret.", *ENDING)
    with launched(*models, "--upstream", upstream.url, FLOWTRUST_API_KEY="sesame") as server:
        assert server.http.get("/health").status_code == 503
        server.until("Ready")
        assert [*map(str, listeners(psutil.Process(server.process.pid)))] == ["127.0.0.1"]
        assert server.http.get("/info").status_code == 401
        server.http.headers["X-Flowtrust-Key"] = "sesame"
        with ThreadPoolExecutor() as pool:
            chat = pool.submit(server.http.post, "/v1/chat/completions?Secret", json=CHAT)
            rows = pool.submit(server.http.post, "/v1/assess", json=[*map(row, range(24))])
            eventually(lambda: "queue_rows 0.0" not in server.http.get("/metrics").text)
            eventually(lambda: upstream.seen)
            server.process.send_signal(signal.SIGTERM)
            eventually(lambda: not [*listeners(psutil.Process(server.process.pid))])
            go.set()
        assert [one["id"] for one in rows.result().json() if "confidence" in one] == [*range(24)]
        assert '"checked": true' in chat.result().text
        assert server.process.wait(60) == 0
        assert server.process.stderr.read() == ""


@pytest.mark.parametrize(
    ("arguments", "variables", "words"),
    [
        (["--model", "./no/such/folder"], {}, "Error: Can't load the model"),
        (["--verifier", "./no/such/folder"], {}, "no/such/folder"),
        (["--upstream", "nowhere"], {}, "Error: The upstream must be a URL"),
        (["--host", "0.0.0.0"], {}, "set FLOWTRUST_API_KEY, or add --open"),
        (["--on-fail", "block"], {}, "add --upstream"),
        (["--log", "no/such/folder/log"], {}, "Error: Can't write the log"),
        (["--replicas", 3], {}, "add --ray"),
        ([], {"FLOWTRUST_API_KEY": " "}, "Error: FLOWTRUST_API_KEY is blank"),
    ],
)
def test_a_bad_start_is_one_sentence(command, arguments, variables, words):
    done = command("flowtrust-serve", "--port", 0, *arguments, env=os.environ | variables)
    assert done.returncode
    assert words in done.stderr
    assert "Traceback" not in done.stderr


def test_a_port_in_use_is_named(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = command("flowtrust-serve", "--port", taken.getsockname()[1])
    assert (done.returncode, "choose another --port" in done.stderr) == (1, True)


def test_two_replicas_lose_no_row_and_no_reply_when_one_is_killed(
    launched, calibrator, upstream, eventually
):
    models, go = ("--calibrator", calibrator), Event()
    upstream.streams("Odo did. He", go, " built it.", *ENDING)
    options = "--ray", "--replicas", "2", "--upstream", upstream.url
    # Ray's workers would otherwise give way to any other test that is running.
    variables = {"RAY_OVERRIDE_RESOURCES": '{"CPU": 2}', "RAY_worker_niceness": "0"}
    with launched(*models, *options, **variables) as server:
        server.until("Ready")
        process = psutil.Process(server.process.pid)
        family = [p for p in process.children(recursive=True) if p.status() != psutil.STATUS_ZOMBIE]
        titles = {one: " ".join(one.cmdline()) for one in family}
        replicas = [one for one, title in titles.items() if title.startswith("ray::ServeReplica")]
        assert len(replicas) == server.http.get("/info").json()["replicas"] == 2
        assert all(address.is_loopback for address in listeners(process))
        assert not any("dashboard/dashboard.py" in title for title in titles.values())
        expected = server.http.post("/v1/assess", json=[*map(row, range(8))]).json()
        with ThreadPoolExecutor(20) as pool:
            chats = [
                pool.submit(server.http.post, "/v1/chat/completions", json=CHAT) for _ in "abcd"
            ]
            eventually(lambda: len(upstream.seen) == 4)
            calls = [
                pool.submit(server.http.post, "/v1/assess", json=row(n % 8)) for n in range(48)
            ]
            calls[0].result()
            replicas[0].kill()
            assert not all(call.done() for call in calls)
            go.set()
        for number, call in enumerate(calls):
            got, wanted = call.result().json(), expected[number % 8]
            assert got["answer"] == wanted["answer"]
            assert got["confidence"] == pytest.approx(wanted["confidence"], abs=2e-3)
        for chat in chats:
            assert chat.result().text.count('"flowtrust": {"sentence"') == 2
            assert '"checked": true' in chat.result().text
        server.process.terminate()
        assert server.process.wait(90) == 0
