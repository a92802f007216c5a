"""The hooks in conftest.py, in a pytest subprocess."""

import shutil
import subprocess
import sys

import pytest

from ringspec.io.files import ROOT


@pytest.mark.parametrize(
    ("file", "old", "new", "notebook"),
    [
        ("data/theory/edgb_polar_fits.csv", "-0.0140594", "-0.0141594", "01"),
        (
            "data/analyses/gw250114-hl.toml",
            "adopted_times = [14, 14.5]",
            "adopted_times = [13.5, 14]",
            "07",
        ),
    ],
)
def test_nbval_detects_changed_result(tmp_path, monkeypatch, file, old, new, notebook):
    for directory in ("src", "helpers", "notebooks", "data", "tests/support"):
        shutil.copytree(
            ROOT / directory, tmp_path / directory, ignore=shutil.ignore_patterns("*.hdf5")
        )
    for name in ("conftest.py", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / file).write_text((ROOT / file).read_text().replace(old, new))
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}/src:{tmp_path}/helpers")
    monkeypatch.setenv("RINGSPEC_OUT", str(tmp_path / "out"))
    monkeypatch.setenv("RINGSPEC_DATA", str(tmp_path))
    (path,) = (tmp_path / "notebooks").glob(f"{notebook}_*.ipynb")
    command = [sys.executable, "-m", "pytest", "-x", "--nbval", "--nbval-current-env", path]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 1
    assert "Cell outputs differ" in run.stdout


def test_no_skips_exempts_only_optional_files_and_xfails(tmp_path, monkeypatch):
    shutil.copy(ROOT / "conftest.py", tmp_path)
    (tmp_path / "present").touch()
    (tmp_path / "test_example.py").write_text(
        "import pytest\n"
        "from support.data_files import require_optional_file\n"
        "def test_absent(): require_optional_file('absent')\n"
        "def test_present(): require_optional_file('present')\n"
        "def test_other(): pytest.skip('needs the strain')\n"
        "@pytest.mark.xfail(strict=True)\n"
        "def test_miss(): assert False\n"
    )
    monkeypatch.setenv("RINGSPEC_DATA", str(tmp_path))
    command = [sys.executable, "-m", "pytest", "-v", "--no-skips", f"-opythonpath='{ROOT}/tests'"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    for outcome in ("absent SKIPPED", "present PASSED", "other FAILED", "miss XFAIL"):
        assert f"test_{outcome}" in output
