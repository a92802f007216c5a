"""Loading posterior samples as a spectrum."""

import numpy as np
import pytest
from support.spectrum_factories import draw_samples

import ringspec as rs
from ringspec import kerr


@pytest.mark.parametrize(
    ("header", "columns", "expected_message"),
    [
        ("f,tau_s", lambda f, tau: [f, tau], "a unit is wrong"),
        ("f,tau_ms", lambda f, tau: [f, tau / 1e3], "a unit is wrong"),
        ("f,tau_ms,gamma", lambda f, tau: [f, tau, 1e3 / tau], "--flat-in"),
        ("f,tau_ms,skymap_weight", lambda f, tau: [f, tau, tau], "may hold weights"),
        ("f,tau_ms,w,log_w", lambda f, tau: [f, tau, tau, tau], "may hold weights"),
        ("f,tau_ms,weight", lambda f, tau: [f, tau, tau - 4.5], "negative"),
        ("f_t_0,tau_t_0,f_s_0,tau_s_0", lambda f, tau: [f, tau / 1e3] * 2, "has 2 sinusoid"),
        ("f_t_0,tau_t_0,f_t_1", lambda f, tau: [f, tau / 1e3, f], "no damping time"),
        ("Mf,af", lambda f, tau: [f / 4, tau / 10], "--flat-in mass-spin"),
        ("f,tau_ms", lambda f, tau: [f[:50], tau[:50]], "at least 100"),
        ("f,tau_ms", lambda f, tau: [f[f[:, 0] < 251], tau[f[:, 0] < 251]], "piles up"),
        ("f,damping", lambda f, tau: [f, tau], "no header"),
    ],
)
def test_invalid_samples_raise(cli, tmp_path, one_mode_spectrum, header, columns, expected_message):
    table = np.hstack(columns(*draw_samples(one_mode_spectrum.at(14), 3000)))
    np.savetxt(tmp_path / "s.csv", table, delimiter=",", header=header, comments="")
    assert expected_message in cli.run_expecting_error("infer", tmp_path / "s.csv")


def test_kerr_posterior_recovers_likelihood(tmp_path, one_mode_spectrum):
    exact, rng = one_mode_spectrum.at(10.5), np.random.default_rng(0)
    mass, spin = rng.uniform(50, 100, 1_000_000), rng.uniform(0.1, 0.95, 1_000_000)
    log_l = exact.likelihood.log_density(
        *(x[:, None] for x in kerr.compute_frequencies(mass, spin))
    )
    np.savez(tmp_path / "kerr.npz", Mf=mass, af=spin, log_weight=np.maximum(log_l, -99))
    (fit,) = rs.load(tmp_path / "kerr.npz", flat_in="mass-spin").fits
    for new, old in zip(fit.likelihood.marginals, exact.likelihood.marginals):
        assert np.abs(new.quantile() - old.quantile()).max() < 0.02 * np.ptp(old.quantile())
