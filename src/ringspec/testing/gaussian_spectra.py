"""Spectra whose likelihood is Gaussian in ln f and ln τ, and P–P trials of a coupling on them."""

import numpy as np
from scipy.stats import norm

import ringspec as rs
from ringspec.spectra.posteriors import from_quantiles
from ringspec.spectra.remnant import IMRPosterior, Region, Remnant, make_gaussian
from ringspec.spectra.spectrum import Spectrum
from ringspec.stats.box import Box
from ringspec.theories.builtin import load_theory
from ringspec.theories.theory import REFERENCE_MASS

Z_SCORES = norm.ppf([0.05, 0.5, 0.95])
TAU_ERROR_RATIO = 5  # the standard deviation of ln τ over that of ln f
START_TIME = 14  # t_M
REMNANT_WIDTHS = (0.2, 0.004)  # standard deviations of the mass and the spin in a P–P trial


def make_gaussian_spectrum(
    f_hz: float,
    tau_ms: float,
    error: float,
    centre: tuple[float, float],
    widths: tuple[float, float] = (0.1, 0.002),
    index: int = 0,
) -> Spectrum:
    """Return a one-mode spectrum at redshift 0, with a Gaussian IMR posterior.

    Args:
        f_hz: The frequency at which the likelihood peaks.
        tau_ms: The damping time at which the likelihood peaks.
        error: The standard deviation of ln f. That of ln τ is TAU_ERROR_RATIO times larger.
        centre: The IMR posterior's mean mass, in solar masses, and spin.
        widths: Their standard deviations.
        index: Sets the label and the GPS time, so that spectra count as distinct events.
    """
    tau_error = TAU_ERROR_RATIO * error
    f_quantiles = f_hz * np.exp(error * (Z_SCORES + error))
    tau_quantiles = tau_ms * np.exp(tau_error * (Z_SCORES + tau_error))
    box = Box((f_hz / 9, 9 * f_hz), (tau_ms / 99, 99 * tau_ms))
    fit = from_quantiles(f_quantiles, tau_quantiles, START_TIME, box)
    gaussian = make_gaussian(centre, widths)
    imr = IMRPosterior(gaussian, gaussian, "simulated")
    remnant = Remnant(centre[0], 0, Region.broad(centre[0]), imr.compute_extended_region(), imr)
    return Spectrum(f"event {index}", remnant, (fit,), peak_gps=9 + 9 * index)


def simulate_coupling_rank(
    theory_name: str,
    event_count: int,
    seed: int,
    prior: str = "imr-posterior",
    noise_scale: float = 1,
) -> float:
    """Return the posterior CDF at a true coupling that is drawn from the prior.

    The result is uniform on [0, 1] if the inference is calibrated. `noise_scale` multiplies the
    simulated errors but not the stated ones, so any value but 1 breaks the calibration.
    """
    rng = np.random.default_rng([event_count, seed])
    theory = load_theory(theory_name)
    base_error = 0.003 if theory_name in ("edgb", "sgb") else 0.015  # below the theory's shifts
    spectra: list[Spectrum] = []
    while len(spectra) < event_count:  # the prior excludes couplings that have no black hole
        truth = rng.uniform(*theory.coupling_range)
        spectra = []
        for index in range(event_count):
            centre = rng.uniform(50, 75), rng.uniform(0.55, 0.66)
            mass, spin = rng.normal(centre, REMNANT_WIDTHS) if prior == "imr-posterior" else centre
            coupling = truth
            if event_count > 1:  # the truth is then the coupling at the reference mass
                length = theory.length(np.asarray(truth), REFERENCE_MASS)
                coupling = float(np.clip(theory.coupling(length, mass), *theory.coupling_range))
            branch = theory.branch(rng.choice(list(theory.branches)))
            true_mode = np.array(branch.frequencies(coupling, mass, spin))
            if not np.isfinite(true_mode).all():
                continue
            error = base_error * (1 + index / 4)
            log_errors = noise_scale * error * np.array([1, TAU_ERROR_RATIO])
            f_hz, tau_ms = true_mode * np.exp(log_errors * rng.standard_normal(2))
            spectra.append(
                make_gaussian_spectrum(f_hz, tau_ms, error, centre, REMNANT_WIDTHS, index)
            )
    posterior = rs.infer(spectra, theory, prior=prior).posterior
    if posterior is None:
        raise RuntimeError(f"no posterior for theory {theory_name!r} with seed {seed}")
    return float(posterior.density.cdf(truth))
