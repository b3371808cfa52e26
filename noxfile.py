"""`uv run nox`: lint, types, import rules, and each member's tests in a session of its own."""

import os
import subprocess
import sys
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import nox
import nox.registry

# `uv run` has already built the workspace's environment; a copy of torch per session adds nothing.
nox.options.default_venv_backend = "none"
nox.options.sessions = ["everything"]

MEMBERS = sorted(path.parent for path in Path().glob("[ap]*/*/pyproject.toml"))

NOT_IN_EVERYTHING = "everything", "tests", "integrations"


def tool(session: nox.Session, name: str, *arguments: str | Path) -> None:
    session.run(Path(sys.executable).with_name(name), *arguments)


@nox.session
def everything(session: nox.Session) -> None:
    """All the other sessions, two at a time and the longest first."""
    longest = [
        "installs",
        "tests(across)",
        "tests(flowtrust)",
        "tests(serve)",
        "browser",
        "tests(repro)",
        "types",
        "quantised",
        "tests(flow-attrib)",
    ]
    others = [f"tests({member.name})" for member in MEMBERS]
    others += [name for name in nox.registry.get() if name not in NOT_IN_EVERYTHING]
    names = list(dict.fromkeys(longest + others))
    # Idle threads must sleep, or each session's would spin on the other's core.
    variables = os.environ | {"OMP_WAIT_POLICY": "PASSIVE"}
    # Two sessions fill two cores, so only those that test the threaded kernels get more threads.
    threaded = "installs", "tests(flow-attrib)", "tests(emergence)"

    def passes(name: str) -> bool:
        line = [sys.executable, "-m", "nox", "-s", name, "--", *session.posargs]
        own = variables if name in threaded else variables | {"OMP_NUM_THREADS": "1"}
        done = subprocess.run(line, env=own, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        print(done.stdout.decode(errors="replace"), end="", flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(2) as pool:
        outcomes = zip(names, pool.map(passes, names), strict=True)
        if failed := [name for name, passed in outcomes if not passed]:
            session.error(f"Failed: {', '.join(failed)}")


@nox.session
def lint(session: nox.Session) -> None:
    tool(session, "ruff", "check")
    tool(session, "ruff", "format", "--check")


@nox.session
def types(session: nox.Session) -> None:
    tool(session, "mypy", "noxfile.py", *(member / "src" for member in MEMBERS))


@nox.session
def imports(session: nox.Session) -> None:
    tool(session, "lint-imports")


@nox.session
@nox.parametrize("folder", [*MEMBERS, Path()], ids=[*(member.name for member in MEMBERS), "across"])
def tests(session: nox.Session, folder: Path) -> None:
    # pytest heeds only its last -m, so a choice of markers on the command line is merged in.
    parser = ArgumentParser()
    parser.add_argument("-m", dest="markers", action="append", default=[])
    chosen, others = parser.parse_known_args(session.posargs)
    apart = ["not browser", "not installs", "not integrations", "not quantised"]
    markers = " and ".join(f"({one})" for one in [*apart, *chosen.markers])
    tool(session, "pytest", "-q", "-m", markers, folder / "tests", *others)


@nox.session
def browser(session: nox.Session) -> None:
    """The demo and the labelling page, in a real browser."""
    tool(
        session,
        "pytest",
        "-q",
        "-m",
        "browser",
        "apps/demo/tests",
        "apps/flowtrust/tests",
        *session.posargs,
    )


@nox.session
def quantised(session: nox.Session) -> None:
    """Models that bitsandbytes and torchao quantised. Only this session sees those libraries."""
    with TemporaryDirectory() as folder:
        install = "uv", "pip", "install", "--no-deps", "--compile-bytecode", "--group=quantisers"
        session.run(*install, "--target", folder)
        session.env["PYTHONPATH"] = folder
        tool(
            session, "pytest", "-q", "-m", "quantised", "tests/test_quantised.py", *session.posargs
        )


@nox.session
def integrations(session: nox.Session) -> None:
    """LiteLLM, promptfoo, and other tools' prompts. Slow to install, so it runs only by name."""
    folder, python = session.cache_dir.resolve() / "integrations", "--python"
    session.run("uv", "venv", "--allow-existing", python, sys.executable, folder)
    session.run("uv", "pip", "install", python, folder, "litellm[proxy]~=1.108")
    prompts = "haystack-ai~=3.4", "open-webui~=0.12.4"  # only their text is read
    session.run("uv", "pip", "install", python, folder, "--no-deps", *prompts)
    quiet = "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"
    session.run("npm", "install", "--prefix", folder, *quiet, "promptfoo@0.126.0")
    session.env["FLOWTRUST_INTEGRATIONS"] = str(folder)
    tool(session, "pytest", "-q", "-m", "integrations", "apps/serve/tests", *session.posargs)


@nox.session
def installs(session: nox.Session) -> None:
    """Every wheel, in an empty environment outside the checkout."""
    tool(session, "pytest", "-q", "-m", "installs", "tests/test_installs.py", *session.posargs)
