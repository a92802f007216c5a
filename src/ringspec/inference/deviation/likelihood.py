"""Likelihoods of the fractional deviations δf and δτ of a mode from Kerr's.

They are defined by f = f_Kerr (1 + δf) and τ = τ_Kerr (1 + δτ). The coordinates here are the
log-shifts ln(1 + δf) and ln(1 + δτ), in which marginalising over the remnant is a convolution.

A measured likelihood is known only to some depth below its peak. Outside that contour, its
logarithm falls with the square of the distance from the peak, as a Gaussian's does. So the tails
hold no spurious probability, and a product of likelihoods peaks where Gaussians' product would.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft
from scipy.ndimage import map_coordinates

from ringspec import kerr
from ringspec.spectra.fit import EXACT_DEPTH, Fit
from ringspec.spectra.likelihoods import GridLikelihood
from ringspec.spectra.mode_deviations import get_reliable_shift_box, get_shift_box
from ringspec.spectra.posteriors import from_samples, make_samples
from ringspec.spectra.remnant import RemnantPrior
from ringspec.stats.adaptive import GridFunction, zoom_to_posterior
from ringspec.units import MAX_SPIN, Array

# The prior is flat over these ranges of δf and of δτ. The merger model allows about as much in f.
PRIOR_RANGES = np.array([(-0.5, 0.6), (-0.8, 2.0)])
PRIOR_BOUNDS = np.log1p(PRIOR_RANGES)
PRIOR_MARGIN = 0.05  # in log-shift: room for a second convolution, with the model's own error
TABLE_SHAPE = (320, 128)  # a Gaussian has at least eight nodes for each standard deviation
SEARCH_SHAPE = (65, 49)  # of the grids that locate a peak
KERNEL_SIGMAS = 7.5  # where a Gaussian has fallen by more than EXACT_DEPTH
MIN_KERNEL_STEPS = 0.2  # the smallest standard deviation of a kernel, in grid steps
RAY_COUNT = 180  # directions from the peak in which the known contour is located
RAY_STEPS = 160
REMNANT_DRAWS = 20_000


def get_prior_ranges(mode: str) -> Array:
    """Return the ranges of this mode's δf and δτ, as rows."""
    if mode == "220":
        return PRIOR_RANGES
    box = get_shift_box(mode)
    return np.array([box.f_hz, box.tau_ms]) - 1


