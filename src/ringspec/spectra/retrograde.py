"""Detecting a remnant whose spin was given as a magnitude, but is opposite to the orbit.

Such a remnant rings in the retrograde mode, whose frequency is lower. Published spins are usually
magnitudes, so taken as prograde it would pass for a violation of general relativity.
"""

from collections.abc import Sequence

import numpy as np

from ringspec import kerr
from ringspec.errors import InputError
from ringspec.spectra.fit import Fit
from ringspec.spectra.inspiral import MAX_CHI_SQUARED, approximate_as_gaussian
from ringspec.spectra.remnant import IMRPosterior
from ringspec.units import Array

MAX_RETROGRADE_SPIN = 0.5  # about what a mass ratio of 10 leaves, with an extreme opposite spin
MIN_CHI_SQUARED = 4.6  # for the given sign: outside the 90% region, where a verdict would change
MIN_CHI_SQUARED_GAIN = 2  # from reversing the sign: Akaike's penalty for one more parameter
IMR_DRAWS = 2000


def validate_spin_sign(imr: IMRPosterior, fits: Sequence[Fit]) -> None:
    """Refuse a small, positive IMR spin if the ringdown excludes it, and fits the opposite sign."""
    spin = imr.detector.mean[1]
    if not 0 < spin < MAX_RETROGRADE_SPIN:
        return
    measured, covariance = approximate_as_gaussian(fits)
    masses, spins = imr.draw(IMR_DRAWS)

    def compute_chi_squared(signed_spins: Array) -> float:
        predicted = np.log(kerr.compute_frequencies(masses, signed_spins))
        residual = measured - predicted.mean(axis=1)
        return float(residual @ np.linalg.solve(covariance + np.cov(predicted), residual))

    given_chi_squared = compute_chi_squared(spins)
    opposite_chi_squared = compute_chi_squared(-spins)
    if given_chi_squared > MIN_CHI_SQUARED and opposite_chi_squared < min(
        given_chi_squared - MIN_CHI_SQUARED_GAIN, MAX_CHI_SQUARED
    ):
        raise InputError(
            f"the ringdown fits a spin of {-spin:+.2f} (χ² = {opposite_chi_squared:.1f}) "
            f"and not the given {spin:+.2f} (χ² = {given_chi_squared:.1f}): "
            "give a spin that is opposite to the orbit as negative; "
            'if the sign is right, skip_checks = ["merger"] skips this check'
        )
