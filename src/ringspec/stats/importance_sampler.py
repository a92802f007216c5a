"""Adaptive importance sampling, for the few nonlinear parameters of several modes.

The likelihood is cheap only in large batches, which nested and Markov samplers do not give it.
So a Gaussian mixture follows L^β from the prior (β = 0) to the posterior (β = 1), and last,
independent batches give the evidence and its standard error. The constants set only how
efficient that is: the weights make the answer right for any proposal.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ringspec.concurrency import show_progress
from ringspec.errors import InputError
from ringspec.stats.mixture import GaussianMixture, compute_effective_size, fit_mixture
from ringspec.units import Array

FIRST_BETA = 1e-12  # at which the likelihood is flat, even for an SNR of 100,000
BETA_TRIALS = 60  # between 1 and the last β, in each round
MIN_EFFECTIVE = 350  # β rises only as far as leaves this many effective samples to fit
MIN_FITTED_POINTS = 20  # over twice the most coordinates that a fit has
MIN_GUESS_EFFECTIVE = 30  # an initial guess that gives this many needs no tempering
SAMPLES_PER_COMPONENT = 60  # effective ones; a Gaussian in six dimensions has 27 parameters
COMPONENT_COUNT_RANGE = (2, 16)  # the fewest and the most in the mixture
FIT_STEPS = 12
ROUNDS_AT_POSTERIOR = 3  # in which the mixture settles
MAX_ROUNDS = 80
MAX_STALLED_ROUNDS = 2  # in which β cannot rise; after them, fewer effective samples will do
MAX_FINAL_BATCHES = 24
MAX_ATTEMPTS = 3
# The proposal's shares: the fitted mixture, a copy of it twice as wide, and the prior.
FITTED_WEIGHT = 0.7
WIDENED_WEIGHT = 0.25
PRIOR_WEIGHT = 0.05
CONVERGENCE_ERROR = "the fit of several modes did not converge: narrow the modes' ranges"

LogLikelihood = Callable[[Array], Array]


class SampleSizes(NamedTuple):
    """How much the sampler draws.

    Attributes:
        batch: The points in each call of the likelihood.
        effective: The effective sample size to reach.
        adapted: The effective size of one batch at which the proposal needs no more rounds.
        pooled_rounds: If not 0, there may be this many more rounds at the posterior, and each
            is fitted to all their batches. That helps where the posterior has many peaks.
    """

    batch: int
    effective: int
    adapted: float = np.inf
    pooled_rounds: int = 0


DEFAULT_SIZES = SampleSizes(batch=5000, effective=6000)  # which gives ln B to about 0.01


@dataclass(frozen=True, eq=False)
class WeightedSamples:
    """Weighted samples of a posterior, and its evidence.

    The points are those of the likelihood's last calls, in order.
    """

    points: Array
    weights: Array
    log_evidence: float
    log_evidence_error: float

    @classmethod
    def from_log_weights(cls, points: Array, log_weights: Array, draws: int) -> "WeightedSamples":
        """Return the result of `draws` importance draws. Those not among `points` had no weight."""
        weights = _to_relative_weights(log_weights)
        error = np.sqrt(1 / compute_effective_size(weights) - 1 / draws)
        log_evidence = log_weights.max() + np.log(weights.sum() / draws)
        return cls(points, weights, float(log_evidence), float(error))


class _Batch(NamedTuple):
    points: Array
    log_likelihood: Array
    log_prior_over_proposal: Array

    def log_weights(self, beta: float = 1) -> Array:
        """Return each point's importance, for the prior times L^β."""
        return beta * self.log_likelihood + self.log_prior_over_proposal


def sample_posterior(
    log_likelihood: LogLikelihood,
    dimension: int,
    rng: np.random.Generator,
    sizes: SampleSizes = DEFAULT_SIZES,
    initial: GaussianMixture | None = None,
) -> WeightedSamples:
    """Return samples of the likelihood times a unit Gaussian prior, and its integral.

    An `initial` guess of the posterior shortens the adaptation, if it is good.
    """
    prior = GaussianMixture(np.ones(1), np.zeros((1, dimension)), np.eye(dimension)[None])
    proposal = _build_defensive_mixture(initial, prior) if initial else prior
    proposal = _adapt_proposal(log_likelihood, prior, proposal, sizes, rng)
    for _ in range(MAX_ATTEMPTS):
        samples = _draw_final_samples(log_likelihood, prior, proposal, sizes, rng)
        if compute_effective_size(samples.weights) >= MIN_EFFECTIVE:
            return samples
        # A few large weights have shown a peak that the proposal lacks.
        refitted = _fit_proposal(samples.points, _clip_weights(samples.weights))
        proposal = _build_defensive_mixture(refitted, prior)
        proposal = _adapt_proposal(log_likelihood, prior, proposal, sizes, rng)
    raise InputError(CONVERGENCE_ERROR)


