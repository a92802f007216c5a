"""Spectra with known likelihoods, and theories with closed-form posteriors."""

from dataclasses import replace

import numpy as np
import pytest

import ringspec as rs
from ringspec import kerr
from ringspec.spectra.posteriors import from_samples, make_samples
from ringspec.testing.gaussian_spectra import make_gaussian_spectrum
from ringspec.testing.raw_event import LIGO

FREQUENCY_THEORY = rs.Theory(
    "scale", lambda e, spin, mode: e * kerr.compute_omega(spin).real, (-0.2, 0.2), length_power=4
)
MASS_SOURCE, KERR_SPIN = 62.7, 0.6
F_ERROR_AT_UNIT_SNR = 0.3  # in ln f, as for GW250114
SAMPLE_COUNT = 4000
# f = f_Kerr exp(coupling), with τ unchanged. So a Gaussian in ln f is one in the coupling.
LOG_SHIFT = rs.Theory(
    "log shift",
    lambda coupling, spin, mode: np.expm1(coupling) * kerr.compute_omega(spin).real,
    (-0.8, 0.6),
    length_power=1,
)


def make_kerr_spectrum(mass=60, spin=0.6, error=0.01, shift=0, **keys):
    """Return a Gaussian spectrum at Kerr's f × (1 + shift), with this error in ln f."""
    f_hz, tau_ms = kerr.compute_frequencies(mass, spin)
    return make_gaussian_spectrum(f_hz * (1 + shift), tau_ms, error, (mass, spin), **keys)


@pytest.fixture(scope="module")
def injection_spectrum():
    return rs.scan(rs.inject(rs.merger(), LIGO, snr=30, seed=0, remnant={"redshift": 0.1}))


def draw_samples(fit, size, power=0):
    """Draw independent samples from the exact surface, under a prior of τ^(−power)."""
    rng = np.random.default_rng(0)
    f, tau = fit.likelihood.draw(1_000_000, rng)
    rows = rng.choice(len(f), size, p=tau[:, 0] ** -power / np.sum(tau**-power))
    return f[rows], tau[rows]


def make_spectrum_with_snr(shift, snr, source="surface", mass_error=1e-6, index=0):
    """Return a spectrum whose likelihood is Gaussian in ln f and ln τ, and the error of ln f."""
    error = F_ERROR_AT_UNIT_SNR / snr
    f_hz, tau_ms = kerr.compute_frequencies(MASS_SOURCE, KERR_SPIN)
    widths = MASS_SOURCE * mass_error, 1e-6
    spectrum = make_gaussian_spectrum(
        f_hz * (1 + shift), tau_ms, error, (MASS_SOURCE, KERR_SPIN), widths, index
    )
    if source == "samples":
        draws = spectrum.fits[0].likelihood.draw(SAMPLE_COUNT, np.random.default_rng(index))
        spectrum = replace(spectrum, fits=(from_samples(make_samples(*draws)),))
    return spectrum, error
