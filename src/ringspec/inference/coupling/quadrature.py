"""The integral over the remnant's mass and spin at each value of a theory's coupling.

It is Eq. 3.4 of Guo and Miao (arXiv:2512.03713). The coupling is dimensionless, and its prior is
applied later, in posterior.py.

    L(coupling) = Σ_branches ∫∫ p_obs(f, τ) π(M, χ) w(χ) dM dχ

The theory predicts each mode's frequency f and damping time τ from the coupling, the source-frame
mass M and the spin χ. p_obs is the measured likelihood of f and τ, and π is the prior on the
remnant. w is the soft truncation, which fades out the spins past the theory's limit χ₀ over a
width σ. A branch is one of the theory's polarisations; most theories have only one, and
several have equal weight.

The integral is a midpoint sum over cells, which are put only where p_obs is not negligible. That
box in f and τ is its "support". A mode's quality factor πfτ does not depend on the mass, so the
support gives a range of spin at each coupling. At each of those spins, f ∝ 1/M then gives a range
of mass. The cells shrink with the likelihood, and so the cost does not grow with the SNR.

Arrays have the axes (branch, coupling, spin, mass), or the first few of those.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import map_coordinates

from ringspec import kerr
from ringspec.inference.observed import ObservedLikelihood
from ringspec.spectra.remnant import RemnantPrior
from ringspec.stats.density import QUANTILES, resample
from ringspec.theories.theory import Theory
from ringspec.units import MAX_SPIN, Array, Interval

# Cells along mass, and along spin on each side of χ₀. A test doubles it, to show convergence.
CELL_COUNT = 40
# A wide range of mass gets more cells, so that the likelihood's peak cannot fall between two.
MASS_CELLS_PER_SIGMA = 1.5  # σ is the width of the measured frequency
MAX_MASS_REFINEMENT = 8  # times CELL_COUNT, to bound the memory
# The range of spin is searched in passes. Three of 64 steps can narrow it up to 260,000 times.
SEARCH_PASSES = 3
SEARCH_STEPS = 64
TRUNCATION_RANGE_SIGMAS = 6  # in σ past χ₀, where w has fallen to 1.5e-8
NEGLIGIBLE_LOG_WEIGHT = 30  # e-folds below the largest weight, or 1e-13 of it
SAMPLE_COUNT = 200_000  # puts a 5% point within about 0.005 standard deviations
_ALL_BUT_COUPLING = (0, 2, 3)  # the axes of branch, spin and mass


@dataclass(frozen=True, eq=False)
class Integrand:
    """The function that is integrated: p_obs × π × w.

    Attributes:
        observed: p_obs, with the redshift and the names of the measured modes.
        theory: It predicts those modes.
        prior: π, on the source-frame mass and the spin.
        sigma: The width σ of the soft truncation.
    """

    observed: ObservedLikelihood
    theory: Theory
    prior: RemnantPrior
    sigma: float

    def log_value(self, coupling: Array, mass_source: Array, spin: Array) -> Array:
        """Return ln(p_obs π w), for arguments that broadcast and whose first axis is the branch.

        Each factor is scaled to about 1 at its own peak. So 0 is a perfect match with both the data
        and the prior, and −12.5 is a match at 4.6σ. It is −∞ where the theory has no black hole.
        """
        omegas = [self.theory.by_branch(coupling, spin, mode) for mode in self.observed.modes]
        omega_by_mode = np.stack(omegas, axis=-1)
        mass_detector = mass_source[..., None] * (1 + self.observed.redshift)
        f_hz, tau_ms = kerr.to_frequencies(omega_by_mode, mass_detector)
        log_likelihood = self.observed.log_density(f_hz, tau_ms) - self.observed.log_peak
        truncated_prior = self.prior(mass_source, spin) * self.theory.weight(spin, self.sigma)
        with np.errstate(divide="ignore"):
            return log_likelihood + np.log(truncated_prior)

    @property
    def spin_range(self) -> Interval:
        """The prior's range of spin, without the part that the truncation removes.

        If the truncation removes it all, the range shrinks to the prior's lowest spin.
        """
        low, high = self.prior.region.spin
        truncation_end = self.theory.max_spin + TRUNCATION_RANGE_SIGMAS * self.sigma
        high = min(high, truncation_end, MAX_SPIN)
        return low, max(low, high)


@dataclass(frozen=True, eq=False)
class PosteriorGrid:
    """The cells of the integral and their weights: the posterior of coupling, mass and spin.

    Attributes:
        couplings: The increasing values at which the integral was taken.
        spin_edges: The cells' edges in spin, of shape (branch, coupling, spin + 1).
        mass_edges: Their edges in source-frame mass, of shape (branch, coupling, spin, mass + 1).
        log_weights: ln(integrand × area) of each cell, of shape (branch, coupling, spin, mass).
        max_log_value: The highest `Integrand.log_value` in any significant cell. If it is
            far below 0, the theory cannot match the data anywhere that the prior allows.
    """

    couplings: Array
    spin_edges: Array
    mass_edges: Array
    log_weights: Array
    max_log_value: float

    @cached_property
    def weights(self) -> Array:
        """Each cell's weight relative to the largest. All are 0 if no cell has any weight."""
        max_log_weight = np.nan_to_num(self.log_weights.max())  # finite, since −∞ − (−∞) is NaN
        return np.exp(self.log_weights - max_log_weight)

    @cached_property
    def log_likelihood(self) -> Array:
        """ln L at each coupling, up to a constant that depends on the data and the prior alone."""
        total = self.weights.sum(axis=_ALL_BUT_COUPLING)
        with np.errstate(divide="ignore"):
            return np.log(total) + self.log_weights.max()

    def compute_fraction_above(self, spin: float) -> Array:
        """Return the share of the weight above `spin`, at each coupling (R_out of Eq. F.2).

        A cell that `spin` cuts through counts in proportion to its part above.
        """
        upper_edges = self.spin_edges[..., 1:]
        widths = np.diff(self.spin_edges) + 1e-12  # a fixed spin's cell has no width
        part_above = np.clip((upper_edges - spin) / widths, 0, 1)
        above = (part_above[..., None] * self.weights).sum(axis=_ALL_BUT_COUPLING)
        total = self.weights.sum(axis=_ALL_BUT_COUPLING)
        return np.divide(above, total, out=np.zeros_like(total), where=total > 0)

    def draw(self, size: int) -> Array:
        """Return `size` posterior samples, as rows of coupling, source-frame mass and spin.

        Each sample picks a cell by its weight, and then a random point in that cell. The point is
        a fractional index along each axis, which interpolation turns into values. So the samples
        vary smoothly between couplings, although each coupling has its own cells. The seed is
        fixed, and every call gives the same samples.
        """
        rng = np.random.default_rng(0)
        weights = self.weights
        if len(self.couplings) > 1:  # the trapezoid rule
            steps = np.pad(np.diff(self.couplings), 1)
            weights = weights * (steps[1:] + steps[:-1])[:, None, None]
        chosen = resample(weights, size, rng)
        branch, coupling_node, spin_cell, mass_cell = np.unravel_index(chosen, weights.shape)
        coupling_offset, spin_offset, mass_offset = rng.random((3, size))

        # A coupling stands for half a step on either side. A cell runs from its edge to the next.
        last_node = len(self.couplings) - 1
        coupling_index = _reflect_indices(coupling_node + coupling_offset - 0.5, last_node)
        spin_index = spin_cell + spin_offset
        mass_index = mass_cell + mass_offset

        # The branches are concatenated, so that one index picks both branch and coupling.
        row = branch * len(self.couplings) + coupling_index
        spin_edges = np.concatenate(self.spin_edges)
        mass_edges = np.concatenate(self.mass_edges)

        coupling = _interpolate_table(self.couplings, coupling_index)
        spin = _interpolate_table(spin_edges, row, spin_index)
        # Mass edges belong to the centres of the spin cells, half a cell past the spin edges.
        mass = _interpolate_table(mass_edges, row, spin_index - 0.5, mass_index)
        return np.column_stack([coupling, mass, spin])

    @cached_property
    def samples(self) -> Array:
        """A standard set of samples, as rows of coupling, source-frame mass and spin."""
        return self.draw(SAMPLE_COUNT)

    @property
    def mass_source(self) -> Array:
        """The 5%, 50% and 95% points of the source-frame mass."""
        _, mass, _ = self.samples.T
        return np.quantile(mass, QUANTILES)

    @property
    def spin(self) -> Array:
        """The 5%, 50% and 95% points of the spin."""
        _, _, spin = self.samples.T
        return np.quantile(spin, QUANTILES)


