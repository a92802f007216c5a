"""The exact engine: damped-sinusoid fits with amplitude and phase integrated out (Sec. III.2)."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ringspec.concurrency import limit_blas_threads
from ringspec.errors import InputError
from ringspec.likelihood.amplitudes import AmplitudePrior
from ringspec.likelihood.observation import Observation
from ringspec.spectra.fit import Fit, Samples
from ringspec.spectra.likelihoods import Box, GridLikelihood, MixtureLikelihood, ProbitTransform
from ringspec.stats import importance_sampler
from ringspec.stats.density import resample
from ringspec.stats.mixture import fit_best_mixture
from ringspec.units import Array, Interval

DEPTH = 30  # the grid keeps what lies within this many e-folds of the peak
MARGIN_NODES = 2  # and this many more nodes on each side
MAX_GRID_NODES = 1_000_000
MAX_MODES = 3
MAX_PASSES = 30
# A first grid has at least this many steps along each axis, and what is kept must have so many
# nodes.
MIN_STEPS = 28
MIN_NODES = 20
F_STEP = 0.5  # in half-widths of the narrowest line
LOG_TAU_STEP = 0.13
MAX_ERROR = 0.1  # in ln L, between the nodes
PROBE_COUNT = 24  # points at which that error is measured
REFINEMENT = 1.5  # how much finer the next grid is, if the error is too large
BATCH_SIZE = 8192  # points evaluated together, which bounds the memory


def compute_log_marginal(
    observed: Observation, prior: AmplitudePrior, f_hz: Array, tau_ms: Array
) -> Array:
    """Integrate the likelihood of damped sinusoids over their amplitudes.

    Args:
        observed: The data from one start time.
        prior: The prior on each amplitude.
        f_hz: Frequencies, of shape (points, modes).
        tau_ms: Damping times, of the same shape.

    Returns:
        ln(L / L_noise) at each point.
    """
    parts = [slice(start, start + BATCH_SIZE) for start in range(0, len(f_hz), BATCH_SIZE)]
    return np.hstack([prior.log_marginal(*observed.overlaps(f_hz[p], tau_ms[p])) for p in parts])


def compute_grid_shape(box: Box, resolution: float = 1) -> tuple[int, int]:
    """Return enough nodes in f and in τ for the box's narrowest line, of half-width 1 / (2π τ)."""
    half_widths = np.ptp(box.f_hz) * 2e-3 * np.pi * box.tau_ms[1]
    steps = half_widths / F_STEP, np.ptp(np.log(box.tau_ms)) / LOG_TAU_STEP
    f_count, tau_count = (math.ceil(resolution * max(step, MIN_STEPS)) + 1 for step in steps)
    if f_count * tau_count > MAX_GRID_NODES:
        raise InputError(
            f"the ranges of f and tau need a grid of {f_count * tau_count:,} nodes, "
            f"past the limit of {MAX_GRID_NODES:,}: narrow f_hz or lower the top of tau_ms"
        )
    return f_count, tau_count


def evaluate_surface(
    log_likelihood: Callable[..., Array], box: Box, resolution: float = 1
) -> GridLikelihood:
    """Evaluate one mode's likelihood on an even grid, and zoom in until the peak is resolved.

    The first grid covers `box`, and resolves even its narrowest possible line. Each later one
    covers the region near the previous peak, and expands on any side that the peak then
    touches. It is made finer until its spline matches the likelihood at draws from the posterior.
    """
    limits = np.array([box.f_hz, np.log(box.tau_ms)])  # rows for f and ln τ
    ends = limits
    for _ in range(MAX_PASSES):
        f_count, tau_count = compute_grid_shape(
            Box(tuple(ends[0]), tuple(np.exp(ends[1]))), resolution
        )
        f_hz = np.linspace(ends[0, 0], ends[0, 1], f_count)
        tau_ms = np.exp(np.linspace(ends[1, 0], ends[1, 1], tau_count))
        nodes = np.repeat(f_hz, tau_count)[:, None], np.tile(tau_ms, f_count)[:, None]
        values = log_likelihood(*nodes).reshape(f_count, tau_count)

        significant = np.nonzero(values > values.max() - DEPTH)
        touches_edge = np.array(
            [[i.min() == 0, i.max() == n - 1] for i, n in zip(significant, values.shape)]
        )
        touches_edge &= ~np.isclose(ends, limits, rtol=1e-9)
        rows, columns = (
            slice(max(i.min() - MARGIN_NODES, 0), i.max() + MARGIN_NODES + 1) for i in significant
        )
        surface = GridLikelihood(f_hz[rows], tau_ms[columns], values[rows, columns])
        if min(surface.log_likelihood.shape) >= MIN_NODES * resolution and not touches_edge.any():
            if _measure_spline_error(log_likelihood, surface) < MAX_ERROR:
                return surface
            resolution *= REFINEMENT
        expansion = np.diff(ends) * touches_edge * [-1, 1]
        ends = np.array([surface.f_hz[[0, -1]], np.log(surface.tau_ms[[0, -1]])]) + expansion
        ends = np.clip(ends, limits[:, :1], limits[:, 1:])
    raise InputError("the fit's grid did not converge: narrow the ranges of f and tau")


