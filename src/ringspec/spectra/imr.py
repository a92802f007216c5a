"""An analysis's remnant information: its ranges, and IMR quantiles or samples."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy.special import ndtri

from ringspec import kerr
from ringspec.config import Analysis
from ringspec.errors import InputError, UnavailableError
from ringspec.io.files import translate_read_errors
from ringspec.spectra.remnant import FROM_QUANTILES, IMRPosterior, Region, Remnant, make_gaussian
from ringspec.spectra.samples.formats import (
    AMBIGUOUS_MASS_COLUMNS,
    DETECTOR_MASS_COLUMNS,
    SOURCE_MASS_COLUMNS,
    SPIN_COLUMNS,
    read_sample_table,
)
from ringspec.stats.density import QUANTILES
from ringspec.stats.mixture import GaussianMixture, fit_best_mixture
from ringspec.units import Array

# A stated mass may differ from the IMR mass by the larger of these. Mixing up the frames moves it
# by a factor of 1 + z, which is more than 5% for nearly every event.
MASS_TOLERANCE = 0.05
MASS_TOLERANCE_SIGMAS = 4
# The redshift that two masses imply may differ from the given one by this much in ln(1 + z), for
# rounding, plus this many standard deviations of the source-frame mass, for different catalogues.
REDSHIFT_ROUNDING = 0.01
REDSHIFT_TOLERANCE_SIGMAS = 2
WIDTH_DRAWS = 2000  # they give the IMR mass's width to 2%
SIGMAS_IN_90 = 2 * ndtri(0.95)  # the width of a Gaussian's 90% interval


def read_remnant(analysis: Analysis, mass: float | None = None) -> Remnant:
    """Return the remnant that an analysis describes.

    Args:
        analysis: Its [remnant] table is read, with any file of samples that it names.
        mass: A detector-frame mass, for an analysis that has neither a mass nor an IMR result.
    """
    remnant_settings = analysis.remnant
    imr = read_imr(analysis)
    imr_mass = imr.mass_detector if imr else None
    mass = remnant_settings.mass_detector or imr_mass or mass or analysis.mass_detector
    if imr:
        _validate_mass(mass, imr)
    redshift = remnant_settings.redshift or 0.0

    broad = Region.broad(mass / (1 + redshift))
    if remnant_settings.rd_uniform:
        broad = Region(remnant_settings.rd_uniform.mass_source, remnant_settings.rd_uniform.spin)
    narrow = imr.compute_extended_region() if imr else None
    if remnant_settings.imr_extended:
        narrow = Region(
            remnant_settings.imr_extended.mass_source, remnant_settings.imr_extended.spin
        )
    return Remnant(mass, redshift, broad, narrow, imr, remnant_settings.redshift_error)


def read_imr(analysis: Analysis) -> IMRPosterior | None:
    """Return the IMR result from an analysis's samples or quantiles, or None if it has neither."""
    remnant_settings = analysis.remnant
    if remnant_settings.samples:
        path = analysis.resolve_path(remnant_settings.samples)
        if not path.is_file():
            raise UnavailableError(f"the IMR samples {path} do not exist")
        with translate_read_errors(path):
            modified_ns = path.stat().st_mtime_ns
            return _fit_imr_samples(
                path,
                modified_ns,
                remnant_settings.label,
                remnant_settings.frame,
                remnant_settings.redshift,
            )
    if not remnant_settings.spin_quantiles:
        return None

    spin = np.array(remnant_settings.spin_quantiles)
    source = (
        np.array(remnant_settings.mass_source_quantiles)
        if remnant_settings.mass_source_quantiles
        else None
    )
    detector = (
        np.array(remnant_settings.mass_detector_quantiles)
        if remnant_settings.mass_detector_quantiles
        else None
    )
    source, detector = _convert_to_both_frames(source, detector, remnant_settings.redshift)
    _validate_redshift(source, detector, remnant_settings.redshift)
    correlation = remnant_settings.correlation or 0.0
    if remnant_settings.f_hz_quantiles:
        detector, correlation = _match_frequency_quantiles(
            detector, spin, np.array(remnant_settings.f_hz_quantiles)
        )
    # The correlation is the detector frame's; redshift errors dilute it in the source frame.
    source_correlation = 0 if remnant_settings.mass_source_quantiles else correlation
    return IMRPosterior(
        source=_fit_gaussian_to_quantiles(source, spin, source_correlation),
        detector=_fit_gaussian_to_quantiles(detector, spin, correlation),
        label=FROM_QUANTILES,
        has_correlation=remnant_settings.correlation is not None
        or remnant_settings.f_hz_quantiles is not None,
    )


