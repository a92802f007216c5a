"""`rs.infer`: priors and the classification of constraints."""

import json
from dataclasses import replace

import numpy as np
import pytest
from support.spectrum_factories import (
    FREQUENCY_THEORY,
    make_kerr_spectrum,
)

import ringspec as rs
from ringspec import kerr
from ringspec.testing.gaussian_spectra import (
    make_gaussian_spectrum,
)
from ringspec.units import SOLAR_MASS_KM

DAMPING_THEORY = rs.Theory(
    "damping",
    lambda e, spin, mode: 1j * e * kerr.compute_omega(spin).imag,
    (-0.5, 0.5),
    length_power=4,
)


def test_length_prior_reweights_same_likelihood():
    event = make_kerr_spectrum(error=0.02, shift=0.01)
    in_coupling, in_length = (
        rs.infer(event, FREQUENCY_THEORY, prior="imr-fixed", coupling_prior=x)
        for x in ("coupling", "length")
    )
    ratios = np.array([-0.4, 0.2, 0.45])
    expected = in_coupling.posterior.density(
        np.sign(ratios) * ratios**4
    ) / in_coupling.posterior.density(0)
    assert in_length.posterior.density(ratios) / in_length.posterior.density(0) == pytest.approx(
        expected, rel=0.01
    )
    assert "flat in the length" in in_length.coupling_prior


@pytest.mark.parametrize("last_spin", [0.3, 0.4])
def test_remnant_outside_validity_gives_no_bayes_factor(tmp_path, cli, last_spin):
    (tmp_path / "t.csv").write_text(
        f"spin,re,im,power,coupling_max\n0,0,0.05,1,1\n{last_spin},0,0.05,1,1"
    )
    result = json.loads(cli.run("infer", "gw250114", "--theory", tmp_path / "t.csv", "--json"))
    assert (result["constraint"], result["bayes_factor"]) == ("outside the theory's validity", None)
    # This spin comes from f and τ by a change of variables.
    untruncated_spin = rs.load("gw250114").rows()[0]["spin"]
    assert result["spin"] == pytest.approx(untruncated_spin, abs=0.005)


def test_spin_railing_at_lower_bound_raises():
    """Kerr with spin −0.3 has Mω = 0.3403 − 0.0892i."""
    f_hz, tau_ms = kerr.to_frequencies(np.array(0.3403 - 0.0892j), 60)
    with pytest.raises(rs.InputError, match="spin piles up"):
        rs.infer(make_gaussian_spectrum(f_hz, tau_ms, 0.005, (60, 0.1)), DAMPING_THEORY)


@pytest.mark.parametrize("error", [1e-3, 1e-4, 1e-5])
def test_narrow_posterior_is_accepted(error):
    assert rs.infer(make_kerr_spectrum(error=error)).constraint.startswith("restates")


def test_constraint_classification(merger_spectrum):
    assert (
        "zero"
        not in rs.infer(
            make_kerr_spectrum(shift=0.021), FREQUENCY_THEORY, prior="imr-fixed"
        ).constraint
    )
    assert (
        rs.infer(make_kerr_spectrum(shift=0.05), FREQUENCY_THEORY, prior="imr-fixed").constraint
        == "measurement"
    )
    prior_dominated, railing = (
        rs.infer(merger_spectrum, "edgb", prior="imr-posterior"),
        rs.infer(merger_spectrum, replace(DAMPING_THEORY, coupling_range=(-0.8, 0.8))),
    )
    assert (
        prior_dominated.constraint.startswith("restates") and prior_dominated.sqrt_alpha_km is None
    )
    assert (
        railing.constraint == "set by the edges of the remnant's prior"
        and railing.length_km is None
    )


def test_redshift_error_widens_length_but_not_coupling():
    event = make_kerr_spectrum(error=1e-4, shift=0.1)
    with_redshift_error = replace(event, remnant=replace(event.remnant, redshift_error=0.05))
    precise, wide = (
        rs.infer(x, FREQUENCY_THEORY, prior="imr-fixed") for x in (event, with_redshift_error)
    )
    assert wide.ci90 == precise.ci90
    assert wide.length_ci90_km == pytest.approx(
        60 * SOLAR_MASS_KM * 0.1**0.25 * np.exp([-0.0822, 0.0822]), rel=0.003
    )
