"""Telling a merger from glitches, which are short bursts of noise in one detector.

A glitch is described as a sum of wavelets: Gaussians in frequency, and so short oscillations in
time. They are found one by one, each being the loudest in what the earlier ones leave.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache

import lal
import numpy as np
from scipy.special import i0e, logsumexp

from ringspec.search import matched_filter
from ringspec.search.matched_filter import FREQUENCIES, MatchedFilter
from ringspec.search.peak import SEARCH_HALF_WIDTH_S, Peak, compute_template_variance, find_merger
from ringspec.units import Array, Interval

# Wavelets run from pulses to long tones. A quality is a frequency over its standard deviation.
QUALITIES = (1, 2, 4, 8, 16)
BAND_HZ = (20, 900)
SPACING = 1.0  # between neighbouring frequencies, in standard deviations
EXTENT = 4  # a wavelet lasts this many standard deviations of its envelope on each side
MAX_WAVELETS = 40  # in one transient, which bounds the time taken

NOISE_SNR = 5.5  # about the loudest wavelet that Gaussian noise holds
MIN_SNR = 8  # of a transient; real noise often has quieter ones, and Gaussian noise never
# A further wavelet must be chosen from some thousand near the first, and its amplitude and phase
# fitted. Its fraction of the evidence is that much less than its likelihood.
LOG_COST_OF_WAVELET = np.log(1000) + 1
# The templates lack higher modes and precession, so a merger itself leaves transients. One that
# is louder than MIN_SNR plus this fraction of the merger's SNR in its detector is a glitch.
MERGER_RESIDUAL_FRACTION = 0.5
# The given time is that of an event, so a merger there is taken to be 100 times likelier than a
# glitch beforehand. It stands unless the Bayes factor against it is larger than that.
MIN_LOG_BAYES = -np.log(100)
MAX_GLITCHES = 4  # after each, the merger is sought again
RINGDOWN_SPAN = (-30, 160)  # in t_M after the peak: all that a fit's signal lasts
SKY_DRAWS = 4000


@dataclass(frozen=True, eq=False)
class Transient:
    """A short burst in one detector. Its time and frequency are those of its loudest wavelet."""

    detector: str
    time: float  # seconds after the event's given time
    f_hz: float
    span: Interval  # the times between which that wavelet lasts
    snr: float
    wave: Array  # on FREQUENCIES
    parts: tuple["Transient", ...] = ()  # its wavelets, if it is more than one

    def exceeds(self, fraction: float, peak: Peak) -> bool:
        """Return whether it is louder than noise, plus this share of the merger in its detector."""
        return self.snr > MIN_SNR + fraction * peak.snrs[self.detector]


@dataclass(frozen=True, eq=False)
class SearchResult:
    """What the strain holds, beside Gaussian noise."""

    peak: Peak | None
    glitches: tuple[Transient, ...] = ()  # taken out before the merger was fitted
    residual_transients: tuple[
        Transient, ...
    ] = ()  # the loudest that its best template then leaves
    log_bayes: float = np.inf  # of the merger, against a glitch in its place
    offset_merger: Peak | None = None  # a merger out of reach of the given time


def separate_merger_and_glitches(filters: Mapping[str, MatchedFilter]) -> SearchResult:
    """Return the merger and the glitches in the strain.

    The best merger competes with the loudest transient. If it loses, the transient is a glitch. If
    it wins but leaves too loud a transient, that is a glitch. Either is taken out, and the merger
    is sought again.
    """
    clean = dict(filters)
    glitches: list[Transient] = []
    while True:
        peak = find_merger(clean)
        wavelets = [_find_loudest_wavelet(name, detector) for name, detector in clean.items()]
        loudest = max(wavelets, key=lambda wavelet: wavelet.snr)
        log_bayes = _compute_log_bayes(peak, loudest, clean) if peak else -np.inf
        if peak and log_bayes > MIN_LOG_BAYES:
            residual = {name: clean[name].subtract_waveform(peak.models[name]) for name in clean}
            transients = _find_residual_transients(peak, residual)
            too_loud = [each for each in transients if each.exceeds(MERGER_RESIDUAL_FRACTION, peak)]
            if not too_loud or len(glitches) == MAX_GLITCHES:
                refitted = tuple(_refit_glitch(each, residual[each.detector]) for each in glitches)
                return SearchResult(peak, refitted, tuple(transients), log_bayes)
            first = max(too_loud, key=lambda wavelet: wavelet.snr)
            glitch = _reconstruct_transient(first, residual[first.detector])
        elif len(glitches) == MAX_GLITCHES or (peak is None and loudest.snr < MIN_SNR):
            return SearchResult(None, tuple(glitches))
        else:
            other = (
                find_merger(clean, loudest.time)
                if abs(loudest.time) > SEARCH_HALF_WIDTH_S
                else None
            )
            if other and _compute_log_bayes(other, loudest, clean) > 0:
                return SearchResult(None, tuple(glitches), offset_merger=other)
            glitch = _reconstruct_transient(loudest, clean[loudest.detector])
        glitches.append(glitch)
        clean[glitch.detector] = clean[glitch.detector].subtract_waveform(glitch.wave)


def _find_residual_transients(peak: Peak, residual: Mapping[str, MatchedFilter]) -> list[Transient]:
    """Return each detector's loudest wavelet, and any that it hides at the ringdown, if loud."""
    start, end = (peak.arrival(peak.loudest_detector)[0] + t * peak.t_m for t in RINGDOWN_SPAN)
    found = []
    for name, detector in residual.items():
        found.append(_find_loudest_wavelet(name, detector))
        if found[-1].snr > MIN_SNR and not start < found[-1].time < end:
            found.append(_find_loudest_wavelet(name, detector, (start, end)))
    return [wavelet for wavelet in found if wavelet.snr > MIN_SNR]


