"""Simulated merger waveforms."""

import lal
import lalsimulation
import numpy as np
import pytest

import ringspec as rs
from ringspec.units import SOLAR_MASS_S


@pytest.mark.parametrize(
    ("keys", "expected_message"),
    [
        *(
            ({"approximant": x}, "clean ringdown")
            for x in ("IMRPhenomXPHM", "IMRPhenomXAS", "IMRPhenomD", "TaylorT4")
        ),
        ({"spins": (1.2, 0)}, "at most 1"),
        ({"spins": 0.5}, "must be two"),
    ],
)
def test_invalid_merger_argument_raises(keys, expected_message):
    with pytest.raises(rs.InputError, match=expected_message):
        rs.merger(**keys)


@pytest.mark.parametrize("spin", [(0.8, 0, 0), (0.6, 0.3, -0.4), (0, 0.7, 0.5)])
def test_precessing_merger_rings_at_remnant_frequency(spin):
    """About the remnant's own axis, LAL's late-time 22 mode peaks at the 220 frequency."""
    f_hz, tau_ms = rs.merger(72, 5, (spin, 0), approximant="IMRPhenomTPHM").frequencies
    binary = 60 * lal.MSUN_SI, 12 * lal.MSUN_SI, *spin, 0, 0, 0
    step, low_hz = 1e-4, 0.007 / 72 / SOLAR_MASS_S
    modes = lalsimulation.SimIMRPhenomTPHM_JModes(
        *binary, 1e22, 0, step, low_hz, low_hz, 0, None, 1
    )
    mode = lalsimulation.SphHarmTimeSeriesGetMode(modes[0], 2, 2)
    times = float(mode.epoch) + step * np.arange(mode.data.length)
    late = times > 0.02
    undamped = mode.data.data[late] * np.exp(1e3 * times[late] / tau_ms)
    trial_frequencies = f_hz * np.linspace(0.8, 1.2, 401)
    fourier_amplitudes = np.exp(2j * np.pi * np.outer(trial_frequencies, times[late])) @ undamped
    assert trial_frequencies[np.abs(fourier_amplitudes).argmax()] == pytest.approx(f_hz, rel=0.003)


def test_polarisation_angle_has_lal_sign():
    tensor = lal.cached_detector_by_prefix["H1"].response
    unrotated, rotated = (
        complex(*lal.ComputeDetAMResponse(tensor, 1, 0.5, x, 0)) for x in (0, 0.4)
    )
    expected = (rs.merger(inclination=1).wave * rotated).real
    actual = (rs.merger(inclination=1, psi=0.4).wave * unrotated).real
    np.testing.assert_allclose(actual, expected, atol=1e-9 * np.abs(expected).max())
