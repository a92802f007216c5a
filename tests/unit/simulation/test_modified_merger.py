"""Merger waveforms in a modified theory."""

import numpy as np
import pytest

import ringspec as rs
from ringspec.theories.builtin import build_edgb


def test_ringdown_matches_theory_frequencies():
    """The frequency and decay rate come from a linear fit to the late-time log waveform."""
    signal = rs.merger_in("edgb", 0.25, total_mass=70, inclination=0)
    late = (signal.times > 0.02) & (signal.times < 0.03)
    angle, log_amplitude = np.unwrap(np.angle(signal.wave[late])), np.log(np.abs(signal.wave[late]))
    angular_frequency, decay_rate = np.abs(
        np.polyfit(signal.times[late], np.transpose([angle, log_amplitude]), 1)[0]
    )
    theory = build_edgb()
    expected = theory.frequencies(0.25, signal.mass_detector, signal.spin)
    assert (angular_frequency / (2 * np.pi), 1e3 / decay_rate) == pytest.approx(expected, rel=0.002)
    assert abs(expected[0] / signal.frequencies[0] - 1) > 0.005
    with pytest.raises(rs.InputError, match="coupling must lie between"):
        rs.merger_in("edgb", 5)
