"""From someone else's posterior, as samples or as quantiles, to a likelihood."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from ringspec import kerr
from ringspec.errors import InputError
from ringspec.spectra.fit import Fit, Samples
from ringspec.spectra.likelihoods import GridLikelihood, MixtureLikelihood, ProbitTransform
from ringspec.spectra.samples.formats import MIN_SAMPLES
from ringspec.stats.box import Box
from ringspec.stats.mixture import fit_best_mixture
from ringspec.units import Array, Interval

# A prior flat in each of these has the density f^(−a) τ^(−b), with these powers (a, b). It is flat
# in f unless it says otherwise. One flat in mass and spin has a Jacobian instead.
SAMPLING_PRIORS = {
    "tau": (0, 0),
    "log-tau": (0, 1),
    "gamma": (0, 2),
    "log-f,tau": (1, 0),
    "log-f,log-tau": (1, 1),
    "log-f,gamma": (1, 2),
    "mass-spin": (0, 0),
}
PADDING = 0.5  # of the samples' span, on each side: room for the fitted density's tails
SPIN_STEP = 1e-3  # for the slope of Kerr's πfτ, by a central difference
SLOPE_SPINS = (0.001, 0.988)  # from these, a step either way stays within the Kerr table

# For a posterior that is given as quantiles.
QUANTILE_NODES = 100
QUANTILE_RANGE_SIGMAS = 7.5  # standard deviations on each side, which reach below EXACT_DEPTH
QUANTILE_DRAWS = 2000  # as many samples as one of our own fits keeps
MIN_SKEW = 1e-6  # a symmetric interval is the limit of zero skew, where the formula is 0 / 0


def make_samples(f_hz: Array, tau_ms: Array) -> Samples:
    """Return samples of f and τ, of shape (samples, modes), whose amplitudes are unknown."""
    unknown = np.full(f_hz.shape, np.nan)
    return Samples(
        f_hz, tau_ms, amplitude=unknown, phase=unknown, mode_snr=unknown, snr=unknown[:, 0]
    )


def from_samples(samples: Samples, boxes: Sequence[Box] | None = None, flat_in: str = "tau") -> Fit:
    """Fit a smooth density to posterior samples, and divide out their sampling prior.

    `boxes` are each mode's prior range. Without them, it is taken to end where the samples do.
    `flat_in` is one of SAMPLING_PRIORS.
    """
    for values in (samples.f_hz, samples.tau_ms):
        distinct_count = len(np.unique(values[:, 0]))
        if distinct_count < MIN_SAMPLES:
            raise InputError(
                f"a posterior needs at least {MIN_SAMPLES} distinct samples, got {distinct_count}"
            )
    likelihood = _fit_likelihood(samples, boxes, flat_in)
    return Fit(
        likelihood,
        tuple(boxes or _compute_bounding_boxes(samples)),
        samples,
        sampled_flat_in=flat_in,
    )


def bootstrap_fit(fit: Fit, rng: np.random.Generator) -> Fit:
    """Return the fit that another run of the same length might have given.

    A fit that was not made from samples has no such scatter, and comes back as it is.
    """
    if not fit.sampled_flat_in:
        return fit
    count = len(fit.samples.f_hz)
    rows = rng.integers(count, size=count)
    samples = make_samples(fit.samples.f_hz[rows], fit.samples.tau_ms[rows])
    # Only a run that we started has an evidence, and only then are its boxes its true prior.
    boxes = fit.boxes if np.isfinite(fit.log_bayes) else None
    return replace(fit, likelihood=_fit_likelihood(samples, boxes, fit.sampled_flat_in))


def from_quantiles(f_hz: Sequence[float], tau_ms: Sequence[float], t0: float, box: Box) -> Fit:
    """Return a fit at the start time `t0`, from the 5%, 50% and 95% points of f and of τ.

    f and τ are taken to be independent shifted log-normals, within the prior's range `box`.
    """
    f_nodes, log_f_density = _tabulate_shifted_log_normal(f_hz, box.f_hz, np.linspace)
    tau_nodes, log_tau_density = _tabulate_shifted_log_normal(tau_ms, box.tau_ms, np.geomspace)
    surface = GridLikelihood(f_nodes, tau_nodes, log_f_density[:, None] + log_tau_density)
    samples = make_samples(*surface.draw(QUANTILE_DRAWS, np.random.default_rng(0)))
    return Fit(surface, (box,), samples, t0=t0)


def _fit_likelihood(
    samples: Samples, boxes: Sequence[Box] | None, flat_in: str
) -> GridLikelihood | MixtureLikelihood:
    """Return the samples' smooth density over their prior: a surface for one mode."""
    transform = ProbitTransform(tuple(boxes or map(_pad_box, _compute_bounding_boxes(samples))))
    points = transform.transform(samples.f_hz, samples.tau_ms)
    f_power, tau_power = SAMPLING_PRIORS[flat_in]
    if samples.f_hz.shape[1] > 1:
        weights = np.prod(samples.f_hz**f_power * samples.tau_ms**tau_power, axis=1)
        return MixtureLikelihood(transform, fit_best_mixture(points, weights))

    # Reweighting by a power of τ would let a few tail samples dominate the fit, so for one mode
    # the smooth density is divided instead.
    posterior = MixtureLikelihood(transform, fit_best_mixture(points)).tabulate()
    f_hz, tau_ms = np.meshgrid(posterior.f_hz, posterior.tau_ms, indexing="ij")
    log_values = posterior.log_likelihood.copy()
    if flat_in == "mass-spin":
        log_values -= np.log(_compute_mass_spin_prior(f_hz, tau_ms))
    log_values += f_power * np.log(f_hz) + tau_power * np.log(tau_ms)
    return replace(posterior, log_likelihood=log_values)


