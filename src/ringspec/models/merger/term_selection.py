"""Selecting the merger model's terms for one observation, and each one's amplitudes.

The full sum has about 250 terms of up to 29 waveforms each. Most have no weight for a given signal,
and a faint signal constrains only the first few waveforms. Nothing here changes the model: it only
finds the part of the sum that is not negligible.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ringspec.likelihood.spline_reduction import ReducedSegment
from ringspec.models import adaptive_grid
from ringspec.models.merger.basis import Basis
from ringspec.models.merger.interpolation import fit_series
from ringspec.models.merger.likelihood import MAX_DETUNING, MergerModel
from ringspec.models.merger.prior import REFERENCE, SCALE_JITTER, MergerPrior
from ringspec.models.merger.terms import MixtureComponent, Term
from ringspec.stats.box import Box
from ringspec.units import Array, Interval

# The time scales that are tried, as ln(t_m / t_M). The prior's own jitter fills the gaps.
LOG_SCALES = 2 * SCALE_JITTER * np.arange(-9, 10)
# A fit that starts after the peak hardly constrains the merger's time scale, and tries fewer.
LATE_LOG_SCALES = LOG_SCALES[::3]

# Where the mean waveform alone is first matched to the data: detunings, and τ over its own.
INITIAL_DETUNINGS = np.linspace(-MAX_DETUNING, MAX_DETUNING, 17)
INITIAL_TAU_RATIOS = np.array([0.5, 1, 2])

# A time scale is dropped once its ln L is this far below the best, plus a fraction of the best's:
# a large one while only the mean waveform is matched, and a small one after the pilot grid.
NEGLIGIBLE_DROP = 9.0
INITIAL_DROP_FRACTION = 0.5
PILOT_DROP_FRACTION = 0.002
# The pilot is a coarse grid, with a few mixture components from the narrowest to the widest.
PILOT_COMPONENT_COUNT = 3
PILOT_TOLERANCE = 2.0  # in ln L
SERIES_TOLERANCE = 0.07  # in ln L, for the last coefficients of each remaining term's series

# Each term's own peak is then sought by a quadratic through nine points, this far apart in ln f and
# in ln τ. The quadratic is extrapolated to a few times that distance.
STENCIL_STEPS = np.array([0.025, 0.12])
STENCIL_OFFSETS = np.arange(-1, 2)
STENCIL_POINTS = np.mgrid[-1:2, -1:2].reshape(2, -1)
EXTRAPOLATION_POINTS = np.mgrid[-4:4:33j, -4:4:33j].reshape(2, -1)

# Principal components are dropped from the end while their expected SNR² adds up to this.
MAX_DROPPED_SNR_SQUARED = 0.3


@dataclass(frozen=True, eq=False)
class InitialMatch:
    """The best match of the mean waveform alone, at one time scale.

    Attributes:
        basis: The waveforms at that time scale.
        log_likelihood: Its ln(L / L_noise).
        amplitudes: Its complex amplitude in each detector, kept above the noise's.
        f_hz: Its frequency.
        tau_ms: Its damping time.
        unit_snr_amplitude: The amplitude at which it would have an SNR of 1.
    """

    basis: Basis
    log_likelihood: float
    amplitudes: Array
    f_hz: float
    tau_ms: float
    unit_snr_amplitude: float


@dataclass(frozen=True, eq=False)
class Candidate:
    """A term, and what is known of its peak.

    Attributes:
        term: The term itself.
        max_log_likelihood: The highest ln L at which it was evaluated.
        points: Values of ln f (first row) and ln τ near there.
        estimates: Its ln L at those points, from a quadratic.
    """

    term: Term
    max_log_likelihood: float
    points: Array
    estimates: Array


@dataclass
class RecordingLikelihood:
    """A model's likelihood that records each term's value wherever it is evaluated."""

    model: MergerModel
    calls: list[Array] = field(default_factory=list)

    def __call__(self, f_hz: Array, tau_ms: Array) -> Array:
        """Return ln(L / L_noise) at every pair of `f_hz` (rows) and `tau_ms` (columns)."""
        log_terms = self.model.compute_log_terms(f_hz, tau_ms)
        columns = np.concatenate([np.meshgrid(f_hz, tau_ms, indexing="ij"), log_terms])
        self.calls.append(columns.reshape(len(columns), -1))
        return self.model.sum_terms(log_terms)

    def get_record(self) -> tuple[Array, Array, Array]:
        """Return every f and τ so far, and each term's value there (one row for each term)."""
        table = np.hstack(self.calls)
        return table[0], table[1], table[2:]


