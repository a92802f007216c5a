"""PSD estimation and scaling."""

import numpy as np
import pytest
from support import simulated_strain

import ringspec as rs
from ringspec.config import Conditioning
from ringspec.simulation import injections
from ringspec.strain.conditioning import Strain, condition_strain
from ringspec.strain.psd import estimate_psd


@pytest.mark.parametrize("rate", [4096, 16384])
@pytest.mark.parametrize("method", ["unbiased", "pyring"])
def test_white_noise_psd_matches_closed_form(rate, method):
    keys = Conditioning(method=method)
    white = Strain(np.random.default_rng(0).standard_normal(64 * rate), -30.5, rate)
    model = estimate_psd(condition_strain(white, keys), keys, [(-1, 1)])
    tolerance = 0.02 if method == "unbiased" else 0.04  # pyRing's anti-alias filter ripples
    assert model.psd[200:2000].mean() == pytest.approx(2 / rate, rel=tolerance)


def test_psd_excludes_signal_and_glitches():
    keys, clean = Conditioning(), simulated_strain.simulate_noise(0)
    corrupted = clean.copy()
    corrupted[[5 * 4096, 16 * 4096]] += 1e-17
    a, b = (
        estimate_psd(condition_strain(Strain(x, -16, 4096), keys), keys, [(-1.5, 1)])
        for x in (clean, corrupted)
    )
    assert np.median(b.psd[100:3000] / a.psd[100:3000]) == pytest.approx(1, abs=0.03)


def test_simulated_noise_has_model_covariance(zero_observation):
    rng, detector = np.random.default_rng(0), zero_observation.detectors[0]
    chi_square = [
        zero_observation.norm([detector.noise_psd.draw(detector.size, rng)]) ** 2
        for _ in range(200)
    ]
    assert np.mean(chi_square) == pytest.approx(detector.size, rel=0.02)


def test_psd_scale_multiplies_one_psd_and_not_strain(event):
    scaled = event.with_changes({"conditioning.psd_scale": {"h1": 4}})
    assert np.array_equal(scaled.at(14).samples, event.at(14).samples)
    assert "H1's PSD × 4" in scaled.settings.label
    for before, after in (
        (event, scaled),
        (injections.shift_off_source(event, 4), injections.shift_off_source(scaled, 4)),
    ):
        for old, new, factor in zip(before.detectors, after.detectors, (4, 1)):
            assert np.array_equal(new.noise_psd.psd, factor * old.noise_psd.psd)


def test_psd_scale_applies_to_design_curves():
    reference = rs.inject(rs.merger(), {"H1": "O4"})
    scaled = rs.inject(rs.merger(), {"H1": "O4"}, conditioning={"psd_scale": {"H1": 4}})
    assert np.array_equal(
        scaled.detectors[0].noise_psd.psd, 4 * reference.detectors[0].noise_psd.psd
    )


@pytest.mark.parametrize(
    "psd_scale", [{"V1": 2}, {"H1": 0}, {"H1": -1}, {"H1": np.nan}, {"H1": 2, "h1": 3}, 4]
)
def test_invalid_psd_scale_raises(analysis, psd_scale):
    with pytest.raises(rs.InputError, match="psd_scale"):
        analysis.with_changes({"conditioning.psd_scale": psd_scale})
