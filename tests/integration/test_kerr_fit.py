"""The Kerr fit, against direct Monte Carlo and other codes."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp, softmax
from support.markers import mark_known_misses

import ringspec as rs
from ringspec import kerr
from ringspec.io.files import DATA
from ringspec.models.kerr_fit.bounds import compute_max_ratios
from ringspec.models.kerr_fit.fitting import fit_kerr_modes
from ringspec.pipeline.reconstruction import draw_waveforms
from ringspec.stats.box import Box
from ringspec.testing.raw_event import LIGO

LOG10_AMPLITUDE_RANGE = (-23, -17)


def draw_directions(rng, shape):
    vectors = rng.standard_normal(shape)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def test_evidence_and_amplitudes_match_direct_monte_carlo():
    """The stated prior is drawn from directly, with no Gaussian integral and no adaptation."""
    rng = np.random.default_rng(0)
    keys = {"conditioning": {"duration": 0.03}, "polarisation": "circular"}
    observed = rs.inject(rs.merger(), LIGO, snr=2.5, **keys).at(4)
    box = Box(f_hz=(220, 280), tau_ms=(3.5, 5.5))
    max_ratio = 2.0
    fit = fit_kerr_modes(observed, {"221": max_ratio}, box, LOG10_AMPLITUDE_RANGE, size=3000)

    count = 400_000
    main_mode = rng.uniform(*box.f_hz, count), rng.uniform(*box.tau_ms, count)
    f_hz, tau_ms = kerr.compute_tied_modes(*main_mode, ("220", "221"))
    lengths = 10 ** rng.uniform(-23, -20, (count, 1))  # the prior's upper half has no likelihood
    lengths = lengths * np.column_stack([np.ones(count), rng.uniform(0, max_ratio, count)])
    amplitudes = lengths[..., None] * draw_directions(rng, (count, 2, 2))
    log_likelihood = observed.log_likelihood(f_hz, tau_ms, amplitudes)
    assert fit.log_bayes == pytest.approx(logsumexp(log_likelihood) - np.log(2 * count), abs=0.1)
    assert fit.log_bayes > 1  # no data would give 0
    weights = softmax(log_likelihood)
    assert fit.samples.amplitude.mean(axis=0) == pytest.approx(weights @ lengths, rel=0.06, abs=0)


@pytest.mark.parametrize(("snr", "max_relabelled"), [(15, 0.05), (200, 0.001)])
def test_absent_mode_neither_relabels_nor_is_detected(snr, max_relabelled):
    signal = rs.merger(approximant="IMRPhenomT")
    event = rs.inject(signal, LIGO, snr=snr, kerr_modes=["330"], start_times=[20])
    fit = rs.scan(event).fits[0]
    assert fit.f_hz.quantile() == pytest.approx(signal.frequencies[0], rel=0.15)
    assert fit.f_hz.cdf(200) < max_relabelled  # as a 330, the tone would put the 220 at 157 Hz
    assert fit.added_modes["330"].sigma < 1.5
    assert fit.added_modes["330"].log_bayes < 0
    # Two nearly aligned detectors see one polarisation weakly, and so the limit is several / SNR.
    assert fit.added_modes["330"].ratio_upper90 < 10 / snr


def test_added_mode_that_takes_loudest_tone_is_no_measurement():
    """The 220's range holds only the frequency at which the signal's tone would be its 330."""
    keys = {"kerr_modes": ["330"], "start_times": [20], "ranges": {"f_hz": [120, 190]}}
    keys["max_amplitude_ratios"] = {"330": 100}
    fit = rs.scan(rs.inject(rs.merger(approximant="IMRPhenomT"), LIGO, snr=30, **keys)).fits[0]
    assert "the 330 takes the loudest tone" in fit.problem


def test_overtone_bound_decays_and_allows_for_peak_error():
    rate = 0.2465 - 0.0815  # of the 221's decay over the 220's, in 1 / t_M, at a spin of 0.686
    exact = compute_max_ratios(["221", "330"], {"330": 0.5}, t0=10, peak_error=0)
    assert exact == pytest.approx({"221": 10 * np.exp(-10 * rate), "330": 0.5}, rel=0.03)
    uncertain = compute_max_ratios(["221"], {}, t0=10, peak_error=2)
    assert uncertain["221"] == pytest.approx(exact["221"] * np.exp(1.645 * 2 * rate), rel=0.01)


def test_retrograde_and_axisymmetric_modes_match_published_values():
    """At a spin of 0.7, from Berti, Cardoso and Will, arXiv:gr-qc/0512160, Table II."""
    assert kerr.compute_omega(0.7, "220r") == pytest.approx(0.3098 - 0.0887j, abs=1e-4)
    assert kerr.compute_omega(0.7, "200") == pytest.approx(0.3941 - 0.0845j, abs=1e-4)


def test_overtone_significance_follows_lvk(raw_strain):
    keys = {"kerr_modes": ["221"], "deviation_mode": "221", "polarisation": "elliptical"}
    spectrum = rs.scan(rs.prepare("gw250114-hl", **keys), start_times=[6, 10.5, 12])
    sigmas = [fit.added_modes["221"].sigma for fit in spectrum.fits]
    assert sigmas[0] == pytest.approx(4.1, abs=0.5)  # arXiv:2509.08054
    assert max(sigmas[1:]) < 1
    low, median, high = np.log1p(rs.deviation(spectrum, mode="221", times=6).delta_f)
    assert low < 0.1 < high
    assert median == pytest.approx(0.1, abs=0.3)
    assert high - low < 0.8  # the prior alone gives 1.02


def test_amplitude_samples_reconstruct_signal():
    signal = rs.merger(72, 1.1, inclination=0.1)
    event = rs.inject(signal, LIGO, snr=100, kerr_modes=["221"], start_times=[17])
    observed, fit = event.at(17), rs.scan(event).fits[0]
    waves = draw_waveforms(event, fit, 20, observed.samples.shape[1])
    assert max(observed.norm(wave - observed.samples) for wave in waves) < 6
    assert fit.snr == pytest.approx(observed.norm(observed.samples), abs=0.5)


@pytest.fixture(scope="module")
def overtone_row(raw_strain):
    keys = {"kerr_modes": ["221"], "polarisation": "elliptical", "conditioning": {"duration": 0.2}}
    (row,) = rs.scan(rs.prepare("gw250114-hl", **keys), start_times=[6]).rows()
    return row


@pytest.mark.parametrize(
    "case",
    mark_known_misses(
        list(product(["pyRing", "ringdown"], ["mass_detector", "spin"])),
        {("pyRing", "spin"): "its 5% point is lower than both other codes'"},
    ),
)
def test_mass_and_spin_match_pyring_and_ringdown(overtone_row, case):
    """Their stored runs, from benchmarks/peers.py. Each has its own prior on the amplitudes."""
    code, name = case
    peers = pd.read_csv(DATA / "validation" / "kerr_peers.csv", index_col="code")
    expected = peers.loc[code].filter(like=name).to_numpy()
    assert overtone_row[name] == pytest.approx(expected, abs=0.15 * np.ptp(expected))


def test_output_lists_mode_amplitudes_and_evidence(cli, tmp_path, raw_strain):
    command = "scan", "gw250114-hl", "--out", tmp_path / "s.h5"
    command += "--set=start_times=[6]", "--set=adopted_times=[6]"
    (paper,) = json.loads(cli.run(*command, "--json"))
    (overtone,) = json.loads(cli.run(*command, "--set=kerr_modes=[221]", "--json"))
    assert (paper["model"], paper["mode_sets"]) == ("one free sinusoid", {})
    assert overtone["model"] == "Kerr fit of 220 + 221"
    assert overtone["mode_sets"]["220"] == pytest.approx(paper["log_bayes"] - np.log(1.5), abs=0.1)
    assert paper["mass_detector"][0] > 68.07 > overtone["mass_detector"][0]  # the IMR mass
    gain = overtone["mode_sets"]["220+221"] - overtone["mode_sets"]["220"]
    table = repr(rs.load(tmp_path / "s.h5"))
    assert gain > 5 and f"{gain:+.1f}" in table
    assert f"{1e21 * overtone['amplitudes']['221'][1]:.2f}" in table
