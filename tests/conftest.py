"""The apps' tiny random models, for the tests that cross members."""

import runpy
from pathlib import Path

_SHARED = runpy.run_path(str(Path(__file__).parent.parent / "apps" / "conftest.py"))
tiny, command = _SHARED["tiny"], _SHARED["command"]
pytest_runtest_setup = _SHARED["pytest_runtest_setup"]
