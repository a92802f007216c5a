"""Comparing a given IMR remnant with the merger in the strain.

A mass in the wrong frame, or the total mass in place of the remnant's, rescales the whole signal:
the templates' mass and the ringdown's frequency then disagree with it by the same factor. A
violation of general relativity moves only the ringdown. A merger that the templates do not cover
moves only the templates' mass. So a remnant is suspect when both disagree with it alike.

A loud violation can still pull the templates' mass along. So a suspect remnant is rejected only if
its offset is one that such an input error gives, or is gross. Any other is a warning.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ringspec import kerr
from ringspec.errors import InputError
from ringspec.search.peak import Peak, estimate_median_and_error
from ringspec.spectra.remnant import IMRPosterior
from ringspec.spectra.retrograde import MAX_RETROGRADE_SPIN
from ringspec.stats.density import Density

MAX_SIGMAS = 3.5  # between a given value and the one found; noise does that once in 2,000
MIN_SIGMAS_EACH = 2  # that the templates and the ringdown must each show, before they are combined
MASS_SYSTEMATIC = 0.01  # the assumed error of the templates' remnant mass, as a fraction
# Only templates that fix the mass this well, as a fraction, can reject it with no other evidence.
# Heavy and unequal precessing mergers, which they can misjudge, have larger errors.
MAX_TRUSTED_MASS_ERROR = 0.02
MIN_CONSERVATIVE_SIGMAS = 2.5  # and then only this far out, with their assumed errors included
SPIN_SYSTEMATIC = 0.4  # in-plane spins, which the templates lack, can change the remnant's so much
IMR_DRAWS = 2000
# ln(remnant's mass / total mass), and its spread: a merger radiates 2% to 8% of its mass.
LOG_MASS_FRACTION = -0.05
LOG_MASS_FRACTION_SPREAD = 0.02
MAX_INPUT_ERROR_SIGMAS = 2.5  # between an offset and the one that an input error gives
GROSS_OFFSET = 0.35  # in ln M; about the end of the merger model's range of f


class Offset(NamedTuple):
    """An estimate of ln(true mass / given mass), and its standard error."""

    value: float
    error: float

    @property
    def sigmas(self) -> float:
        """Its distance from zero, in standard errors."""
        return abs(self.value) / self.error


def validate_remnant(
    peak: Peak, imr: IMRPosterior, redshift: float | None, fit_frequency: Callable[[], Density]
) -> list[str]:
    """Reject an IMR remnant that the strain contradicts, and return any warnings.

    `fit_frequency` returns the ringdown's posterior of f in Hz. It is called only if the templates
    disagree with the given mass.
    """
    masses, spins = imr.draw(IMR_DRAWS)
    log_mass, log_mass_error = estimate_median_and_error(np.log(masses))
    _validate_spin(peak, *estimate_median_and_error(spins))

    best_log_mass, best_error = peak.log_mass_estimate
    from_templates = Offset(best_log_mass - log_mass, float(np.hypot(best_error, MASS_SYSTEMATIC)))
    if from_templates.sigmas < MIN_SIGMAS_EACH:
        return []
    disagreement = (
        f"the IMR remnant's detector-frame mass is {np.exp(log_mass):.4g}, but the merger in the "
        f"strain leaves {np.exp(best_log_mass):.4g}"
    )
    remedy = "is it the remnant's mass, and in the frame that its key or column says?"

    # These draws allow for the templates' assumed errors too.
    wide_log_mass, wide_error = estimate_median_and_error(np.log(peak.mass_detector))
    conservative = Offset(wide_log_mass - log_mass, float(np.hypot(wide_error, log_mass_error)))
    is_input_error = _matches_input_error(from_templates, redshift)
    is_trusted = best_error < MAX_TRUSTED_MASS_ERROR
    if is_input_error and is_trusted and conservative.sigmas > MIN_CONSERVATIVE_SIGMAS:
        raise InputError(f"{disagreement}: {remedy}")

    f_hz = fit_frequency()
    log_f, log_f_error = estimate_median_and_error(np.log(imr.draw_frequencies(IMR_DRAWS)[0]))
    ringdown_error = float(np.hypot(f_hz.scale / f_hz.median, log_f_error))
    from_ringdown = Offset(log_f - np.log(f_hz.median), ringdown_error)
    is_common = _is_common_offset(from_templates, from_ringdown)
    if is_input_error and is_common and _matches_input_error(from_ringdown, redshift):
        spin = float(np.median(spins))
        retrograde_f_hz, _ = kerr.compute_frequencies(np.exp(log_mass), -spin)
        is_closer = abs(np.log(retrograde_f_hz / f_hz.median)) < abs(from_ringdown.value)
        if 0 < spin < MAX_RETROGRADE_SPIN and is_closer:
            remedy += f" Or is it retrograde? The ringdown also fits a spin of {-spin:.2f}."
        raise InputError(
            f"{disagreement}, and rings at {f_hz.median:.0f} Hz, not {np.exp(log_f):.0f}: {remedy}"
        )
    if is_common or conservative.sigmas > MAX_SIGMAS:
        return [f"The templates may not cover this merger, or the mass is wrong: {disagreement}."]
    return []


def _matches_input_error(offset: Offset, redshift: float | None) -> bool:
    """Return whether a mass in the wrong frame, the total mass or a gross error gives `offset`."""
    if abs(offset.value) > GROSS_OFFSET:
        return True
    if redshift is None and offset.value > 0:
        return True  # a source-frame mass at some redshift
    log_redshift_factor = np.log1p(redshift or 0)
    wrong_frames = np.array([log_redshift_factor, -log_redshift_factor])
    if np.any(np.abs(offset.value - wrong_frames) < MAX_INPUT_ERROR_SIGMAS * offset.error):
        return True
    total_mass_error = np.hypot(offset.error, LOG_MASS_FRACTION_SPREAD)
    return bool(abs(offset.value - LOG_MASS_FRACTION) < MAX_INPUT_ERROR_SIGMAS * total_mass_error)


def _is_common_offset(first: Offset, second: Offset) -> bool:
    """Return whether two estimates each show an offset, agree on it, and together exclude zero."""
    difference = Offset(first.value - second.value, float(np.hypot(first.error, second.error)))
    weights = np.array([first.error, second.error]) ** -2
    mean = Offset(np.average([first.value, second.value], weights=weights), weights.sum() ** -0.5)
    return bool(
        first.value * second.value > 0
        and min(first.sigmas, second.sigmas) > MIN_SIGMAS_EACH
        and difference.sigmas < MAX_SIGMAS
        and mean.sigmas > MAX_SIGMAS
    )


def _validate_spin(peak: Peak, spin: float, spin_error: float) -> None:
    """Reject a given spin that is far from the templates'."""
    found_spin, found_error = estimate_median_and_error(peak.spin)
    tolerance = SPIN_SYSTEMATIC + MAX_SIGMAS * np.hypot(spin_error, found_error)
    if abs(spin - found_spin) > tolerance:
        raise InputError(
            f"the IMR remnant's spin is {spin:.2f}, but the merger in the strain leaves "
            f"{found_spin:.2f} (limit ±{tolerance:.2f}): a spin is negative only if it is "
            "opposite to the orbit"
        )
