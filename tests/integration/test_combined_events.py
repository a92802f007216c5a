"""Invariances of a coupling's posterior from several events."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from support.spectrum_factories import make_kerr_spectrum

import ringspec as rs
from ringspec_paper.scorecard import remove_data


@pytest.mark.parametrize("flat_in", ["coupling", "length"])
@pytest.mark.parametrize("prior", ["rd-uniform", "imr-posterior"])
@pytest.mark.parametrize(("theory", "mass"), [("cubic", 15), ("cubic", 250), ("edgb", 40)])
def test_flat_likelihood_does_not_change_combination(merger_spectrum, theory, mass, prior, flat_in):
    uninformative = make_kerr_spectrum(mass, widths=(0.05 * mass, 0.03))
    uninformative = remove_data(
        replace(uninformative, fits=(replace(uninformative.fits[0], log10_amplitude=(-23, -19)),))
    )
    single_event, combined = (
        rs.infer(x, theory, prior=prior, coupling_prior=flat_in, max_length_km=60).summary
        for x in (merger_spectrum, [uninformative, merger_spectrum])
    )
    for key in ("upper90", "ci90", "bayes_factor", "length_km", "length_ci90_km", "constraint"):
        exact = single_event.get(key) is None or key == "constraint"
        assert combined.get(key) == (
            single_event.get(key) if exact else pytest.approx(single_event[key], rel=0.01)
        )
    assert combined["coupling_prior"] == single_event["coupling_prior"]


def test_combination_is_independent_of_event_order():
    results = [
        rs.infer(x, "quartic-1", prior="imr-posterior")
        for x in permutations(["gw250114", "gw150914", "gw170104"])
    ]
    numbers = np.array([[x.upper90, x.length_km, x.bayes_factor] for x in results])
    assert numbers == pytest.approx(np.tile(numbers[0], (6, 1)), rel=1e-9)


def test_length_limit_does_not_depend_on_grid_step():
    limit = rs.infer("catalogue", "cubic", prior="inspiral").length_km
    wide = rs.infer("catalogue", "cubic", prior="inspiral", max_length_km=300)
    assert wide.length_km == pytest.approx(limit, rel=0.02)
    couplings = np.linspace(*wide.posterior.prior.x[[0, -1]], 200_001)
    log_likelihood = sum(event.log_likelihood(couplings) for event in wide.posterior.events)
    assert wide.bayes_factor == pytest.approx(np.exp(log_likelihood).mean(), rel=0.01)
