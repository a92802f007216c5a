"""A Kerr fit's result: the 220's surface, each added mode's significance, and its deviations."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ringspec.concurrency import limit_blas_threads
from ringspec.likelihood.amplitudes import AmplitudePrior
from ringspec.likelihood.observation import Observation
from ringspec.models.kerr_fit.model import KerrModel, compute_passed_fraction
from ringspec.models.sinusoids import build_samples, compute_log_marginal, evaluate_surface
from ringspec.spectra.fit import Fit
from ringspec.spectra.likelihoods import GridLikelihood, MixtureLikelihood, ProbitTransform
from ringspec.spectra.mode_deviations import AddedMode
from ringspec.stats.box import Box
from ringspec.stats.density import resample
from ringspec.stats.importance_sampler import SampleSizes, WeightedSamples, sample_posterior
from ringspec.stats.mixture import GaussianMixture, compute_effective_size, fit_mixture
from ringspec.units import Array, Interval

POSTERIOR_SIZES = SampleSizes(batch=3000, effective=3000, adapted=600)  # a 5% point to 0.04σ
EVIDENCE_SIZES = SampleSizes(batch=3000, effective=600, adapted=300)  # ln B to 0.04
THEORY_SIZES = SampleSizes(batch=3000, effective=1500, adapted=700, pooled_rounds=4)
DEVIATION_SIZES = SampleSizes(batch=5000, effective=8000, adapted=2000, pooled_rounds=4)
RATIO_BINS = 12  # of the histogram that gives the peak of an amplitude ratio's posterior
RATIO_BIN_RANGE = (0.002, 0.998)  # the quantiles between which those bins lie
UPPER_LIMIT_LEVEL = 0.9
MIXTURE_SIZE = 4000  # equally weighted samples to which a density is fitted
COMPONENTS_PER_DIMENSION = 2  # of that density
MIXTURE_STEPS = 40


class _Posterior(NamedTuple):
    """Weighted samples of a model's coordinates, and the amplitudes that go with each."""

    model: KerrModel
    samples: WeightedSamples
    amplitudes: Array


@limit_blas_threads()
def fit_kerr_modes(
    observed: Observation,
    max_ratios: Mapping[str, float],
    box: Box,
    log10_amplitude: Interval,
    size: int,
    deviation_mode: str | None = None,
) -> Fit:
    """Fit the 220 with each mode that `max_ratios` bounds, and keep `size` samples.

    For each added mode, the fit is repeated without it, for its significance, and with it free to
    deviate from Kerr's, for a theory. `deviation_mode` gets more samples, and keeps its δf and δτ.
    """
    rng = np.random.default_rng(0)
    model = KerrModel(observed, max_ratios, box, log10_amplitude)
    added = tuple(max_ratios)
    posterior = _sample(model, POSTERIOR_SIZES, rng)

    subsets = [added[:count] for count in range(len(added))]
    subsets += [_remove_mode(added, mode) for mode in added]
    log_evidences = {x: _compute_log_evidence(posterior, x, rng) for x in dict.fromkeys(subsets)}
    log_evidences[added] = posterior.samples.log_evidence
    added_modes = {
        mode: _summarise_mode(posterior, mode, log_evidences[_remove_mode(added, mode)])
        for mode in added
    }

    deviations = {}
    free_likelihoods = {}
    for mode in added:
        sizes = DEVIATION_SIZES if mode == deviation_mode else THEORY_SIZES
        free = _sample(replace(model, free_mode=mode), sizes, rng, posterior)
        free_likelihoods[mode] = _fit_density(free, range(2), rng)
        if mode == deviation_mode:
            deviations[mode] = _tabulate_marginal(free, 1, rng)

    rows = rng.permutation(resample(posterior.samples.weights, size, rng))
    f_hz, tau_ms = model.compute_frequencies(posterior.samples.points[rows])
    amplitudes = posterior.amplitudes[rows] * compute_passed_fraction(observed, f_hz)[..., None]
    return Fit(
        likelihood=_tabulate_marginal(posterior, 0, rng),
        boxes=(box,),
        samples=build_samples(observed, f_hz, tau_ms, amplitudes),
        log_bayes=posterior.samples.log_evidence,
        log_bayes_error=posterior.samples.log_evidence_error,
        log10_amplitude=log10_amplitude,
        mode_sets={
            "+".join(model.modes[: count + 1]): log_evidences[added[:count]]
            for count in range(len(added) + 1)
        },
        kind="kerr",
        added_modes=added_modes,
        deviations=deviations,
        free_likelihoods=free_likelihoods,
    )


def _remove_mode(modes: tuple[str, ...], removed: str) -> tuple[str, ...]:
    return tuple(mode for mode in modes if mode != removed)


