"""A ringdown that no Kerr black hole in the remnant's prior can match: a finding, not an error."""

import numpy as np

from ringspec.errors import NoOverlapError
from ringspec.inference.coupling.posterior import fit_kerr_remnant
from ringspec.inference.observed import ObservedLikelihood
from ringspec.spectra.kerr_remnant import infer_kerr_remnant
from ringspec.spectra.spectrum import Spectrum
from ringspec.stats.significance import convert_drop_to_sigma

THREE_SIGMA = 5.9  # e-folds below a Gaussian's peak that leave out 0.27%, in two dimensions
IMR_DRAWS = 2000


def fits_kerr(spectrum: Spectrum, observed: ObservedLikelihood, prior: str) -> bool:
    """Return whether a Kerr black hole that this prior stands for can match the spectrum.

    The prior rd-uniform stands for any black hole at all, whatever range it was given.
    """
    if prior == "rd-uniform":
        return any(infer_kerr_remnant(fit, spectrum.modes) for fit in observed.fits)
    try:
        fit_kerr_remnant(observed, spectrum.prior(prior))
    except NoOverlapError:
        return False
    return True


def describe_tension(spectrum: Spectrum, prior: str, drop: float) -> str:
    """Return a sentence on a ringdown at which Kerr's ln L is over `drop` below its peak."""
    sigma = convert_drop_to_sigma(min(drop, *(fit.depth for fit in spectrum.adopted)))
    fit = spectrum.adopted[0]
    sentence = (
        f"The ringdown is over {sigma:.1f}σ from every Kerr black hole in the prior {prior}: "
        f"it has f = {fit.f_hz.median:.4g} Hz and τ = {fit.tau_ms.median:.3g} ms"
    )
    if spectrum.remnant.imr is None or spectrum.modes[0] != "220":
        return f"{sentence}."
    f_hz, tau_ms = np.median(spectrum.remnant.imr.draw_frequencies(IMR_DRAWS), axis=1)
    return f"{sentence}, where the IMR remnant has {f_hz:.4g} Hz and {tau_ms:.3g} ms."
