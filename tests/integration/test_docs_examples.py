"""The code blocks of the current manual and of the released one run.

A block after `<!-- file: NAME -->` is saved under that name. Every other block runs in its own
directory, with a loopback server for GWOSC. `make` runs with -n, since it would start these tests.
"""

import re
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from ringspec.config import load_analysis
from ringspec.io.files import DATA, ROOT, get_strain_directory
from ringspec.theories.builtin import load_theory

BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\n+)?```(\w+)\n(.*?)```", re.S)
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


class Block(NamedTuple):
    file: str  # the name under which it is saved, if it is a file
    language: str
    text: str


def read_examples(*pages):
    """Return the code blocks in these pages that are files or are executable."""
    blocks = [Block(*groups) for page in pages for groups in BLOCK.findall(page.read_text())]
    return [block for block in blocks if block.file or block.language in ("python", "sh")]


def make_cases(label, blocks, manual):
    """Pair each block with the manual whose file blocks it may read."""
    return [pytest.param(block, manual, id=f"{label}: {block.text[:30]}") for block in blocks]


CURRENT = read_examples(*PAGES)


RELEASED = read_examples(ROOT / "tests" / "files" / "released_examples.md")


# A released block that is still in the manual, word for word, is run once.
RELEASED_ONLY = [block for block in RELEASED if block not in CURRENT]


@pytest.fixture
def working_directory(tmp_path, monkeypatch, gw150914_analysis, raw_strain, gwosc_server):
    """A new working directory, with the shipped data and the strain that the examples name."""
    monkeypatch.chdir(tmp_path)
    Path("data").symlink_to(DATA)
    for event in ("GW150914", "GW190521"):
        for path in (get_strain_directory() / event).glob("?-?1_*"):
            Path(path.name).symlink_to(path)
    return tmp_path


@pytest.mark.parametrize(
    ("block", "manual"),
    make_cases("current", CURRENT, CURRENT) + make_cases("released", RELEASED_ONLY, RELEASED),
)
def test_example_runs(block, manual, working_directory, cli, monkeypatch):
    for other in manual:
        if other.file:
            Path(other.file).write_text(other.text)
    if block.file:
        load = load_analysis if block.language == "toml" else load_theory
        assert load(block.file).name
    elif block.language == "python":
        exec(block.text, {})
    else:
        for line in block.text.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            if program == "make":
                command = ["make", *arguments, "-n"]
                subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
            elif re.fullmatch(r"ringspec report GW\w+", line):
                monkeypatch.setenv("RINGSPEC_DATA", str(working_directory / "downloads"))
                assert Path(cli.run(*arguments).strip()).is_file()
            else:
                assert program == "ringspec"
                assert cli.run(*arguments)