def _sample(
    model: KerrModel,
    sizes: SampleSizes,
    rng: np.random.Generator,
    similar: _Posterior | None = None,
) -> _Posterior:
    """Sample the model's posterior, starting from any `similar` one that has no free mode."""
    amplitude_batches = []

    def log_likelihood(points: Array) -> Array:
        log_values, amplitudes = model.evaluate(points, rng)
        amplitude_batches.append(amplitudes)
        return log_values

    initial = _build_initial_proposal(model, similar, rng) if similar else None
    samples = sample_posterior(log_likelihood, model.dimension, rng, sizes, initial)
    return _Posterior(model, samples, np.concatenate(amplitude_batches)[-len(samples.points) :])


def _build_initial_proposal(
    model: KerrModel, similar: _Posterior, rng: np.random.Generator
) -> GaussianMixture:
    """Return `similar`'s posterior in the model's coordinates, with the prior in any it lacks."""
    rows = resample(similar.samples.weights, MIXTURE_SIZE, rng)
    known = similar.samples.points[rows]
    points = rng.standard_normal((len(rows), model.dimension))
    points[:, [0, len(model.transform.boxes)]] = known[:, :2]
    widths = [similar.model.modes.index(mode) for mode in model.modes]
    points[:, model.frequency_dimension :] = known[:, 2:][:, widths]
    return fit_mixture(points, np.ones(len(points)), components=1)


def _compute_log_evidence(
    posterior: _Posterior, modes: tuple[str, ...], rng: np.random.Generator
) -> float:
    """Return ln B against noise of the posterior's model, with only these added `modes`."""
    model = posterior.model
    if modes:
        reduced = replace(model, max_ratios={mode: model.max_ratios[mode] for mode in modes})
        return _sample(reduced, EVIDENCE_SIZES, rng, posterior).samples.log_evidence
    prior = AmplitudePrior(model.log10_amplitude, model.observed.dimension)
    surface = evaluate_surface(partial(compute_log_marginal, model.observed, prior), model.box)
    return float(surface.log_integral - np.log(model.box.area))


def _summarise_mode(posterior: _Posterior, mode: str, log_evidence_without: float) -> AddedMode:
    """Return an added mode's evidence and significance, given the evidence of the fit without it.

    The posterior density of its amplitude ratio at zero is the prior's over the Bayes factor (the
    Savage–Dickey ratio), even where no sample lies. A Gaussian's peak is σ² / 2 above that, in ln.
    """
    weights = posterior.samples.weights
    lengths = np.linalg.norm(
        posterior.amplitudes[:, [0, posterior.model.modes.index(mode)]], axis=2
    )
    ratios = lengths[:, 1] / lengths[:, 0]
    max_ratio = posterior.model.max_ratios[mode]
    log_bayes = posterior.samples.log_evidence - log_evidence_without

    compute_quantile = partial(np.quantile, weights=weights, method="inverted_cdf")
    low, high = compute_quantile(ratios, RATIO_BIN_RANGE)
    edges = np.linspace(low, high, RATIO_BINS + 1)
    counts, _ = np.histogram(ratios, edges, weights=weights)
    peak_density = counts.max() / weights.sum() / (edges[1] - edges[0])
    drop_at_zero = np.log(peak_density * max_ratio) + log_bayes
    return AddedMode(
        log_bayes=float(log_bayes),
        sigma=float(np.sqrt(2 * max(drop_at_zero, 0))),
        amplitude_upper90=float(compute_quantile(lengths[:, 1], UPPER_LIMIT_LEVEL)),
        ratio_upper90=float(compute_quantile(ratios, UPPER_LIMIT_LEVEL)),
        max_ratio=max_ratio,
    )


def _fit_density(
    posterior: _Posterior, box_indices: range, rng: np.random.Generator
) -> MixtureLikelihood:
    """Return the marginal posterior in the model's boxes that have these indices."""
    boxes = posterior.model.transform.boxes
    columns = [*box_indices, *(len(boxes) + index for index in box_indices)]
    weights = posterior.samples.weights
    points = posterior.samples.points[resample(weights, MIXTURE_SIZE, rng)][:, columns]
    components = COMPONENTS_PER_DIMENSION * len(columns)
    size = min(compute_effective_size(weights), MIXTURE_SIZE)
    mixture = fit_mixture(points, np.ones(MIXTURE_SIZE), components, MIXTURE_STEPS, size)
    return MixtureLikelihood(ProbitTransform(tuple(boxes[index] for index in box_indices)), mixture)


def _tabulate_marginal(
    posterior: _Posterior, box_index: int, rng: np.random.Generator
) -> GridLikelihood:
    """Return the marginal posterior in one of the model's boxes, on a grid."""
    return _fit_density(posterior, range(box_index, box_index + 1), rng).tabulate()