def select_terms(
    prior: MergerPrior,
    segments: Sequence[ReducedSegment],
    t_m: float,
    peak_error: float,
    box: Box,
    log10_amplitude: Interval,
) -> tuple[MergerModel, Box]:
    """Return the model without its negligible terms, and the part of `box` that holds its peak.

    `t_m` is the analysis's t_M in seconds, and `peak_error` the error of the peak's time in t_M.
    """
    starts_before_peak = segments[0].knots[0] < 0
    scales = t_m * np.exp(LOG_SCALES if starts_before_peak else LATE_LOG_SCALES)
    matches = [_match_mean_waveform(Basis(prior, segments, scale)) for scale in scales]
    best = max(matches, key=lambda match: match.log_likelihood)
    threshold = _compute_threshold(best.log_likelihood, INITIAL_DROP_FRACTION)
    matches = [match for match in matches if match.log_likelihood >= threshold]

    components = [
        MixtureComponent.from_prior(prior, index, basis_size, len(segments), peak_error)
        for index, basis_size in enumerate(_count_measurable_waveforms(best))
    ]
    pilot_indices = np.linspace(1, len(components) - 2, PILOT_COMPONENT_COUNT)
    pilot_terms = [
        Term(match.basis, components[round(index)], match.amplitudes, log10_amplitude)
        for match in matches
        for index in pilot_indices
    ]
    log_undetectable = _compute_log_undetectable(best.unit_snr_amplitude, log10_amplitude)
    pilot = RecordingLikelihood(MergerModel(pilot_terms, scales, log_undetectable))
    pilot_grid = adaptive_grid.refine_grid(pilot, box, PILOT_TOLERANCE)

    candidates = _build_candidates(pilot, components)
    log_peak = max(candidate.max_log_likelihood for candidate in candidates)
    terms, peak_box = _drop_negligible(candidates, log_peak, pilot_grid.box)
    peak_box = peak_box.intersect(box)
    model = replace(pilot.model, terms=terms)
    series = []
    for group in model.groups:
        group_peak = max(x.max_log_likelihood for x in candidates if x.term in group)
        series.append(fit_series(model, group, peak_box, (log_peak, group_peak), SERIES_TOLERANCE))
    return replace(model, surrogates=series), peak_box


def _compute_threshold(best_log_likelihood: float, fraction: float) -> float:
    """Return the ln L below which a time scale is dropped."""
    return best_log_likelihood - NEGLIGIBLE_DROP - fraction * abs(best_log_likelihood)


def _match_mean_waveform(basis: Basis) -> InitialMatch:
    """Match the mean waveform alone on a coarse grid of f and τ, and return the best."""
    f_hz = np.exp(INITIAL_DETUNINGS) * REFERENCE.imag / (2 * np.pi * basis.t_m)
    tau_ms = INITIAL_TAU_RATIOS * 1e3 * basis.t_m / -REFERENCE.real
    overlaps = basis.compute_overlaps(f_hz, tau_ms[None], basis_size=1)
    grams = np.array([each.mean_gram for each in overlaps])
    data = np.array([each.mean_data for each in overlaps])
    fitted = np.linalg.solve(grams, data[..., None])[..., 0]
    log_likelihoods = np.sum(fitted * data, axis=(0, 3)) / 2

    row, column = np.unravel_index(log_likelihoods.argmax(), log_likelihoods.shape)
    unit_snr_amplitude = np.mean(np.diagonal(grams[:, row, column], axis1=1, axis2=2)) ** -0.5
    amplitudes = fitted[:, row, column] @ [1, 1j]
    amplitudes *= np.hypot(1, unit_snr_amplitude / np.abs(amplitudes))
    log_likelihood = log_likelihoods[row, column]
    return InitialMatch(
        basis,
        log_likelihood,
        amplitudes,
        float(f_hz[row]),
        float(tau_ms[column]),
        unit_snr_amplitude,
    )