def _compute_log_bayes(
    peak: Peak, loudest: Transient, filters: Mapping[str, MatchedFilter]
) -> float:
    """Return ln(evidence for the merger / evidence for a glitch that starts from `loudest`).

    Neither model is exact, so their errors count as more noise, as for the peak's time. The
    template and the first wavelet have about as many parameters, so neither pays for them.
    """
    variance = 1 + compute_template_variance(max(peak.snr, loudest.snr))
    merger = peak.snrs[peak.loudest_detector] ** 2 / (2 * variance) + _compute_log_coherence(
        peak, filters, variance
    )
    glitch = loudest.snr**2 / (2 * variance)
    for wavelet in _run_matching_pursuit(loudest, filters[loudest.detector]):
        gain = wavelet.snr**2 / (2 * variance) - LOG_COST_OF_WAVELET
        if gain < 0:
            break
        glitch += gain
    return merger - glitch


def _compute_log_coherence(
    peak: Peak, filters: Mapping[str, MatchedFilter], variance: float
) -> float:
    """Return ln(evidence) from the other detectors, for the merger that the loudest one sees.

    A source's direction and orientation set the SNR, a, that it should have in each of them. An SNR
    z of unknown phase then has the likelihood exp(−a² / 2) I₀(a z), against noise alone. This is
    averaged over sources, so a silent detector counts against the merger only if it is sensitive.
    """
    lead_response = _draw_responses(peak.loudest_detector)
    log_likelihood = np.zeros(SKY_DRAWS)
    for name in [name for name in filters if name != peak.loudest_detector]:
        equal_response_snr = filters[name].norm(peak.models[peak.loudest_detector])
        expected = equal_response_snr * _draw_responses(name) / lead_response / np.sqrt(variance)
        product = expected * peak.snrs[name] / np.sqrt(variance)
        log_likelihood += np.log(i0e(product)) + product - expected**2 / 2
    volume = lead_response**3  # within which such a source is this loud
    return float(logsumexp(log_likelihood, b=volume / volume.sum()))


@cache
def _draw_responses(name: str) -> Array:
    """Return a detector's amplitude for each of the same isotropic draws of a binary."""
    rng = np.random.default_rng(0)
    first, second = rng.standard_normal((2, SKY_DRAWS, 3))
    second = np.cross(first, second)
    x = first / np.linalg.norm(first, axis=1, keepdims=True)  # the axes of the polarisations
    y = second / np.linalg.norm(second, axis=1, keepdims=True)
    tensor = lal.cached_detector_by_prefix[name].response
    plus = np.sum(x @ tensor * x - y @ tensor * y, axis=1)
    cross = np.sum(2 * x @ tensor * y, axis=1)
    cos_inclination = rng.uniform(-1, 1, SKY_DRAWS)
    return np.hypot(plus * (1 + cos_inclination**2) / 2, cross * cos_inclination)


