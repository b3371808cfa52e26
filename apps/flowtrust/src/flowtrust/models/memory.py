"""How much more memory this process can have."""

import sys
from contextlib import suppress
from pathlib import Path

import psutil

# A container's limit and use, and the line of its `memory.stat` for cache that can be given up.
_CGROUP = Path("/sys/fs/cgroup")
_CONTAINER_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes", "total_inactive_file"),
)


def free_memory() -> int:
    """The least of what the system, a container's limit and the process's own limits leave."""
    rooms = [psutil.virtual_memory().available + psutil.swap_memory().free]
    if sys.platform == "linux":
        for limit, used, cache in _CONTAINER_FILES:
            with suppress(OSError, ValueError, KeyError):  # not there, or "max" for no limit
                room = int((_CGROUP / limit).read_text()) - int((_CGROUP / used).read_text())
                lines = (_CGROUP / limit).with_name("memory.stat").read_text().splitlines()
                rooms.append(room + int(dict(map(str.split, lines))[cache]))
        process = psutil.Process()
        held = process.memory_info()
        for kind, size in (psutil.RLIMIT_DATA, held.data), (psutil.RLIMIT_AS, held.vms):
            if (most := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                rooms.append(most - size)
    return max(0, min(rooms))
