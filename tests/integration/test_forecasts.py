"""Simulated mergers in design PSDs and in real noise, through to inference."""

from dataclasses import replace

import pytest

import ringspec as rs
from ringspec.simulation.injections import find_off_source_offsets
from ringspec.testing.raw_event import LIGO


def test_merger_in_real_noise_is_recovered(event):
    signal = rs.merger(80, 2, (0.3, 0), 0.9)
    spectrum = rs.scan(rs.inject(signal, event, snr=60, seed=3, start_times=[-15, 14]))
    fit = spectrum.adopted[0]
    for density, truth in zip(fit.likelihood.marginals, signal.frequencies):
        assert 0.005 < density.cdf(truth) < 0.995
    assert spectrum.at(14).snr == pytest.approx(60, abs=3)


def test_forecast_length_requires_redshift():
    events = [
        rs.inject(rs.merger(), {"E1": "Einstein Telescope"}, start_times=[14], remnant=keys)
        for keys in ({}, {"redshift": 0}, {"redshift": 1})
    ]
    no_redshift, near, far = (
        rs.infer(rs.scan(x), "cubic", prior="imr-fixed", times=14) for x in events
    )
    assert no_redshift.length_km is None
    assert far.length_km == pytest.approx(near.length_km / 2, rel=0.01)


def test_simulated_events_combine_unless_identical(merger_spectrum):
    def scan_injection(mass, seed, t0=14):
        keys = {"start_times": [t0], "remnant": {"redshift": 0.1}}
        return rs.scan(rs.inject(rs.merger(mass), LIGO, snr=30, seed=seed, **keys))

    first = scan_injection(60, 0)
    events = [first, scan_injection(60, 1), scan_injection(100, 0), merger_spectrum]
    assert len(rs.infer(events, "cubic").events) == 4
    with pytest.raises(rs.InputError, match="same event"):
        rs.infer([first, scan_injection(60, 0, t0=20)], "cubic")


def test_injections_into_same_noise_segment_are_duplicates(event):
    def scan_injection(noise, seed, snr=30):
        keys = {"start_times": [14], "remnant": {"redshift": 0.1}}
        injection = rs.inject(rs.merger(), noise, snr=snr, seed=seed, **keys)
        return replace(rs.scan(injection, sinusoids=1), allow_bias=True)

    first, count = scan_injection(event, 0), len(find_off_source_offsets(event))
    others = [scan_injection(event, 1), scan_injection(rs.prepare("gw200311"), 0)]
    assert len(rs.infer([first, *others], "cubic").events) == 3
    with pytest.raises(rs.InputError, match="same event"):
        rs.infer([first, scan_injection(event, count, snr=30.0)], "cubic")
