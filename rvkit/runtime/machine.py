"""How many cores and how much memory this process may use."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

MOST_DEFAULT_JOBS = 8
ALLOCATIONS = ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "NSLOTS", "NCPUS", "LSB_DJOB_NUMPROC")
MEGABYTE = 1 << 20
OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")


def default_jobs() -> int:
    """The batch scheduler's allocation, else the usable cores up to a polite limit."""
    if allocated := _setting(*ALLOCATIONS):
        return allocated
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_DEFAULT_JOBS)


def memory() -> float:
    """Bytes, by the tightest of the hardware, `ulimit -v`, this job's cgroups and a Slurm allocation."""
    if sys.platform == "win32":
        return float("inf")
    import resource

    slurm_cores = _setting("SLURM_CPUS_ON_NODE", "SLURM_CPUS_PER_TASK") or 1
    limits = [
        os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"),
        resource.getrlimit(resource.RLIMIT_AS)[0],
        _setting("SLURM_MEM_PER_NODE") * MEGABYTE,
        _setting("SLURM_MEM_PER_CPU") * slurm_cores * MEGABYTE,
        *_cgroup_limits(),
    ]
    return min(limit for limit in limits if limit > 0)


def _setting(*names: str) -> int:
    """The first of these environment variables that is a positive number, or 0."""
    values = (os.environ.get(name, "") for name in names)
    return next((int(value) for value in values if value.isdecimal() and int(value) > 0), 0)


def _cgroup_limits() -> Iterator[int]:
    """Of this process's cgroup and those above it: Slurm limits the job, and runs each task further down."""
    for line in _text(OWN_CGROUPS).splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers:  # cgroup v2
            root, name = CGROUP_ROOT, "memory.max"
        elif "memory" in controllers.split(","):
            root, name = CGROUP_ROOT / "memory", "memory.limit_in_bytes"
        else:
            continue
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            if (limit := _text(root / folder / name).strip()).isdecimal():
                yield int(limit)


def _text(path: Path) -> str:
    return path.read_text() if os.access(path, os.R_OK) else ""
