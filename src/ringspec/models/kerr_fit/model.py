"""The likelihood and the prior of a Kerr fit, as a function that the importance sampler can call.

The 220's quality factor πfτ gives a Kerr spin, and that gives each added mode's f and τ. The prior
on the 220's amplitude |a₀| is log-uniform. That on each added mode's |a| / |a₀| is flat from 0 to a
bound R, which is what tells the modes apart.

Both priors are mixtures of Gaussians: of width σ for the 220, and r σ for an added mode. Given σ
and r, the amplitudes integrate out exactly. Draws of them then carry the factor that turns the
mixture into the stated prior. docs/method.md derives it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import digamma, gammaln, ndtr

from ringspec import kerr
from ringspec.likelihood.observation import Observation
from ringspec.spectra.likelihoods import ProbitTransform
from ringspec.spectra.mode_deviations import get_shift_box
from ringspec.stats.box import Box
from ringspec.stats.density import draw_categorical, log_sum_exp
from ringspec.units import Array, Interval

# A mode fades out between these fractions of the sampling rate, where the data were filtered.
PASS_BAND = (0.45, 0.5)
AMPLITUDE_DRAWS = 4  # at each point; averaging them reduces the noise in its weight
BOUND_EDGE = (
    1e-3  # in ln ratio, over which the prior falls past a bound, so that it can be tempered
)
MAX_PROBIT = 3.1  # of a width ratio's coordinate; it caps r at 1,000 R, far past the bound
ROUNDING_ERROR = 1e-10  # of an overlap; the diagonal is raised by it, so that M stays positive


def compute_passed_fraction(observed: Observation, f_hz: Array) -> Array:
    """Return the fraction of a mode's amplitude that the filters let through."""
    return np.interp(f_hz / observed.rate, PASS_BAND, [1, 0])


