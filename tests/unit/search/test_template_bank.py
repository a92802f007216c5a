"""The templates of the peak search."""

import numpy as np
import pytest

import ringspec as rs
from ringspec.search import matched_filter, template_bank
from ringspec.units import SOLAR_MASS_S


def test_shifted_template_has_expected_ringdown_frequency():
    """The frequency is measured from the late-time phase of the inverse Fourier transform."""
    mass = np.array([150.0])
    shape = np.array([8])  # equal masses and no spin
    f_hz, _ = rs.merger(150).frequencies
    for index, shift in enumerate(template_bank.F_SHIFTS):
        (wave,) = template_bank.generate_templates(
            shape, mass, np.array([index]), np.array([1]), 1000
        )
        # The taper suppresses ringing from the template's low-frequency cutoff.
        highpass_taper = np.tanh(matched_filter.FREQUENCIES[: len(wave)] / 30) ** 8
        series = np.fft.ifft(wave * highpass_taper, 8192)
        step = matched_filter.DURATION_S / 8192
        late = series[round(25 * 150 * SOLAR_MASS_S / step) : round(40 * 150 * SOLAR_MASS_S / step)]
        actual = np.angle(late[1:] / late[:-1]).mean() / (2 * np.pi * step)
        assert actual == pytest.approx(f_hz * (1 + shift), rel=0.04)
