"""Priors on the remnant's mass and spin."""

from dataclasses import replace

import numpy as np
import pytest
from support.gw250114 import GW250114_MASS

import ringspec as rs
from ringspec import kerr
from ringspec.config import flatten_overrides, load_analysis
from ringspec.spectra.imr import read_remnant

GW250114_SPIN = [0.66464, 0.67613, 0.68622]


def test_imr_posterior_prior_uses_detector_frame(merger_spectrum):
    """The LVK's samples give f = 246.8 to 249.4 Hz. The paper's form is three times as wide."""
    widths = []
    for name in ("imr-posterior", "imr-posterior-source"):
        mass, spin = (
            merger_spectrum.remnant.prior(name).density.draw(50_000, np.random.default_rng(0)).T
        )
        widths.append(
            np.ptp(np.quantile(kerr.compute_frequencies(mass * 1.0856, spin)[0], [0.05, 0.95]))
        )
    assert widths[0] == pytest.approx(2.6, abs=0.25)
    assert widths[1] > 3 * widths[0]


def test_prior_without_correlation_raises(merger_spectrum, tmp_path):
    quantiles = {"mass_detector_quantiles": GW250114_MASS, "spin_quantiles": GW250114_SPIN}
    analysis = load_analysis("gw250114", flatten_overrides({"remnant": quantiles}))
    assert (
        analysis.remnant.f_hz_quantiles is None and analysis.remnant.mass_source_quantiles is None
    )
    replace(merger_spectrum, remnant=read_remnant(analysis)).save(tmp_path / "s.h5")
    for prior in ("inspiral", "imr-posterior"):
        for test in (rs.deviation, rs.infer):
            with pytest.raises(rs.InputError, match=r"f_hz_quantiles or remnant\.correlation"):
                test(tmp_path / "s.h5", prior=prior)
    assert rs.infer(tmp_path / "s.h5", prior="imr-posterior-source").upper90 > 0.2