def _match_frequency_quantiles(mass: Array, spin: Array, f_hz: Array) -> tuple[Array, float]:
    """Return mass quantiles and a correlation with which Kerr's f has these quantiles' too.

    ln f is a function of spin less ln M, so its width fixes the correlation. The masses are moved
    so that f has the given median, which the rounding of a published spin would otherwise spoil.
    """
    f_at_median_mass, _ = kerr.compute_frequencies(mass[1], spin)
    ratio = f_at_median_mass[1] / f_hz[1]
    mass_width, spin_width, f_width = (np.ptp(x) / x[1] for x in (mass, f_at_median_mass, f_hz))
    correlation = (mass_width**2 + spin_width**2 - f_width**2) / (2 * mass_width * spin_width)
    if abs(correlation) >= 1 or abs(np.log(ratio)) > max(MASS_TOLERANCE, f_width):
        raise InputError(
            "f_hz_quantiles do not fit the quantiles of mass and spin, whose medians give "
            f"{f_at_median_mass[1]:.4g} Hz: check each, and the mass's frame"
        )
    return mass + (ratio - 1) * mass[1], float(correlation)


def _validate_redshift(source: Array, detector: Array, redshift: float | None) -> None:
    """Raise an InputError if the mass quantiles in the two frames contradict `redshift`."""
    if redshift is None:
        return
    implied_redshift = detector[1] / source[1] - 1
    source_error = np.ptp(np.log(source)) / SIGMAS_IN_90
    tolerance = REDSHIFT_ROUNDING + REDSHIFT_TOLERANCE_SIGMAS * source_error
    if abs(np.log1p(redshift) - np.log1p(implied_redshift)) > tolerance:
        raise InputError(
            f"remnant.redshift = {redshift:g}, but the median masses {detector[1]:.4g} (detector "
            f"frame) and {source[1]:.4g} (source frame) imply {implied_redshift:.3g}"
        )


def _validate_mass(mass_detector: float, imr: IMRPosterior) -> None:
    """Raise an InputError if `mass_detector` is inconsistent with the IMR posterior."""
    masses, _ = imr.draw(WIDTH_DRAWS)
    tolerance = max(MASS_TOLERANCE, MASS_TOLERANCE_SIGMAS * np.log(masses).std())
    if abs(np.log(mass_detector / imr.mass_detector)) > tolerance:
        raise InputError(
            f"mass_detector = {mass_detector:g}, but the IMR mass is {imr.mass_detector:.4g} in "
            "the detector frame: one of them is wrong, or in the wrong frame"
        )


def _fit_gaussian_to_quantiles(mass: Array, spin: Array, correlation: float) -> GaussianMixture:
    """Return the Gaussian with the medians and 90% widths of these 5%, 50% and 95% points."""
    low, median, high = np.column_stack([mass, spin])
    return make_gaussian(median, (high - low) / SIGMAS_IN_90, correlation)


@lru_cache(4)
def _fit_imr_samples(
    path: Path, modified_ns: int, label: str | None, frame: str | None, redshift: float | None
) -> IMRPosterior:
    """Fit a file of IMR samples. `modified_ns` invalidates the cache when the file changes."""
    table = read_sample_table(
        path,
        SOURCE_MASS_COLUMNS + DETECTOR_MASS_COLUMNS + AMBIGUOUS_MASS_COLUMNS + SPIN_COLUMNS,
        label,
    )
    source = table.get_first_column(SOURCE_MASS_COLUMNS)
    detector = table.get_first_column(DETECTOR_MASS_COLUMNS)
    unknown_frame_mass = table.get_first_column(
        AMBIGUOUS_MASS_COLUMNS
    )  # a mass whose name does not give its frame
    spin = table.get_first_column(SPIN_COLUMNS)
    has_framed_mass = source is not None or detector is not None
    if spin is None or (not has_framed_mass and unknown_frame_mass is None):
        raise InputError(f"it needs a final mass and a final spin; {table.column_summary}")

    # The known codes' plain final_mass is in the detector frame, as is any above the source's.
    exceeds_source_mass = (
        source is not None
        and unknown_frame_mass is not None
        and np.all(unknown_frame_mass > source)
    )
    if not frame and (table.code or exceeds_source_mass):
        frame = "detector"
    if not has_framed_mass and not frame:
        raise InputError(
            "the frame of the mass is unclear: call the column mass_source or mass_detector, or "
            'set frame = "source" or "detector" under [remnant]'
        )
    if frame == "source" and source is None:
        source = unknown_frame_mass
    if frame == "detector" and detector is None:
        detector = unknown_frame_mass

    source, detector = _convert_to_both_frames(source, detector, redshift)
    if not (np.all(source > 0) and np.all(np.abs(spin) < 1)):
        raise InputError("it has a mass that is not positive, or a spin outside (−1, 1)")
    _validate_redshift(np.quantile(source, QUANTILES), np.quantile(detector, QUANTILES), redshift)
    return IMRPosterior(
        source=fit_best_mixture(np.column_stack([source, spin])),
        detector=fit_best_mixture(np.column_stack([detector, spin])),
        label="posterior samples",
    )


def _convert_to_both_frames(
    source: Array | None, detector: Array | None, redshift: float | None
) -> tuple[Array, Array]:
    """Return source-frame and detector-frame masses, finding a missing one from the redshift.

    With no redshift, the package takes z = 0, and so both are the detector frame's.
    """
    if detector is None:
        if redshift is None or source is None:
            raise InputError("a source-frame IMR mass needs the redshift, under [remnant]")
        return source, source * (1 + redshift)
    if redshift is None:
        return detector, detector
    if source is None:
        return detector / (1 + redshift), detector
    return source, detector
