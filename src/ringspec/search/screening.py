"""A first look at the raw strain: check it, and find in it what the analysis leaves out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ringspec.config import Analysis, Conditioning, InferredSettings, select_rate
from ringspec.errors import InputError, prefix_errors
from ringspec.likelihood.network import compute_responses
from ringspec.search import checks
from ringspec.search.checks import CheckResult
from ringspec.search.glitches import SearchResult, separate_merger_and_glitches
from ringspec.search.matched_filter import MatchedFilter
from ringspec.search.peak import SEARCH_HALF_WIDTH_S, Peak, find_merger, get_detection_threshold
from ringspec.spectra.remnant import IMRPosterior
from ringspec.strain.conditioning import Strain, condition_strain, validate_no_gaps
from ringspec.strain.psd import estimate_psd

SEARCH_RATE = 4096  # Hz, if the strain's rate allows
PSD_HALF_WIDTH_S = 64  # the search estimates the noise from this much on each side of the event
SIGNAL_SPAN_S = (-3, 1)  # and leaves this out


@dataclass
class CheckRunner:
    """The outcome of each check that has run, and the warnings that they gave."""

    skipped: tuple[str, ...]
    outcomes: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def run(self, check: Callable[..., CheckResult], *arguments: Any) -> None:
        """Run a check unless it is skipped. If it fails, the error says how to skip it."""
        name = check.__name__.removeprefix("check_")
        try:
            outcome = CheckResult("skipped") if name in self.skipped else check(*arguments)
        except InputError as error:
            raise InputError(f'{error} [skip_checks = ["{name}"] passes over this]') from error
        self.outcomes[name] = outcome.text
        self.warnings += outcome.warnings


def screen_strain(
    request: Analysis, raw: Mapping[str, Strain], checklist: CheckRunner
) -> Peak | None:
    """Run the checks on the strain, and return the merger in it, if there is one."""
    checklist.run(checks.check_flags, raw)
    rate = select_rate(get_lowest_rate(raw), SEARCH_RATE)
    conditioning = Conditioning(rate=rate, low_hz=request.conditioning.low_hz)
    psds = {}
    filters = {}
    for name, strain in raw.items():
        with prefix_errors(name):
            validate_no_gaps(strain, request)
            conditioned = condition_strain(strain.crop_around(0, PSD_HALF_WIDTH_S), conditioning)
            psds[name] = estimate_psd(conditioned, conditioning, [SIGNAL_SPAN_S])
            filters[name] = MatchedFilter.from_strain(conditioned, psds[name])
    checklist.run(checks.check_noise, psds, conditioning.trusted_hz)
    checklist.run(checks.check_distinct, filters)
    if "glitch" in request.skip_checks:  # the signal is assumed to be a merger
        search_result = SearchResult(
            None if "merger" in request.skip_checks else find_merger(filters)
        )
    else:
        search_result = separate_merger_and_glitches(filters)
    checklist.run(checks.check_glitch, search_result, filters, request.time)
    return None if "merger" in request.skip_checks else search_result.peak


def get_lowest_rate(raw: Mapping[str, Strain]) -> float:
    """Return the lowest of the detectors' sampling rates."""
    return min(strain.rate for strain in raw.values())


def infer_settings(
    request: Analysis, strain_rate: float, peak: Peak | None, imr: IMRPosterior | None
) -> InferredSettings:
    """Return the mass, the peak's time and the delays, from the IMR result and the merger.

    Each is rounded far below its error, so that it reads well and can be copied to a file.
    """
    source = imr or peak
    mass = round(float(np.median(source.mass_detector)), 2) if source else None
    if peak is None:
        _require_explicit_settings(request, mass)
        return InferredSettings(strain_rate, mass)
    arrivals = {name: peak.arrival(name)[0] for name in peak.timed_detectors}
    delays_ms = {}
    if request.needs_delays:
        first = next(iter(request.detectors))
        if request.peak_gps and first not in arrivals:
            raise InputError(
                f"{first} barely sees the signal: list {peak.loudest_detector} first, or give gps"
            )
        origin = next(iter(arrivals.values()))
        delays_ms = {name: round(1e3 * (time - origin), 3) for name, time in arrivals.items()}
    else:
        origin = (
            arrivals[peak.loudest_detector]
            - compute_responses(request)[peak.loudest_detector].delay
        )
    variances = [peak.arrival(name)[1] ** 2 for name in arrivals]
    powers = [peak.snrs[name] ** 2 for name in arrivals]
    error = float(np.sqrt(np.average(variances, weights=powers)))
    return InferredSettings(
        strain_rate=strain_rate,
        mass_detector=mass,
        peak_gps=round(request.time + origin, 6),
        peak_error_ms=round(1e3 * error, 3),
        delays_ms=delays_ms,
    )


def _require_explicit_settings(request: Analysis, imr_mass: float | None) -> None:
    """With no merger to go by, raise an InputError that lists the keys which are still needed."""
    missing_keys = []
    if request.peak_gps is None:
        missing_keys.append("peak_gps")
    if request.remnant.mass_detector is None and imr_mass is None:
        missing_keys.append("remnant.mass_detector")
    if request.needs_delays:
        missing_keys.append("delays_ms")
    if not missing_keys:
        return
    if "merger" in request.skip_checks:
        cause = "the merger is not sought"
    else:
        cause = (
            f"no signal found: no merger of SNR over "
            f"{get_detection_threshold(len(request.detectors)):.1f} is "
            f"within {SEARCH_HALF_WIDTH_S} s of GPS {request.time:.2f}"
        )
    raise InputError(f"{cause}; to fit anyway, give {', '.join(missing_keys)}")