def _reconstruct_transient(first: Transient, detector: MatchedFilter) -> Transient:
    """Return the transient that consists of this wavelet and all that follow it."""
    wavelets = (first, *_run_matching_pursuit(first, detector))
    wave = np.sum([wavelet.wave for wavelet in wavelets], axis=0)
    return replace(first, snr=float(detector.norm(wave)), wave=wave, parts=wavelets)


def _refit_glitch(glitch: Transient, residual: MatchedFilter) -> Transient:
    """Return a glitch fitted again with the merger taken out, as it may have held some of that."""
    restored = residual.subtract_waveform(-glitch.wave)
    return _reconstruct_transient(
        _find_loudest_wavelet(glitch.detector, restored, glitch.span), restored
    )


def _run_matching_pursuit(first: Transient, detector: MatchedFilter) -> Iterator[Transient]:
    """Yield in turn the loudest wavelet that is left in the first's span, until only noise is."""
    latest = first
    for _ in range(MAX_WAVELETS):
        detector = detector.subtract_waveform(latest.wave)
        latest = _find_loudest_wavelet(first.detector, detector, first.span)
        if latest.snr < NOISE_SNR:
            return
        yield latest


def _find_loudest_wavelet(
    name: str, detector: MatchedFilter, span: Interval = (-np.inf, np.inf)
) -> Transient:
    """Return the loudest wavelet whose time is in `span`: from a grid, then refined."""
    f_hz, quality, waves = _build_wavelet_grid()
    row, time = _find_best_match(waves, detector, span)
    steps = np.linspace(-0.5, 0.5, 5)  # across one cell of the grid
    f_steps, quality_steps = np.meshgrid(steps, steps)
    fine_f_hz = f_hz[row] * np.exp(f_steps.ravel() * SPACING / quality[row])
    fine_quality = quality[row] * 2 ** quality_steps.ravel()
    waves = _generate_wavelets(fine_f_hz, fine_quality)
    row, time = _find_best_match(waves, detector, span)
    wave = detector.fit_waveform(waves[row], time)

    # The noise PSD narrows a wavelet's band, and so lengthens it.
    power = np.abs(wave) ** 2 * detector.weights + np.finfo(float).tiny
    mean_hz = np.average(FREQUENCIES, weights=power)
    band_hz = np.sqrt(2 * np.average((FREQUENCIES - mean_hz) ** 2, weights=power))
    half_duration = EXTENT / (2 * np.pi * band_hz)
    time_span = time - half_duration, time + half_duration
    return Transient(name, time, float(mean_hz), time_span, float(detector.norm(wave)), wave)


def _find_best_match(waves: Array, detector: MatchedFilter, span: Interval) -> tuple[int, float]:
    """Return which of the waves is loudest within the span of time, and at what time."""
    times = matched_filter.get_lag_times(len(FREQUENCIES))
    step = times[1] - times[0]
    first, last = np.searchsorted(times, [span[0] - 2 * step, span[1] + 2 * step])
    power = detector.snr_squared(waves, len(times), slice(first, last))
    height, centre, _ = matched_filter.interpolate_peak(power, power.argmax(axis=1))
    row = int(height.argmax())
    return row, float(times[first] + step * centre[row])


@cache
def _build_wavelet_grid() -> tuple[Array, Array, Array]:
    """Return the frequency, the quality and the waveform of each wavelet of the grid."""
    low, high = np.log(BAND_HZ)
    tiles = [
        (np.exp(log_f), quality)
        for quality in QUALITIES
        for log_f in np.arange(low, high, SPACING / quality)
    ]
    f_hz, quality = np.transpose(tiles)
    return f_hz, quality, _generate_wavelets(f_hz, quality)


def _generate_wavelets(f_hz: Array, quality: Array) -> Array:
    """Return a Gaussian in frequency for each centre and quality, cut off at six deviations."""
    deviations = np.abs(FREQUENCIES / f_hz[:, None] - 1) * quality[:, None]
    return np.where(deviations < 6, np.exp(-(np.minimum(deviations, 6) ** 2) / 2), 0).astype(
        np.float32
    )
