import os
import subprocess
import sys


def test_no_folder_need_be_writable():
    # numba may then cache only in the one folder, which can't be made.
    settings = os.environ | {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": f"{os.devnull}/cache",
    }
    code = "import emergence, numpy; print(*emergence.auto_emergence(numpy.ones((1, 2, 2))).order)"
    done = subprocess.run(
        [sys.executable, "-c", code], env=settings, capture_output=True, text=True
    )
    assert done.stdout.split() == ["2", "1"], done.stderr
