"""The peak search and the input checks, on simulated mergers and glitches."""

import numpy as np
import pytest

import ringspec as rs
from ringspec.testing.glitches import make_blip, make_sine_gaussian
from ringspec.testing.raw_event import LIGO, PEAK, RawEvent, build_remnant_keys

GPS = PEAK + 0.04  # as a catalogue might give it
MERGER = rs.merger(70, 1.2, inclination=0.5, low_hz=18)


def simulate_noise(network=LIGO):
    return RawEvent(network, np.random.default_rng(3))


def compute_peak_pull(event):
    """Return the absolute error of the peak time, in units of `peak_error_ms`."""
    return abs(1e3 * (event.settings.peak_gps - PEAK) / event.settings.peak_error_ms)


@pytest.mark.parametrize("network", [LIGO, {"L1": "O4"}, {"L1": "O4", "V1": "Virgo"}], ids="+".join)
@pytest.mark.parametrize("shape", [make_sine_gaussian(70, 4), make_blip(120)], ids=["tone", "blip"])
def test_glitch_without_merger_raises(network, shape):
    with pytest.raises(rs.InputError, match=r"L1: a transient of SNR (3[6-9]|4\d).*a glitch"):
        simulate_noise(network).add_glitch("L1", shape, 40).prepare(gps=GPS)


@pytest.mark.parametrize("snr", [15, 100])
@pytest.mark.parametrize("time", [-1, -0.5, -0.12])
def test_loud_glitch_before_merger_does_not_move_peak(snr, time):
    event = (
        simulate_noise()
        .add_merger(MERGER, snr)
        .add_glitch("L1", make_blip(120), 300, time)
        .prepare(gps=GPS)
    )
    assert compute_peak_pull(event) < 2.5
    assert event.settings.mass_detector == pytest.approx(MERGER.mass_detector, rel=0.1)
    assert event.checks["glitch"].startswith("L1 has a glitch")
    assert f"GPS {PEAK + time:.2f}"[:-1] in event.checks["glitch"]


@pytest.mark.parametrize("snr", [25, 100])
def test_late_glitch_is_reported_and_does_not_change_fit(snr):
    clean = simulate_noise().add_merger(MERGER, snr).prepare(gps=GPS)
    event = (
        simulate_noise()
        .add_merger(MERGER, snr)
        .add_glitch("H1", make_blip(150), 24, 0.3)
        .prepare(gps=GPS)
    )
    assert "H1 has a" in event.checks["glitch"]
    assert "clear of the fit" in event.checks["glitch"]
    assert event.warnings == ()
    expected, actual = (
        rs.scan(x, sinusoids=1, start_times=[8]).fits[0].f_hz for x in (clean, event)
    )
    assert actual.median == pytest.approx(expected.median, abs=0.5 * expected.scale)


def test_glitch_overlapping_ringdown_raises_or_warns():
    def prepare(glitch_snr):
        raw_event = simulate_noise().add_merger(MERGER, 80)
        return raw_event.add_glitch("L1", make_sine_gaussian(300, 5), glitch_snr, 0.02).prepare(
            gps=GPS
        )

    with pytest.raises(rs.InputError, match=r"L1: a transient .* could change the fit"):
        prepare(60)
    (warning,) = prepare(30).warnings
    assert "a glitch overlaps it" in warning


@pytest.mark.parametrize(
    ("total_mass", "mass_ratio", "spin"),
    [(20, 1.5, 0), (25, 2, 0.2), (30, 1, -0.2), (44, 3.6, 0.35), (27, 9, 0)],
    ids=["20", "25", "30", "as GW190412", "as GW190814"],
)
def test_light_or_unequal_merger_accepts_true_remnant(total_mass, mass_ratio, spin):
    signal = rs.merger(total_mass, mass_ratio, (spin, 0), 0.8, low_hz=18)
    event = (
        simulate_noise().add_merger(signal, 25).prepare(gps=GPS, remnant=build_remnant_keys(signal))
    )
    assert "agrees" in event.checks["merger"]
    assert compute_peak_pull(event) < 2.5
    assert event.peak.mass_detector.min() < signal.mass_detector < event.peak.mass_detector.max()


@pytest.mark.parametrize("snr", [20, 400])
@pytest.mark.parametrize(
    "options",
    [{"domega220": -0.2}, {"domega220": 0.2}, {"dtau220": -0.25}, {"dtau220": 1.0}],
    ids=str,
)
def test_non_gr_ringdown_accepts_true_remnant(options, snr):
    signal = rs.merger(70, 1.2, approximant="pSEOBNRv4HM_PA", options=options, low_hz=18)
    event = (
        simulate_noise()
        .add_merger(signal, snr)
        .prepare(gps=GPS, remnant=build_remnant_keys(signal))
    )
    assert "agrees" in event.checks["merger"]
    assert event.warnings == ()
    assert compute_peak_pull(event) < 2.5


@pytest.mark.parametrize("options", [{}, {"domega220": 0.2}], ids=str)
def test_mass_in_wrong_frame_raises(options):
    signal = rs.merger(70, 1.2, approximant="pSEOBNRv4HM_PA", options=options, low_hz=18)
    with pytest.raises(rs.InputError, match=r"frame|mass_detector"):
        simulate_noise().add_merger(signal, 100).prepare(
            gps=GPS, remnant=build_remnant_keys(signal, 1 / 1.2)
        )


def test_merger_outside_template_bank_warns():
    signal = rs.merger(280, 10, inclination=1.5, low_hz=4)  # its higher modes outweigh its 22
    event = (
        simulate_noise()
        .add_merger(signal, 200)
        .prepare(gps=GPS, remnant=build_remnant_keys(signal))
    )
    assert "do not cover" in event.warnings[0]


@pytest.mark.parametrize("seed", range(6))
def test_true_remnant_of_unequal_precessing_merger_is_accepted(seed):
    rng = np.random.default_rng([6, seed])
    directions = rng.standard_normal((2, 3))
    spins = 0.8 * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    inclination = np.arccos(rng.uniform(-1, 1))
    merger = rs.merger(150, 6, spins, inclination, approximant="IMRPhenomTPHM", low_hz=8)
    event = (
        RawEvent(LIGO, rng)
        .add_merger(merger, 50)
        .prepare(gps=PEAK, remnant=build_remnant_keys(merger))
    )
    assert event.settings.mass_detector == pytest.approx(merger.mass_detector, rel=1e-3)
