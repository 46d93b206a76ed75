"""What a cluster's job may use, and its compile cache."""

import os

import pytest

from rvkit.runtime import machine

from helpers import TEST_DATA, rvkit, write


def test_the_schedulers_allocation_sets_the_jobs(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "24")
    assert machine.default_jobs() == 24


def test_slurms_memory_per_core(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "100")
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "3")
    assert machine.memory() == 300 << 20


@pytest.mark.parametrize(
    ("line", "limit"),
    [("0::/slurm/job_7/task_0", "slurm/job_7/memory.max"), ("4:memory:/job_7", "memory/job_7/memory.limit_in_bytes")],
)
def test_the_jobs_own_cgroup(line, limit, tmp_path, monkeypatch):
    (tmp_path / limit).parent.mkdir(parents=True)
    write(tmp_path / limit, "123456789")
    write(tmp_path / "memory.max", "max")
    monkeypatch.setattr(machine, "OWN_CGROUPS", write(tmp_path / "cgroup", "7:cpu:/", line))
    monkeypatch.setattr(machine, "CGROUP_ROOT", tmp_path)
    assert machine.memory() == 123456789


def test_each_type_of_processor_has_cache_files_of_its_own(tmp_path):
    def cache_after(**settings):
        flags = "-i", TEST_DATA / "landscape.tsv", "--order", 1, "--link", "none", "--lambda", 0
        rvkit("rfa", *flags, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), **settings})
        return {path: path.read_bytes() for path in tmp_path.rglob("*.nb?")}

    own, both = cache_after(), cache_after(NUMBA_CPU_NAME="generic")
    assert own and len(both) == 2 * len(own) and own.items() <= both.items()
