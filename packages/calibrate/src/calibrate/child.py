"""Call a function in a new interpreter, to keep the libraries it loads out of this process.

`multiprocessing` does not suit: a forked child inherits the libraries that are already loaded, and
a spawned one imports the user's main script again, along with whatever that imports.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar, cast

Result = TypeVar("Result")

_PROGRAM = "import sys; from calibrate.child import answer; answer(sys.argv[1])"
# Files rather than pipes, because a library may print to the child's output.
_CALL, _REPLY = "call.pickle", "reply.pickle"


def call_in_child(function: Callable[..., Result], *arguments: object) -> Result:
    """Return `function(*arguments)`, for a function that can be imported by its name.

    An ImportError or ValueError is raised again here. Any other failure, a crash included, raises
    ChildProcessError with the end of the child's error output.
    """
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
        "OMP_NUM_THREADS": "1",  # scikit-learn has an OpenMP runtime too; neither starts threads
    }
    with TemporaryDirectory() as folder:
        Path(folder, _CALL).write_bytes(pickle.dumps((function, arguments)))
        # -P stops a file in the working directory from shadowing a library.
        command = [sys.executable, "-P", "-c", _PROGRAM, folder]
        child = subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True
        )
        if child.returncode:
            raise ChildProcessError(
                f"The child interpreter stopped with exit status {child.returncode}. "
                f"{child.stderr.decode(errors='replace')[-2000:]}".strip()
            )
        reply = pickle.loads(Path(folder, _REPLY).read_bytes())
    if isinstance(reply, Exception):
        raise reply
    return cast(Result, reply)


def answer(folder: str) -> None:
    """The child's side: make the call that is stored in `folder`, and store the reply there."""
    function, arguments = pickle.loads(Path(folder, _CALL).read_bytes())
    try:
        reply = function(*arguments)
    except (ImportError, ValueError) as error:
        # Unpickling a library's own error class would load that library in the parent.
        is_safe = type(error).__module__.partition(".")[0] in ("builtins", "calibrate")
        plain = ImportError if isinstance(error, ImportError) else ValueError
        reply = error if is_safe else plain(str(error))
    Path(folder, _REPLY).write_bytes(pickle.dumps(reply))
