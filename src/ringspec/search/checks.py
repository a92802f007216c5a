"""Checks that the strain and the settings can give a right answer.

Each returns an Outcome that says what it found, or raises an InputError that names the cause.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import fft

from ringspec.config import Settings
from ringspec.errors import InputError
from ringspec.likelihood.observation import compute_exponent
from ringspec.search import matched_filter
from ringspec.search.glitches import MIN_SNR, SearchResult, Transient
from ringspec.search.matched_filter import FREQUENCIES, MatchedFilter
from ringspec.search.peak import MIN_ERROR_T_M, Peak, estimate_median_and_error
from ringspec.search.remnant_check import MAX_SIGMAS, validate_remnant
from ringspec.spectra.remnant import IMRPosterior
from ringspec.stats.density import Density
from ringspec.strain.conditioning import Strain
from ringspec.strain.psd import PSD
from ringspec.units import Array, Interval

# What a ground-based detector's noise is like. Its "floor" is its level where it is quietest.
QUIETEST_HZ = (100, 300)
FLOOR_PSD = (1e-52, 1e-40)  # per Hz: from far below Cosmic Explorer's to far above GEO's
MIN_BAND_OVER_FLOOR = 0.2  # for the median of any third of an octave
MIN_BIN_OVER_FLOOR = 0.01  # for any one frequency, whose estimate is noisier
MAX_LINE_OVER_FLOOR = 1e10  # beyond this, the covariance cannot be inverted in double precision
MAX_PHASE_COHERENCE = 0.95  # the fraction of frequencies at which two detectors' phases may agree

# The ringdowns that a fit may try, in units of t_M.
RINGDOWN_F = np.geomspace(0.034, 0.17, 30)
RINGDOWN_TAU = np.array([4, 10, 25, 60])
RINGDOWN_START = (-15, 30)
MAX_LEAKAGE_SNR = 1  # the SNR that a glitch may leak into one of them: as much as noise does
# The templates cover a merger if it leaves no transient over MIN_SNR plus this fraction of its SNR.
# An inclined binary of mass ratio 3 has about this fraction in its 33 mode.
MAX_RESIDUAL_FRACTION = 0.25
CONFIDENT_LOG_BAYES = np.log(20)  # of a merger against a glitch

MASS_TOLERANCE = 0.15  # in ln mass_detector, which sets only t_M and the default ranges


class CheckResult(NamedTuple):
    """What a check found, and any sentences that a result must carry because of it."""

    text: str
    warnings: tuple[str, ...] = ()


def check_flags(raw: Mapping[str, Strain]) -> CheckResult:
    """Reject strain that GWOSC has flagged near the event."""
    for name, strain in raw.items():
        if strain.failed_flags:
            raise InputError(
                f"{name}: GWOSC's data-quality or hardware-injection flag "
                f"{strain.failed_flags[0]} fails within a second of the event"
            )
    with_flags = [name for name, strain in raw.items() if strain.failed_flags is not None]
    if not with_flags:
        return CheckResult("not run: the files have no flags")
    return CheckResult(f"GWOSC's flags pass in {', '.join(with_flags)}")


def check_noise(noises: Mapping[str, PSD], band_hz: Interval) -> CheckResult:
    """Reject strain whose noise, within the band, is not that of a detector's raw output."""
    levels = []
    for name, model in noises.items():
        floor = np.median(model.psd[model.get_band_mask(QUIETEST_HZ)])
        if not FLOOR_PSD[0] < floor < FLOOR_PSD[1]:
            raise InputError(
                f"{name}: the noise is {np.sqrt(floor):.1e} /√Hz near 200 Hz, where a detector's "
                "is about 1e-23: the strain is whitened or rescaled, and raw strain is needed"
            )
        f_hz = model.frequencies[model.get_band_mask(band_hz)]
        over_floor = model.psd[model.get_band_mask(band_hz)] / floor
        if over_floor.max() > MAX_LINE_OVER_FLOOR:
            line_hz = f_hz[over_floor.argmax()]
            raise InputError(f"{name}: a line at {line_hz:.0f} Hz is too loud to model")
        threshold_ratio = np.minimum(
            _compute_third_octave_medians(f_hz, over_floor) / MIN_BAND_OVER_FLOOR,
            over_floor / MIN_BIN_OVER_FLOOR,
        )
        if threshold_ratio.min() < 1:
            raise InputError(
                f"{name}: the strain is already filtered "
                f"(near {f_hz[threshold_ratio.argmin()]:.0f} Hz "
                "it is far quieter than a detector), and raw strain is needed"
            )
        levels.append(f"{name} {np.sqrt(floor):.1e}")
    return CheckResult(f"unfiltered; near 200 Hz, {', '.join(levels)} /√Hz")


