"""`flowtrust label`: its sample, its file, its server and its page."""

import json
import re
import shutil
import signal
import subprocess
import sys
import threading
from http.client import HTTPConnection
from pathlib import Path

import pytest
from flowtrust.cli.label import _candidates
from flowtrust.confidence.risk import Risk
from flowtrust.files.reading import read_examples
from flowtrust.files.writing import write_rows
from flowtrust.labelling.labeller import Labeller
from flowtrust.labelling.sampling import queues
from flowtrust.labelling.server import Server
from playwright.sync_api import expect, sync_playwright

FIRST, SECOND = "🙂 The mill is <img src=x onerror=alert(1)> old.", "It grinds rye."
ANSWER = f"{FIRST} {SECOND}"


def logged(number):
    passage, confidence = f"🙂 Mill {number // 2} is old.", (number * 37 % 100) / 100
    source = {"passage": 0, "start": 2, "end": 6, "text": "Mill", "score": 1.0}
    judged = {"confidence": confidence, "state": "supported", "doubtful": [], "evidence": [source]}
    sentences = [
        {"start": (at := ANSWER.index(text)), "end": at + len(text), "text": text} | judged
        for text in (FIRST, SECOND)
    ]
    return {
        "question": f"What of mill {number}?",
        "context": [{"text": passage, "id": "m", "title": "Mills"}],
        "history": [{"role": "user", "content": "Hello."}],
        "answer": ANSWER,
        "verdict": {
            "answer": ANSWER,
            "confidence": confidence,
            "calibrated": True,
            "sentences": sentences,
        },
    }


@pytest.fixture
def log(tmp_path):
    (file := tmp_path / "log.jsonl").write_text(
        "".join(f"{json.dumps(logged(n))}\n" for n in range(120))
    )
    return file


@pytest.fixture
def out(tmp_path):
    return tmp_path / "labels.jsonl"


@pytest.fixture
def start(log, out):
    return lambda: Labeller([*_candidates(log, None, {})], out, Risk(0.2, 0.9))


def press(labeller, *supported):
    labeller.add(labeller.state()["row"]["key"], [*supported])


def test_the_two_uses_share_no_group_and_scores_do_not_move_the_random_sample(log):
    found = queues(_candidates(log, None, {}))
    certify, learn = ({one.example.origin for one in rows} for rows in found.values())
    assert (len(certify | learn), certify & learn) == (60, set())
    doubts = [abs(one.scored.confidence - 0.5) for one in found["learn"]]
    assert doubts == sorted(doubts)
    order = [one.example.id for one in found["certify"]]
    assert order != sorted(order)
    log.write_text(re.sub(r'"confidence": [\d.]+', '"confidence": 0.5', log.read_text()))
    assert [one.example.id for one in queues(_candidates(log, None, {}))["certify"]] == order


def test_labels_are_rows_for_fit_and_a_later_run_goes_on(start, out):
    labeller = start()
    for second in True, False, True:
        press(labeller, True, second)
    rows = list(read_examples(out))
    assert [row.use for row in rows] == ["certify", "certify", "learn"]
    assert [row.correct for row in rows] == [True, False, True]
    assert [row.unsupported for row in rows] == [(), ((len(FIRST) + 1, len(ANSWER)),), ()]
    assert (rows[0].titles, rows[0].history) == (("Mills",), (("user", "Hello."),))
    assert all(row.group for row in rows)

    out.write_bytes(kept := out.read_bytes().rstrip())  # as an editor may leave it
    later = start()
    assert later.state() == labeller.state() | {"can_undo": False}
    press(later, False, False)
    assert len(list(read_examples(out))) == 4
    for _ in range(2):
        later.undo()
    assert out.read_bytes() == kept


def test_it_says_how_many_more_labels_the_risk_needs(start):
    labeller = start()
    assert labeller.advice() == "About 11 more to certify a risk of 20%."
    for _ in range(6):
        press(labeller, False, True)
    assert "out of reach" in labeller.advice()


def test_eval_takes_the_random_labels_and_not_the_picked_ones(flowtrust, start, log, out):
    labeller = start()
    for number in range(30):
        press(labeller, True, number % 3 < 2)
    found = json.loads(flowtrust("eval", log, "--labels", out, "--json").out)
    assert (found["labelled"]["answers"], found["overall"]["unsupported"]["value"]) == (20, 0)


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])
def test_scores_output_is_joined_to_its_input(flowtrust, log, out, tmp_path, suffix):
    with (file := tmp_path / f"scored{suffix}").open("wb") as stream:
        write_rows([{"id": n + 1, **logged(n)["verdict"]} for n in range(120)], stream, suffix)
    joined, direct = _candidates(file, log, {}), _candidates(log, None, {})
    assert [one.example for one in joined] == [one.example for one in direct]
    assert "name the file that was scored in --rows" in flowtrust("label", file, "--out", out).err
    log.write_text(log.read_text().replace("rye", "oats"))
    assert "is not of its answer" in flowtrust("label", file, "--out", out, "--rows", log).err


