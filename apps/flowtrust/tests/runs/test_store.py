import errno
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from flowtrust.errors import FlowtrustError
from flowtrust.runs.store import Run


@pytest.fixture
def run(tmp_path):
    return Run(tmp_path, {"model": "m"})


def test_plain_values_come_back_equal(run):
    rows = [
        {"key": "a", "x": 2**70, "y": None, "z": {"deep": [1, "鱻", {}], "inf": float("inf")}},
        {"key": "b", "x": "now text", "new": [True, 0.1]},
    ]
    run.append(rows)
    run.append([])
    assert list(run.rows()) == rows


@pytest.mark.parametrize("dtype", ["float16", ">f8", "int8", "bool", "complex64", "U3"])
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3, 4)])
def test_arrays_keep_shape_and_dtype(run, dtype, shape):
    array = np.random.default_rng(0).uniform(0, 9, shape).astype(dtype).T
    run.append([{"key": "a", "nested": {"0": [np.float32(0.5), array]}}])
    scalar, back = run.get(["a"])[0]["nested"]["0"]
    assert scalar == 0.5
    np.testing.assert_array_equal(back, array, strict=True)


def test_arrays_are_stored_compactly(run):
    array = np.random.default_rng(0).normal(size=(32, 960)).astype("float16")
    run.append([{"key": "a", "hidden": array}])
    assert next(run.folder.glob("*.parquet")).stat().st_size < 1.05 * array.nbytes


@pytest.mark.parametrize("row", [{"key": 1}, {"key": "a", "x": {1: 2}}, {"key": "a", "x": {1}}])
def test_what_would_not_come_back_is_refused(run, row):
    with pytest.raises(TypeError):
        run.append([row])
    assert run.keys() == set()


def test_settings_choose_the_folder(tmp_path):
    Run(tmp_path, {"a": 1, "b": (2,)}).append([{"key": "k"}])
    assert Run(tmp_path, {"b": [2], "a": 1}).keys() == {"k"}
    assert Run(tmp_path, {"a": 2, "b": [2]}).keys() == set()


def test_get_follows_the_order_asked_and_the_first_write(run):
    run.append([{"key": str(n), "n": n} for n in range(100)])
    run.append([{"key": "70", "n": -1}, {"key": "100", "n": 100}])
    assert [row["n"] for row in run.get(["100", "70", "3", "70"])] == [100, 70, 3, 70]
    with pytest.raises(FlowtrustError, match="no row with the key 'x'"):
        run.get(["x"])


def test_writers_on_one_folder_double_nothing(tmp_path):
    def write(start):
        run = Run(tmp_path, {})
        for n in range(start, start + 20):
            run.append([{"key": str(n), "n": n}])

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, [0, 5, 10]))
    assert sorted(row["n"] for row in Run(tmp_path, {}).rows()) == list(range(30))


def test_a_full_disk_loses_only_that_part(run, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    run.append([{"key": "a"}])
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FlowtrustError, match="No space left"):
        run.append([{"key": "b"}])
    assert run.keys() == {"a"}
    assert len(list(run.folder.iterdir())) == 2


def test_a_process_that_dies_mid_write_loses_only_that_part(tmp_path):
    script = (
        "import os, pathlib, sys; from flowtrust.runs.store import Run\n"
        "run = Run(pathlib.Path(sys.argv[1]), {}); run.append([{'key': 'a'}])\n"
        "os.fsync = lambda fd: (os.ftruncate(fd, 9), os._exit(9)); run.append([{'key': 'b'}])"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == 9
    assert list(Run(tmp_path, {}).rows()) == [{"key": "a"}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps({"format": 2}), "format 2.*upgrade"),
        (json.dumps({"format": 1, "settings": {}}), "other settings"),
        ("{", "damaged"),
        ("[]", "damaged"),
    ],
)
def test_a_newer_or_damaged_folder_gets_one_sentence(run, text, cause):
    (run.folder / "run.json").write_text(text)
    with pytest.raises(FlowtrustError, match=cause):
        Run(run.folder.parent, {"model": "m"})


@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b[:4000] + bytes(8) + b[4008:]])
def test_a_damaged_part_is_named(run, damage):
    run.append([{"key": "a", "x": np.random.default_rng(0).random(1000)}])
    part = next(run.folder.glob("*.parquet"))
    part.write_bytes(damage(part.read_bytes()))
    with pytest.raises(FlowtrustError, match=f"{part.name} is damaged"):
        list(run.rows())
