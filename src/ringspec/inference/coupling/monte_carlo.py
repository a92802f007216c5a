"""The error of a result that comes from having only so many posterior samples."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ringspec.concurrency import show_progress
from ringspec.inference.coupling import shared_length
from ringspec.inference.coupling.posterior import (
    CouplingPosterior,
    EventPosterior,
    compute_coupling_posterior,
)
from ringspec.spectra.posteriors import bootstrap_fit

BOOTSTRAP_COUNT = (
    8  # they give a standard deviation to about a quarter, and one digit of it is shown
)
RESOLUTION = 0.5  # only the differences between bootstraps matter


def estimate_monte_carlo_error(
    posterior: CouplingPosterior, each: Sequence[EventPosterior]
) -> dict[str, float]:
    """Return the standard deviation of each summary, over bootstraps of the events' samples.

    That of the density is its largest at any coupling, as a share of the density's peak.
    """
    rng = np.random.default_rng(0)
    replicates: list[CouplingPosterior] = []
    for _ in show_progress(range(BOOTSTRAP_COUNT), "bootstrap"):
        resampled = [_bootstrap_posterior(event, rng) for event in each]
        if isinstance(posterior, shared_length.SharedPosterior):
            replicates.append(shared_length.combine_events(resampled, posterior.theory))
        else:
            replicates.append(resampled[0])

    def compute_std(values: Sequence[Any]) -> float:
        scale = np.abs(values).max() + np.finfo(float).tiny  # a Bayes factor's square can overflow
        return float(scale * np.std(np.divide(values, scale), axis=0, ddof=1).max())

    density = posterior.density
    return {
        "density": compute_std([x.density(density.x) for x in replicates])
        / float(density.pdf.max()),
        "map": compute_std([x.density.mode for x in replicates]),
        "upper90": compute_std([x.upper90 for x in replicates]),
        "bayes_factor": compute_std([x.bayes_factor for x in replicates]),
        "kl": compute_std([x.kl for x in replicates]),
    }


def _bootstrap_posterior(posterior: EventPosterior, rng: np.random.Generator) -> EventPosterior:
    """Return one event's posterior again, from a resampling of its posterior samples."""
    integrand = posterior.integrand
    fits = tuple(bootstrap_fit(fit, rng) for fit in integrand.observed.fits)
    observed = replace(integrand.observed, fits=fits)
    return compute_coupling_posterior(
        observed, integrand.theory, integrand.prior, integrand.sigma, RESOLUTION
    )