def _compute_mass_spin_prior(f_hz: Array, tau_ms: Array) -> Array:
    """Return the density in (f, τ), up to a constant, of a prior flat in Kerr's mass and spin.

    The Jacobian is M dχ/dQ, where Q = πfτ.
    """
    spin = kerr.invert_quality_factor(kerr.to_quality_factor(f_hz, tau_ms))
    spin = np.clip(spin, *SLOPE_SPINS)
    quality_difference = kerr.compute_quality_factor(
        kerr.compute_omega(spin + SPIN_STEP)
    ) - kerr.compute_quality_factor(kerr.compute_omega(spin - SPIN_STEP))
    mass = kerr.compute_omega(spin).real / f_hz
    return mass / (2 * quality_difference)


def _compute_bounding_boxes(samples: Samples) -> list[Box]:
    """Return the smallest box that holds each mode's samples."""
    by_mode = zip(samples.f_hz.T, samples.tau_ms.T)
    return [Box((f.min(), f.max()), (tau.min(), tau.max())) for f, tau in by_mode]


def _pad_box(span: Box) -> Box:
    """Return a wider box, whose lowest frequency is at most halved, and so stays positive."""
    limits = Box(f_hz=(span.f_hz[0] / 2, np.inf), tau_ms=(0, np.inf))
    return span.expand(PADDING).intersect(limits)


def _tabulate_shifted_log_normal(
    quantiles: Sequence[float], limits: Interval, spacing: Callable[..., Array]
) -> tuple[Array, Array]:
    """Return nodes x, and ln p there, for the density with these 5%, 50% and 95% points.

    It is that of x = median + scale (e^{skew z} − 1), with z a unit Gaussian. `spacing` lays out
    the nodes, within `limits`.
    """
    low, median, high = quantiles
    if not limits[0] <= low < median < high <= limits[1]:
        raise InputError(
            f"quantiles must be strictly increasing and within {limits}, got {list(quantiles)}"
        )
    z95 = ndtri(0.95)
    skew = np.log((high - median) / (median - low)) / z95
    if abs(skew) <= MIN_SKEW:
        skew = MIN_SKEW
    scale = (high - median) / np.expm1(skew * z95)
    ends = median + scale * np.expm1(
        skew * np.array([-QUANTILE_RANGE_SIGMAS, QUANTILE_RANGE_SIGMAS])
    )
    x = spacing(*np.clip(ends, *limits), QUANTILE_NODES)
    z = np.log1p((x - median) / scale) / skew
    return x, -(z**2) / 2 - skew * z
