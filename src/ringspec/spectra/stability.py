"""Which start times the paper trusts: its stability score (App. C)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ringspec.errors import UnavailableError
from ringspec.spectra.spectrum import Spectrum
from ringspec.stats.density import Density
from ringspec.units import Array


def compute_overlap(p: Density, reference: Density) -> float:
    """OC, Eq. C.2."""
    x = np.union1d(p.x, reference.x)
    return float(np.trapezoid(np.minimum(p(x), reference(x)), x))


def compute_coverage(p: Density, reference: Density) -> float:
    """Cov, Eq. C.3."""
    inside = [np.ptp(a.cdf(b.quantile([0.05, 0.95]))) for a, b in ((p, reference), (reference, p))]
    return float(np.mean(inside))


def compute_closeness(p: Density, reference: Density) -> float:
    """G, Eq. C.4."""
    variance = p.scale**2 + reference.scale**2
    return float(np.exp(-((p.median - reference.median) ** 2) / (2 * variance)))


def compute_consistency(
    p: Density, reference: Density, alpha: float = 1, beta: float = 1, gamma: float = 1
) -> float:
    """S_f or S_τ, Eq. C.1."""
    product = compute_overlap(p, reference) ** alpha * compute_coverage(p, reference) ** beta
    return (product * compute_closeness(p, reference) ** gamma) ** (1 / (alpha + beta + gamma))


def compute_roughness(times: Array, f_medians: Array, tau_medians: Array) -> Array:
    """V of Eq. C.5: the mean square of the slopes to each neighbour, summed over ln f and ln τ."""
    slopes = np.diff(np.log([f_medians, tau_medians])) / np.diff(times)
    squares = np.pad((slopes**2).sum(axis=0), 1, mode="edge")
    return (squares[1:] + squares[:-1]) / 2


def compute_smoothness(v: Array, eta: float = 2, kappa: float = 3) -> Array:
    """S_stab, Eqs. C.5 and C.6. σ_V is the MAD of ln V, scaled to a Gaussian's width."""
    excess = np.log(v) - np.median(np.log(v))
    width = 1.4826 * np.median(np.abs(excess))
    if not width > 0:
        raise UnavailableError(
            "the stability score is undefined: V hardly varies between start times"
        )
    asymmetry = expit(-kappa * excess / width)
    return np.exp(-(excess**2) / (2 * width**2 * (1 + eta * asymmetry)))


@dataclass(frozen=True, eq=False)
class StabilityScores:
    """The scores of App. C. Each array has one entry for each measured start time."""

    t0: Array
    first_sample: Array
    s_f: Array
    s_tau: Array
    s_stab: Array

    @property
    def s_bal(self) -> Array:
        return np.sqrt(self.s_f * self.s_tau)

    @property
    def w(self) -> Array:
        """Eq. C.7."""
        return np.sqrt(self.s_bal * self.s_stab)

    @property
    def window(self) -> tuple[float, ...]:
        """The two adjacent start times, on different samples, with the highest mean W."""
        first = int(np.argmax((self.w[1:] + self.w[:-1]) * (np.diff(self.first_sample) > 0)))
        return tuple(self.t0[first : first + 2].tolist())


def compute_scores(
    spectrum: Spectrum,
    alpha: float = 1,
    beta: float = 1,
    gamma: float = 1,
    eta: float = 2,
    kappa: float = 3,
) -> StabilityScores:
    """Every score, at each start time whose fit is a measurement."""
    if spectrum.modes[:1] != ("220",):
        raise UnavailableError("the stability score needs the 220 mode")
    if spectrum.remnant.imr is None:
        raise UnavailableError("the stability score needs IMR samples or quantiles under [remnant]")
    fits = spectrum.measured
    # Start times that round to the same samples count as one, or their slope would be zero.
    starts = [fit.first_sample if np.isfinite(fit.first_sample) else fit.t0 for fit in fits]
    times, first, inverse = np.unique(np.round(starts, 6), return_index=True, return_inverse=True)
    if len(times) < 4:
        raise UnavailableError(
            "the stability score needs four or more start times on different samples, "
            f"got {len(times)}"
        )
    f_reference, tau_reference = map(Density.from_samples, spectrum.remnant.imr.draw_frequencies())
    medians = np.array([(fits[i].f_hz.median, fits[i].tau_ms.median) for i in first])
    v = compute_roughness(times, medians[:, 0], medians[:, 1])
    return StabilityScores(
        np.array([fit.t0 for fit in fits]),
        times[inverse],
        np.array([compute_consistency(fit.f_hz, f_reference, alpha, beta, gamma) for fit in fits]),
        np.array(
            [compute_consistency(fit.tau_ms, tau_reference, alpha, beta, gamma) for fit in fits]
        ),
        compute_smoothness(v, eta, kappa)[inverse],
    )


def select_stable_times(spectrum: Spectrum) -> tuple[tuple[float, ...], str]:
    """Return the start times that the paper's rule adopts, and that rule in words.

    Where its score cannot be computed, they are all the start times that gave a measurement.
    """
    try:
        return compute_scores(spectrum).window, "the highest stability score"
    except UnavailableError:
        measured = tuple(fit.t0 for fit in spectrum.measured)
    if measured:
        return measured, "all that are measurements"
    usable = [fit for fit in spectrum.fits if fit.is_faint] or spectrum.fits
    return (usable[0].t0,), "the first"