@dataclass(frozen=True, eq=False)
class DeviationLikelihood:
    """A likelihood of the two log-shifts: a table near its peak, and Gaussian tails beyond.

    Attributes:
        bounds: The table's range on each axis, with the shape (2, 2).
        table: ln(L / L_max) on uniform nodes over `bounds`.
        depth: How far below the peak ln L is known.
    """

    bounds: Array
    table: Array
    depth: float

    @classmethod
    def from_convolution(
        cls, log_likelihood: GridFunction, bounds: Array, covariance: Array, depth: float
    ) -> "DeviationLikelihood":
        """Return the convolution of a Gaussian with a likelihood that is zero outside `bounds`."""
        half_widths = KERNEL_SIGMAS * np.sqrt(np.diag(covariance))
        output_bounds = bounds + np.outer(half_widths, [-1, 1])
        input_axes = _make_axes(bounds)
        output_axes = _make_axes(output_bounds)
        log_values = log_likelihood(*input_axes)
        values = np.exp(log_values - log_values.max())

        rebin_f, rebin_tau = map(_make_rebinning_matrix, input_axes, output_axes)
        steps = np.array([axis[1] - axis[0] for axis in output_axes])
        kernel = _make_gaussian_kernel(covariance / np.outer(steps, steps))
        convolved = _convolve(rebin_f @ values @ rebin_tau.T, kernel)
        relative = np.maximum(convolved / convolved.max(), np.finfo(float).eps)
        return cls(output_bounds, np.log(relative), depth)

    @classmethod
    def from_fits(
        cls, fits: Sequence[Fit], prior: RemnantPrior, redshift: float
    ) -> "DeviationLikelihood":
        """Return one event's likelihood, from its adopted fits and a prior on its remnant.

        That prior enters through the mean and covariance of Kerr's ln f and ln τ.
        """
        mean, covariance = _compute_kerr_moments(prior, redshift)
        surface = GridLikelihood.average([_marginalise_to_first_mode(fit) for fit in fits])

        def log_likelihood(log_shift_f: Array, log_shift_tau: Array) -> Array:
            f_hz = np.exp(mean[0] + log_shift_f)
            tau_ms = np.exp(mean[1] + log_shift_tau)
            return surface.interpolate_grid(f_hz, tau_ms)

        # On a side where the surface has not decayed, it extends over all that the prior needs.
        node_bounds = np.log([surface.f_hz[[0, -1]], surface.tau_ms[[0, -1]]]) - mean[:, None]
        domain_bounds = np.log([surface.domain.f_hz, surface.domain.tau_ms]) - mean[:, None]
        half_widths = KERNEL_SIGMAS * np.sqrt(np.diag(covariance)) + PRIOR_MARGIN
        required_bounds = _merge_bounds(
            [node_bounds, PRIOR_BOUNDS + np.outer(half_widths, [-1, 1])]
        )
        bounds = np.clip(domain_bounds, required_bounds[:, :1], required_bounds[:, 1:])
        depth = min(fit.depth for fit in fits)
        return cls.from_convolution(log_likelihood, bounds, covariance, depth)

    @classmethod
    def from_added_mode(cls, fits: Sequence[Fit], mode: str) -> "DeviationLikelihood":
        """Return one event's likelihood for an added `mode`, which its adopted fits have stored."""
        surface = GridLikelihood.average([fit.deviations[mode] for fit in fits])
        bounds = np.log([surface.f_hz[[0, -1]], surface.tau_ms[[0, -1]]])
        # The fitted density is unreliable at the prior's ends, so there it holds its inner value.
        reliable = get_reliable_shift_box(mode)
        f_axis, tau_axis = (np.exp(axis) for axis in _make_axes(bounds))
        table = surface.interpolate_grid(
            np.clip(f_axis, *reliable.f_hz), np.clip(tau_axis, *reliable.tau_ms)
        )
        return cls(bounds, table - table.max(), min(fit.depth for fit in fits))

    @classmethod
    def from_product(
        cls, likelihoods: Sequence["DeviationLikelihood"], errors: Sequence[float]
    ) -> "DeviationLikelihood":
        """Return the product of `likelihoods`, with Gaussian `errors` in ln f and ln τ added."""

        def log_product(log_shift_f: Array, log_shift_tau: Array) -> Array:
            total = np.zeros((len(log_shift_f), len(log_shift_tau)))
            for likelihood in likelihoods:
                total += likelihood.evaluate_grid(log_shift_f, log_shift_tau)
            return total

        search_bounds = _merge_bounds([likelihood.bounds for likelihood in likelihoods])
        # A product's tails are as good as its factors', which the significance accounts for.
        depth = EXACT_DEPTH
        axes, _ = zoom_to_posterior(log_product, search_bounds, SEARCH_SHAPE, depth + 1)
        bounds = np.array([axis[[0, -1]] for axis in axes])
        return cls.from_convolution(log_product, bounds, np.diag(errors) ** 2, depth)

    @cached_property
    def _peak_index(self) -> Array:
        """The row and the column of the table's maximum."""
        return np.array(np.unravel_index(self.table.argmax(), self.table.shape))

    def _interpolate(self, offset_f: Array, offset_tau: Array) -> Array:
        """Return the table at offsets from its peak, in units of its extent; −∞ outside it."""
        last_row, last_column = np.subtract(self.table.shape, 1)
        rows = self._peak_index[0] + offset_f * last_row
        columns = self._peak_index[1] + offset_tau * last_column
        outside = np.log(np.finfo(float).eps)
        return map_coordinates(self.table, [rows, columns], order=1, cval=outside)

    @cached_property
    def _tail_curvatures(self) -> tuple[Array, Array]:
        """Angles about the peak, and for each the c at which c r² equals `depth` on the contour."""
        angles = np.linspace(-np.pi, np.pi, RAY_COUNT + 1)
        radii = np.linspace(0, 1.5, RAY_STEPS)  # the last is outside the table in every direction
        drops = -self._interpolate(np.outer(np.cos(angles), radii), np.outer(np.sin(angles), radii))
        last_inside = RAY_STEPS - 1 - np.argmax(drops[:, ::-1] < self.depth, axis=1)

        # A Gaussian's √drop is linear in the radius.
        rays = np.arange(len(angles))
        inner = np.sqrt(np.maximum(drops[rays, last_inside], 0))
        outer = np.sqrt(drops[rays, last_inside + 1])
        fraction = (np.sqrt(self.depth) - inner) / (outer - inner)
        contour_radii = radii[1] * (last_inside + fraction)
        return angles, self.depth / contour_radii**2

    def evaluate_grid(self, log_shift_f: Array, log_shift_tau: Array) -> Array:
        """Return ln(L / L_max) at every pair of these log-shifts of f (rows) and of τ (columns)."""
        peak = self._peak_index / np.subtract(self.table.shape, 1)
        extents = np.ptp(self.bounds, axis=1)
        offset_f = (log_shift_f - self.bounds[0, 0]) / extents[0] - peak[0]
        offset_tau = (log_shift_tau - self.bounds[1, 0]) / extents[1] - peak[1]
        offset_f, offset_tau = np.meshgrid(offset_f, offset_tau, indexing="ij")

        curvatures = np.interp(np.arctan2(offset_tau, offset_f), *self._tail_curvatures)
        values = -curvatures * (offset_f**2 + offset_tau**2)
        is_known = values > -self.depth
        tabulated = self._interpolate(offset_f[is_known], offset_tau[is_known])
        values[is_known] = np.maximum(tabulated, -self.depth)
        return values