def _count_measurable_waveforms(match: InitialMatch) -> list[int]:
    """Return the basis size that each mixture component needs, for a signal as loud as this."""
    prior = match.basis.prior
    count = prior.means.shape[1] // 2
    point = np.array([match.f_hz]), np.array([[match.tau_ms]])
    overlaps = match.basis.compute_overlaps(*point, count)
    norms = [np.append(np.diag(x.mean_gram[0, 0]), np.diag(x.pca_gram[0])) for x in overlaps]
    mean_squares = prior.means**2 + np.diagonal(prior.shared + prior.own, axis1=1, axis2=2)
    expected_snr_squared = mean_squares * (np.abs(match.amplitudes) ** 2 @ norms)
    by_waveform = expected_snr_squared.reshape(-1, count, 2).sum(axis=2)
    tail_sums = np.cumsum(by_waveform[:, ::-1], axis=1)
    return np.maximum(np.sum(tail_sums > MAX_DROPPED_SNR_SQUARED, axis=1), 1).tolist()


def _compute_log_undetectable(unit_snr_amplitude: float, log10_amplitude: Interval) -> float:
    """Return ln of the log-uniform prior's probability below `unit_snr_amplitude`."""
    fraction = (np.log10(unit_snr_amplitude) - log10_amplitude[0]) / np.ptp(log10_amplitude)
    return float(np.log(np.clip(fraction, np.exp(-adaptive_grid.DEPTH), 1)))


def _build_candidates(
    pilot: RecordingLikelihood, components: Sequence[MixtureComponent]
) -> list[Candidate]:
    """Return every component's term at each time scale that the pilot grid did not rule out.

    Each one's amplitudes are fitted at the point where the pilot was highest for that time scale.
    """
    f_hz, tau_ms, log_terms = pilot.get_record()
    by_scale = log_terms.reshape(-1, PILOT_COMPONENT_COUNT, len(f_hz)).max(axis=1)
    threshold = _compute_threshold(by_scale.max(), PILOT_DROP_FRACTION)
    basis_size = max(len(component.mean) for component in components)
    fit_quadratic = np.linalg.pinv(_evaluate_monomials(STENCIL_POINTS))
    extrapolate = _evaluate_monomials(EXTRAPOLATION_POINTS) @ fit_quadratic
    widest_terms = pilot.model.terms[PILOT_COMPONENT_COUNT - 1 :: PILOT_COMPONENT_COUNT]

    candidates = []
    for widest, values in zip(widest_terms, by_scale):
        if values.max() < threshold:
            continue
        basis = widest.basis
        centre = np.log([f_hz, tau_ms])[:, [values.argmax()]]
        stencil_f, stencil_tau = np.exp(centre + STENCIL_STEPS[:, None] * STENCIL_OFFSETS)
        at_centre = basis.compute_overlaps(np.exp(centre[0]), np.exp(centre[1:]), basis_size)
        at_stencil = basis.compute_overlaps(stencil_f, stencil_tau[None], basis_size)
        log_weights = pilot.model.compute_log_weights(stencil_f, basis.t_m)[:, None]
        points = centre + STENCIL_STEPS[:, None] * EXTRAPOLATION_POINTS
        initial_term = widest.refit_amplitudes(at_centre)
        for component in components:
            term = replace(initial_term, component=component).refit_amplitudes(at_centre)
            log_values = np.ravel(log_weights + term.log_likelihood(at_stencil))
            candidates.append(Candidate(term, log_values.max(), points, extrapolate @ log_values))
    return candidates


def _evaluate_monomials(points: Array) -> Array:
    """Return 1, x, y, x², xy and y² (columns) at each point (rows)."""
    x, y = points
    return np.column_stack([np.ones(len(x)), x, y, x**2, x * y, y**2])


def _drop_negligible(
    candidates: Sequence[Candidate], best: float, box: Box
) -> tuple[list[Term], Box]:
    """Return the terms whose peaks are not negligible, and `box`, expanded to hold those peaks."""
    terms = []
    points = [np.log([box.f_hz, box.tau_ms])]
    for candidate in candidates:
        if max(candidate.max_log_likelihood, candidate.estimates.max()) > best - NEGLIGIBLE_DROP:
            terms.append(candidate.term)
            points.append(candidate.points[:, candidate.estimates > best - adaptive_grid.DEPTH])
    f_hz, tau_ms = np.exp(np.hstack(points))
    return terms, Box((f_hz.min(), f_hz.max()), (tau_ms.min(), tau_ms.max()))
