"""The remnant as the inspiral alone knows it: the IMR posterior with the ringdown divided out.

An IMR posterior has already seen the ringdown, under general relativity. As a prior for a test of
that same ringdown, it would count the data twice and pull any deviation towards zero. So we use

    p(M, χ) ∝ p_IMR(M, χ) / L(f_Kerr(M, χ), τ_Kerr(M, χ)).

The ratio's tails are noise. So each of the two is taken as a Gaussian, and the ratio is one too.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.special import ndtr

from ringspec import kerr
from ringspec.spectra.fit import Fit
from ringspec.spectra.likelihoods import GridLikelihood
from ringspec.stats.mixture import GaussianMixture
from ringspec.units import MAX_SPIN, Array

# Past this share, the inspiral's part is a small difference of two large ones: the IMR analysis has
# another model of the ringdown, and a third more information there would leave the inspiral none.
MAX_INFORMATION_FRACTION = 0.75
# Such an event is left out, unless its ringdown is further than this χ² (3σ in two dimensions) from
# the IMR result. That result is then used whole: it can only lean towards the ringdown.
MAX_CHI_SQUARED = 11.8
DRAW_COUNT = 4000  # from each fit; they give its width to about 1%
ONE_SIGMA_QUANTILES = ndtr([-1, 0, 1])
CLIP_SIGMAS = 2.5  # standard deviations, so that far tails do not set the correlation
SPIN_STEP = 1e-3  # for derivatives


@dataclass(frozen=True, eq=False)
class InspiralPrior:
    """What is left of an IMR posterior without the ringdown.

    Attributes:
        information_fraction: The ringdown's largest fraction of the IMR result's information on any
            combination of mass and spin. In practice that combination is f.
        density: The density of detector-frame mass and spin, or None if too little is left.
    """

    information_fraction: float
    density: GaussianMixture | None


def divide_out_ringdown(imr: GaussianMixture, fits: Sequence[Fit]) -> InspiralPrior:
    """Divide the IMR posterior of detector-frame mass and spin by these fits' likelihood."""
    mean_offsets = imr.means - imr.mean
    between_covariance = mean_offsets.T * imr.weights @ mean_offsets
    imr_covariance = np.tensordot(imr.weights, imr.covariances, 1) + between_covariance
    imr_precision = np.linalg.inv(imr_covariance)

    measured, covariance = approximate_as_gaussian(fits)
    predicted, jacobian = _linearise_kerr_mode(*imr.mean)
    weighted_jacobian = jacobian.T @ np.linalg.inv(covariance)
    ringdown_precision = weighted_jacobian @ jacobian
    information_fraction = float(eigh(ringdown_precision, imr_precision, eigvals_only=True).max())
    residual = measured - predicted
    if information_fraction > MAX_INFORMATION_FRACTION:
        total_covariance = covariance + jacobian @ imr_covariance @ jacobian.T
        is_discrepant = residual @ np.linalg.solve(total_covariance, residual) > MAX_CHI_SQUARED
        return InspiralPrior(information_fraction, imr if is_discrepant else None)

    inspiral_covariance = np.linalg.inv(imr_precision - ringdown_precision)
    mean = imr.mean - inspiral_covariance @ weighted_jacobian @ residual
    is_physical = mean[0] > 0 and abs(mean[1]) < MAX_SPIN
    if not is_physical:
        return InspiralPrior(information_fraction, imr)
    return InspiralPrior(
        information_fraction, GaussianMixture(np.ones(1), mean[None], inspiral_covariance[None])
    )


def approximate_as_gaussian(fits: Sequence[Fit]) -> tuple[Array, Array]:
    """Return the centre and covariance, in ln f and ln τ, of the first mode's likelihood.

    They come from its central 68%, since a faint signal's likelihood has broad, low tails.
    """
    draws = []
    for fit in fits:
        if isinstance(fit.likelihood, GridLikelihood):
            f_hz, tau_ms = fit.likelihood.draw(DRAW_COUNT, np.random.default_rng(0))
        else:
            f_hz, tau_ms = fit.samples.f_hz, fit.samples.tau_ms
        draws.append([f_hz[:, 0], tau_ms[:, 0]])
    points = np.log(np.hstack(draws)).T
    weights = np.exp(-points.sum(axis=1))  # the draws' prior was flat in f and τ, not in their logs
    low, centre, high = np.quantile(
        points, ONE_SIGMA_QUANTILES, 0, weights=weights, method="inverted_cdf"
    )
    widths = (high - low) / 2
    standardised = np.clip((points - centre) / widths, -CLIP_SIGMAS, CLIP_SIGMAS)
    moments = np.cov(standardised.T, aweights=weights)
    scales = widths / np.sqrt(np.diag(moments))
    return centre, moments * np.outer(scales, scales)


def _linearise_kerr_mode(mass_detector: float, spin: float) -> tuple[Array, Array]:
    """Return Kerr's ln f and ln τ, and their derivatives (rows) by mass and by spin (columns)."""
    spin = float(np.clip(spin, SPIN_STEP - MAX_SPIN, MAX_SPIN - SPIN_STEP))
    spins = spin + SPIN_STEP * np.array([-1, 0, 1])
    lower, central, upper = np.log(kerr.compute_frequencies(mass_detector, spins)).T
    mass_derivatives = np.array([-1, 1]) / mass_detector
    return central, np.column_stack([mass_derivatives, (upper - lower) / (2 * SPIN_STEP)])
