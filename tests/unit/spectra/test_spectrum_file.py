"""Saving and loading a spectrum."""

import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest
from support.data_files import FILES_DIRECTORY

import ringspec as rs
from ringspec.errors import InputError
from ringspec.spectra import spectrum_file
from ringspec.spectra.spectrum_file import SHIPPED_DIRECTORY


def test_missing_group_is_reported_as_damage(merger_spectrum, tmp_path):
    merger_spectrum.save(tmp_path / "s.h5")
    with h5py.File(tmp_path / "s.h5", "a") as file:
        del file["fits/0000/samples"]
    with pytest.raises(rs.InputError, match="damaged"):
        rs.load(tmp_path / "s.h5")


def test_file_open_in_another_process_is_not_reported_as_damaged(merger_spectrum, tmp_path):
    merger_spectrum.save(tmp_path / "s.h5")
    program = "import h5py, sys; file = h5py.File(sys.argv[1], 'a'); print(flush=True); input()"
    command = [sys.executable, "-c", program, tmp_path / "s.h5"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        with pytest.raises(rs.InputError, match="another process has it open"):
            rs.load(tmp_path / "s.h5")
        process.communicate(b"\n")


@pytest.mark.parametrize("name", ["one_mode", "overtone", "gw150914"])
def test_save_and_load_round_trip(tmp_path, name):
    old = rs.load(SHIPPED_DIRECTORY / f"{name}.h5")
    old.save(tmp_path / "copy.h5")
    new = rs.load(tmp_path / "copy.h5")
    assert [fit.summary() for fit in new.fits] == [fit.summary() for fit in old.fits]
    assert (new.label, new.modes, new.adopted_times, new.provenance) == (
        old.label,
        old.modes,
        old.adopted_times,
        old.provenance,
    )
    np.testing.assert_array_equal(new.remnant.imr.quantiles, old.remnant.imr.quantiles)


def test_newer_or_truncated_file_raises(cli, tmp_path):
    path = shutil.copy(FILES_DIRECTORY / "format1.h5", tmp_path / "s.h5")
    with h5py.File(path, "r+") as file:
        file.attrs["version"] = spectrum_file.VERSION + 1
    assert "upgrade ringspec" in cli.run_expecting_error("infer", path)
    path.write_bytes(path.read_bytes()[:5000])
    assert "truncated" in cli.run_expecting_error("infer", path)
    with pytest.raises(InputError):
        rs.load(path)


def test_interrupted_save_keeps_old_file(tmp_path, one_mode_spectrum, monkeypatch):
    path = shutil.copy(FILES_DIRECTORY / "format1.h5", tmp_path / "s.h5")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(spectrum_file, "_write_fit", interrupt)
    with pytest.raises(KeyboardInterrupt):
        one_mode_spectrum.save(path)
    assert path.read_bytes() == (FILES_DIRECTORY / "format1.h5").read_bytes()
    assert list(tmp_path.iterdir()) == [path]
