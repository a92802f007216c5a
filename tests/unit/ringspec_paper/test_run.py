"""A run's stored spectra."""

from dataclasses import replace

import pytest
from support import simulated_strain

import ringspec as rs
from ringspec.config import (
    load_analysis,
)
from ringspec.errors import UnavailableError
from ringspec_paper.run import Run


@pytest.mark.parametrize(
    "changes", [{"conditioning.rate": 4096}, {"ranges.log10_amplitude": [-23, -19]}]
)
def test_explicit_value_does_not_match_different_resolved_default(tmp_path, monkeypatch, changes):
    monkeypatch.setenv("RINGSPEC_DATA", str(tmp_path))
    event = rs.inject(rs.merger(20), {"H1": "O4"}, snr=20, conditioning={"duration": 0.05})
    analysis = event.settings.analysis.with_changes({"start_times": [10]})
    Run(analysis, tmp_path).save_spectrum("stored", rs.scan(event, start_times=[10], size=20))
    assert Run(analysis, tmp_path).find_spectrum("stored")
    with pytest.raises(UnavailableError):
        Run(analysis.with_changes(changes), tmp_path).find_spectrum("stored")


def test_shipped_spectra_require_matching_settings(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("RINGSPEC_DATA", str(tmp_path))
    with_fewer_times = load_analysis().with_changes(
        {"start_times": [12, 13, 14], "adopted_times": [13]}
    )
    spectrum = Run(with_fewer_times, tmp_path).load_spectrum("one_mode")
    assert (list(spectrum.start_times), spectrum.adopted_times) == ([12, 13, 14], (13,))
    for changes in ({"conditioning.duration": 0.2}, {"start_times": [9, 14, 14.5]}, {"ra": 1.0}):
        with pytest.raises(UnavailableError):
            Run(load_analysis().with_changes(changes), tmp_path).find_spectrum("one_mode")
    assert "`make data`" in cli.run_expecting_error("reproduce", "--out", tmp_path, "--set", "ra=1")
    assert "`make data`" in cli.run_expecting_error("reproduce", "--out", tmp_path, "-p", "snr=20")


def test_stored_spectrum_is_invalidated_by_changed_strain(tmp_path):
    samples = simulated_strain.simulate_strain("H1")
    simulated_strain.write_gwosc(tmp_path / "h.hdf5", samples, "H1")
    run = Run(load_analysis(simulated_strain.write_analysis(tmp_path, {"H1": "h.hdf5"})), tmp_path)
    run.save_spectrum("mine", rs.scan(run.analysis))
    # This changes the file's hash, and not its samples.
    simulated_strain.write_gwosc(tmp_path / "h.hdf5", samples, "H1", quality=63)
    assert run.find_spectrum("mine").start_times.tolist() == [10, 12]
    simulated_strain.write_gwosc(
        tmp_path / "h.hdf5", simulated_strain.simulate_strain("H1", seed=1), "H1"
    )
    with pytest.raises(UnavailableError, match="strain"):
        run.find_spectrum("mine")


def test_stored_spectrum_takes_remnant_from_analysis(tmp_path, monkeypatch):
    monkeypatch.setenv("RINGSPEC_DATA", str(tmp_path))
    run, shipped = (
        Run(load_analysis("gw150914", {"remnant.redshift": 1}), tmp_path),
        rs.load("gw150914"),
    )
    imr = run.load_spectrum("gw150914").remnant.imr
    assert imr.mass_detector == shipped.remnant.imr.mass_detector
    assert imr.quantiles[0, 1] == pytest.approx(imr.mass_detector / 2, rel=1e-3)
    without_imr = replace(shipped, remnant=replace(shipped.remnant, imr=None))
    run.save_spectrum("bare", without_imr)
    assert run.load_spectrum("bare").remnant.imr.mass_detector == imr.mass_detector
