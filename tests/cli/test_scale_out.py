"""Jobs, shards, resumed scans and a real Dask cluster on loopback all give the same bytes."""

import contextlib
import json
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from bed_reader import to_bed

from rvkit.simulate.variants import rare_counts

from helpers import ROOT, RVKIT, TEST_DATA, numbers, rows, rvkit, write

N_SETS = 1500  # enough that a scan can be interrupted
EXAMPLE = "rare", "-i", TEST_DATA / "univariate.tsv", "--sets", TEST_DATA / "sets.tsv"


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    """The command, and its output on one core."""
    folder, rng = tmp_path_factory.mktemp("scan"), np.random.default_rng(0)
    counts = rare_counts(rng, 2000, 10 * N_SETS, 0.02)
    to_bed(folder / "c.bed", counts.T)
    cases = rng.random(2000) < 0.2 + 0.5 * (counts[:4].sum(axis=0) > 0)
    write(folder / "p", "IID Class age", *(f"iid{i + 1} {int(case)} {i % 50}" for i, case in enumerate(cases)))
    write(folder / "s", *(f"S{i // 10} sid{i + 1}" for i in range(len(counts))))
    command = (
        "rare",
        "-i",
        folder / "c.bed",
        "--phenotypes",
        folder / "p",
        "--covariates",
        "age",
        "--sets",
        folder / "s",
    )
    return command, rvkit(*command, "-j", 1)


def start(*arguments, program=RVKIT):
    return subprocess.Popen(
        [program, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )


def recorded(folder):
    return sum(part.read_text().count("\n") for part in folder.glob("scan/part-*"))


def wait_for(condition):
    for _ in range(12_000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


@contextlib.contextmanager
def dask_cluster(folder, n_workers):
    """The address of a scheduler on loopback, and its process and then its workers'."""
    distributed = pytest.importorskip("distributed")
    dask, file = Path(sys.executable).with_name("dask"), folder / "scheduler.json"
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file)
    with contextlib.ExitStack() as stack:
        lines = [("scheduler", "--port", 0), *[("worker", "--nthreads", 1, "--no-nanny")] * n_workers]
        processes = [stack.enter_context(start(*line, *local, program=dask)) for line in lines]
        for process in processes:
            stack.callback(process.kill)
        with distributed.Client(scheduler_file=str(file), timeout=60) as client:
            client.wait_for_workers(n_workers, timeout=60)
            address = client.scheduler.address
        yield address, processes


def test_the_planted_set_is_found_and_replicates(scan, tmp_path):
    command, done = scan
    assert [row["set"] for row, q in zip(rows(done), numbers(done, "q_value")) if q < 0.01] == ["S0"]
    assert "inflated" not in done.message
    (tmp_path / "bins").write_text(done.stdout)
    again = rows(rvkit(*command, "--start-bins", tmp_path / "bins", "--iterations", 0))[0]
    assert (again["set"], again["features"]) == ("S0", rows(done)[0]["features"]) and float(again["p_value"]) < 1e-6


def test_jobs_and_shards(scan, tmp_path):
    command, done = scan
    assert rvkit(*command, "-j", 2).stdout == done.stdout
    shards = [start(*command, "-j", 1, "-d", tmp_path, "--shard", f"{k}/3") for k in (1, 3)]
    assert [len(shard.communicate()[0].splitlines()) for shard in shards] == [1 + N_SETS // 3] * 2
    assert "--seed changed" in rvkit(*command, "-d", tmp_path, "--seed", 1, status=2).message
    joined = rvkit(*command, "-d", tmp_path)
    assert joined.stdout == done.stdout and f"Took {2 * N_SETS // 3:,} finished sets" in joined.message


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGKILL, -9), (signal.SIGTERM, 143), (signal.SIGINT, 130)])
def test_a_killed_scan_resumes(scan, tmp_path, sent, status):
    command, done = scan
    process = start(*command, "-j", 2, "-d", tmp_path, "-o", tmp_path / "out")
    wait_for(lambda: recorded(tmp_path) > 5)
    process.send_signal(sent)
    process.communicate(timeout=30)  # it returns only once the forks have gone too
    assert process.returncode == status and [path.name for path in tmp_path.iterdir()] == ["scan"]
    with next(tmp_path.glob("scan/part-*")).open("a") as part:
        part.write('{"set": "S2')
    resumed = rvkit(*command, "-d", tmp_path)
    assert resumed.stdout == done.stdout and "finished sets" in resumed.message


def test_checkpoint_format_version_1_opens(tmp_path):
    shutil.copytree(ROOT / "tests/stored/scan-1", tmp_path / "scan")
    stored = {row["set"]: row for row in map(json.loads, next(tmp_path.glob("scan/part-*")).read_text().splitlines())}
    for _ in range(2):  # the second run finds both versions' rows
        done = rvkit(*EXAMPLE, "-d", tmp_path)
        assert "3 sets came from the earlier test" in done.message and len(rows(done)) == 5
        for row in (row for row in rows(done) if row["set"] in stored):
            kept = row.keys() & stored[row["set"]].keys()
            assert len(kept) == 16 and all(row[name] == stored[row["set"]][name] for name in kept)
            assert row["p_interaction"] == row["p_epistasis"] == "NA"


def test_checkpoint_format_version_2_opens(tmp_path):
    shutil.copytree(ROOT / "tests/stored/scan-2", tmp_path / "scan")
    done = rvkit(*EXAMPLE, "-d", tmp_path)
    assert "Took 3 finished sets" in done.message and "earlier test" not in done.message and len(rows(done)) == 5
    assert [row["variant"] for row in rows(tmp_path / "variants.tsv")] == rows(done)[0]["features"].split(",")


def test_a_full_disk_names_the_checkpoint(scan, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    done = rvkit(*scan[0], "-d", tmp_path, status=1, preexec_fn=limit)
    assert f"cannot write {tmp_path}/scan/part-" in done.message and len(done.stderr.splitlines()) == 1
    assert rvkit(*scan[0], "-d", tmp_path).stdout == scan[1].stdout


@pytest.mark.parametrize(("victim", "cause"), [(0, "scheduler"), (1, "last worker")])
def test_a_lost_cluster_is_one_sentence_with_its_address(scan, tmp_path, victim, cause):
    with dask_cluster(tmp_path, 1) as (address, processes):
        arguments = [RVKIT, *map(str, scan[0]), "--scheduler", address, "-d", tmp_path / "d"]
        running = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        wait_for(lambda: recorded(tmp_path / "d") > 0)
        processes[victim].kill()
        message = running.communicate(timeout=120)[1]
    assert running.returncode == 1 and address in message and cause in message and message.count("\n") == 1, message


def test_dask_also_with_a_worker_killed(scan, tmp_path):
    command, done = scan
    with dask_cluster(tmp_path, 2) as (address, processes):
        cluster = "--scheduler", address
        assert rvkit(*command, *cluster).stdout == done.stdout
        fit = "rfa", "-i", TEST_DATA / "landscape.tsv", "--bootstrap", 10
        assert rvkit(*fit, *cluster).stdout == rvkit(*fit, "-j", 1).stdout

        running = start(*command, *cluster, "-d", tmp_path / "d")
        wait_for(lambda: recorded(tmp_path / "d") > 5)
        processes[1].kill()
        assert recorded(tmp_path / "d") < N_SETS
        assert running.communicate(timeout=120)[0] == done.stdout
