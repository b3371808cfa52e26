"""`uv run nox`: lint, types, import rules, and each member's tests in a session of its own."""

import sys
from pathlib import Path

import nox

# `uv run` has already built the workspace's environment; a copy of torch per session adds nothing.
nox.options.default_venv_backend = "none"

MEMBERS = sorted(path.parent for path in Path().glob("[ap]*/*/pyproject.toml"))


def tool(session: nox.Session, name: str, *arguments: str | Path) -> None:
    session.run(Path(sys.executable).with_name(name), *arguments)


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
    tool(session, "pytest", "-q", folder / "tests", *session.posargs)
