"""What every command owes a pipeline: exit statuses, whole files, and a quick start."""

import gzip
import os
import resource
import shutil
import signal
import subprocess
import sys
import time

import pytest

import rvkit as package

from helpers import RVKIT, TEST_DATA, rvkit, summary, write

COMMANDS = {
    "rare": ("rare", "-i", TEST_DATA / "epistatic.tsv"),
    "rfa": ("rfa", "-i", TEST_DATA / "landscape.tsv", "--bootstrap", 10),
    "rfa-fast": ("rfa-fast", "-i", TEST_DATA / "landscape.tsv"),
    "covira": ("covira", "score", "-i", TEST_DATA / "votes.tsv"),
}
EACH = pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)


def imported(*arguments, **env):
    done = subprocess.run(
        [RVKIT, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | env | {"PYTHONPROFILEIMPORTTIME": "1"},
    )
    assert done.returncode == 0 and done.stdout
    return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_only_what_is_needed_is_imported():
    completing = {"_RVKIT_COMPLETE": "bash_complete", "COMP_WORDS": "rvkit rare --sc", "COMP_CWORD": "2"}
    assert "numpy" not in imported("--help") | imported("rfa", "--help") | imported(**completing)
    assert not {"numba", "pandas"} & (imported("simulate") | imported(*COMMANDS["covira"]))
    assert not {"matplotlib", "pandas"} & (imported(*COMMANDS["rare"]) | imported(*COMMANDS["rfa"]))


def test_python_dash_m():
    assert package.__version__ in subprocess.check_output([sys.executable, "-m", "rvkit", "--version"], text=True)


@EACH
def test_pipes_gzip_csv_and_jobs_give_the_same_table(command, tmp_path):
    done = rvkit(*command, "-j", 1)
    assert max(map(len, done.stderr.splitlines())) <= 80 and "\x1b" not in done.stderr
    at = command.index("-i") + 1
    piped = rvkit(*command[:at], "-", *command[at + 1 :], "-q", "-j", 2, input=command[at].read_text())
    assert (piped.stdout, piped.stderr) == (done.stdout, "")
    line = f'"$0" {" ".join(map(str, command[:at]))} <(gzip < {command[at]}) {" ".join(map(str, command[at + 1 :]))}'
    assert subprocess.check_output(["bash", "-c", line, RVKIT], text=True) == done.stdout
    assert rvkit(*command, "-o", tmp_path / "out.csv.gz", "-d", tmp_path / "new/folder").stdout == ""
    first = gzip.decompress((tmp_path / "out.csv.gz").read_bytes()).decode().splitlines()[0]
    assert first == done.stdout.splitlines()[0].replace("\t", ",")
    assert {"version", "command", "seed", "inputs", "settings"} <= set(summary(tmp_path / "new/folder"))


@EACH
def test_a_failed_run_leaves_files_as_they_were(command, tmp_path):
    at = command.index("-i") + 1
    lines = command[at].read_text().splitlines()
    broken = *command[:at], write(tmp_path / "in", *lines[:99], lines[99].rpartition("\t")[0], *lines[100:])
    old = write(tmp_path / "old", "precious")
    done = rvkit(*broken, "-o", old, "-d", tmp_path / "details", status=1)
    assert "line 100" in done.message and len(done.stderr.splitlines()) == 1
    assert "cannot write" in rvkit(*broken, "-o", tmp_path / "absent/out", status=2).message  # before the reading
    (tmp_path / "link").symlink_to(tmp_path / "in")
    assert "also an input" in rvkit(*broken, "-o", tmp_path / "link", status=2).message
    assert old.read_text() == "precious\n" and sorted(path.name for path in tmp_path.iterdir()) == ["in", "link", "old"]


def test_a_full_disk_publishes_nothing(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    old = write(tmp_path / "old", "precious")
    assert "cannot write" in rvkit(*COMMANDS["rfa-fast"], "-o", old, "-d", tmp_path, status=1, preexec_fn=limit).message
    assert old.read_text() == "precious\n" and list(tmp_path.iterdir()) == [old]
    if os.path.exists("/dev/full"):
        assert "No space left" in rvkit("simulate", "-o", "/dev/full", status=1).message


def test_a_closed_pipe_is_silent(tmp_path):
    line = 'set -o pipefail; "$0" simulate --instances 50000 -d "$1" | head -1'
    done = subprocess.run(["bash", "-c", line, RVKIT, tmp_path], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "") and (tmp_path / "bin.txt").exists()


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_signals(sent, status, tmp_path):
    flags = "--scoring", "relief", "--iterations", 10**7, "-o", tmp_path / "out", "-d", tmp_path / "d"
    process = subprocess.Popen([RVKIT, *map(str, (*COMMANDS["rare"], *flags))], stderr=subprocess.PIPE, text=True)
    while not (tmp_path / "d").exists():
        time.sleep(0.05)
    time.sleep(1)
    process.send_signal(sent)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == status and not list(tmp_path.iterdir())


def test_jobs_that_start_at_once_share_a_cold_cache(tmp_path):
    command, env = ([RVKIT, "rfa", "-i", TEST_DATA / "landscape.tsv"], os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})
    processes = [
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=env) for _ in range(8)
    ]
    outputs, errors = zip(*(process.communicate() for process in processes))
    warm = rvkit(*command[1:], env=env)
    assert set(outputs) == {warm.stdout} and "Compiling" in errors[0] and "Compiling" not in warm.message


@pytest.mark.parametrize("cache", ["nowhere", "full"])
def test_it_runs_without_a_cache(cache, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    shutil.copytree(package.__path__[0], tmp_path / "rvkit", ignore=shutil.ignore_patterns("__pycache__"))
    for module in list(tmp_path.rglob("__init__.py")) if cache == "nowhere" else ():
        module.with_name("__pycache__").touch()  # a file in the way stops even root
    env = {"PYTHONPATH": str(tmp_path), "HOME": os.devnull, "PATH": os.environ["PATH"], "PYTHONDONTWRITEBYTECODE": "1"}
    done = rvkit(*COMMANDS["rfa-fast"], env=env, preexec_fn=limit if cache == "full" else None)
    assert done.stdout == rvkit(*COMMANDS["rfa-fast"]).stdout and "Compiling" in done.message


def test_limits_are_refused_in_little_memory(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    options = {"status": 1, "preexec_fn": limit, "timeout": 60}
    assert "line longer than the limit" in rvkit("covira", "score", "-i", "/dev/zero", **options).message
    wide = write(tmp_path / "wide", *["0," * 1_000_000 + "0"] * 3)
    assert "limit of 1,000,000 columns" in rvkit("rare", "-i", wide, **options).message
    long = write(tmp_path / "long", "seq,y", *(f"{state * 300},{i}" for i, state in enumerate("ACDE")))
    assert "the limit is 1,000,000" in rvkit("rfa", "-i", long, "--order", 200, **options).message


@pytest.mark.parametrize(
    ("module", "arguments", "extra"),
    [
        ("skrebate", (*COMMANDS["rare"], "--scoring", "relief", "--engine", "skrebate"), "reference"),
        ("glmnet", (*COMMANDS["rfa-fast"], "--engine", "glmnet"), "reference"),
        ("distributed", (*COMMANDS["rfa"], "--scheduler", "tcp://127.0.0.1:1"), "cluster"),
    ],
)
def test_a_missing_extra_is_named(module, arguments, extra, tmp_path):
    write(tmp_path / f"{module}.py", "raise ImportError")
    message = rvkit(*arguments, status=2, env=os.environ | {"PYTHONPATH": str(tmp_path)}).message
    assert f"pip install '.[{extra}]'" in message
