"""The `inspiral` prior: the IMR posterior divided by the ringdown likelihood."""

from dataclasses import replace

import numpy as np
import pytest
from support.spectrum_factories import make_kerr_spectrum

import ringspec as rs
from ringspec import kerr
from ringspec.spectra.remnant import IMRPosterior
from ringspec.stats.mixture import GaussianMixture


def add_imr_posterior(spectrum, mean, covariance):
    """Return the spectrum with an IMR posterior: this Gaussian times the ringdown likelihood."""
    points = np.random.default_rng(0).multivariate_normal(mean, covariance, 400_000)
    f_hz, tau_ms = kerr.compute_frequencies(*points.T)
    weights = np.exp(spectrum.fits[0].likelihood.log_density(f_hz[:, None], tau_ms[:, None]))
    moments = np.average(points, 0, weights)[None], np.cov(points.T, aweights=weights)[None]
    shape = GaussianMixture(np.ones(1), *moments)
    return replace(
        spectrum, remnant=replace(spectrum.remnant, imr=IMRPosterior(shape, shape, "simulated"))
    )


def test_dividing_out_ringdown_recovers_inspiral_posterior():
    covariance = np.diag([0.6, 0.005]) ** 2
    spectrum = add_imr_posterior(make_kerr_spectrum(shift=0.03), (60, 0.6), covariance)
    shape = spectrum.inspiral.density
    assert shape.mean == pytest.approx([60, 0.6], rel=0.002)
    assert np.diag(shape.covariances[0]) == pytest.approx(np.diag(covariance), rel=0.15)
    double_counted = rs.deviation(spectrum, prior="imr-posterior")
    assert rs.deviation(spectrum).delta_f[1] == pytest.approx(0.03, abs=0.002)
    assert double_counted.delta_f[1] < 0.017 and "already seen this ringdown" in repr(
        double_counted
    )
    assert "already seen" in rs.infer(spectrum, "cubic", prior="imr-posterior").warnings[0]


def test_event_with_uninformative_inspiral_is_left_out(merger_spectrum):
    heavy = add_imr_posterior(make_kerr_spectrum(mass=250), (250, 0.6), np.diag([20, 0.05]) ** 2)
    combined = rs.deviation([merger_spectrum, heavy])
    assert (
        list(combined.left_out) == [heavy.label]
        and combined.delta_f == rs.deviation(merger_spectrum).delta_f
    )
    assert rs.deviation(heavy).delta_f is None
    coupling_result = rs.infer([merger_spectrum, heavy], "cubic", prior="inspiral")
    single_event = rs.infer(
        merger_spectrum,
        "cubic",
        prior="inspiral",
        max_length_km=coupling_result.posterior.theory.length_range_km[1],
    )
    assert list(coupling_result.left_out) == [heavy.label]
    assert coupling_result.bayes_factor == pytest.approx(single_event.bayes_factor)
