"""`--log`, and the way from it to a certified risk."""

import json
import re
import subprocess
import sys
from pathlib import Path

import httpx
from flowtrust import Example
from flowtrust_serve.engine import Engine
from flowtrust_serve.settings import Loading

ROW = {"question": "Who?", "context": "Odo did.", "answer": "Odo did."}


def test_the_log_holds_input_rows_with_their_verdicts_and_is_private(serve, tmp_path):
    log, context = tmp_path / "log.jsonl", [{"text": "Odo did.", "id": "d", "title": "T"}]
    given = ROW | {"id": 7, "context": context, "history": [{"role": "user", "content": "Hi"}]}
    for _ in "ab":  # a second start adds to it
        got = serve(log=log).http.post("/v1/assess", json=[given, {}, ROW]).json()
    lines = [*map(json.loads, log.read_text().splitlines())]
    assert lines[2] == given | {"verdict": {x: got[0][x] for x in got[0] if x != "id"}}
    assert Example.from_row(lines[2]) == Example.from_row(given)
    assert (len(lines), len({line["id"] for line in lines})) == (4, 3)
    assert log.stat().st_mode & 0o077 == 0


def label(log, out, is_right):
    """Labels every row, through the calls that the page makes."""
    line = Path(sys.executable).with_name("flowtrust"), "label", log, "--out", out, "--port", "0"
    with subprocess.Popen(line, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            found = next(filter(None, (re.search(r"(http://[^/]+)\S+", x) for x in process.stderr)))
            own = {"base_url": found[0], "headers": {"Origin": found[1]}, "trust_env": False}
            with httpx.Client(**own) as page:
                row = page.get("state").json()["row"]
                while row:
                    marks = [is_right(row)] * len(row["sentences"])
                    given = {"key": row["key"], "supported": marks}
                    row = page.post("label", json=given).json()["row"]
        finally:
            process.terminate()


def test_a_log_of_rows_and_replies_is_labelled_and_certifies_a_risk(
    proxy, serve, upstream, answers, fit, flowtrust, tmp_path
):
    log, labels = tmp_path / "log.jsonl", tmp_path / "labels.jsonl"
    server, rows = proxy(log=log), [row | {"correct": None} for row in answers]
    rows = [row for row in rows if row["answer"].startswith("The town")]
    for some in rows[:50], rows[50:]:
        server.http.post("/v1/assess", json=some)
    upstream.replies(rows[1]["answer"])
    turns = ("system", rows[1]["context"]), ("user", "Who?")
    server.chat.create(model="m", messages=[{"role": x, "content": y} for x, y in turns])
    label(log, labels, lambda row: row["context"][0]["text"].split()[0] in row["answer"])
    assert len(labels.read_text().splitlines()) == len(rows) + 1
    own = serve(engine=Engine(Loading(calibrator=fit(labels))), max_risk=0.2)
    got = own.http.post("/v1/assess", json=rows[:20]).json()
    assert all(one["certified"] for one in got)
    assert "accept" in {one["decision"] for one in got[::2]}
    assert {one["decision"] for one in got[1::2]} == {"abstain"}
    flowtrust("eval", log, "--labels", labels)
