"""The scripts in completions/ are Click's own, and work in their shells."""

import os
import shutil
import subprocess

import pytest

from helpers import ROOT, RVKIT, rvkit

SCRIPTS = {
    "bash": 'source "$0"; COMP_WORDS=(rvkit rare --scoring rel); COMP_CWORD=3; '
    "_rvkit_completion rvkit; echo ${COMPREPLY[@]}",
    "zsh": 'compdef() {}; compadd() { echo $completions }; source "$0"; '
    "words=(rvkit rare --scoring rel); CURRENT=4; _rvkit_completion",
    "fish": 'source $argv[1]; complete -C "rvkit rare --scoring rel"',
}


@pytest.mark.parametrize("shell", SCRIPTS)
def test_completions_have_not_drifted(shell):
    generated = rvkit(env=os.environ | {"_RVKIT_COMPLETE": f"{shell}_source"}).stdout
    assert (ROOT / f"completions/rvkit.{shell}").read_text() == generated, "docs/code.md says how to make them"


@pytest.mark.parametrize("shell", SCRIPTS)
def test_completions_work(shell):
    command = [
        shutil.which(shell) or pytest.skip(f"needs {shell}"),
        "-c",
        SCRIPTS[shell],
        ROOT / f"completions/rvkit.{shell}",
    ]
    path = os.path.dirname(RVKIT) + os.pathsep + os.environ["PATH"]
    assert subprocess.check_output(command, text=True, env=os.environ | {"PATH": path}).split() == [
        "relief",
        "relief-bin",
    ]