def _draw_final_samples(
    log_likelihood: LogLikelihood,
    prior: GaussianMixture,
    proposal: GaussianMixture,
    sizes: SampleSizes,
    rng: np.random.Generator,
) -> WeightedSamples:
    """Return independent batches from `proposal`, until they reach the effective size."""
    points = np.empty((0, prior.means.shape[1]))
    log_weights = np.empty(0)
    for _ in show_progress(iter(range(MAX_FINAL_BATCHES)), "weighing them", unit=" batches"):
        batch = _draw_batch(log_likelihood, prior, proposal, sizes.batch, rng)
        points = np.vstack([points, batch.points])
        log_weights = np.append(log_weights, batch.log_weights())
        if compute_effective_size(_to_relative_weights(log_weights)) >= sizes.effective:
            break
    return WeightedSamples.from_log_weights(points, log_weights, len(points))


def _clip_weights(weights: Array) -> Array:
    """Return weights among which no one dominates, scaled to add up to their effective size."""
    clipped = np.minimum(weights, weights.mean() * np.sqrt(len(weights)))
    if compute_effective_size(clipped) < MIN_FITTED_POINTS:  # or a covariance could be singular
        threshold = np.sort(weights)[-MIN_FITTED_POINTS]
        clipped = np.minimum(weights, threshold) if threshold > 0 else np.ones(len(weights))
        clipped = clipped / clipped.max()
    return clipped * compute_effective_size(clipped) / clipped.sum()


def _adapt_proposal(
    log_likelihood: LogLikelihood,
    prior: GaussianMixture,
    proposal: GaussianMixture,
    sizes: SampleSizes,
    rng: np.random.Generator,
) -> GaussianMixture:
    """Return a proposal that is like the posterior, by raising β and refitting in each round."""
    beta = FIRST_BETA
    rounds_at_posterior = 0
    stalled_rounds = 0
    is_guess = proposal is not prior
    points = np.empty((0, prior.means.shape[1]))
    weights = np.empty(0)
    for round_index in show_progress(iter(range(MAX_ROUNDS)), "finding the modes", unit=" batches"):
        batch = _draw_batch(log_likelihood, prior, proposal, sizes.batch, rng)
        posterior_size = compute_effective_size(_to_relative_weights(batch.log_weights()))
        is_good_guess = is_guess and posterior_size >= MIN_GUESS_EFFECTIVE
        last_beta = beta
        halvings = max(stalled_rounds - MAX_STALLED_ROUNDS, round_index - MAX_ROUNDS // 2, 0)
        min_effective = MIN_EFFECTIVE / 2**halvings
        beta = 1 if is_good_guess else _select_next_beta(batch, beta, min_effective)
        stalled_rounds = stalled_rounds + 1 if beta == last_beta else 0
        is_guess = False
        new_weights = _clip_weights(_to_relative_weights(batch.log_weights(beta)))
        kept = slice(None if sizes.pooled_rounds and rounds_at_posterior else 0)
        points = np.vstack([points[kept], batch.points])
        weights = np.append(weights[kept], new_weights)
        proposal = _build_defensive_mixture(_fit_proposal(points, weights), prior)
        if beta == 1:
            rounds_at_posterior += 1
        is_last_round = rounds_at_posterior == ROUNDS_AT_POSTERIOR + sizes.pooled_rounds
        if is_last_round or posterior_size >= sizes.adapted:
            return proposal
    raise InputError(CONVERGENCE_ERROR)


def _fit_proposal(points: Array, weights: Array) -> GaussianMixture:
    """Return a mixture with as many components as the weighted points can support."""
    count = np.clip(compute_effective_size(weights) / SAMPLES_PER_COMPONENT, *COMPONENT_COUNT_RANGE)
    return fit_mixture(points, weights, int(count), steps=FIT_STEPS)


def _draw_batch(
    log_likelihood: LogLikelihood,
    prior: GaussianMixture,
    proposal: GaussianMixture,
    batch_size: int,
    rng: np.random.Generator,
) -> _Batch:
    """Return one batch of points from the proposal."""
    points = proposal.draw(batch_size, rng)
    log_ratio = prior.log_density(points) - proposal.log_density(points)
    return _Batch(points, log_likelihood(points), log_ratio)


def _select_next_beta(batch: _Batch, last_beta: float, min_effective: float) -> float:
    """Return the highest β that leaves `min_effective` samples, and no lower than the last."""
    for beta in np.geomspace(1, last_beta, BETA_TRIALS):
        if compute_effective_size(_to_relative_weights(batch.log_weights(beta))) >= min_effective:
            return float(beta)
    return last_beta


def _to_relative_weights(log_weights: Array) -> Array:
    """Return the weights as fractions of the largest."""
    return np.exp(log_weights - log_weights.max())


def _build_defensive_mixture(fit: GaussianMixture, prior: GaussianMixture) -> GaussianMixture:
    """Return the fit with a wider copy and a little of the prior, so that all is visited."""
    return GaussianMixture(
        np.concatenate([FITTED_WEIGHT * fit.weights, WIDENED_WEIGHT * fit.weights, [PRIOR_WEIGHT]]),
        np.concatenate([fit.means, fit.means, prior.means]),
        np.concatenate([fit.covariances, 2**2 * fit.covariances, prior.covariances]),
    )
