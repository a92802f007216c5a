"""The merger model, against importance sampling and dense algebra."""

import numpy as np
import pytest
from scipy.linalg import block_diag, solve_triangular, toeplitz
from scipy.special import gammaln, logsumexp, softmax
from scipy.stats import multivariate_normal, multivariate_t, norm

import ringspec as rs
from ringspec.likelihood.spline_reduction import reduce_segments
from ringspec.models import adaptive_grid
from ringspec.models.merger import term_selection
from ringspec.models.merger.prior import REFERENCE, compute_ramp, load_prior
from ringspec.pipeline.reconstruction import draw_waveforms
from ringspec.stats.box import Box

NETWORK = {"H1": "O4", "L1": "O4"}
PRIOR = load_prior()
LOG10_AMPLITUDE_RANGE = (-23, -17)


def whiten_basis(observed, t0_s, t_m, f_hz, tau_ms):
    """Each detector's whitened data and complex shapes, at every sample, with no knots."""
    start = (observed.times[:, 0].mean() + t0_s) / t_m
    for detector, data, times in zip(observed.detectors, observed.samples, observed.times):
        u = (times + t0_s) / t_m
        change = (2j * np.pi * f_hz - 1e3 / tau_ms) * t_m - REFERENCE
        modulation = np.exp(change * (compute_ramp(u) - compute_ramp(start)))
        factor = np.linalg.cholesky(toeplitz(detector.covariance.autocovariance))
        basis = PRIOR.evaluate_basis(u) * np.exp(1j * np.angle(modulation))[:, None]
        basis[:, 0] *= np.abs(modulation)
        yield tuple(solve_triangular(factor, x, lower=True).copy() for x in (data, basis))


def compute_conditional_log_likelihood(white, component, amplitudes):
    """ln(L / L_noise) for known amplitudes, when the signal is exactly Gaussian."""
    count = len(white)
    columns = [(a * basis).conj().view(float) for a, (_, basis) in zip(amplitudes, white)]
    design, data = block_diag(*columns), np.concatenate([data for data, _ in white])
    departures = np.eye(count) - 1 / count
    covariance = np.tile(PRIOR.shared[component], (count, count)) + np.kron(
        departures, PRIOR.own[component]
    )
    residual = data - design @ np.tile(PRIOR.means[component], count)
    factor = np.linalg.cholesky(np.eye(len(data)) + design @ covariance @ design.T)
    whitened_residual = solve_triangular(factor, residual, lower=True)
    return (data @ data - whitened_residual @ whitened_residual) / 2 - np.log(np.diag(factor)).sum()


def sample_log_likelihood(event, t0, model, point, draws):
    """The manual's model, by importance sampling of the scale, component and amplitudes.

    The package's terms are only the proposal, which cannot bias the result.
    """
    rng, observed, t_m = np.random.default_rng(1), event.at(t0), event.settings.t_m
    f_hz, tau_ms = np.array(point)[:, None]
    fractions = softmax(0.8 * model.compute_log_terms(f_hz, tau_ms)[:, 0, 0])
    flat_top = norm.cdf((0.4 - np.abs(np.log(2 * np.pi * f_hz * model.scales / 0.528))) / 0.05)
    count, log_weights = len(observed.detectors), []
    for term, fraction, size in zip(model.terms, fractions, rng.multinomial(draws, fractions)):
        if size == 0:
            continue
        white = list(whiten_basis(observed, t0 * t_m, term.basis.t_m, *point))
        component = np.argmin(np.abs(np.log(PRIOR.weights) - term.component.log_weight))
        overlaps = term.basis.compute_overlaps(f_hz, tau_ms[None], term.basis_size)
        mean, root = (1e21 * x for x in term.compute_amplitude_posterior(overlaps))
        proposal = multivariate_t(mean, root @ root.T, df=6, seed=rng)
        weight = (
            PRIOR.weights[component] * flat_top[model.scales == term.basis.t_m][0] / flat_top.sum()
        )
        for a in proposal.rvs(size).reshape(size, -1):
            log_sphere = np.log(2 * np.pi**count) - gammaln(count)
            log_prior = -log_sphere - count * np.log(a @ a) - np.log(6 * np.log(10))
            log_l = compute_conditional_log_likelihood(white, component, 1e-21 * a.view(complex))
            log_weights.append(log_l + log_prior + np.log(weight / fraction) - proposal.logpdf(a))
    return logsumexp(log_weights) - np.log(draws)