def _compute_third_octave_medians(f_hz: Array, values: Array) -> Array:
    """Return, for each frequency, the median of the values in its third of an octave."""
    band = np.floor(3 * np.log2(f_hz / f_hz[0]))
    medians = np.empty(len(values))
    for item in np.unique(band):
        medians[band == item] = np.median(values[band == item])
    return medians


def check_distinct(filters: Mapping[str, MatchedFilter]) -> CheckResult:
    """Reject one strain given for two detectors, at any lag.

    Only the phases are compared, so that a loud signal in a narrow band counts for little.
    """
    phases = {name: np.sign(detector.weighted) for name, detector in filters.items()}
    lags = 4 * len(FREQUENCIES)
    for one, other in combinations(phases, 2):
        agreeing = np.abs(fft.fft(phases[one] * phases[other].conj(), lags)).max()
        if agreeing > MAX_PHASE_COHERENCE * np.count_nonzero(phases[one]):
            raise InputError(f"{one} and {other} hold the same strain, which would count twice")
    return CheckResult("each detector has its own strain")


def check_glitch(
    contents: SearchResult, filters: Mapping[str, MatchedFilter], gps: float
) -> CheckResult:
    """Reject a glitch that stands in for the merger or would change its fit, and mention others."""
    peak = contents.peak
    if contents.offset_merger:
        time, _ = contents.offset_merger.arrival(contents.offset_merger.loudest_detector)
        raise InputError(
            f"{contents.offset_merger.loudest_detector}: a merger of SNR "
            f"{contents.offset_merger.snr:.0f} peaks at GPS "
            f"{gps + time:.2f}, and not near {gps:.2f}: the time is wrong"
        )
    if peak is None:
        if contents.glitches:
            first = contents.glitches[0]
            raise InputError(
                f"{first.detector}: {_describe_transient(first, gps)} "
                "is not explained by a merger, and no "
                "merger is beside it: there is a glitch, the time is wrong, or this is a very "
                "heavy merger that the templates do not cover"
            )
        return CheckResult(f"no transient has an SNR over {MIN_SNR}")

    notes = []
    for item in contents.glitches:
        if _compute_glitch_leakage_snr(item, filters[item.detector], peak) > MAX_LEAKAGE_SNR:
            raise InputError(
                f"{item.detector}: {_describe_transient(item, gps)} "
                "is not part of the merger at GPS "
                f"{gps + peak.arrival(peak.loudest_detector)[0]:.3f}, "
                "and could change the fit of its "
                f"ringdown: there is a glitch, so subtract it or leave {item.detector} out"
            )
        notes.append(
            f"{item.detector} has a glitch ({_describe_transient(item, gps)}), clear of the fit"
        )
    warnings = []
    for item in contents.residual_transients:
        if _compute_glitch_leakage_snr(item, filters[item.detector], peak) <= MAX_LEAKAGE_SNR:
            notes.append(f"{item.detector} has {_describe_transient(item, gps)}, clear of the fit")
        elif not item.exceeds(MAX_RESIDUAL_FRACTION, peak):
            notes.append(f"the template leaves an SNR of {item.snr:.0f} in {item.detector}")
        else:
            notes.append(f"the template leaves {_describe_transient(item, gps)} in {item.detector}")
            warnings.append(
                f"The peak finder's best template leaves {_describe_transient(item, gps)} in "
                f"{item.detector}. Either the merger is one that its templates do not cover, or "
                "a glitch overlaps it, so the peak's time may be off."
            )
    if contents.log_bayes < CONFIDENT_LOG_BAYES:
        warnings.append(
            f"A glitch in {peak.loudest_detector} could explain this signal too: "
            "the Bayes factor of a merger "
            f"against a glitch is only {np.exp(contents.log_bayes):.2g}."
        )
    text = (
        "; ".join(dict.fromkeys(notes))
        or f"no transient beside the merger has an SNR over {MIN_SNR}"
    )
    return CheckResult(text, tuple(warnings))


def _describe_transient(transient: Transient, gps: float) -> str:
    return (
        f"a transient of SNR {transient.snr:.0f} near {transient.f_hz:.0f} Hz "
        f"at GPS {gps + transient.time:.3f}"
    )