@dataclass(frozen=True, eq=False)
class KerrModel:
    """A Kerr fit's posterior, in coordinates whose prior is a unit Gaussian.

    The coordinates are those of `transform`, then ln σ's, then each added mode's width ratio's.

    Attributes:
        observed: The data.
        max_ratios: R for each added mode, at the start time.
        box: The range of the 220's f and τ.
        log10_amplitude: The range of the 220's amplitude.
        free_mode: An added mode whose f and τ may deviate from Kerr's.
    """

    observed: Observation
    max_ratios: Mapping[str, float]
    box: Box
    log10_amplitude: Interval
    free_mode: str | None = None

    @property
    def modes(self) -> tuple[str, ...]:
        """Every mode's lmn, the 220 first."""
        return ("220", *self.max_ratios)

    @cached_property
    def transform(self) -> ProbitTransform:
        """The map of the 220's f and τ, and of any free mode's 1 + δf and 1 + δτ."""
        shift_boxes = [get_shift_box(self.free_mode)] if self.free_mode else []
        return ProbitTransform((self.box, *shift_boxes))

    @property
    def frequency_dimension(self) -> int:
        """The number of coordinates that `transform` has."""
        return 2 * len(self.transform.boxes)

    @property
    def dimension(self) -> int:
        """The number of all coordinates."""
        return self.frequency_dimension + len(self.modes)

    def compute_frequencies(self, points: Array) -> tuple[Array, Array]:
        """Return each mode's f in Hz and τ in ms, of shape (points, modes)."""
        f_values, tau_values = self.transform.inverse_transform(
            points[:, : self.frequency_dimension]
        )
        f_hz, tau_ms = kerr.compute_tied_modes(f_values[:, 0], tau_values[:, 0], self.modes)
        if self.free_mode:
            column = self.modes.index(self.free_mode)
            f_hz[:, column] *= f_values[:, 1]
            tau_ms[:, column] *= tau_values[:, 1]
        return f_hz, tau_ms

    def _compute_widths(self, points: Array) -> tuple[Array, Array]:
        """Return σ, and each added mode's r (columns). r = R u / (1 − u), for a uniform u."""
        probits = points[:, self.frequency_dimension :]
        low, high = np.log(10) * np.array(self.log10_amplitude)
        mean_log_length = (np.log(2) + digamma(self.observed.dimension / 2)) / 2
        sigma = np.exp(low + (high - low) * ndtr(probits[:, 0]) - mean_log_length)
        ratio_probits = np.minimum(probits[:, 1:], MAX_PROBIT)
        bounds = np.array(list(self.max_ratios.values()))
        uniform = np.maximum(ndtr(ratio_probits), np.finfo(float).eps)
        return sigma, bounds * uniform / (1 - uniform)

    def evaluate(self, points: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return an unbiased estimate of L / L_noise at each point, as its logarithm.

        The second array is a draw of the amplitudes that goes with it, of shape (points, modes,
        dimension). The estimate includes the factor that makes the prior flat in each τ.
        """
        dimension = self.observed.dimension
        f_hz, tau_ms = self.compute_frequencies(points)
        sigma, width_ratios = self._compute_widths(points)
        widths = sigma[:, None] * np.column_stack([np.ones(len(points)), width_ratios])
        passed = compute_passed_fraction(self.observed, f_hz)
        scales = np.repeat((widths * passed).T, dimension, axis=0)
        matrix, vector = self.observed.overlaps(f_hz, tau_ms)
        log_marginal, unit_draws = _integrate_gaussian(
            matrix * scales * scales[:, None], vector * scales, rng
        )
        shape = len(self.modes), dimension, AMPLITUDE_DRAWS, len(points)
        amplitudes = unit_draws.reshape(shape) * widths.T[:, None, None]
        log_factors = self._compute_log_prior_factors(amplitudes, sigma, width_ratios)
        chosen = amplitudes[:, :, draw_categorical(log_factors, rng), np.arange(len(points))]
        log_values = log_marginal + log_sum_exp(log_factors) - np.log(AMPLITUDE_DRAWS)
        log_values += self.transform.log_flat_tau_factor(points[:, : self.frequency_dimension])
        return log_values, np.moveaxis(chosen, -1, 0)

    def _compute_log_prior_factors(
        self, amplitudes: Array, sigma: Array, width_ratios: Array
    ) -> Array:
        """Return ln(stated prior / sampled prior) for amplitudes (modes, D, draws, points).

        Each added mode brings (1 + r / R)² σ / (|a₀| E[1 / χ_D]), and nothing past its bound.
        """
        dimension = self.observed.dimension
        log_lengths = np.log(np.einsum("mdkn,mdkn->mkn", amplitudes, amplitudes)) / 2
        bounds = np.array(list(self.max_ratios.values()))
        log_mean_inverse_chi = gammaln((dimension - 1) / 2) - gammaln(dimension / 2) - np.log(2) / 2
        by_point = np.sum(2 * np.log1p(width_ratios / bounds) - log_mean_inverse_chi, axis=1)
        log_excess = log_lengths[1:] - log_lengths[0] - np.log(bounds)[:, None, None]
        penalty = np.maximum(log_excess, 0).sum(axis=0) / BOUND_EDGE
        return by_point + len(bounds) * (np.log(sigma) - log_lengths[0]) - penalty


def _integrate_gaussian(
    matrix: Array, vector: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return ln ∫ exp(b·z − z·M·z / 2) N(z) dz, and AMPLITUDE_DRAWS posterior draws of z.

    The points are on the last axis, so the Cholesky factor of 1 + M is built a column at a time.
    """
    size = len(vector)
    factor = np.zeros((size + 1, size, vector.shape[1]))
    identity = np.eye(size)[..., None]
    precision = matrix * (1 + ROUNDING_ERROR * identity) + identity
    bordered = np.concatenate([precision, vector[None]])
    for column in range(size):
        earlier = factor[column:, :column]
        reduced = bordered[column:, column] - np.einsum("rkn,kn->rn", earlier, earlier[0])
        factor[column:, column] = reduced / np.sqrt(reduced[0])
    diagonal = np.einsum("kkn->kn", factor[:size])
    whitened = factor[size]
    log_integral = np.sum(whitened**2 / 2 - np.log(diagonal), axis=0)

    draws = whitened[:, None] + rng.standard_normal((size, AMPLITUDE_DRAWS, vector.shape[1]))
    for row in reversed(range(size)):
        draws[row] /= diagonal[row]
        draws[:row] -= factor[row, :row, None] * draws[row]
    return log_integral, draws