@pytest.mark.parametrize(
    ("snr", "detectors", "t0"), [(8, 2, -15), (30, 1, -15), (100, 2, -15), (30, 2, 10)]
)
def test_likelihood_surface_matches_importance_sampler(snr, detectors, t0):
    spins = ((0.4, 0.1, 0.2), (0, 0.3, 0))
    signal = rs.merger(150, 2, spins, 0.8, approximant="IMRPhenomTPHM")
    keys = {"conditioning": {"duration": 0.07, "rate": 1024}, "start_times": [t0]}
    event = rs.inject(signal, dict(list(NETWORK.items())[:detectors]), snr=snr, seed=0, **keys)
    settings, fit = event.settings, rs.scan(event).fits[0]
    reduced = reduce_segments(event.at(t0), t0, settings.t_m)
    model, _ = term_selection.select_terms(
        PRIOR, reduced, settings.t_m, 0, settings.box, LOG10_AMPLITUDE_RANGE
    )
    (f_low, f, f_high), (tau_low, tau, tau_high) = (x.quantile() for x in (fit.f_hz, fit.tau_ms))
    points = np.array([(f, tau), (f_low, tau), (f_high, tau), (f, tau_low), (f, tau_high)])
    expected = np.array([sample_log_likelihood(event, t0, model, point, 500) for point in points])
    actual = fit.likelihood.log_density(points[:, :1], points[:, 1:]) + fit.likelihood.log_integral
    assert np.ptp(expected) > 0.7  # so that a flat surface would fail
    assert actual - actual.mean() == pytest.approx(expected - expected.mean(), abs=0.25)
    assert actual.mean() == pytest.approx(expected.mean(), abs=0.5)


def test_term_matches_dense_gaussian_integral():
    event = rs.inject(rs.merger(150), NETWORK, snr=20, seed=0, conditioning={"duration": 0.02})
    settings, observed = event.settings, event.at(-15)
    reduced = reduce_segments(observed, -15, settings.t_m)
    term = term_selection.select_terms(
        PRIOR, reduced, settings.t_m, 0, settings.box, LOG10_AMPLITUDE_RANGE
    )[0].terms[20]
    white = list(whiten_basis(observed, -15 * settings.t_m, term.basis.t_m, 115, 9))
    basis = [each[:, : term.basis_size] for _, each in white]
    varying = block_diag(*((a * x).conj().view(float) for a, x in zip(term.amplitudes, basis)))
    mean_waveform = block_diag(
        *((x @ term.component.mean)[:, None].conj().view(float) for x in basis)
    )
    data, variance = (
        np.concatenate([data for data, _ in white]),
        np.sum(abs(term.amplitudes) ** 2) / 4,
    )
    signal = (
        varying @ np.linalg.inv(term.component.precision) @ varying.T
        + variance * mean_waveform @ mean_waveform.T
    )
    ratio = (
        multivariate_normal.logpdf(data, cov=np.eye(len(data)) + signal) - norm.logpdf(data).sum()
    )
    at_fit = 1e21 * term.amplitudes.view(float)
    log_uniform = -np.log(2 * np.pi**2 * (at_fit @ at_fit) ** 2 * 6 * np.log(10))
    gaussian_log_prior = norm.logpdf(at_fit, scale=1e21 * np.sqrt(variance)).sum()
    actual = term.log_likelihood(
        term.basis.compute_overlaps(np.array([115.0]), np.array([[9.0]]), term.basis_size)
    )
    assert actual.item() == pytest.approx(
        ratio + log_uniform - gaussian_log_prior + term.component.log_weight, abs=0.05
    )