def _compute_glitch_leakage_snr(transient: Transient, detector: MatchedFilter, peak: Peak) -> float:
    """Return the highest SNR that a transient leaks into any ringdown which a fit may try."""
    timed_by = (
        transient.detector if transient.detector in peak.timed_detectors else peak.loudest_detector
    )
    arrival, _ = peak.arrival(timed_by)
    earliest, latest = arrival + peak.t_m * np.array(RINGDOWN_START)
    # A fit reads no strain before its start.
    overlapping_waves = [
        item.wave for item in transient.parts or [transient] if item.span[1] > earliest
    ]
    if not overlapping_waves:
        return 0.0
    f_hz, tau_ms = np.meshgrid(RINGDOWN_F / peak.t_m, 1e3 * RINGDOWN_TAU * peak.t_m)
    ringdowns = 1 / (2j * np.pi * FREQUENCIES - compute_exponent(f_hz, tau_ms).reshape(-1, 1))
    size = 2 * len(FREQUENCIES)
    first, last = np.searchsorted(matched_filter.get_lag_times(size), [earliest, latest])
    glitch_filter = detector.replace_data(np.sum(overlapping_waves, axis=0))
    power = glitch_filter.snr_squared(ringdowns, size, slice(first, last + 1))
    return float(np.sqrt(power.max()))


def check_merger(
    peak: Peak | None,
    settings: Settings,
    delays: Mapping[str, float],
    imr: IMRPosterior | None,
    covered: bool,
    fit_frequency: Callable[[], Density],
) -> CheckResult:
    """Reject a mass, a sky position or a peak's time that disagrees with the merger in the strain.

    If the templates do not cover the merger, the fault may be theirs, and it is only a warning.
    `fit_frequency` returns the ringdown's posterior of f, for `validate_remnant`.
    """
    if peak is None:
        return CheckResult("no merger was found, so the given time and mass could not be checked")
    redshift = settings.remnant.redshift
    remnant_warnings = tuple(validate_remnant(peak, imr, redshift, fit_frequency)) if imr else ()
    disagreement = next(_find_disagreements(peak, settings, delays), None)
    found = f"a merger of SNR {peak.snr:.1f}"
    if disagreement is None:
        compared = _list_given_settings(settings, has_imr=bool(imr and not remnant_warnings))
        return CheckResult(f"{found} agrees with the given {compared}", remnant_warnings)
    if covered:
        raise InputError(f"{disagreement.fact}: {disagreement.remedy}")
    warning = (
        "The peak finder's templates do not cover this merger, so they cannot confirm the given "
        f"settings, which are used as they are. By those templates, {disagreement.fact}."
    )
    return CheckResult(f"{found} is too unlike the templates to check the settings", (warning,))


def _list_given_settings(settings: Settings, has_imr: bool) -> str:
    """Return the settings that the user gave, which are those that the check compares."""
    analysis = settings.analysis
    is_given = {
        "peak time" if analysis.peak_gps else "time": True,
        "sky position": analysis.ra is not None and len(settings.detectors) > 1,
        "delays": bool(analysis.delays_ms),
        "mass": analysis.remnant.mass_detector is not None,
        "IMR remnant": has_imr,
    }
    return ", ".join(name for name, given in is_given.items() if given)


class _Disagreement(NamedTuple):
    fact: str
    remedy: str


def _find_disagreements(
    peak: Peak, settings: Settings, delays: Mapping[str, float]
) -> Iterator[_Disagreement]:
    """Yield each setting that is too far from the merger's. Times count from `peak_gps`."""
    log_mass, error = estimate_median_and_error(np.log(peak.mass_detector))
    if abs(np.log(settings.mass_detector) - log_mass) > MASS_TOLERANCE + MAX_SIGMAS * error:
        yield _Disagreement(
            f"mass_detector = {settings.mass_detector:.4g}, but the merger in the strain leaves "
            f"about {np.exp(log_mass):.0f} in the detector frame",
            "correct or omit it, unless the binary is heavy and very unequal, which the "
            "templates can misjudge",
        )
    for name in peak.timed_detectors:
        lag, error = estimate_median_and_error(peak.times[name] - peak.times[peak.loudest_detector])
        expected = delays[name] - delays[peak.loudest_detector]
        if abs(lag - expected) > MAX_SIGMAS * np.hypot(error, MIN_ERROR_T_M * peak.t_m):
            yield _Disagreement(
                f"the signal reaches {name} {1e3 * lag:+.1f} ms after {peak.loudest_detector}, "
                "but the sky "
                f"position or delays_ms gives {1e3 * expected:+.1f} ms",
                "correct or omit ra and dec",
            )
    arrival, error = peak.arrival(peak.loudest_detector)
    peak_offset = arrival - delays[peak.loudest_detector]
    if abs(peak_offset) > MAX_SIGMAS * error:
        yield _Disagreement(
            f"peak_gps is {-1e3 * peak_offset:+.1f} ms from the peak in {next(iter(delays))}, at "
            f"{settings.time + peak_offset:.4f} (not a geocentre or catalogue time)",
            "give it as gps to have it found",
        )