def test_bad_files_are_named_and_left_alone(flowtrust, log, out):
    assert "is the input file" in flowtrust("label", log, "--out", log).err
    assert "name a .jsonl file" in flowtrust("label", log, "--out", out.with_suffix(".csv")).err
    out.write_text('{"question": "Q", "context": "C"}\n')
    assert "has no label" in flowtrust("label", log, "--out", out).err
    assert "run `flowtrust score`" in flowtrust("label", out, "--out", log).err


@pytest.fixture
def call(start):
    with Server(start(), 0) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()

        def call(route, body=None, secret=server.secret, **headers):
            own = {"Origin": f"http://127.0.0.1:{server.server_port}"}
            headers = {name: value for name, value in (own | headers).items() if value}
            connection = HTTPConnection(*server.server_address)
            connection.request("POST" if body else "GET", f"/{secret}/{route}", body, headers)
            reply = connection.getresponse()
            content = json.load(reply)
            connection.close()
            return reply.status, content

        yield call
        server.shutdown()


@pytest.mark.parametrize(
    "foreign",
    [
        {"Host": "mill.example", "Origin": "http://mill.example"},
        {"Host": "localhost.mill.example", "Origin": None},
        {"Origin": "http://mill.example"},
        {"Origin": "null"},
        {"secret": "guess"},
    ],
)
def test_another_site_can_neither_read_nor_label(call, out, foreign):
    body = json.dumps({"key": call("state")[1]["row"]["key"], "supported": [True, True]})
    assert [call("state", **foreign)[0], call("label", body, **foreign)[0]] == [403, 403]
    assert (call("label", body, Origin=None)[0], out.exists()) == (403, False)
    assert [call("label", body)[0] for _ in range(2)] == [200, 400]  # as from a second tab


def test_a_bad_request_saves_nothing_and_no_confidence_is_sent(call, out):
    state = call("state")[1]
    assert "confidence" not in json.dumps(state)
    bodies = [json.dumps({"key": state["row"]["key"], "supported": s}) for s in ([True], [1, 1], 2)]
    assert {call("label", body)[0] for body in [*bodies, "[]", "{"]} == {400}
    assert "over the limit" in call("label", "{}", **{"Content-Length": "9999999"})[1]["error"]
    assert not out.exists()


@pytest.mark.browser
def test_a_user_labels_by_key_in_chromium(log, out):
    line = Path(sys.executable).with_name("flowtrust"), "label", log, "--out", out
    flags = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stderr.readline())[0]
            with sync_playwright() as playwright:
                path, faults = shutil.which("chromium"), []
                page = playwright.chromium.launch(executable_path=path, args=flags).new_page()
                page.on("pageerror", lambda error: faults.append(error))
                page.goto(address)
                label_two_answers(page, out)
                server.send_signal(signal.SIGTERM)
                server.wait()
                page.keyboard.type("yy")
                expect(page.get_by_role("alert")).to_contain_text("Not saved")
            assert not faults
        finally:
            server.kill()


def label_two_answers(page, out):
    current, status = page.locator("[aria-current]"), page.get_by_role("status")
    expect.set_options(timeout=60_000)
    expect(current).to_have_text(FIRST)
    expect(page.locator("mark")).to_have_text("Mill")
    expect(status).to_contain_text("About 22 more")
    assert not page.locator("img").count()
    page.keyboard.press("y")
    expect(current).to_have_text(SECOND)
    page.keyboard.type("yny")
    expect(status).to_contain_text("Saved: 2 to certify on")
    assert [row.unsupported for row in read_examples(out)] == [(), ((0, len(FIRST)),)]
    page.keyboard.press("Backspace")
    expect(status).to_contain_text("Saved: 1 to certify on")
    page.reload()
    expect(status).to_contain_text("About 21 more")
    assert [row.correct for row in read_examples(out)] == [True]


def test_the_version_is_printed(flowtrust):
    assert re.fullmatch(r"flowtrust \d+\.\d+\S*\n", flowtrust("--version").out)
