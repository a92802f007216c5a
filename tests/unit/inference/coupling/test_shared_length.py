"""Combining events through a shared length scale."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm
from support.spectrum_factories import (
    FREQUENCY_THEORY,
    make_kerr_spectrum,
)

import ringspec as rs
from ringspec.inference.observed import combine_start_times
from ringspec.spectra.remnant import Remnant
from ringspec.units import SOLAR_MASS_KM


def test_two_gaussian_events_match_closed_form():
    """Each measures its own coupling, which is (62.7 / M)⁴ times that at the reference mass."""
    events = [
        make_kerr_spectrum(60, error=0.004, shift=0.004),
        make_kerr_spectrum(50, error=0.005, shift=0.012, index=1),
    ]
    result = rs.infer(events, FREQUENCY_THEORY, prior="imr-fixed")
    coupling_scale_factors = (62.7 / np.array([60, 50])) ** 4
    weights = (coupling_scale_factors / [0.004, 0.005]) ** 2
    mean, width = (
        np.average([0.004, 0.012] / coupling_scale_factors, weights=weights),
        weights.sum() ** -0.5,
    )
    assert result.ci90 == pytest.approx(norm.ppf([0.05, 0.95], mean, width), abs=0.03 * width)
    assert result.bayes_factor == pytest.approx(1 / 0.4 / norm.pdf(0, mean, width), rel=0.06)
    assert result.length_ci90_km == pytest.approx(
        62.7 * SOLAR_MASS_KM * np.array(result.ci90) ** 0.25, rel=0.003
    )


def test_event_likelihood_matches_grid_sum(merger_spectrum):
    """With broad priors, and a theory so strong that the best mass falls fast with the coupling."""
    theory = rs.Theory(
        "strong",
        lambda c, spin, mode: c**2 * (-0.15 + 0.02j) * (1 + spin),
        (0, 1),
        0.8,
        length_power=2,
    )
    event = rs.infer(
        [make_kerr_spectrum(80, error=0.002), merger_spectrum], theory
    ).posterior.events[1]
    mass, spin = np.linspace(20, 100, 400)[:, None], np.linspace(0.01, 0.99, 300)
    lengths, sums = np.array([0, 20, 35, 45, 60.0]), []
    for length in lengths:
        f, tau = theory.frequencies(np.minimum((length / mass) ** 2, 1), mass * 1.0856, spin)
        sums.append(
            np.sum(
                np.exp(
                    combine_start_times(merger_spectrum).log_density(f[..., None], tau[..., None])
                )
                * theory.weight(spin, 0.03)
            )
        )
    assert np.exp(event.log_likelihood((lengths / 62.7) ** 2)) == pytest.approx(
        np.divide(sums, sums[0]), abs=0.02
    )


def test_zero_shift_gives_unit_bayes_factor():
    theory = rs.Theory("none", lambda c, spin, mode: 0 * c, (-1, 1), length_power=4)
    assert rs.infer(["gw250114", "gw190521", "gw170104"], theory).bayes_factor == pytest.approx(
        1, abs=0.005
    )


def test_combination_requires_redshift_and_length_power(merger_spectrum):
    unknown = replace(make_kerr_spectrum(), remnant=Remnant.of_mass(60, 0), has_redshift=False)
    assert "length_km" not in rs.infer(unknown, "cubic").summary
    for events, theory, expected_message in (
        ([merger_spectrum, unknown], "cubic", "redshift"),
        ([merger_spectrum, make_kerr_spectrum()], "kerr-newman", "length_power"),
    ):
        with pytest.raises(rs.InputError, match=expected_message):
            rs.infer(events, theory)


def test_uninformative_events_give_no_combined_limit():
    events = [
        make_kerr_spectrum(mass, error=0.05, index=k) for k, mass in enumerate((60, 90, 140, 200))
    ]
    result = rs.infer(events, "edgb", prior="imr-posterior")
    assert result.constraint.startswith("restates") and result.length_km is None
    assert result.upper90 == pytest.approx(result.prior_upper90, rel=0.01)


def test_prior_is_independent_of_events():
    precise, broad = (
        make_kerr_spectrum(30, error=0.002),
        make_kerr_spectrum(200, error=0.05, index=1),
    )
    for events in ([precise, broad], [broad, make_kerr_spectrum(150, index=2)], [broad]):
        result = rs.infer(events, FREQUENCY_THEORY, prior="imr-fixed", max_length_km=80)
        assert "from -80 to 80 km" in result.coupling_prior
        assert result.prior_length_km == pytest.approx(80 * 0.9**0.25, rel=0.002)
    in_length = rs.infer(
        [precise, broad], FREQUENCY_THEORY, max_length_km=80, coupling_prior="length"
    )
    assert in_length.prior_length_km == pytest.approx(72, rel=0.002)
