"""The default fit: the merger model's surface in (f, τ), its samples, and its residual."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial import KDTree
from scipy.special import chdtrc, softmax

from ringspec.concurrency import limit_blas_threads
from ringspec.errors import InputError
from ringspec.likelihood.observation import Observation
from ringspec.likelihood.spline_reduction import ReducedSegment, reduce_segments
from ringspec.models import adaptive_grid
from ringspec.models.merger import term_selection
from ringspec.models.merger.likelihood import compute_detuning, compute_log_detuning_prior
from ringspec.models.merger.prior import load_prior
from ringspec.models.merger.term_selection import RecordingLikelihood
from ringspec.spectra.fit import Fit, Samples
from ringspec.spectra.likelihoods import GridLikelihood
from ringspec.stats.box import Box
from ringspec.stats.density import QUANTILES, draw_categorical
from ringspec.units import Array, Interval

MIN_START_TIME = -20  # in t_M; the prior's table begins about here
TOLERANCE = 0.07  # in ln L, for the grid
RESIDUAL_KNOTS = 48  # the residual is judged over these, or about 60 t_M, where the signal is
NARROWER_DETUNING = 0.3  # the range that is tried in place of the model's, to see if that matters
RANGE_DRAWS = 2000


@limit_blas_threads()
def fit_merger(
    observed: Observation,
    t0: float,
    t_m: float,
    peak_error: float,
    box: Box,
    log10_amplitude: Interval,
    size: int,
) -> Fit:
    """Fit the merger model, with priors flat in f and τ over `box`.

    Args:
        observed: The data, from the start time on.
        t0: The start time, in t_M after the peak.
        t_m: t_M, in seconds.
        peak_error: The standard error of the peak's time, in t_M.
        box: The range of the 220 mode's f and τ.
        log10_amplitude: The range of the amplitude's log-uniform prior.
        size: How many posterior samples to draw.

    Returns:
        The fit. The `vectors` of its samples are each detector's strain at its segment's knots.
    """
    if t0 < MIN_START_TIME:
        raise InputError(
            f"the merger model's start_times must be {MIN_START_TIME} t_M or later, got {t0:g}"
        )
    segments = reduce_segments(observed, t0, t_m)
    prior = load_prior()
    model, peak_box = term_selection.select_terms(
        prior, segments, t_m, peak_error, box, log10_amplitude
    )
    recorder = RecordingLikelihood(model)
    surface = adaptive_grid.refine_grid(recorder, peak_box, TOLERANCE).to_likelihood()

    rng = np.random.default_rng(0)
    f_hz, tau_ms = surface.draw(size, rng)
    strains = _draw_signals(recorder, f_hz[:, 0], tau_ms[:, 0], rng)
    return Fit(
        surface,
        (box,),
        _build_samples(segments, f_hz, tau_ms, strains),
        log_bayes=float(surface.log_integral - np.log(box.area)),
        log_bayes_error=0.0,
        log10_amplitude=log10_amplitude,
        kind="merger",
        residual_p=_compute_residual_p_value(segments, strains),
        range_effect=_compute_range_effect(recorder, surface, rng),
    )


def _get_nearest_log_terms(recorder: RecordingLikelihood, f_hz: Array, tau_ms: Array) -> Array:
    """Return each term's value (rows) at the grid's node that is nearest to each point."""
    *nodes, log_terms = recorder.get_record()
    points = np.log([f_hz, tau_ms]).T
    spread = points.std(axis=0) + np.finfo(float).eps
    usable = np.isfinite(log_terms.max(axis=0))
    _, nearest = KDTree(np.log(nodes).T[usable] / spread).query(points / spread)
    return log_terms[:, usable][:, nearest]


def _compute_range_effect(
    recorder: RecordingLikelihood, surface: GridLikelihood, rng: np.random.Generator
) -> float:
    """Return how far the interval of f would move, over its width, if f had less room to detune.

    Posterior draws are weighted by the ratio of the narrower prior to the model's own.
    """
    f_hz, tau_ms = np.hstack(surface.draw(RANGE_DRAWS, rng)).T
    fractions = softmax(_get_nearest_log_terms(recorder, f_hz, tau_ms), axis=0)
    scales = np.array([term.basis.t_m for term in recorder.model.terms])
    detunings = compute_detuning(f_hz, scales[:, None])
    ratios = np.exp(
        compute_log_detuning_prior(detunings, NARROWER_DETUNING)
        - compute_log_detuning_prior(detunings)
    )
    weights = np.sum(fractions * ratios, axis=0) + np.finfo(float).tiny
    usual = np.quantile(f_hz, QUANTILES, method="inverted_cdf")
    narrowed = np.quantile(f_hz, QUANTILES, weights=weights, method="inverted_cdf")
    return float(np.abs(narrowed - usual).max() / np.ptp(usual))


def _draw_signals(
    recorder: RecordingLikelihood, f_hz: Array, tau_ms: Array, rng: np.random.Generator
) -> Array:
    """Draw a whole signal at each point, and return its strain at the knots.

    The strain has the shape (points, detectors, knots). Each point's term is picked by the terms'
    fractions there.
    """
    term_indices = draw_categorical(_get_nearest_log_terms(recorder, f_hz, tau_ms), rng)
    terms = recorder.model.terms
    segments = terms[0].basis.segments
    strains = np.empty((len(f_hz), len(segments), len(segments[0].knots)))
    for index in np.unique(term_indices):
        term = terms[index]
        selected = term_indices == index
        arguments = f_hz[selected], tau_ms[selected, None], term.basis_size
        coefficients = term.draw_coefficients(term.basis.compute_overlaps(*arguments), rng)
        waveforms = np.array(term.basis.compute_waveforms(*arguments))
        strains[selected] = (waveforms @ coefficients[..., None])[..., 0].swapaxes(0, 1)
    return strains


def _build_samples(
    segments: Sequence[ReducedSegment], f_hz: Array, tau_ms: Array, strains: Array
) -> Samples:
    """Return the samples with these f, τ and strains at the knots."""
    by_detector = zip(segments, strains.swapaxes(0, 1))
    snr = np.sqrt(sum(np.sum(h @ segment.gram * h, axis=1) for segment, h in by_detector))
    largest = np.abs(strains).max(axis=(1, 2))[:, None]
    return Samples(f_hz, tau_ms, largest, np.nan * largest, snr[:, None], snr, strains)


def _compute_residual_p_value(segments: Sequence[ReducedSegment], strains: Array) -> float:
    """Return the chance that noise has as much power as the residual, averaged over the draws.

    The residual is projected on the first knots' splines, so that neither high frequencies nor late
    times dilute it. If the model is right, its whitened power there follows a χ² distribution.
    """
    power = np.zeros(len(strains))
    degrees = 0
    for segment, drawn in zip(segments, strains.swapaxes(0, 1)):
        products = (segment.data - drawn @ segment.gram)[:, :RESIDUAL_KNOTS]
        factor = np.linalg.cholesky(segment.gram[:RESIDUAL_KNOTS, :RESIDUAL_KNOTS])
        power += np.sum(solve_triangular(factor, products.T, lower=True) ** 2, axis=0)
        degrees += len(factor)
    return float(chdtrc(degrees, power).mean())
