"""From a measured spectrum to the posterior of a theory's coupling (Sec. III.3, App. E)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import binary_dilation

from ringspec.errors import InputError, NoOverlapError
from ringspec.inference.coupling.constraint import Constraint
from ringspec.inference.coupling.quadrature import Integrand, PosteriorGrid, integrate_remnant
from ringspec.inference.coupling.tails import Tails
from ringspec.inference.observed import ObservedLikelihood
from ringspec.spectra.kerr_remnant import MAX_TENSION
from ringspec.spectra.remnant import RemnantPrior
from ringspec.stats.adaptive import refine_nodes
from ringspec.stats.density import Density
from ringspec.stats.significance import MIN_BAYES_FACTOR, convert_drop_to_sigma
from ringspec.theories.builtin import KERR
from ringspec.theories.theory import Theory
from ringspec.units import Array

DEFAULT_TRUNCATION_WIDTH = 0.03  # the paper's truncation width

# The thresholds between kinds of result (docs/method.md).
MIN_INFORMATION = 0.1  # nats; with less, a posterior only restates its prior
MAX_LIMIT_RATIO = 0.9  # a limit on the coupling's size counts only below this times the prior's
MAX_FRACTION_OUTSIDE = 0.9  # of the spin's posterior; with more, the truncation decides the result


# Steps in the coupling, for each sign that it can take. A test doubles them, to show convergence.
COUPLING_STEPS = 36
COUPLING_STEPS_FIXED_REMNANT = 192  # each is then one cell, and no integral smooths the curve
POSTERIOR_DEPTH = 16  # e-folds below the peak, or 1e-7 of it, that the couplings must cover
MAX_COUPLINGS = 2001  # in the first grid, which bounds the memory
STEPS_PER_WINDOW = 4  # of that grid, across the range of f or τ in which the integrand is not zero
MAX_STEP_SIGMAS = 0.7  # between the final couplings; a cubic spline then follows a Gaussian to 0.2%
DENSITY_NODES = 1201  # to which the likelihood is interpolated; its peak is read off these
MAX_LOG_BAYES = 700  # e^710 overflows

# The grid on which the coupling's prior is found. It is smooth, so a coarse one serves.
PRIOR_COUPLINGS = 129
PRIOR_SPINS = 128
PRIOR_MASSES = 32
PRIOR_FLOOR = 1e-9  # keeps the information gained finite where a spline overshoots the prior's end


@dataclass(frozen=True, eq=False)
class CouplingPosterior:
    """A coupling's posterior, the prior that it came from, and the evidence against Kerr.

    Attributes:
        density: The coupling's posterior.
        prior: Its prior, which is flat except where the theory has no valid black hole.
        log_evidence: ln of the likelihood averaged over that prior, up to a constant.
        log_kerr: ln of the likelihood at zero coupling, up to the same constant.
        kerr_is_extrapolated: Kerr lies further out than the spectrum's tails are known, so
            `log_kerr` is only an upper bound.
        kerr_drop: How far ln L at zero coupling lies below its peak.
        depth: How far below its peak ln L is known.
    """

    density: Density
    prior: Density
    log_evidence: float
    log_kerr: float
    kerr_is_extrapolated: bool
    kerr_drop: float
    depth: float

    @property
    def sigma_is_lower_bound(self) -> bool:
        """Whether zero coupling lies beyond the known tails, so that `sigma` is capped."""
        max_sigma = convert_drop_to_sigma(self.depth)
        return bool(self.kerr_is_extrapolated or 2 * self.kerr_drop > max_sigma**2)

    @property
    def sigma(self) -> float:
        """The significance of a non-zero coupling, by the likelihood ratio: √(2 `kerr_drop`).

        Its cap is that of `deviation`: the level of the spectrum's last known contour in f and τ.
        """
        if self.sigma_is_lower_bound:
            return convert_drop_to_sigma(self.depth)
        return float(np.sqrt(2 * max(self.kerr_drop, 0)))

    @property
    def bayes_factor(self) -> float:
        """The theory's evidence over Kerr's (Eq. 3.6); a lower bound if `kerr_is_extrapolated`."""
        log_bayes = self.log_evidence - self.log_kerr
        return float(np.exp(min(log_bayes, MAX_LOG_BAYES)))

    @property
    def upper90(self) -> float:
        """The coupling below which 90% of the posterior lies (Eq. 3.8)."""
        return float(self.density.quantile(0.9))

    @property
    def ci90(self) -> Array:
        """The 90% interval with equal tails, as in Table 1. It never holds the end of the range."""
        return self.density.quantile([0.05, 0.95])

    @property
    def kl(self) -> float:
        """The information gained over the prior, in nats (Eq. 3.7)."""
        return self.density.kl(self.prior)

    @property
    def constraint(self) -> Constraint:
        """What kind of result this is. Any limit is also shaped by the remnant prior."""
        if self.kl < MIN_INFORMATION:
            return Constraint.PRIOR_DOMINATED
        if any(end != 0 for end in self.density.railing_bounds):
            return Constraint.RAILING
        low, high = self.density.compute_hdi()
        if not low <= 0 <= high and self.bayes_factor > 1:
            favoured = self.bayes_factor > MIN_BAYES_FACTOR
            return Constraint.MEASUREMENT if favoured else Constraint.WEAK_EVIDENCE
        if _compute_magnitude_limit(self.density) > MAX_LIMIT_RATIO * _compute_magnitude_limit(
            self.prior
        ):
            return Constraint.PRIOR_DOMINATED
        return Constraint.TWO_SIDED_LIMIT if self.prior.x[0] < 0 else Constraint.UPPER_LIMIT


def _compute_magnitude_limit(density: Density) -> float:
    """Return the size of coupling, of either sign, below which 90% of the probability lies."""
    magnitudes = np.sort(np.abs(density.x))
    return float(np.interp(0.9, density.cdf(magnitudes) - density.cdf(-magnitudes), magnitudes))


@dataclass(frozen=True, eq=False)
class EventPosterior(CouplingPosterior):
    """One event's posterior of a coupling, and of its remnant.

    Attributes:
        integrand: The data, theory, remnant prior and truncation that gave all this.
        joint: The posterior of coupling, mass and spin (Eq. E.1).
        kerr: The posterior of mass and spin at zero coupling, with the same truncation.
        tails: The likelihood's extrapolation to couplings at which it is not known.
    """

    integrand: Integrand
    joint: PosteriorGrid
    kerr: PosteriorGrid
    tails: Tails

    @property
    def theory(self) -> Theory:
        """The theory whose coupling this is."""
        return self.integrand.theory

    @cached_property
    def untruncated(self) -> PosteriorGrid:
        """The posterior of mass and spin in general relativity, with no truncation."""
        return _integrate_untruncated_kerr(self.integrand.observed, self.integrand.prior)

    @property
    def fraction_outside_validity(self) -> float:
        """The share of the untruncated spin's posterior that lies past the theory's limit."""
        return self.untruncated.compute_fraction_above(self.theory.max_spin).item()

    @property
    def constraint(self) -> Constraint:
        """What kind of result this is, if the remnant is one for which the theory is valid."""
        favoured = self.bayes_factor > MIN_BAYES_FACTOR
        if self.fraction_outside_validity > MAX_FRACTION_OUTSIDE:
            return Constraint.OUTSIDE_VALIDITY
        # The truncation can exclude Kerr, so that the coupling compensates for too low a spin.
        if favoured and self._is_untruncated_kerr_favoured:
            return Constraint.OUTSIDE_VALIDITY
        return super().constraint

    @property
    def _is_untruncated_kerr_favoured(self) -> bool:
        # The theory's evidence is a sum over its branches, so Kerr's is counted once for each.
        log_untruncated = self.untruncated.log_likelihood.item() + np.log(len(self.theory.branches))
        return self.log_evidence < log_untruncated


def compute_coupling_posterior(
    observed: ObservedLikelihood,
    theory: Theory,
    prior: RemnantPrior,
    sigma: float = DEFAULT_TRUNCATION_WIDTH,
    resolution: float = 1,
    remnant_resolution: float = 1,
) -> EventPosterior:
    """Return the coupling's posterior under a flat prior, with the remnant integrated out (3.4).

    Args:
        observed: From `combine_start_times`.
        theory: It predicts the modes.
        prior: The prior on the remnant's mass and spin.
        sigma: The width of the soft truncation.
        resolution: Multiplies the number of steps in coupling, mass and spin.
        remnant_resolution: Multiplies those in mass and spin again.

    Returns:
        The posterior, with the coupling's ``density``, ``upper90`` and ``bayes_factor``.
    """
    if not sigma >= 0:
        raise InputError(f"sigma, the truncation width, must be zero or more, got {sigma}")
    integrand = Integrand(observed, theory, prior, sigma)
    remnant_resolution *= resolution
    joint = _integrate_adaptively(integrand, resolution, remnant_resolution)
    _validate_overlap(joint, theory, prior)
    kerr = integrate_remnant(integrand, np.zeros(1), remnant_resolution)

    log_peak = joint.log_likelihood.max()
    couplings, likelihood = interpolate_likelihood(
        joint.couplings, np.exp(joint.log_likelihood - log_peak)
    )
    coupling_prior = _compute_coupling_prior(integrand)
    mean_likelihood = np.trapezoid(likelihood, couplings) / np.trapezoid(
        coupling_prior.values, coupling_prior.x
    )

    depth = min(observed.depth, MAX_TENSION)
    spin = np.average(joint.spin_edges.mean(axis=2), weights=joint.weights.sum(axis=(2, 3)))
    log_values = np.log(likelihood + np.finfo(float).tiny)
    known_drop = depth + min(joint.max_log_value, 0)
    tails = Tails.from_curve(theory, observed.modes[0], spin, couplings, log_values, known_drop)
    log_kerr = kerr.log_likelihood.item()
    kerr_is_extrapolated = bool(kerr.max_log_value < -depth)
    if kerr_is_extrapolated:
        log_kerr = max(log_kerr, log_peak - tails.extrapolate_drop(np.zeros(1), power=1).item())
    return EventPosterior(
        density=Density(couplings, likelihood),
        prior=coupling_prior,
        log_evidence=log_peak + np.log(mean_likelihood),
        log_kerr=log_kerr,
        kerr_is_extrapolated=kerr_is_extrapolated,
        kerr_drop=log_peak + log_values.max() - log_kerr,
        depth=depth,
        integrand=integrand,
        joint=joint,
        kerr=kerr,
        tails=tails,
    )


def interpolate_likelihood(couplings: Array, likelihood: Array) -> tuple[Array, Array]:
    """Return finer couplings, and the `likelihood` (last axis) splined to them.

    The spline is set to zero between nodes that are both negligible, where it could ring.
    """
    node_count = max(DENSITY_NODES, 3 * len(couplings))
    indices = np.linspace(0, len(couplings) - 1, node_count)
    fine_couplings = np.interp(indices, np.arange(len(couplings)), couplings)
    totals = likelihood.reshape(-1, len(couplings)).sum(axis=0)
    is_significant = totals > totals.max() * np.exp(-POSTERIOR_DEPTH)
    is_near = np.interp(fine_couplings, couplings, is_significant) > 0
    interpolated = CubicSpline(couplings, likelihood, axis=-1)(fine_couplings)
    return fine_couplings, np.maximum(interpolated, 0) * is_near


def fit_kerr_remnant(observed: ObservedLikelihood, prior: RemnantPrior) -> PosteriorGrid:
    """Infer mass and spin in general relativity. A prior that misses the spectrum is refused.

    Args:
        observed: From `combine_start_times`.
        prior: The prior on the remnant's mass and spin.

    Returns:
        Their posterior, with ``samples``, ``mass_source`` and ``spin``.
    """
    grid = _integrate_untruncated_kerr(observed, prior)
    _validate_overlap(grid, KERR, prior)
    return grid


def _integrate_adaptively(
    integrand: Integrand, resolution: float, remnant_resolution: float
) -> PosteriorGrid:
    """Integrate at uniform couplings, and then at more wherever those do not resolve a peak."""
    theory = integrand.theory
    steps = COUPLING_STEPS_FIXED_REMNANT if integrand.prior.is_fixed else COUPLING_STEPS
    signs = 2 if theory.signed else 1
    steps = max(steps * signs, _count_search_steps(integrand))
    couplings = np.linspace(*theory.coupling_range, round(steps * resolution) + 1)
    grid = integrate_remnant(integrand, couplings, remnant_resolution)

    def log_likelihood(added: Array) -> Array:
        return integrate_remnant(integrand, added, remnant_resolution).log_likelihood

    max_step = MAX_STEP_SIGMAS / resolution
    refined, values = refine_nodes(
        log_likelihood, couplings, grid.log_likelihood, POSTERIOR_DEPTH, max_step
    )
    if len(refined) == len(couplings):
        return grid
    is_needed = binary_dilation(values > values.max() - POSTERIOR_DEPTH, iterations=2)
    return integrate_remnant(integrand, refined[is_needed], remnant_resolution)


def _count_search_steps(integrand: Integrand) -> int:
    """Return enough uniform steps in the coupling that no peak can lie unseen between two."""
    theory = integrand.theory
    observed = integrand.observed
    couplings = np.linspace(*theory.coupling_range, PRIOR_COUPLINGS)
    spin = np.full((1, 1), np.mean(integrand.spin_range))
    omega = theory.by_branch(couplings[None], spin, observed.modes[0])
    # The median step in ln f and in ln τ, as τ may diverge at an end of the range.
    log_steps = np.abs(np.diff(np.log([omega.real, -omega.imag])))
    variations = (PRIOR_COUPLINGS - 1) * np.median(np.nan_to_num(log_steps), axis=2).max(axis=1)
    windows = np.ptp(np.log([observed.support.f_hz, observed.support.tau_ms]), axis=1)
    windows += np.ptp(np.log(integrand.prior.region.mass_source))
    return min(int(STEPS_PER_WINDOW * np.max(variations / windows)), MAX_COUPLINGS)


def _integrate_untruncated_kerr(observed: ObservedLikelihood, prior: RemnantPrior) -> PosteriorGrid:
    """Return Kerr's grid with no truncation. It has one coupling, so it can afford finer cells."""
    integrand = Integrand(observed, KERR, prior, sigma=np.inf)
    return integrate_remnant(integrand, np.zeros(1), resolution=2)


