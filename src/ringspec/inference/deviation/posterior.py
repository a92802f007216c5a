"""The posterior of δf and δτ under their flat prior, and its level at general relativity."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ringspec.inference.deviation.likelihood import (
    PRIOR_RANGES,
    SEARCH_SHAPE,
    DeviationLikelihood,
)
from ringspec.stats.adaptive import zoom_to_posterior
from ringspec.stats.density import RAILING_THRESHOLD, Density
from ringspec.stats.significance import (
    compute_credible_level,
    convert_drop_to_level,
    convert_level_to_sigma,
)
from ringspec.units import Array

POSTERIOR_SHAPE = (257, 129)
DEPTH_MARGIN = 6  # in ln L; the probability beyond the deepest quoted level is then known to 0.3%
PARAMETER_NAMES = ("δf", "δτ")


@dataclass(frozen=True, eq=False)
class DeviationPosterior:
    """The posterior on a grid that is zoomed to its peak.

    Attributes:
        delta_f: The nodes of δf.
        delta_tau: The nodes of δτ.
        density: The posterior density on their grid, relative to its maximum.
        gr_density: The same at δf = δτ = 0, which need not be on the grid.
        depth: How far below its peak the measured ln L is known, which caps the significance.
        prior_ranges: The ranges of δf and δτ, as rows.
    """

    delta_f: Array
    delta_tau: Array
    density: Array
    gr_density: float
    depth: float
    prior_ranges: Array

    @classmethod
    def from_likelihood(
        cls, likelihood: DeviationLikelihood, depth: float, prior_ranges: Array = PRIOR_RANGES
    ) -> "DeviationPosterior":
        """Return the posterior of this likelihood, which was measured to `depth` below its peak."""
        search_axes, _ = zoom_to_posterior(
            likelihood.evaluate_grid, np.log1p(prior_ranges), SEARCH_SHAPE, depth + DEPTH_MARGIN
        )
        axes = [np.linspace(x[0], x[-1], count) for x, count in zip(search_axes, POSTERIOR_SHAPE)]
        log_values = likelihood.evaluate_grid(*axes)
        log_gr_value = likelihood.evaluate_grid(np.zeros(1), np.zeros(1)).item()
        log_peak = log_values.max()
        return cls(
            delta_f=np.expm1(axes[0]),
            delta_tau=np.expm1(axes[1]),
            density=np.exp(log_values - log_peak),
            gr_density=float(np.exp(log_gr_value - log_peak)),
            depth=depth,
            prior_ranges=prior_ranges,
        )

    @cached_property
    def probability(self) -> Array:
        """The unnormalised probability of each node's cell."""
        return self.density * np.outer(np.gradient(self.delta_f), np.gradient(self.delta_tau))

    @cached_property
    def marginals(self) -> tuple[Density, Density]:
        """The posteriors of δf and of δτ."""
        f_marginal = Density(self.delta_f, np.trapezoid(self.density, self.delta_tau))
        tau_marginal = Density(self.delta_tau, np.trapezoid(self.density.T, self.delta_f))
        return f_marginal, tau_marginal

    @cached_property
    def _uncapped_gr_level(self) -> float:
        return compute_credible_level(self.density, self.probability, self.gr_density)

    @property
    def gr_level(self) -> float:
        """The probability of the smallest region that holds general relativity, up to the cap."""
        return min(self._uncapped_gr_level, convert_drop_to_level(self.depth))

    @property
    def sigma(self) -> float:
        """`gr_level` as a Gaussian significance."""
        return convert_level_to_sigma(self.gr_level)

    @property
    def is_lower_bound(self) -> bool:
        """Whether general relativity lies beyond the known tails, so that `gr_level` is capped."""
        return self._uncapped_gr_level > self.gr_level

    @property
    def railing_warnings(self) -> list[str]:
        """A sentence for each end of the prior's range that truncates the posterior."""
        warnings = []
        for name, marginal, limits in zip(PARAMETER_NAMES, self.marginals, self.prior_ranges):
            for limit, index in zip(limits, (0, -1)):
                is_at_limit = np.isclose(marginal.x[index], limit)
                if (
                    is_at_limit
                    and marginal.values[index] > RAILING_THRESHOLD * marginal.values.max()
                ):
                    warnings.append(
                        f"The posterior of {name} rails against the end of its prior at "
                        f"{limit:+g}, so the deviation may lie beyond the quoted interval."
                    )
        return warnings
