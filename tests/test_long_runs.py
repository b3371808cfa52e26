"""Kill `score --out`, `fit` and `repro`, or fail their writes: the next run must finish the job."""

import json
import multiprocessing
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from flowtrust.confidence.folders import load_calibrator
from flowtrust.runs.store import Run

NAMES = ["Rollo", "Emma", "Odo", "Gunnor", "Tancred", "Sibyl", "Drogo"]
# Runs a command. At its nth change to a path that holds `where`, it is killed or the disk is full.
CHILD = """
import errno, importlib, itertools, os, resource, signal, sys

# As in a fresh process at a terminal: a background job inherits a deafness to Ctrl-C, and this
# fork has imported transformers before the command could quieten it.
signal.signal(signal.SIGINT, signal.default_int_handler)
importlib.import_module("transformers").logging.disable_progress_bar()
os.chdir(folder)
for descriptor, log in enumerate(logs, 1):
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), descriptor)
changes = itertools.count(1)

def meddle(event, details):
    writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
    if (writes or event == "os.rename") and where in str(details[:2]) and next(changes) >= moment:
        if fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), details[0])

if fault == "short write":
    resource.setrlimit(resource.RLIMIT_FSIZE, (moment, moment))
elif fault:
    sys.addaudithook(meddle)
sys.argv = arguments
importlib.import_module(f"{arguments[0]}.cli").main()
"""


@dataclass
class Job:
    """A command, run in processes that are forked from one that has imported torch."""

    arguments: list
    folder: Path

    def start(self, fault=None, moment=1, where=".tmp"):
        self.folder.mkdir(exist_ok=True)
        logs = [f"{self.folder}.{time.time_ns()}.{name}" for name in ("out", "err")]
        names = {"arguments": [*map(str, self.arguments)], "folder": str(self.folder), "logs": logs}
        context = multiprocessing.get_context("forkserver")
        models = [f"transformers.models.{name}.modeling_{name}" for name in ("llama", "bert")]
        context.set_forkserver_preload(
            ["flowtrust.cli.score", "flowtrust.research.running", "datasets", *models]
        )
        names |= {"fault": fault, "moment": moment, "where": where}
        process = context.Process(target=exec, args=(CHILD, names))
        process.start()
        return process, logs

    def run(self, *fault):
        return ended(*self.start(*fault))

    def parts(self):
        return set(self.folder.rglob("part-*.parquet"))

    def until_a_new_part(self):
        before = self.parts()
        process, logs = self.start()
        while process.is_alive() and self.parts() <= before:
            time.sleep(0.005)
        return process, logs

    def files(self):
        """Every finished file's bytes, and every stored row, whatever its part is called."""
        found = {}
        for path in filter(Path.is_file, self.folder.rglob("[!.]*")):
            if path.name == "run.json":
                run = Run(path.parent.parent, json.loads(path.read_text())["settings"])
                found[run.folder.name] = {row["key"]: row for row in run.rows()}
            elif not path.name.startswith("part-"):
                found[str(path.relative_to(self.folder))] = path.read_bytes()
        return found


def ended(process, logs):
    process.join(300)
    hung = process.is_alive()
    process.kill()
    out, err = (Path(log).read_text() for log in logs)
    assert not hung, err
    assert "Traceback" not in err, err
    return SimpleNamespace(status=process.exitcode, out=out, err=err)


def founding(at):
    """Three questions on each passage, so that shared prefixes straddle the chunks."""
    town = at // 3
    context = f"{NAMES[town % 7]} founded town {town}. It has a mill, a bridge and {town} inns."
    return {"id": at, "question": f"{NAMES[at % 7]} asks who founded it?", "context": context}


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="module")
def commands(tiny, tmp_path_factory):
    """Each command's arguments and exit status. Some rows are bad, and some come twice."""
    data = tmp_path_factory.mktemp("data")
    models = ["--model", tiny["model"], "--reranker", tiny["reranker"], "--template", "paper"]
    quick = [*models, "--budget", 2, "--judge", "match"]
    rows = [founding(at) for at in range(40)]
    rows[5:5] = [{"question": "Q"}, founding(0) | {"context": "ø" * 999}]
    file = write(data / "rows.jsonl", [*rows, *rows[:8]])
    score = ["flowtrust", "score", file, *quick]

    # A random model is never right, so for half of the questions its own answer is the gold one.
    lines = map(json.loads, Job(score, data / "answers").run().out.splitlines())
    said = {line["id"]: line["answer"] for line in lines if "answer" in line}
    for row in rows:
        row["answers"] = said[row["id"]] if row.get("id", 0) % 2 else "no"
    write(file, [*rows, *rows[:8]])
    articles = []
    for at in range(40):
        row, gold = founding(at), [{"text": said[at] if at % 2 else "no", "answer_start": 0}]
        asked = {"id": str(at), "question": row["question"], "answers": gold}
        paragraph = {"context": row["context"], "qas": [asked]}
        articles.append({"title": f"Town {at // 3}", "paragraphs": [paragraph]})
    (data / "dev-v2.0.json").write_text(json.dumps({"data": articles}))
    return {
        "score": ([*score, "--out", "out.jsonl"], 1),
        "fit": (["flowtrust", "fit", file, *quick, "--out", "fitted", "--trials", 1], 1),
        "repro": (["repro", "--data", data, *models, "--judge", "match", "--questions", 40], 0),
    }