@pytest.mark.parametrize("snr", [8, 100])
def test_pruning_does_not_move_quantiles(monkeypatch, snr):
    event = rs.inject(rs.merger(72, 2.5, inclination=1), {"H1": "O4"}, snr=snr, seed=1)
    default_result = rs.scan(event, start_times=[-15]).fits[0]
    for name, value in (
        ("INITIAL_DROP_FRACTION", 1e9),
        ("NEGLIGIBLE_DROP", 40),
        ("MAX_DROPPED_SNR_SQUARED", 0),
    ):
        monkeypatch.setattr(term_selection, name, value)
    unpruned = rs.scan(event, start_times=[-15]).fits[0]
    for actual, reference in zip(
        default_result.likelihood.marginals, unpruned.likelihood.marginals
    ):
        assert actual.quantile() == pytest.approx(
            reference.quantile(), abs=0.05 * np.ptp(reference.quantile())
        )
    assert default_result.log_bayes == pytest.approx(unpruned.log_bayes, abs=0.2)


@pytest.mark.parametrize("seed", range(8))
def test_adaptive_grid_integrates_correlated_gaussian(seed):
    rng = np.random.default_rng(seed)
    centre = np.log([rng.uniform(180, 320), rng.uniform(2.5, 6)])
    widths, correlation = 10 ** rng.uniform(-4, -1.3) * np.array([1, 5]), rng.uniform(-0.7, 0.7)
    peak = multivariate_normal(
        centre, np.outer(widths, widths) * [[1, correlation], [correlation, 1]]
    )

    def log_likelihood(f_hz, tau_ms):
        return peak.logpdf(np.log([f_hz, tau_ms]).T) - np.log(f_hz * tau_ms)

    surface = adaptive_grid.refine_grid(
        adaptive_grid.broadcast_to_grid(log_likelihood), Box((100, 500), (0.5, 20)), 0.1
    ).to_likelihood()
    assert surface.log_integral == pytest.approx(0, abs=0.005)
    for density, mean, width in zip(surface.marginals, centre, widths):
        expected = norm.ppf([0.05, 0.5, 0.95], mean, width)
        assert np.log(density.quantile()) == pytest.approx(expected, abs=0.02 * width)


def test_fit_is_invariant_to_sample_rate_and_phase():
    signal, fits = rs.merger(100, 1.5), []
    for rate, phase_factor in ((4096, 1), (2048, 1), (4096, 1j)):
        keys = {"conditioning": {"rate": rate}, "start_times": [-15]}
        fits.append(
            rs.scan(rs.inject(signal.scaled(phase_factor), NETWORK, snr=40, **keys)).fits[0]
        )
    for fit in fits[1:]:
        assert fit.f_hz.median == pytest.approx(fits[0].f_hz.median, abs=0.3 * fits[0].f_hz.scale)
        assert fit.f_hz.scale == pytest.approx(fits[0].f_hz.scale, rel=0.2)


def test_reconstructions_scatter_about_true_signal():
    event = rs.inject(rs.merger(72, 2, inclination=1), NETWORK, snr=100, start_times=[-15])
    observed, fit = event.at(-15), rs.scan(event).fits[0]
    waves = draw_waveforms(event, fit, 20, observed.samples.shape[1])
    residual_norms = [observed.norm(wave - observed.samples) for wave in waves]
    # The norm is about the square root of the number of measured coefficients.
    assert 3 < np.median(residual_norms) < 9
    assert fit.snr == pytest.approx(observed.norm(observed.samples), abs=0.5)


def test_noise_is_not_measurement():
    for seed in range(4):
        event = rs.inject(rs.merger().scaled(1e-6), NETWORK, seed=seed, start_times=[-15])
        assert rs.scan(event).fits[0].problem.startswith("no signal")


def test_start_time_before_prior_range_raises():
    event = rs.inject(rs.merger(), NETWORK)
    with pytest.raises(rs.InputError, match="-20 t_M or later"):
        rs.scan(event, start_times=[-40])
