"""Every command in the README and the manual that uses test_data/ runs."""

import os
import re
import subprocess
import sys

import pytest

from helpers import ROOT, RVKIT, TEST_DATA

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return [block for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL) if "test_data/" in block]


def run(script, folder):
    (folder / "test_data").symlink_to(TEST_DATA)
    path = os.path.dirname(RVKIT) + os.pathsep + os.environ["PATH"]
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script], cwd=folder, env=os.environ | {"PATH": path}, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_pages_commands(page, tmp_path):
    # The README's set-up steps have made the environment that this test runs in.
    run(re.sub(r"python3 -m venv .* && \.venv/bin/", "", "".join(blocks(page))), tmp_path)


def test_the_python_examples(tmp_path):
    (tmp_path / "examples.py").write_text(
        "".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL))
    )
    run(f"{sys.executable} examples.py", tmp_path)


@pytest.mark.parametrize(
    "command", ["simulate", "rare", "rfa", "rfa-fast", "predict", "covira weights", "covira score"]
)
def test_the_example_in_each_help(command, tmp_path):
    text = subprocess.check_output([RVKIT, *command.split(), "--help"], text=True)
    assert max(map(len, text.splitlines())) <= 80
    run(
        "rvkit rfa -i test_data/landscape.tsv -d details\n" * (command == "predict") + text.split("Example:")[1],
        tmp_path,
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
