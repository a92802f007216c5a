"""Warnings about a fit's quality."""

import json
from dataclasses import replace

import numpy as np
import pytest

import ringspec as rs
from ringspec.report import conclusion
from ringspec.testing.raw_event import LIGO


def test_default_scan_adopts_one_fit_before_peak(injection_spectrum):
    assert [(row["t0"] < 0, row["adopted"]) for row in injection_spectrum.rows()][:2] == [
        (True,) * 2,
        (False,) * 2,
    ]
    assert len(injection_spectrum.adopted) == 1 and not injection_spectrum.warnings


def test_unmodelled_tone_is_flagged_in_every_output(cli, tmp_path):
    signal = rs.merger()
    age = np.maximum(signal.times - 0.006, 0)
    tone = np.exp(-age / 0.06) * np.sin(2 * np.pi * 130 * age)
    signal = replace(signal, wave=signal.wave + 0.1 * np.abs(signal.wave).max() * tone)
    spectrum = rs.scan(rs.inject(signal, LIGO, snr=40, seed=0))
    spectrum.save(tmp_path / "s.h5")
    inferred = json.loads(cli.run("infer", tmp_path / "s.h5", "--json"))
    outputs = (
        repr(spectrum),
        spectrum.rows()[0]["warnings"],
        conclusion.describe_reliability(spectrum),
    )
    assert all("fits poorly" in str(output) for output in (*outputs, inferred["warnings"]))


def test_inconsistent_later_fit_is_flagged(injection_spectrum):
    other = rs.scan(rs.inject(rs.merger(85), LIGO, snr=30, seed=0, start_times=[10]))
    (line,) = replace(injection_spectrum, fits=(injection_spectrum.fits[0], *other.fits)).misfits
    assert "from 10 t_M disagrees" in line


def test_prior_dominated_interval_is_flagged(injection_spectrum):
    options = {"approximant": "pSEOBNRv4HM_PA", "options": {"domega220": 0.7}}
    spectrum = rs.scan(rs.inject(rs.merger(**options), LIGO, snr=3, start_times=[-15]))
    assert "not set by the ringdown alone" in " ".join(spectrum.warnings)


def test_unbounded_tau_is_accepted_unless_prior_is_narrow():
    assert "τ has no lower limit" in " ".join(rs.load("gw170104").warnings)

    signal = rs.merger(approximant="pSEOBNRv4HM_PA", low_hz=18, options={"dtau220": 2})
    spectrum = rs.scan(rs.inject(signal, LIGO, snr=6, start_times=[-15]))
    assert spectrum.measured and not spectrum.adopted[0].is_faint
    assert "τ has no upper limit" in " ".join(spectrum.warnings)
    low, _, high = rs.deviation(spectrum).delta_f
    assert low < 0 < high

    narrow = rs.inject(signal, LIGO, snr=6, start_times=[-15], ranges={"tau_ms": [1, 10]})
    with pytest.raises(rs.InputError, match="tau_ms piles up"):
        rs.deviation(rs.scan(narrow))