def _measure_spline_error(log_likelihood: Callable[..., Array], surface: GridLikelihood) -> float:
    """Return the surface's largest error in ln L, at some draws from its posterior."""
    probes = surface.draw(PROBE_COUNT, np.random.default_rng(0))
    interpolated = surface.log_density(*probes) + surface.log_integral
    return float(np.abs(log_likelihood(*probes) - interpolated).max())


def build_samples(observed: Observation, f_hz: Array, tau_ms: Array, amplitudes: Array) -> Samples:
    """Return samples with these f and τ, and with each amplitude vector's size, phase and SNR."""
    matrix = observed.overlaps(f_hz, tau_ms)[0]
    blocks = matrix.reshape(*amplitudes.shape[1:], *amplitudes.shape[1:], -1)
    products = np.einsum("nka,kalbn,nlb->nkl", amplitudes, blocks, amplitudes)
    phase = np.arctan2(amplitudes[..., 1], amplitudes[..., 0]) % (2 * np.pi)
    snr = np.sqrt(np.abs(np.diagonal(products, axis1=1, axis2=2)))
    size = np.linalg.norm(amplitudes, axis=-1)
    total = np.sqrt(np.abs(products.sum(axis=(1, 2))))
    return Samples(f_hz, tau_ms, size, phase, snr, total, amplitudes)


@limit_blas_threads()
def fit_sinusoids(
    observed: Observation,
    boxes: Sequence[Box],
    log10_amplitude: Interval,
    *,
    size: int = 2000,
    seed: int = 0,
) -> Fit:
    """Fit one damped sinusoid in each box, with priors flat in f, τ, ln A and phase.

    Modes that share one box are ordered by frequency, as in pyRing, and that prior is normalised.

    Args:
        observed: The data from one start time, as ``event.at(t0)``.
        boxes: Each sinusoid's range of f and τ.
        log10_amplitude: The range of each amplitude.
        size: How many posterior samples to keep.
        seed: For those samples, and for the sampler of several modes.

    Returns:
        The fit.
    """
    if not 1 <= len(boxes) <= MAX_MODES:
        raise InputError(f"a fit takes from 1 to {MAX_MODES} modes, not {len(boxes)}")
    prior = AmplitudePrior(log10_amplitude, observed.dimension)
    rng = np.random.default_rng(seed)
    likelihood: GridLikelihood | MixtureLikelihood
    if len(boxes) == 1:
        likelihood = evaluate_surface(partial(compute_log_marginal, observed, prior), boxes[0])
        log_bayes, error = likelihood.log_integral - np.log(boxes[0].area), 0.0
        f_hz, tau_ms = likelihood.draw(size, rng)
    else:
        transform = ProbitTransform(tuple(boxes))
        result = _sample_modes(observed, transform, prior, rng)
        log_bayes, error = result.log_evidence, result.log_evidence_error
        likelihood = MixtureLikelihood(transform, fit_best_mixture(result.points, result.weights))
        f_hz, tau_ms = transform.inverse_transform(
            result.points[resample(result.weights, size, rng)]
        )
    amplitudes = prior.draw_posterior(*observed.overlaps(f_hz, tau_ms), rng)
    samples = build_samples(observed, f_hz, tau_ms, amplitudes)
    return Fit(likelihood, tuple(boxes), samples, float(log_bayes), error, log10_amplitude)


def _sample_modes(
    observed: Observation,
    transform: ProbitTransform,
    prior: AmplitudePrior,
    rng: np.random.Generator,
) -> importance_sampler.WeightedSamples:
    """Return weighted samples of several modes' f and τ, as probit coordinates."""
    is_ordered = len(set(transform.boxes)) == 1
    log_orderings = math.lgamma(len(transform.boxes) + 1) if is_ordered else 0

    def log_likelihood(points: Array) -> Array:
        f, tau = transform.inverse_transform(points)
        is_allowed = (np.diff(f) > 0).all(axis=1) | (not is_ordered)
        values = np.full(len(points), -np.inf)
        values[is_allowed] = compute_log_marginal(observed, prior, f[is_allowed], tau[is_allowed])
        return values + transform.log_flat_tau_factor(points) + log_orderings

    return importance_sampler.sample_posterior(log_likelihood, 2 * len(transform.boxes), rng)
