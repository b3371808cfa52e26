"""Extraction on a local Ray cluster of two workers."""

import os
import signal

import psutil
import pytest
import torch
from flowtrust import Example, FlowtrustError
from flowtrust.cli.terminal import with_ray_address
from flowtrust.recipe import Recipe
from flowtrust.runs.connecting import connected
from flowtrust.runs.placing import Placement, placed
from flowtrust.runs.workers import Workers

pytestmark = [
    # Ray leaves its log files and processes to the garbage collector, and warns of its own plans.
    pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::FutureWarning"),
    pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning"),
    pytest.mark.filterwarnings("ignore::DeprecationWarning:ray"),
]


def children(name):
    processes = psutil.Process().children(recursive=True)
    running = [one for one in processes if one.status() != psutil.STATUS_ZOMBIE]
    return [one for one in running if name in " ".join(one.cmdline())]


@pytest.fixture(scope="module")
def ray():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_OVERRIDE_RESOURCES", '{"CPU": 2, "GPU": 1}')
        patch.setenv("RAY_worker_niceness", "0")  # or they give way to any other running test
        with connected("local") as module:
            yield module


def test_a_local_cluster_is_on_the_loopback_address_with_no_dashboard(ray):
    assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
    assert children("gcs_server")
    assert not children("dashboard/dashboard.py")


def test_rows_equal_the_single_process_ones_though_a_worker_is_killed(ray, tiny, capfd):
    recipe = Recipe(tiny["model"], "paper", tiny["reranker"])
    rows = [Example(f"Who founded town {n}?", (f"Odo founded town {n // 3}.",)) for n in range(192)]
    rows[20] = FlowtrustError("Unreadable.").about(20)
    expected = list(Workers("cpu").extractor(recipe).extract(rows))
    results = Workers("cpu", "local").extractor(recipe).extract(rows)
    got = [next(results)]
    workers = children("ray::_Worker")
    assert len(workers) == 2
    assert "core_worker" not in capfd.readouterr().err
    os.kill(workers[0].pid, signal.SIGKILL)
    got += results
    for bad in got.pop(20), expected.pop(20):
        assert (bad.id, str(bad)) == (20, "Unreadable.")
    for ours, theirs in zip(got, expected, strict=True):
        assert ours.answer == theirs.answer
        assert ours.features == pytest.approx(theirs.features, abs=1e-3)
        assert [span.text for span in ours.evidence] == [span.text for span in theirs.evidence]


class Fatal(Example):
    """A row that ends whichever process unpickles it."""

    def __reduce__(self):
        return os._exit, (1,)


def test_a_row_that_kills_its_worker_fails_alone_also_in_a_job_of_several_chunks(ray, tiny):
    recipe = Recipe(tiny["model"], "paper", tiny["reranker"])
    rows = [Example("Who?", ("x" * size,)) for size in range(1, 21)]
    extractor = Workers("cpu", "local").extractor(recipe, repeatable=False)
    bad, *good = extractor.extract([Fatal("Who?", ("Odo.",), "fatal"), *rows])
    assert (bad.id, bad.kind) == ("fatal", "too_large")
    assert str(bad).startswith("This row kills its Ray worker")
    assert [one.relevance.spans[-1][1] for one in good] == [*range(1, 21)]
    for one, row in zip(good, rows, strict=True):
        assert one.evidence[0].text in row.passages[0]


def test_a_gpu_that_torch_cannot_use_is_not_counted(ray, tiny):
    recipe, rows = Recipe(tiny["model"], "paper", tiny["reranker"]), [Example("Q", ("C",))]
    assert ray.cluster_resources()["GPU"] == 1
    if torch.cuda.is_available():
        pytest.skip("This GPU is a real one.")
    with pytest.raises(FlowtrustError, match="'cuda' is not available to Ray's workers"):
        list(Workers("cuda", "local").extractor(recipe).extract(rows))


@pytest.mark.parametrize(
    ("nodes", "gpus", "expected"),
    [
        ([{"CPU": 2, "memory": 9e9}] * 4, 0, (4, 2)),
        ([{"CPU": 2, "memory": 9e9}], 0, (2, 1)),
        ([{"CPU": 32, "memory": 9e9}, {"memory": 99e9}], 0, (3, 4)),
        ([{"CPU": 1, "memory": 1e9}, {"CPU": 8, "memory": 9e9}], 0, (2, 4)),
        ([{"CPU": 8, "GPU": 2, "memory": 99e9}, {"CPU": 8, "memory": 99e9}], 1, (2, 1)),
    ],
)
def test_every_worker_fits_on_one_node(nodes, gpus, expected):
    assert placed(nodes, 3 * 10**9, gpus) == Placement(*expected, gpus, 3 * 10**9)


def test_a_cluster_with_no_room_gets_a_sentence():
    with pytest.raises(FlowtrustError, match=r"about 3\.0 GB .* largest node offers 2\.0 GB"):
        placed([{"CPU": 8, "memory": 2e9}] * 9, 3 * 10**9, 0)
    with pytest.raises(FlowtrustError, match="No node of the Ray cluster has a core"):
        placed([{"memory": 9e9}], 3 * 10**9, 0)


def test_fit_on_ray_gives_the_single_process_report(ray, flowtrust, fitted, tmp_path):
    like = "--calibrator", fitted.folder, "--trials", 3, "--device", "cpu", "--judge", "match"
    done = flowtrust("fit", fitted.rows, "--out", tmp_path / "out", *like, "--ray")
    assert done.status == 0
    assert done.out.splitlines()[:3] == fitted.report.splitlines()[:3]


def test_a_workers_fault_arrives_as_its_sentence(ray):
    with pytest.raises(FlowtrustError, match=r"^Can't load the model '\./no/such/folder'"):
        list(
            Workers("cpu", "local")
            .extractor(Recipe("./no/such/folder"))
            .extract([Example("Q", ("C",))])
        )


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("score f --ray", "score f --ray=local"),
        ("score --ray f --out o", "score --ray=local f --out o"),
        ("score f --ray head:6379", "score f --ray head:6379"),
        ("score f --ray auto", "score f --ray auto"),
    ],
)
def test_the_address_is_optional(given, meant):
    assert with_ray_address(given.split()) == meant.split()
