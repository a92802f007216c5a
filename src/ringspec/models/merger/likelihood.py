"""The merger model's likelihood of the 220 mode's (f, τ), with every other unknown integrated out.

The prior's waveforms are stretched to the merger's own time scale t_m, which is unknown but near
the analysis's t_M. They are modulated by exp[(s t_m − REFERENCE) ramp(t / t_m)], where
s = 2πif − 1/τ, so that the mean waveform ends in a ringdown with this f and τ. The principal
components take only that factor's phase, since overtones and higher modes have their own damping.

For one time scale and one mixture component of the prior, the likelihood is a Gaussian integral,
which terms.py computes. The model's likelihood is the weighted sum of these terms.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby

import numpy as np
from scipy.special import log_ndtr, ndtri

from ringspec.models.merger.prior import REFERENCE
from ringspec.models.merger.terms import Term
from ringspec.stats.adaptive import GridFunction
from ringspec.stats.density import log_sum_exp
from ringspec.units import Array

# The detuning is ln(f / the f that the merger's time scale implies in general relativity). Its
# prior is flat out to this, so that the merger cannot force the ringdown to be Kerr's.
MAX_DETUNING = 0.4
DETUNING_EDGE = 0.05  # the width over which that prior falls to zero
MIN_LOG_WEIGHT = -12.0  # a time scale is not evaluated where the detuning's prior is lower
CHUNK_SIZE = 12  # values of f evaluated together, whose matrices then stay in the processor's cache


def compute_detuning(f_hz: Array, t_m: Array | float) -> Array:
    """Return ln(f / the ringdown's frequency that the time scale `t_m` implies)."""
    return np.log(2 * np.pi * f_hz * t_m / REFERENCE.imag)


def compute_log_detuning_prior(detunings: Array, limit: float = MAX_DETUNING) -> Array:
    """Return the logarithm of the prior on the detuning, relative to its flat top."""
    return log_ndtr((limit - np.abs(detunings)) / DETUNING_EDGE)


def get_frequency_range(t_m: float) -> Array:
    """Return the range of f, in Hz, outside which this time scale is never evaluated."""
    max_detuning = MAX_DETUNING - DETUNING_EDGE * ndtri(np.exp(MIN_LOG_WEIGHT))
    return REFERENCE.imag / (2 * np.pi * t_m) * np.exp([-max_detuning, max_detuning])


def evaluate_terms(terms: Sequence[Term], f_hz: Array, tau_ms: Array) -> Array:
    """Return the ln L of terms that share a basis, with the shape (terms, `f_hz`, `tau_ms`)."""
    basis_size = max(term.basis_size for term in terms)
    values = np.empty((len(terms), len(f_hz), len(tau_ms)))
    for start in range(0, len(f_hz), CHUNK_SIZE):
        chunk = slice(start, start + CHUNK_SIZE)
        overlaps = terms[0].basis.compute_overlaps(f_hz[chunk], tau_ms[None], basis_size)
        values[:, chunk] = [term.log_likelihood(overlaps) for term in terms]
    return values


@dataclass(frozen=True, eq=False)
class MergerModel:
    """The sum of the terms that are not negligible.

    Attributes:
        terms: They are in order of time scale.
        scales: Every time scale that the prior has, in seconds, even if no term is left for it.
        log_undetectable: ln of the prior probability that the signal is too faint to detect, where
            L is 1. It is the faint end of the prior on a, which the terms leave out.
        surrogates: For each of `groups`, a faster function that replaces `evaluate_terms`.
    """

    terms: Sequence[Term]
    scales: Array
    log_undetectable: float
    surrogates: Sequence[GridFunction] | None = None

    @cached_property
    def groups(self) -> list[list[Term]]:
        """The terms, grouped by time scale."""
        return [list(group) for _, group in groupby(self.terms, lambda term: term.basis)]

    def compute_log_weights(self, f_hz: Array, t_m: Array | float) -> Array:
        """Return ln of the prior probability of the time scale `t_m`, given each f."""
        of_every_scale = compute_log_detuning_prior(compute_detuning(f_hz, self.scales[:, None]))
        return compute_log_detuning_prior(compute_detuning(f_hz, t_m)) - log_sum_exp(of_every_scale)

    def compute_log_terms(self, f_hz: Array, tau_ms: Array) -> Array:
        """Return ln(prior weight × L / L_noise), with the shape (terms, `f_hz`, `tau_ms`)."""
        exact: Sequence[GridFunction] = [partial(evaluate_terms, terms) for terms in self.groups]
        functions = self.surrogates or exact
        t_m = np.array([[terms[0].basis.t_m] for terms in self.groups])
        blocks = []
        for terms, evaluate, log_weights in zip(
            self.groups, functions, self.compute_log_weights(f_hz, t_m)
        ):
            low, high = get_frequency_range(terms[0].basis.t_m)
            in_range = (low <= f_hz) & (f_hz <= high)
            values = np.full((len(terms), len(f_hz), len(tau_ms)), -np.inf)
            values[:, in_range] = evaluate(f_hz[in_range], tau_ms)
            blocks.append(values + log_weights[:, None])
        return np.concatenate(blocks)

    def sum_terms(self, log_terms: Array) -> Array:
        """Return ln(L / L_noise), given the result of `compute_log_terms`."""
        undetectable = np.full((1, *log_terms.shape[1:]), self.log_undetectable)
        return log_sum_exp(np.concatenate([log_terms, undetectable]))
