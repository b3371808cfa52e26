"""Each wheel works alone in an empty environment, and each command works outside the checkout."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tomllib
from importlib.metadata import distributions
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest

pytestmark = [pytest.mark.installs, pytest.mark.real]

ROOT = Path(__file__).parent.parent
LIBRARIES = sorted(path.parent.name for path in ROOT.glob("packages/*/pyproject.toml"))
NEED_TORCH = {"flow-attrib", "relevance-shapley", "verifier"}
SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION, DAM = "When was the Vell dam finished?", "The Vell dam was finished in 1962."


class Machine:
    """A user's folder, with a repository of the working tree, its wheels, and one environment.

    Each environment takes the last one's path. So compiled bytecode and kernels, which are kept
    outside it, serve again wherever their source is the same.
    """

    def __init__(self, home):
        self.home, self.repository, self.programs = home, home / "repository", home / "env/bin"
        mine = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "VIRTUAL_ENV")
        self.variables = {name: value for name, value in os.environ.items() if name not in mine}
        self.variables |= {
            "PYTHONPYCACHEPREFIX": str(home / "bytecode"),
            "NUMBA_CACHE_DIR": str(home / "kernels"),
            "VIRTUAL_ENV": str(home / "env"),
        }
        listed = self.run("git", "-C", ROOT, "ls-files", "-coz", "--exclude-standard")
        for file in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
            (self.repository / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / file, self.repository / file)
        git = "git", "-C", self.repository, "-c", "user.name=Test", "-c", "user.email=test@test"
        for step in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "The working tree"]:
            self.run(*git, *step)
        self.run("uv", "build", "--all-packages", "--wheel", "--directory", self.repository)

        # The workspace's versions, which uv has cached, and so also its build of torch.
        others = [one for one in distributions() if not one.name.startswith("flowtrust")]
        (home / "others.txt").write_text("".join(f"{o.name}=={o.version}\n" for o in others))
        # With these, no name of ours is ever looked up in an index.
        wheels = [f"{w.name.split('-')[0]} @ {w.as_uri()}\n" for w in home.glob("*/dist/*.whl")]
        (home / "ours.txt").write_text("".join(wheels))

    def run(self, *line):
        done = subprocess.run(
            line, cwd=self.home, env=self.variables, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def install(self, member, source):
        """Installs one member in a new environment, and gives the names of all that it then has."""
        if source == "git":
            # Offline, uv can find our names only in the repository, and the others in its cache.
            wanted = "--offline", f"git+{self.repository.as_uri()}#subdirectory={member}"
        else:
            project = tomllib.loads((ROOT / member / "pyproject.toml").read_text())["project"]
            wanted = "--constraints", "ours.txt", project["name"]
        self.run("uv", "venv", "--clear", "--python", sys.executable, "env")
        self.run("uv", "pip", "install", "--constraints", "others.txt", *wanted)

        [site] = self.home.glob("env/lib/*/site-packages")
        installed = {one.name: one for one in distributions(path=[str(site)])}
        for name in filter(lambda name: name.startswith("flowtrust"), installed):
            origin = json.loads(installed[name].read_text("direct_url.json"))
            assert origin["url"].startswith(self.home.as_uri())
            assert ("vcs_info" in origin) == (source == "git")
            for file in installed[name].files:
                os.utime(file.locate(), (0, 0))  # or each new build would compile its kernels again
        source_folder = self.repository / member / "src"
        for file in filter(Path.is_file, source_folder.rglob("*")):
            assert (site / file.relative_to(source_folder)).read_bytes() == file.read_bytes()
        return set(installed)

    def install_app(self, name):
        """Both ways give the same files, packages and commands, so one run can speak for both."""
        found = [
            (self.install(f"apps/{name}", source), set(self.programs.iterdir()))
            for source in ("wheel", "git")
        ]
        assert found[0] == found[1]


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    return Machine(tmp_path_factory.mktemp("home"))


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_library_runs_its_readme_alone(machine, library):
    names = machine.install(f"packages/{library}", "wheel")
    assert {name for name in names if name.startswith("flowtrust")} == {f"flowtrust-{library}"}
    assert ("torch" in names) == (library in NEED_TORCH)
    readme = (ROOT / "packages" / library / "README.md").read_text("utf-8")
    without_extras = readme.partition("With the extra")[0]
    code = "".join(re.findall(r"^```python\n(.*?)^```", without_extras, re.M | re.S))
    assert machine.run(machine.programs / "python", "-c", code)


def test_flowtrust_answers_with_a_shipped_calibrator(machine):
    machine.install_app("flowtrust")
    ask = "ask", "--model", SMALL, "--question", QUESTION, "--context", DAM
    printed = machine.run(machine.programs / "flowtrust", *ask, "--json", "--html", "report.html")
    verdict = json.loads(printed)
    assert ("1962" in verdict["answer"], verdict["calibrated"]) == (True, True)
    assert "1962" in verdict["evidence"][0]["text"]
    assert QUESTION in (machine.home / "report.html").read_text("utf-8")


def test_repro_redraws_the_results(machine):
    machine.install_app("repro")
    machine.run(machine.programs / "repro", "report", "--out", "docs")
    assert "AUROC" in (machine.home / "docs/tables/generated.md").read_text("utf-8")
    assert list(machine.home.glob("docs/tables/figures/*.png"))


def test_the_service_checks_an_answer(machine):
    machine.install_app("serve")
    line = machine.programs / "flowtrust-serve", "--port", "0", "--model", SMALL
    row = {"question": QUESTION, "context": [DAM], "answer": DAM.replace("1962", "1926")}
    with subprocess.Popen(
        line, cwd=machine.home, env=machine.variables, stderr=subprocess.PIPE, encoding="utf-8"
    ) as server:
        try:
            said = ""
            while "Ready." not in said:
                said += (more := server.stderr.readline())
                assert more, said
            call = re.search(r"http://[\d.:]+", said)[0] + "/v1/assess"
            with build_opener(ProxyHandler({})).open(call, json.dumps(row).encode()) as reply:
                verdict = json.load(reply)
        finally:
            server.terminate()
    assert (verdict["sentences"][0]["state"], verdict["calibrated"]) == ("contradicted", True)


def test_demo_serves_its_page_and_a_verdict(machine, tiny):
    machine.install_app("demo")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    models = "--model", tiny["model"], "--reranker", tiny["reranker"]
    models += "--verifier", tiny["verifier"]
    line = machine.programs / "demo", "--port", str(port), *models
    fetch, address = build_opener(ProxyHandler({})).open, f"http://127.0.0.1:{port}"
    with subprocess.Popen(
        line, cwd=machine.home, env=machine.variables, stderr=subprocess.PIPE, encoding="utf-8"
    ) as server:
        try:
            said = ""
            while "The models are loaded" not in said:
                said += (more := server.stderr.readline())
                assert more, said
            with fetch(address) as page:
                assert b"Flowtrust" in page.read()
            call = f"{address}/gradio_api/call/assess"
            body = json.dumps({"data": [QUESTION, [DAM], None, None]}).encode()
            with fetch(Request(call, body, {"Content-Type": "application/json"})) as queued:
                event = json.load(queued)["event_id"]
            with fetch(f"{call}/{event}") as events:
                [verdict] = json.loads(events.read().rpartition(b"data: ")[2])
        finally:
            server.kill()
    assert 0 < verdict["confidence"] < 1