def _make_axes(bounds: Array) -> list[Array]:
    """Return the nodes of a table over `bounds`."""
    return [np.linspace(low, high, count) for (low, high), count in zip(bounds, TABLE_SHAPE)]


def _merge_bounds(all_bounds: Sequence[Array]) -> Array:
    """Return the smallest range on each axis that contains `all_bounds`."""
    stacked = np.hstack(all_bounds)
    return np.column_stack([stacked.min(axis=1), stacked.max(axis=1)])


def _make_rebinning_matrix(input_nodes: Array, output_nodes: Array) -> Array:
    """Return the fraction of each input cell (columns) that lies in each output cell (rows)."""
    input_step = input_nodes[1] - input_nodes[0]
    output_step = output_nodes[1] - output_nodes[0]
    distances = np.abs(output_nodes[:, None] - input_nodes)
    overlaps = (input_step + output_step) / 2 - distances
    return np.clip(overlaps / input_step, 0, 1)


def _make_gaussian_kernel(covariance: Array) -> Array:
    """Return an unnormalised Gaussian on integer nodes, given its covariance in grid steps."""
    covariance = covariance + MIN_KERNEL_STEPS**2 * np.eye(2)
    max_row, max_column = np.ceil(KERNEL_SIGMAS * np.sqrt(np.diag(covariance)))
    rows = np.arange(-max_row, max_row + 1)[:, None]
    columns = np.arange(-max_column, max_column + 1)
    precision = np.linalg.inv(covariance)
    exponent = precision[0, 0] * rows**2 + precision[1, 1] * columns**2
    exponent += 2 * precision[0, 1] * rows * columns
    return np.exp(-exponent / 2)


def _convolve(values: Array, kernel: Array) -> Array:
    """Return `scipy.signal.fftconvolve` in its mode "same", without that module's slow import."""
    half_widths = np.array(kernel.shape) // 2
    shape = [fft.next_fast_len(count, real=True) for count in values.shape + 2 * half_widths]
    full = fft.irfft2(fft.rfft2(values, shape) * fft.rfft2(kernel, shape), shape)
    return full[
        half_widths[0] : half_widths[0] + len(values),
        half_widths[1] : half_widths[1] + values.shape[1],
    ]


def _compute_kerr_moments(prior: RemnantPrior, redshift: float) -> tuple[Array, Array]:
    """Return the mean and the covariance of Kerr's ln f and ln τ under this prior."""
    if prior.density is None:
        mass, spin = prior.region.mass_source[0], prior.region.spin[0]
        return np.log(kerr.compute_frequencies(mass * (1 + redshift), spin)), np.zeros((2, 2))
    masses, spins = prior.density.draw(REMNANT_DRAWS, np.random.default_rng(0)).T
    is_physical = (masses > 0) & (np.abs(spins) <= MAX_SPIN)
    logs = np.log(
        kerr.compute_frequencies(masses[is_physical] * (1 + redshift), spins[is_physical])
    )
    return logs.mean(axis=1), np.cov(logs)


def _marginalise_to_first_mode(fit: Fit) -> GridLikelihood:
    """Return the likelihood of the fit's first mode, with any other free modes integrated out."""
    if isinstance(fit.likelihood, GridLikelihood):
        return fit.likelihood
    samples = make_samples(fit.samples.f_hz[:, :1], fit.samples.tau_ms[:, :1])
    one_mode_fit = from_samples(samples, fit.boxes[:1], fit.sampled_flat_in or "tau")
    return _marginalise_to_first_mode(one_mode_fit)
