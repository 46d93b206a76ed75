"""How many cores and how much memory this process may use."""

import os
import sys
from pathlib import Path

MOST_DEFAULT_JOBS = 8
ALLOCATIONS = ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "NSLOTS", "NCPUS", "LSB_DJOB_NUMPROC")


def default_jobs() -> int:
    """The batch scheduler's allocation, else the usable cores up to a polite limit."""
    for name in ALLOCATIONS:
        if (value := os.environ.get(name, "")).isdigit() and int(value) > 0:
            return int(value)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_DEFAULT_JOBS)


def memory() -> float:
    """Bytes, by the tightest of the hardware, `ulimit -v`, a container and a Slurm allocation."""
    if sys.platform == "win32":
        return float("inf")
    import resource

    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), resource.getrlimit(resource.RLIMIT_AS)[0]]
    container = Path("/sys/fs/cgroup/memory.max")
    if os.access(container, os.R_OK) and (text := container.read_text().strip()).isdigit():
        limits.append(int(text))
    if (megabytes := os.environ.get("SLURM_MEM_PER_NODE", "")).isdigit():
        limits.append(int(megabytes) << 20)
    return min(limit for limit in limits if limit > 0)