def integrate_remnant(
    integrand: Integrand, couplings: Array, resolution: float = 1
) -> PosteriorGrid:
    """Lay out cells in mass and spin at each of `couplings`, and return them with their weights.

    `resolution` multiplies the number of cells along each axis. A prior that fixes the mass and
    spin leaves nothing to integrate: it has one cell, whose area is taken to be 1.
    """
    theory = integrand.theory
    is_fixed = integrand.prior.is_fixed
    cells = 1 if is_fixed else round(CELL_COUNT * resolution)

    # Of shape (branch, coupling, 1), so that it broadcasts against the spins.
    coupling = np.tile(couplings[:, None], (len(theory.branches), 1, 1))
    spin_edges = _compute_spin_edges(integrand, coupling, cells)
    spin = compute_midpoints(spin_edges)
    mass_edges = _compute_mass_edges(integrand, coupling, spin, cells)
    mass = compute_midpoints(mass_edges)

    log_values = integrand.log_value(coupling[..., None], mass, spin[..., None])
    area = 1 if is_fixed else np.diff(spin_edges)[..., None] * np.diff(mass_edges)
    with np.errstate(divide="ignore"):
        log_weights = log_values + np.log(area)

    is_significant = log_weights > log_weights.max() - NEGLIGIBLE_LOG_WEIGHT
    max_log_value = np.where(is_significant, log_values, -np.inf).max()
    return PosteriorGrid(couplings, spin_edges, mass_edges, log_weights, max_log_value)


