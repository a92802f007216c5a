"""δf and δτ, against closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chi2
from support.data_files import (
    PYRING_SAMPLES,
)
from support.spectrum_factories import (
    make_kerr_spectrum,
    make_spectrum_with_snr,
)

import ringspec as rs
from ringspec.testing.gaussian_spectra import Z_SCORES


def compute_lognormal_quantiles(centre, width):
    """Return the quantiles of δ under a flat prior, for a Gaussian likelihood of ln(1 + δ)."""
    return np.expm1(centre + width * (Z_SCORES + width))


def to_merger_model(spectrum):
    return replace(spectrum, fits=(replace(spectrum.fits[0], kind="merger", residual_p=0.5),))


@pytest.mark.parametrize("shift", [0, 0.02, -0.2])
def test_single_event_with_fixed_remnant_matches_closed_form(shift):
    result = rs.deviation(make_kerr_spectrum(shift=shift), prior="imr-fixed")
    assert result.delta_f == pytest.approx(
        compute_lognormal_quantiles(np.log1p(shift), 0.01), abs=4e-4
    )
    assert result.delta_tau == pytest.approx(compute_lognormal_quantiles(0, 0.05), abs=2e-3)
    assert result.gr_level == pytest.approx(chi2.cdf((np.log1p(shift) / 0.01) ** 2, 2), abs=0.02)
    assert ("outside" in result.conclusion) == (shift == -0.2)


def test_remnant_error_adds_in_quadrature():
    result = rs.deviation(make_kerr_spectrum(widths=(1.2, 1e-4)), prior="imr-posterior")
    assert result.delta_f == pytest.approx(
        compute_lognormal_quantiles(0, np.hypot(0.01, 0.02)), abs=1e-3
    )


def test_shared_deviation_is_weighted_mean():
    shifts, errors = np.array([0.03, -0.01, 0.02]), np.array([0.02, 0.01, 0.015])
    events = [
        make_kerr_spectrum(shift=shift, error=error, index=k)
        for k, (shift, error) in enumerate(zip(shifts, errors))
    ]
    centre = np.average(np.log1p(shifts), weights=errors**-2)
    expected = compute_lognormal_quantiles(centre, np.sum(errors**-2) ** -0.5)
    assert rs.deviation(events, prior="imr-fixed").delta_f == pytest.approx(expected, abs=4e-4)


def test_systematic_error_does_not_average_out():
    events = [to_merger_model(make_kerr_spectrum(error=0.004, index=k)) for k in range(16)]
    result = rs.deviation(events, prior="imr-fixed")
    width = np.hypot(0.004 / 4, result.systematic[0])
    assert result.systematic[0] > 0
    assert np.ptp(result.delta_f) == pytest.approx(width * np.ptp(Z_SCORES), rel=0.15)


def test_result_is_also_given_without_flagged_events():
    flagged = replace(
        make_kerr_spectrum(shift=0.04, index=2), strain_warnings=("It is poorly fitted.",)
    )
    unflagged = [make_kerr_spectrum(), make_kerr_spectrum(index=1)]
    result = rs.deviation([*unflagged, flagged], prior="imr-fixed")
    assert result.without_flagged["delta_f"] == rs.deviation(unflagged, prior="imr-fixed").delta_f
    assert result.delta_f[0] > 0 and "without the poorly fitted" in repr(result)


def test_pyring_samples_give_narrow_deviation():
    spectrum = rs.load(PYRING_SAMPLES, analysis="gw250114")
    low, _, high = rs.deviation(spectrum).delta_f
    f_hz = np.quantile(spectrum.fits[0].samples.f_hz, [0.05, 0.95])
    assert [low, high] == pytest.approx(f_hz / 247.97 - 1, abs=0.005)


def test_discrepant_event_with_uninformative_inspiral_is_not_left_out():
    result = rs.deviation(make_spectrum_with_snr(0.2, 300, mass_error=0.01)[0])
    assert not result.left_out and result.sigma_is_lower_bound
