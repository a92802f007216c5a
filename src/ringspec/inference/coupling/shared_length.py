"""Several events, combined on the length that they share.

Each event gives a likelihood of that length, with its own mass and spin integrated out. Their
logarithms add, and one prior is applied, which is the same whichever events there are. To keep the
numbers dimensionless, a length is held as the coupling that it gives a black hole of
`REFERENCE_MASS`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ringspec.inference.coupling.posterior import (
    DENSITY_NODES,
    POSTERIOR_DEPTH,
    CouplingPosterior,
    EventPosterior,
    interpolate_likelihood,
)
from ringspec.inference.coupling.quadrature import compute_midpoints
from ringspec.inference.coupling.tails import Tails
from ringspec.stats.adaptive import refine_nodes
from ringspec.stats.density import Density
from ringspec.theories.theory import REFERENCE_MASS, Theory
from ringspec.units import SOLAR_MASS_KM, Array

MASS_BINS = 95  # an odd number, so that a known mass lies at the centre of one
MIN_LOG_MASS_SPAN = 0.01
REDSHIFT_RANGE_SIGMAS = 4  # standard deviations of the redshift's error that the bins allow for
MIN_RELATIVE_WEIGHT = 1e-9  # a cell's weight, relative to the largest
MAX_STEP_SIGMAS = 0.05  # between the shared couplings, which are joined by straight lines
SEED_NODES = 25  # across each event's own peak, from which those couplings are refined


@dataclass(frozen=True, eq=False)
class LengthLikelihood:
    """One event's likelihood of the shared length, relative to Kerr's.

    Attributes:
        couplings: The event's own couplings.
        coupling_scale_factors: For each bin of mass, the event's coupling over that at the
            reference mass.
        weights: The likelihood's part in each bin of mass (rows) at each coupling (columns).
        log_scale: ln of the factor that makes their sum relative to Kerr's.
        tails: The extrapolation to couplings at which that sum is not known.
    """

    couplings: Array
    coupling_scale_factors: Array
    weights: Array
    log_scale: float
    tails: Tails

    @classmethod
    def from_posterior(cls, posterior: EventPosterior) -> "LengthLikelihood":
        """Bin an event's posterior by mass, and convolve it with the redshift's error."""
        grid = posterior.joint
        observed = posterior.integrand.observed
        is_significant = grid.weights > MIN_RELATIVE_WEIGHT
        _, coupling_index, _, _ = np.nonzero(is_significant)
        log_masses = np.log(compute_midpoints(grid.mass_edges)[is_significant])
        span = (
            np.ptp(log_masses)
            + 2 * REDSHIFT_RANGE_SIGMAS * observed.length_error
            + MIN_LOG_MASS_SPAN
        )
        middle = (log_masses.min() + log_masses.max()) / 2
        edges = middle + span * np.linspace(-0.5, 0.5, MASS_BINS + 1)

        coupling_count = len(grid.couplings)
        flat_indices = (np.searchsorted(edges, log_masses) - 1) * coupling_count + coupling_index
        weights = np.bincount(
            flat_indices, grid.weights[is_significant], MASS_BINS * coupling_count
        ).reshape(-1, coupling_count)
        if observed.length_error:
            weights = gaussian_filter1d(weights, observed.length_error * MASS_BINS / span, axis=0)
        couplings, weights = interpolate_likelihood(grid.couplings, weights)
        return cls(
            couplings=couplings,
            coupling_scale_factors=posterior.theory.coupling(
                np.array(REFERENCE_MASS), np.exp(compute_midpoints(edges))
            ),
            weights=weights,
            log_scale=grid.log_weights.max() - posterior.log_kerr,
            tails=posterior.tails,
        )

    @cached_property
    def _modal_scale_factor(self) -> float:
        """The one of `coupling_scale_factors` whose bin of mass has the most weight."""
        return self.coupling_scale_factors[self.weights.sum(axis=1).argmax()]

    @property
    def seed_couplings(self) -> Array:
        """Couplings at the reference mass that span this event's peak."""
        low, high = self.tails.ends
        return np.linspace(low, high, SEED_NODES) / self._modal_scale_factor

    def log_likelihood(self, couplings: Array) -> Array:
        """Return ln(L / L_Kerr) at these couplings of a black hole of the reference mass.

        Past the theory's range, the event's coupling is held at the end, so that the theory's
        validity is never taken for a bound.
        """
        total = np.zeros(len(couplings))
        for scale_factor, weights in zip(self.coupling_scale_factors, self.weights):
            total += np.interp(scale_factor * couplings, self.couplings, weights)
        log_peak = np.log(self.weights.sum(axis=0).max())
        log_total = np.log(total + np.finfo(float).tiny)
        event_couplings = self._modal_scale_factor * couplings
        event_couplings = np.clip(event_couplings, *self.tails.theory.coupling_range)
        log_tail = log_peak - self.tails.extrapolate_drop(event_couplings, power=2)
        is_known = log_total > log_peak - self.tails.drop
        return np.where(is_known, log_total, log_tail) + self.log_scale


@dataclass(frozen=True, eq=False)
class SharedPosterior(CouplingPosterior):
    """The posterior of the coupling at the reference mass, from several events.

    Attributes:
        theory: The theory whose coupling it is.
        events: Each event's likelihood.
    """

    theory: Theory
    events: Sequence[LengthLikelihood]

    def length_km(self, couplings: Array) -> Array:
        """Return the signed length that each coupling stands for."""
        return self.theory.length(couplings, REFERENCE_MASS * SOLAR_MASS_KM)


def combine_events(each: Sequence[EventPosterior], theory: Theory) -> SharedPosterior:
    """Return the posterior from all these events, under a flat prior over the theory's lengths."""
    events = [LengthLikelihood.from_posterior(posterior) for posterior in each]
    ends = theory.coupling(np.array(theory.length_range_km), REFERENCE_MASS * SOLAR_MASS_KM)
    prior = Density(np.linspace(ends[0], ends[1], DENSITY_NODES), np.ones(DENSITY_NODES))

    def compute_log_likelihood(couplings: Array) -> Array:
        return np.sum([event.log_likelihood(couplings) for event in events], axis=0)

    seeds = np.concatenate([[0], prior.x, *(event.seed_couplings for event in events)])
    seeds = np.unique(np.clip(seeds, *ends))
    couplings, log_likelihood = refine_nodes(
        compute_log_likelihood,
        seeds,
        compute_log_likelihood(seeds),
        POSTERIOR_DEPTH,
        MAX_STEP_SIGMAS,
    )
    density = Density(couplings, np.exp(log_likelihood - log_likelihood.max()))
    mean_likelihood = np.trapezoid(density.values, density.x) / np.ptp(ends)
    return SharedPosterior(
        density=density,
        prior=prior,
        log_evidence=float(log_likelihood.max() + np.log(mean_likelihood)),
        log_kerr=0.0,
        kerr_is_extrapolated=any(posterior.kerr_is_extrapolated for posterior in each),
        kerr_drop=float(log_likelihood.max() - log_likelihood[couplings == 0].item()),
        depth=min(posterior.depth for posterior in each),
        theory=theory,
        events=events,
    )
