"""Bayes factors when zero coupling is in the posterior's tail."""

from dataclasses import replace

import numpy as np
import pytest
from support.spectrum_factories import (
    FREQUENCY_THEORY,
    make_kerr_spectrum,
)

import ringspec as rs


@pytest.mark.parametrize("sigmas", [3, 8, 30])
@pytest.mark.parametrize("source", ["quantiles", "samples"])
def test_tail_bayes_factor_is_exact_or_lower_bound(tmp_path, sigmas, source):
    event = make_kerr_spectrum(error=0.004, shift=np.expm1(0.004 * sigmas))
    if source == "samples":
        f_hz, tau_ms = event.fits[0].likelihood.draw(5000, np.random.default_rng(0))
        np.savez(tmp_path / "s.npz", f_hz=f_hz[:, 0], tau_ms=tau_ms[:, 0])
        event = replace(event, fits=rs.load(tmp_path / "s.npz").fits)
    result, exact = (
        rs.infer(event, FREQUENCY_THEORY, prior="imr-fixed"),
        sigmas**2 / 2 + np.log(0.01 / 0.4),
    )
    assert result.bayes_factor_is_lower_bound == (sigmas > 3)
    assert ("over " in repr(result)) == (sigmas > 3)
    assert (
        2 < np.log(result.bayes_factor) < exact
        if sigmas > 3
        else np.log(result.bayes_factor) == pytest.approx(exact, abs=0.2)
    )
