"""Overwriting an existing spectrum."""

import ringspec as rs
from ringspec.spectra.saving import save_if_valid
from ringspec.testing.raw_event import LIGO


def test_measurement_is_not_overwritten_by_non_measurement(injection_spectrum, tmp_path):
    faint = rs.scan(rs.inject(rs.merger().scaled(1e-6), LIGO, seed=0, start_times=[-15]))
    assert save_if_valid(faint, tmp_path / "s.h5") is None
    assert save_if_valid(injection_spectrum, tmp_path / "s.h5") is None
    assert "was not written" in save_if_valid(faint, tmp_path / "s.h5")
    assert rs.load(tmp_path / "s.h5").measured
