"""Injections into design PSDs and real noise."""

import numpy as np
import pytest

import ringspec as rs
from ringspec import event as events
from ringspec.simulation import injections
from ringspec.simulation.waveforms import Ringdown
from ringspec.testing.raw_event import LIGO


def test_injection_into_16_khz_strain_is_recovered(gw200311_analysis):
    event = rs.prepare(gw200311_analysis)
    off_source, t_m = (
        injections.shift_off_source(event, injections.find_off_source_offsets(event)[0]),
        event.settings.t_m,
    )
    assert rs.scan(off_source, start_times=[40]).fits[0].problem.startswith("no signal")
    signal = Ringdown(230, 4.4, onset=34 * t_m).with_snr(60, off_source.at(40), 40 * t_m)
    fit = rs.scan(injections.add_signal(off_source, signal), start_times=[40], sinusoids=1).fits[0]
    assert abs(fit.f_hz.median - 230) < 3 * fit.f_hz.scale < 5
    assert abs(fit.tau_ms.median - 4.4) < 3 * fit.tau_ms.scale
    assert fit.snr == pytest.approx(60, abs=3)


def test_off_source_segments_do_not_overlap(event):
    offsets = np.array(injections.find_off_source_offsets(event))
    before, after = events.get_signal_span(event.settings)
    assert offsets[0] == 4
    assert np.diff(np.sort(offsets)).min() >= 0.6
    assert np.all((offsets > after) | (offsets + after < before))


@pytest.mark.parametrize("with_noise", [True, False])
def test_unfiltered_injection_is_added_after_conditioning(event, with_noise):
    off_source = injections.shift_off_source(event, 4)
    t_m = event.settings.t_m
    signal = Ringdown(250, 4, 1e-20, onset=10.5 * t_m)
    expected = signal.samples(off_source.at(14), 14 * t_m) + with_noise * off_source.at(14).samples
    unfiltered = (
        injections.add_signal(off_source, signal, with_noise, filtered=False).at(14).samples
    )
    filtered = injections.add_signal(off_source, signal, with_noise).at(14).samples
    assert np.abs(unfiltered - expected).max() < 1e-28
    assert np.abs(filtered - expected).max() > 1e-23


def test_injection_inherits_conditioning(raw_strain):
    event = rs.prepare("gw250114-hl", conditioning={"low_hz": 30, "rate": 2048})
    actual = rs.inject(rs.merger(), event, conditioning={"duration": 0.2}).settings.conditioning
    assert (actual.low_hz, actual.rate, actual.duration) == (30, 2048, 0.2)


def test_light_remnant_gets_higher_sample_rate():
    signal = rs.merger(10)
    event = rs.inject(signal, {"H1": "O4"}, snr=40, start_times=[14])
    low, _, high = rs.scan(event).fits[0].f_hz.quantile()
    assert event.settings.conditioning.rate == 16384 and low < signal.frequencies[0] < high


def test_injection_accepts_delays_or_sky_position(raw_strain):
    signal, without_sky_position = rs.merger(), rs.prepare("gw190521")
    assert rs.inject(signal, LIGO, delays_ms={"L1": 3}).delays == {"H1": 0, "L1": 0.003}
    assert rs.inject(signal, without_sky_position, ra=1, dec=0).at(14).polarisation == "elliptical"
