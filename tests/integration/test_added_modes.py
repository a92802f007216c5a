"""Deviations of an added mode, and theories that shift one."""

import json
from dataclasses import replace

import numpy as np
import pytest

import ringspec as rs
from ringspec import kerr
from ringspec.simulation.injections import add_signal
from ringspec.testing.raw_event import LIGO

MASS = 70.0
SPIN = 0.68
# Only the 330 mode's frequency moves, by the fraction `coupling`.
SHIFTED_330 = rs.Theory(
    "shifted 330",
    lambda coupling, spin, mode: coupling * kerr.compute_omega(spin, mode).real * (mode == "330"),
    (-0.25, 0.25),
    modes=("220", "330"),
)


def scan_two_modes(delta_f, seed=None, modes=("330",)):
    """Scan a 220 and a 330 of SNR 50 whose 330 is shifted, with no IMR remnant."""
    keys = {"kerr_modes": modes, "deviation_mode": "330", "start_times": [20]}
    background = rs.inject(
        rs.merger().scaled(1e-9), LIGO, seed=seed, skip_checks=["merger"], **keys
    )
    f_hz, tau_ms = np.transpose([kerr.compute_frequencies(MASS, SPIN, x) for x in ("220", "330")])
    signal = rs.Ringdown(f_hz * [1, 1 + delta_f], tau_ms, [1, 0.4j])
    signal = signal.with_snr(50, background.at(20), 20 * background.settings.t_m)
    spectrum = rs.scan(add_signal(background, signal))
    return replace(spectrum, remnant=replace(spectrum.remnant, imr=None), simulation=f"seed {seed}")


@pytest.fixture(scope="module")
def shifted_spectrum():
    return scan_two_modes(0.15)


def test_deviation_is_recovered_from_saved_spectrum(shifted_spectrum, cli, tmp_path):
    shifted_spectrum.save(tmp_path / "spectrum.h5")
    arguments = "--mode", "330", "--json", "--plot", tmp_path / "plot.png"
    result = json.loads(cli.run("deviation", tmp_path / "spectrum.h5", *arguments))
    low, _, high = result["delta_f"]
    assert 0.08 < low < 0.15 < high < 0.22
    assert result["mode"] == "330"
    assert result["sigma"] > 3
    assert "deviation_mode" in cli.run_expecting_error("deviation", "gw250114", "--mode", "330")


def test_events_combine_as_gaussians():
    spectra = [scan_two_modes(0, seed) for seed in (1, 2)]
    result = rs.deviation(spectra, mode="330")
    medians = np.array([event.delta_f[1] for event in result.events])
    widths = np.array([np.ptp(event.delta_f) for event in result.events])
    expected_width = np.sum(widths**-2) ** -0.5
    assert np.ptp(result.delta_f) == pytest.approx(expected_width, rel=0.2)
    expected_median = np.average(medians, weights=widths**-2)
    assert result.delta_f[1] == pytest.approx(expected_median, abs=0.15 * expected_width)
    assert "inside" in result.conclusion


@pytest.mark.parametrize("modes", [("330",), ("330", "440")])
def test_second_mode_measures_coupling_with_no_remnant_prior(modes, tmp_path):
    scan_two_modes(0.15, modes=modes).save(tmp_path / "spectrum.h5")
    theory = replace(SHIFTED_330, modes=("220", *modes))
    result = rs.infer(tmp_path / "spectrum.h5", theory)
    low, high = result.ci90
    assert 0.08 < low < 0.15 < high < 0.22
    assert result.modes == ["220", *modes]
    assert result.bayes_factor > 100


def test_kerr_signal_bounds_coupling():
    result = rs.infer(scan_two_modes(0), SHIFTED_330)
    low, high = result.ci90
    assert -0.06 < low < 0 < high < 0.06
    assert result.bayes_factor < 0.3


@pytest.mark.parametrize(
    "keys",
    [
        {"deviation_mode": "221"},
        {"kerr_modes": ["330"], "max_amplitude_ratios": {"221": 2}},
        {"kerr_modes": ["220r"], "polarisation": "circular"},
    ],
)
def test_inconsistent_mode_keys_raise(keys):
    with pytest.raises(rs.InputError, match=r"kerr_modes must|elliptical"):
        rs.inject(rs.merger(), LIGO, **keys)
