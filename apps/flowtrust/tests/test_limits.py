"""Input past a limit is refused by a process whose memory and time are capped."""

import json
import os
import shutil

import pytest
from flowtrust.limits import MAX_CHARACTERS, MAX_PASSAGES, MAX_TOKENS

resource = pytest.importorskip("resource")
GOOD = {"question": "Who?", "context": "Gunnor founded it."}


def capped(mebibytes):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (mebibytes << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (300,) * 2)

    # Threads' stacks and the allocator's padding would count against the cap.
    plain = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}
    return {"preexec_fn": cap, "env": plain | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}}


def huge(path, start):
    """Two GiB in one line, which take no room on disk."""
    with path.open("wb") as file:
        file.write(start)
        file.truncate(2 << 30)
    return path


READ = """
import sys
from flowtrust.files.reading import read_examples
try:
    print(next(read_examples(sys.argv[1])))
except ValueError as error:
    print(error)
"""


@pytest.mark.parametrize(
    ("name", "start", "cause"),
    [
        ("a.jsonl", b'{"context": "', "limit of 16 MiB"),
        ("a.csv", b"question,context\nQ,", "limit of 16 MiB"),
        ("a.json", b'[{"context": "', "over 256 MiB; use JSON Lines"),
    ],
)
def test_a_huge_file_is_never_held_in_memory(command, tmp_path, name, start, cause):
    done = command("python", "-c", READ, huge(tmp_path / name, start), **capped(768))
    assert cause in done.stdout, done.stderr


def test_a_huge_context_file(command, tmp_path):
    ask = "ask", "--question", "Q", "--context", f"@{huge(tmp_path / 'a.txt', b'C')}"
    done = command("flowtrust", *ask, **capped(256))
    assert "over the limit of 2,000,000 characters" in done.stderr


def test_each_row_past_a_limit_fails_alone(command, tiny, tmp_path):
    model = shutil.copytree(tiny["model"], tmp_path / "model")
    config = json.loads((model / "config.json").read_text())
    (model / "config.json").write_text(json.dumps(config | {"max_position_embeddings": 10**7}))
    contexts = {
        "the limit is 10,000": ["a"] * (MAX_PASSAGES + 1),
        "the limit is 2,000,000": "a" * (MAX_CHARACTERS + 1),
        "the limit of 131,072 tokens": "z " * MAX_TOKENS,
        "not enough memory": "z " * 15_000,  # with every entry kept, tens of GB
    }
    rows = [GOOD, *(GOOD | {"context": context} for context in contexts.values()), GOOD]
    models = "--model", model, "--reranker", tiny["reranker"], "--device", "cpu"
    piped = "".join(json.dumps(row) + "\n" for row in rows)
    done = command("flowtrust", "score", "-", *models, "--keep", 10**6, input=piped, **capped(3072))
    assert done.stdout, done.stderr
    first, *bad, last = map(json.loads, done.stdout.splitlines())
    assert first["confidence"] == pytest.approx(last["confidence"])
    for cause, line in zip(contexts, bad, strict=True):
        assert cause in line["error"]
