"""Inputs that the notebooks give to the inference in place of an event's own."""

from collections.abc import Sequence

from ringspec.spectra.fit import Fit
from ringspec.spectra.posteriors import from_samples, make_samples
from ringspec.spectra.remnant import RemnantPrior, make_gaussian
from ringspec.stats.box import Box
from ringspec.units import Array


def build_gaussian_prior(mean: Sequence[float], widths: Sequence[float]) -> RemnantPrior:
    """Return an uncorrelated Gaussian prior on (source-frame mass in M☉, spin).

    `mean` and `widths`, the standard deviations, each have two entries.
    """
    return RemnantPrior.from_density(make_gaussian(mean, widths))


def build_fit_from_samples(f_hz: Array, tau_ms: Array, boxes: Sequence[Box]) -> Fit:
    """Return a fit whose likelihood is a Gaussian mixture through posterior samples.

    `f_hz` and `tau_ms` have shape (samples, modes), and `boxes` are each mode's prior ranges.
    """
    return from_samples(make_samples(f_hz, tau_ms), boxes)
