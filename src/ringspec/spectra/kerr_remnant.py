"""A fit's likelihood of (f, τ), read as the mass and spin of a Kerr black hole."""

import numpy as np

from ringspec import kerr
from ringspec.spectra.fit import Fit
from ringspec.stats.density import Density
from ringspec.units import MAX_SPIN, SOLAR_MASS_S, Array

NODE_COUNT = 120  # along f and along spin
MIN_SPIN = 0.01  # as in the paper's broad prior
MAX_TENSION = 12.5  # in ln L, or 4.6σ in (f, τ); a black hole further from the spectrum is no fit
PEAK_DRAWS = 200  # samples at which the likelihood's peak is looked for


def infer_kerr_remnant(fit: Fit, modes: tuple[str, ...]) -> tuple[Array, Array] | None:
    """Return the 5%, 50% and 95% points of detector-frame mass and of spin, under flat priors.

    `modes` are the lmn of the fit's free modes. The result is None if no Kerr black hole rings so.
    This is a change of variables: the first mode's f and the spin fix the mass and every f and τ.
    """
    support = fit.likelihood.support.intersect(fit.boxes[0])
    spins = np.linspace(MIN_SPIN, MAX_SPIN, 20 * NODE_COUNT)
    qualities = kerr.to_quality_factor(np.array(support.f_hz), np.array(support.tau_ms))
    min_spin, max_spin = np.interp(
        qualities, kerr.compute_quality_factor(kerr.compute_omega(spins, modes[0])), spins
    )
    if min_spin == max_spin:
        return None
    spin = np.linspace(min_spin, max_spin, NODE_COUNT)
    f_hz = np.linspace(*support.f_hz, NODE_COUNT)[:, None]
    mass = kerr.compute_omega(spin, modes[0]).real / (2 * np.pi * f_hz * SOLAR_MASS_S)
    omegas = np.stack([kerr.compute_omega(spin, mode) for mode in modes], axis=-1)
    log_density = fit.likelihood.log_density(*kerr.to_frequencies(omegas, mass[..., None]))

    draws = (x[:PEAK_DRAWS, : len(modes)] for x in (fit.samples.f_hz, fit.samples.tau_ms))
    if not log_density.max() > fit.likelihood.log_density(*draws).max() - MAX_TENSION:
        return None
    weights = np.exp(log_density - log_density.max()) * mass / f_hz  # |dM/df| is M / f
    counts, edges = np.histogram(mass, 4 * NODE_COUNT, weights=weights)
    mass_posterior = Density((edges[1:] + edges[:-1]) / 2, counts)
    return mass_posterior.quantile(), Density(spin, weights.sum(axis=0)).quantile()
