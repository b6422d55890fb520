"""What the machine, and the control group that this process is in, can give."""

import math
import os
from collections.abc import Iterator

_CGROUP_ROOT = "/sys/fs/cgroup"


def _read(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def _cgroup_folders(controller: str) -> Iterator[str]:
    """The folders of this process's group and its ancestors, in cgroup version 1 or 2."""
    for line in _read("/proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            parts = [part for part in path.split("/") if part]
            for depth in range(len(parts) + 1):
                yield os.path.join(_CGROUP_ROOT, controllers, *parts[:depth])


def _first_number(folder: str, *names: str) -> int | None:
    for name in names:
        words = _read(f"{folder}/{name}").split()
        if words and words[0].isdigit():
            return int(words[0])
    return None


def _field(text: str, name: str) -> int:
    return next((int(line.split()[1]) for line in text.splitlines() if line.startswith(name)), 0)


def _memory_limits() -> Iterator[tuple[str, int]]:
    for folder in _cgroup_folders("memory"):
        if limit := _first_number(folder, "memory.max", "memory.limit_in_bytes"):
            yield folder, limit


def total_memory() -> int:
    """The smaller of the machine's memory and the group's limit, in bytes."""
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *(limit for _, limit in _memory_limits())])


def available_memory() -> int:
    """The bytes that could be allocated now without swapping or being killed."""
    room = [1024 * _field(_read("/proc/meminfo"), "MemAvailable:") or total_memory()]
    for folder, limit in _memory_limits():
        usage = _read(f"{folder}/memory.stat")
        room.append(limit - (_field(usage, "anon ") or _field(usage, "total_rss ")))
    return max(0, min(room))


def usable_cpus() -> int:
    """The CPUs that this process may run on, or as many as its group's quota pays for."""
    counts = [len(os.sched_getaffinity(0))]
    for folder in _cgroup_folders("cpu"):
        if quota := _first_number(folder, "cpu.max", "cpu.cfs_quota_us"):
            period = (_read(f"{folder}/cpu.max") or _read(f"{folder}/cpu.cfs_period_us")).split()[-1]
            counts.append(math.ceil(quota / int(period)))
    return min(counts)


def temporary_folder_on_disk() -> str:
    """A writable folder for spill files that is not itself held in memory, if there is one."""
    in_memory = {
        line.split()[2]
        for line in _read("/proc/self/mountinfo").splitlines()
        if " - tmpfs " in line or " - ramfs " in line
    }
    for folder in (
        os.environ.get("TMPDIR"),
        "/var/tmp",
        "/tmp",
        os.path.expanduser("~/.cache"),
        os.path.expanduser("~"),
    ):
        if folder and os.access(folder, os.W_OK | os.X_OK):
            device = os.stat(folder).st_dev
            if f"{os.major(device)}:{os.minor(device)}" not in in_memory:
                return os.path.abspath(folder)
    return "/var/tmp"
