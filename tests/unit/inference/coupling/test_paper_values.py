"""The coupling posterior from the paper's Table 3, against its Tables 1, 2 and 4."""

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon

import ringspec as rs
from ringspec.inference.coupling.posterior import compute_coupling_posterior
from ringspec.inference.observed import combine_start_times
from ringspec.theories.builtin import build_edgb
from ringspec_paper import scorecard

PAPER_VALUES = scorecard.load_paper_values()


@pytest.fixture(scope="module")
def table3_spectrum(one_mode_spectrum):
    return scorecard.build_table3_spectrum(one_mode_spectrum.remnant)


@pytest.mark.parametrize(
    ("name", "upper90", "bayes_factor", "kl", "mass", "spin", "edgb_mass"),
    [
        ("RD-uniform", 0.2698, 1.001, 3.1e-6, 61.30, 0.647, 61.11),
        ("IMR-extended", 0.2703, 1.010, 2.9e-5, 62.88, 0.680, 62.63),
        ("IMR-posterior", 0.2678, 0.986, 3.9e-4, 62.68, 0.676, 62.65),
    ],
)
def test_coupling_posterior_matches_tables_1_and_2(
    table3_spectrum, name, upper90, bayes_factor, kl, mass, spin, edgb_mass
):
    p = rs.infer(
        table3_spectrum, prior=table3_spectrum.remnant.paper_prior_names[name], convention="paper"
    ).posterior
    assert p.upper90 == pytest.approx(upper90, abs=0.001)
    assert p.bayes_factor == pytest.approx(bayes_factor, abs=0.003)
    assert 0.5 < p.kl / kl < 2
    assert [p.kerr.mass_source[1], p.joint.mass_source[1]] == pytest.approx(
        [mass, edgb_mass], abs=0.1
    )
    assert p.kerr.spin[1] == pytest.approx(spin, abs=0.005)
    values = {
        "5%": p.ci90[0],
        "95%": p.ci90[1],
        "ζ_90": p.upper90,
        "ℓ_GB [km]": np.sqrt(p.upper90) * 62.7 * 1.476625 / (4 * np.pi**0.25),
    }
    assert all(
        PAPER_VALUES[f"Table 1: {name}: {key}"].matches(value) for key, value in values.items()
    )
    values = {"B": p.bayes_factor, "GR mass": p.kerr.mass_source[1], "GR spin": p.kerr.spin[1]}
    values |= {"EdGB mass": p.joint.mass_source[1], "EdGB spin": p.joint.spin[1]}
    assert all(
        PAPER_VALUES[f"Table 2: {name}: {key}"].matches(value) for key, value in values.items()
    )


@pytest.mark.parametrize("sigma", [0.03, 0.05, 0.1, 0.2, np.inf])
def test_fraction_outside_validity_matches_table_4(table3_spectrum, sigma):
    """Against a grid sum with a cell edge on χ₀. A node there would misplace half a cell."""
    p_obs, edgb = combine_start_times(table3_spectrum, "paper"), build_edgb()
    spin = 0.01 + 0.001 * (np.arange(980) + 0.5)
    f, tau = edgb.frequencies(0, np.linspace(20, 100, 200)[:, None] * 1.0856, spin)
    weights = np.exp(p_obs.log_density(f[..., None], tau[..., None])).sum(axis=0)
    weights *= np.exp(-(np.maximum(spin - 0.7, 0) ** 2) / (2 * sigma**2))
    p, untruncated = (
        compute_coupling_posterior(p_obs, edgb, table3_spectrum.remnant.prior("rd-uniform"), s)
        for s in (sigma, np.inf)
    )
    outside = p.kerr.compute_fraction_above(0.7)[0]
    assert outside == pytest.approx(weights[spin > 0.7].sum() / weights.sum(), abs=0.002)
    assert PAPER_VALUES[f"Table 4: σ = {sigma}: R_out at ζ = 0"].matches(outside)
    assert jensenshannon(p.density.pdf, untruncated.density(p.density.x)) ** 2 < 1e-4


def test_likelihood_convention_lowers_spin(table3_spectrum):
    prior, edgb = table3_spectrum.remnant.prior("rd-uniform"), build_edgb()
    assert compute_coupling_posterior(
        combine_start_times(table3_spectrum), edgb, prior, np.inf
    ).fraction_outside_validity == pytest.approx(0.44, abs=0.01)
    assert compute_coupling_posterior(combine_start_times(table3_spectrum), edgb, prior).kerr.spin[
        1
    ] == pytest.approx(0.626, abs=0.005)
