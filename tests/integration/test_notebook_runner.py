"""Notebook discovery and kernels."""

import shutil
import subprocess
import sys
import tempfile

import pytest

import ringspec as rs
from ringspec.io.files import ROOT
from ringspec.runner.notebook import Notebook


@pytest.mark.parametrize("name", ["x" * 95, "é" * 40], ids=["letters", "bytes"])
def test_notebook_runs_with_long_tmpdir(tmp_path, monkeypatch, name):
    (tmp_path / name).mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / name))
    monkeypatch.setattr(tempfile, "tempdir", None)
    (tmp_path / "sums.py").write_text("# %%\nprint(6 * 7)\n")
    assert Notebook(tmp_path / "sums.py").execute({}).cells[-1].outputs[0].text == "42\n"


def test_dead_kernel_raises_input_error(tmp_path):
    (tmp_path / "dies.py").write_text("# %%\nimport os\nos._exit(1)\n")
    with pytest.raises(rs.InputError, match="its kernel died"):
        Notebook(tmp_path / "dies.py").execute({})


def test_kernel_uses_ipc_transport(tmp_path):
    (tmp_path / "asks.py").write_text(
        "# %%\nimport ipykernel\nprint(ipykernel.get_connection_info(unpack=True)['transport'])\n"
    )
    assert Notebook(tmp_path / "asks.py").execute({}).cells[-1].outputs[0].text == "ipc\n"


def test_new_notebook_is_added_to_extras(tmp_path, monkeypatch):
    for directory in ("src", "notebooks"):
        shutil.copytree(ROOT / directory, tmp_path / directory)
    (tmp_path / "notebooks" / "99_new.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "src"))
    program = (
        "from ringspec.runner.notebook import *; print(EXTRAS[-1].path.stem, REPORT.path.stem)"
    )
    assert subprocess.check_output([sys.executable, "-c", program]) == b"99_new 19_report\n"