@pytest.fixture(scope="module")
def unbroken(commands, tmp_path_factory):
    runs = {}

    def files(name):
        if name not in runs:
            arguments, status = commands[name]
            job = Job(arguments, tmp_path_factory.mktemp(name))
            done = job.run()
            assert done.status == status, done.err
            runs[name] = job.files()
        return runs[name]

    return files


def test_an_unbroken_score_has_each_row_once_and_in_order(unbroken):
    [(name, content)] = unbroken("score").items()
    ids = [json.loads(line)["id"] for line in content.splitlines()]
    assert (name, ids) == ("out.jsonl", [*range(5), 6, 0, *range(5, 40), *range(5), 48, 0, 5])


@pytest.mark.parametrize("name", ["score", "fit", "repro"])
def test_after_kills_and_full_disks_the_files_are_an_unbroken_runs(
    commands, unbroken, tmp_path, name
):
    (arguments, status), chance = commands[name], random.Random(name)
    job, expected = Job(arguments, tmp_path / "job"), unbroken(name)
    for fault, moment in ("short write", 4000), ("full disk", chance.randrange(1, 3)):
        done = job.run(fault, moment)
        assert done.status == 1
        assert done.err.splitlines()[-1].startswith("Error: Can't write")
    assert job.run("kill", chance.randrange(1, 5)).status == -signal.SIGKILL
    process, logs = job.until_a_new_part()
    time.sleep(chance.uniform(0, 0.1))
    process.kill()
    ended(process, logs)
    kept = job.parts()
    assert kept

    assert job.run().status == status
    assert name == "score" or kept <= job.parts()
    np.testing.assert_equal(job.files(), expected)


def test_a_fit_that_is_stopped_while_it_saves_leaves_no_mixture(commands, unbroken, tmp_path):
    arguments, status = commands["fit"]
    job = Job([*arguments, "--features", "paper"], tmp_path / "job")
    job.run()
    old, job.arguments = job.files(), arguments
    assert "No space left" in job.run("full disk", 2, ".draft-").err
    np.testing.assert_equal(job.files(), old)
    assert job.run("kill", 1, "fitted/trees").status == -signal.SIGKILL
    with pytest.raises(ValueError, match="no calibrator"):
        load_calibrator(job.folder / "fitted")
    assert job.run().status == status
    np.testing.assert_equal(job.files(), unbroken("fit"))


@pytest.mark.parametrize("name", ["score", "fit"])
def test_two_runs_on_one_folder_give_one_runs_files(commands, unbroken, tmp_path, name):
    arguments, status = commands[name]
    job = Job(arguments, tmp_path / "job")
    both = [job.start(), job.start()]
    for done in [ended(*one) for one in both]:
        assert (done.status, "Error" in done.err) == (status, False)
    np.testing.assert_equal(job.files(), unbroken(name))


def test_ctrl_c_ends_quietly_and_the_next_run_resumes(commands, unbroken, tmp_path):
    arguments, _ = commands["score"]
    # The input stays open, so the run can't end before it is interrupted.
    os.mkfifo(pipe := tmp_path / "rows.jsonl")
    job = Job([*arguments[:2], pipe, *arguments[3:]], tmp_path / "job")
    process, logs = job.start()
    with pipe.open("w") as rows:
        print(*arguments[2].read_text().splitlines()[:20], sep="\n", file=rows, flush=True)
        while process.is_alive() and not job.parts():
            time.sleep(0.005)
        os.kill(process.pid, signal.SIGINT)
        done = ended(process, logs)
    assert done.status == 130
    assert all(line.startswith("Warning: ") for line in done.err.splitlines() if line)
    job.arguments = arguments
    assert "Resuming: 14 rows" in job.run().err
    assert job.files() == unbroken("score")


def test_new_weights_in_the_same_folder_are_not_served_old_rows(commands, tiny, tmp_path):
    model = shutil.copytree(tiny["model"], tmp_path / "model")
    job = Job([*commands["score"][0], "--model", model], tmp_path / "job")
    job.run("kill", 5)
    assert job.parts()
    shutil.copytree(tiny["deeper"], model, dirs_exist_ok=True)
    assert "Resuming" not in job.run("kill", 3).err


def test_a_closed_pipe_ends_quietly(commands):
    line = [Path(sys.executable).with_name("flowtrust"), *map(str, commands["score"][0][1:-2])]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["id"] == 0
        process.stdout.close()
        [warning] = process.stderr.read().splitlines()
    assert b"not calibrated" in warning
