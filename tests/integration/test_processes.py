"""Behaviour that needs a new process: signals, resource limits and imports."""

import os
import resource
import signal
import subprocess
import sys
import time

import pytest

import ringspec as rs

WRITE_PROGRAM = """
import os, signal, sys, weakref
import ringspec as rs
from ringspec import cli
from ringspec.spectra import spectrum_file

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits SIG_IGN

class Temporary:
    pass

def write_fit(group, fit, original=spectrum_file._write_fit):
    # Python discards an exception that is raised in a finaliser, as in h5py's.
    weakref.finalize(Temporary(), lambda: (os.kill(os.getpid(), int(sys.argv[2])), sum(range(9))))
    original(group, fit)

spectrum_file._write_fit = write_fit
rs.scan = lambda *arguments, **keys: rs.load("gw150914")
sys.exit(cli.main(["scan", "gw150914", "--out", sys.argv[1]]))
"""
TIMEOUT_S = 60
# A notebook that writes a file named after its process ID, and then blocks.
ENDLESS_NOTEBOOK = """# ---
# jupyter:
#   ringspec: {reads: '', writes: ''}
# ---

# %% tags=["parameters"]
analysis = out = None

# %%
import os, pathlib, time
pathlib.Path(out, f"{os.getpid()}.pid").touch()
time.sleep(3600)
"""
REPRODUCE_PROGRAM = """
import pathlib
from ringspec.io.interrupts import exit_on_signals
from ringspec.runner import reproduce
reproduce.PAPER = [reproduce.Notebook(pathlib.Path("endless.py"))]
with exit_on_signals():
    list(reproduce.reproduce("gw250114-hl", pathlib.Path("out")))
"""


def run_write(path, signal_number=0, max_bytes=resource.RLIM_INFINITY):
    """Write a spectrum in a subprocess that signals itself, under a limit on the file's size."""
    return subprocess.run(
        [sys.executable, "-B", "-c", WRITE_PROGRAM, path, str(signal_number)],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, max_bytes)),
    )


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"signal_number": signal.SIGINT}, 130),
        ({"signal_number": signal.SIGTERM}, 143),
        ({"max_bytes": 10_000}, 1),
    ],
    ids=["SIGINT", "SIGTERM", "full disk"],
)
def test_interrupted_write_keeps_old_file(merger_spectrum, tmp_path, options, status):
    merger_spectrum.save(tmp_path / "s.h5")
    process = run_write(tmp_path / "s.h5", **options)
    assert process.returncode == status and len(process.stderr.splitlines()) <= 1
    assert (
        len(list(tmp_path.iterdir())) == 1
        and rs.load(tmp_path / "s.h5").label == merger_spectrum.label
    )


def test_terminated_run_removes_partial_directory_and_kernel(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("RINGSPEC_DATA", str(tmp_path))
    (tmp_path / "endless.py").write_text(ENDLESS_NOTEBOOK)
    output_path = tmp_path / "out"
    stale = output_path / ".partial-of-a-killed-run"
    (stale / "spectra").mkdir(parents=True)
    run = subprocess.Popen([sys.executable, "-c", REPRODUCE_PROGRAM], cwd=tmp_path)
    try:
        deadline = time.monotonic() + TIMEOUT_S
        while not list(output_path.glob(".partial-*/*.pid")):
            assert run.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        (marker,) = output_path.glob(".partial-*/*.pid")
        run.terminate()
        assert run.wait(TIMEOUT_S) == 128 + signal.SIGTERM
    finally:
        run.kill()
    assert not list(output_path.glob(".partial-*"))
    assert capfd.readouterr().err == ""
    with pytest.raises(ProcessLookupError):
        os.kill(int(marker.stem), 0)  # signal 0 only asks whether it exists


@pytest.mark.parametrize(
    ("statement", "excluded_modules"),
    [
        ("import ringspec; status = 0", "numpy pydantic"),
        (
            "from ringspec import cli; status = cli.main(['infer', 'gw250114'])",
            "gwpy lal pyRing qnm matplotlib pandas",
        ),
    ],
)
def test_heavy_modules_are_imported_lazily(statement, excluded_modules):
    loaded = f"sorted(set({excluded_modules.split()}) & set(sys.modules))"
    program = f"import sys; {statement}; print(status, {loaded})"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).endswith("0 []\n")