def _validate_overlap(grid: PosteriorGrid, theory: Theory, prior: RemnantPrior) -> None:
    """Raise a NoOverlapError unless some cell matches both the spectrum and the prior."""
    if grid.max_log_value > -MAX_TENSION:
        return
    min_mass, max_mass = prior.region.mass_source
    min_spin, max_spin = prior.region.spin
    raise NoOverlapError(
        f"the remnant prior (mass {min_mass:.4g} to {max_mass:.4g}, "
        f"spin {min_spin:.2f} to {max_spin:.2f}) "
        f"has no overlap with the spectrum where {theory.name} is valid, which is to spin "
        f"{theory.max_spin:g}; if that is unexpected, check peak_gps, the mass and the redshift"
    )


def _compute_coupling_prior(integrand: Integrand) -> Density:
    """Return the share of the remnant prior that has a black hole at each coupling, over Kerr's."""
    theory = integrand.theory
    prior = integrand.prior
    spin = np.linspace(*integrand.spin_range, 1 if prior.is_fixed else PRIOR_SPINS)
    mass = np.linspace(*prior.region.mass_source, 1 if prior.is_fixed else PRIOR_MASSES)
    spin_weights = prior(mass[:, None], spin).sum(axis=0) * theory.weight(spin, integrand.sigma)

    def compute_valid_weight(couplings: Array) -> Array:
        mode = integrand.observed.modes[0]
        omega = theory.by_branch(couplings[None, :, None], spin[None, None], mode)
        valid_branch_counts = np.isfinite(omega).sum(axis=0)
        return valid_branch_counts @ spin_weights

    couplings = np.linspace(*theory.coupling_range, PRIOR_COUPLINGS)
    relative = compute_valid_weight(couplings) / compute_valid_weight(np.zeros(1))
    return Density(couplings, np.maximum(relative, PRIOR_FLOOR))