def compute_midpoints(edges: Array) -> Array:
    """Return the midpoints between neighbouring edges along the last axis."""
    return (edges[..., 1:] + edges[..., :-1]) / 2


def _compute_spin_edges(integrand: Integrand, coupling: Array, cells: int) -> Array:
    """Return the cells' edges in spin, for each branch and coupling.

    The truncation starts at χ₀, and jumps there if σ = 0, so no cell may straddle it. The spins
    below χ₀ and those above it each get `cells` cells. A side that is empty at every coupling
    gets none.
    """
    low, high = _find_spin_bounds(integrand, coupling)
    limit = np.clip(integrand.theory.max_spin, low, high)
    sides = [(start, end) for start, end in ((low, limit), (limit, high)) if np.any(start < end)]
    if not sides:  # the range is a single spin
        sides = [(low, high)]
    edges = [low[..., None]]
    for start, end in sides:
        side_edges = np.linspace(start, end, cells + 1, axis=-1)
        edges.append(side_edges[..., 1:])  # its first edge is already there
    return np.concatenate(edges, axis=-1)


def _find_spin_bounds(integrand: Integrand, coupling: Array) -> tuple[Array, Array]:
    """Return the lowest and highest spin at which the first mode's πfτ is in p_obs's support.

    Both have the shape (branch, coupling). Each pass cuts the range into steps, and keeps the span
    of those whose quality factors overlap the support's. If none does, it keeps the nearest, so
    there is always a range, though its weight may be nil. πfτ need not rise with the spin.
    """
    observed = integrand.observed
    support = observed.support
    min_quality, max_quality = kerr.to_quality_factor(
        np.array(support.f_hz), np.array(support.tau_ms)
    )
    min_spin, max_spin = integrand.spin_range
    low = np.full(coupling.shape[:2], min_spin, float)
    high = np.full(coupling.shape[:2], max_spin, float)
    if min_spin == max_spin:
        return low, high

    for _ in range(SEARCH_PASSES):
        spin = np.linspace(low, high, SEARCH_STEPS + 1, axis=-1)
        quality = kerr.compute_quality_factor(
            integrand.theory.by_branch(coupling, spin, observed.modes[0])
        )
        # πfτ is NaN where there is no black hole; fmin and fmax then take the step's other end.
        step_low = np.fmin(quality[..., :-1], quality[..., 1:])
        step_high = np.fmax(quality[..., :-1], quality[..., 1:])
        gap = np.maximum(min_quality - step_high, step_low - max_quality)
        gap = np.maximum(gap, 0)  # 0 for every step that overlaps
        gap = np.nan_to_num(gap, nan=np.inf)
        nearest = gap <= gap.min(axis=-1, keepdims=True)
        low = np.where(nearest, spin[..., :-1], np.inf).min(axis=-1)
        high = np.where(nearest, spin[..., 1:], -np.inf).max(axis=-1)
    return low, high


def _compute_mass_edges(integrand: Integrand, coupling: Array, spin: Array, cells: int) -> Array:
    """Return the cells' edges in source-frame mass, for each branch, coupling and spin.

    They evenly span the masses, within the prior, at which the first mode's frequency is in
    p_obs's support. Where the theory has no black hole, the cells have no width. Every range gets
    the same number of cells: `cells`, or more if the widest range needs them.
    """
    observed = integrand.observed
    omega = integrand.theory.by_branch(coupling, spin, observed.modes[0])
    f_of_one_solar_mass, _ = kerr.to_frequencies(omega, 1 + observed.redshift)
    f_of_one_solar_mass = np.nan_to_num(f_of_one_solar_mass)
    f_low, f_high = observed.support.f_hz
    allowed = integrand.prior.region.mass_source
    min_mass = np.clip(f_of_one_solar_mass / f_high, *allowed)
    max_mass = np.clip(f_of_one_solar_mass / f_low, *allowed)

    # As f ∝ 1/M, the likelihood is as wide in ln M as it is in ln f.
    widest_in_sigmas = np.log(max_mass / min_mass).max() / observed.width_in_log_f
    refinement = np.clip(
        MASS_CELLS_PER_SIGMA * widest_in_sigmas / CELL_COUNT, 1, MAX_MASS_REFINEMENT
    )
    return np.linspace(min_mass, max_mass, round(cells * refinement) + 1, axis=-1)


def _reflect_indices(index: Array, last: int) -> Array:
    """Reflect fractional indices into the range from 0 to `last`."""
    index = np.abs(index)
    index = last - np.abs(last - index)
    return np.clip(index, 0, last)  # with a single node, `last` is 0 and so is every index


def _interpolate_table(table: Array, *indices: Array) -> Array:
    """Read `table` linearly at fractional indices, one for each axis, holding its end values."""
    return map_coordinates(table, indices, order=1, mode="nearest")
