"""Tests of whether the merger model fits, and of what limits its interval.

Each test gives a p-value that is averaged over the posterior. If the model is right, such a value
falls below α at most 2α of the time (Meng, Annals of Statistics 22, 1142, 1994).
"""

import json
from collections.abc import Sequence
from functools import cache

import numpy as np

from ringspec.io.files import DATA
from ringspec.spectra.fit import Fit
from ringspec.spectra.likelihoods import GridLikelihood

FALSE_ALARM_PROBABILITY = 0.02  # the highest rate at which a correctly modelled merger is flagged
MODEL_ERROR_PATH = DATA / "validation" / "systematic.json"  # benchmarks/mergers.py measures it
MIN_WIDTH_IN_MODEL_ERRORS = 2  # a narrower interval would grow by over a tenth with that error
# An interval that the range of the merger's time scale set alone would move by an eighth of its
# width when that range is cut by a quarter. A larger `Fit.range_effect` than this is reported.
MAX_RANGE_EFFECT = 0.05


@cache
def load_model_error() -> tuple[float, float]:
    """Return the merger model's standard error in ln f and in ln τ, which events may share."""
    measured = json.loads(MODEL_ERROR_PATH.read_text())
    return measured["delta_f"], measured["delta_tau"]


def compute_agreement_p_value(adopted: Fit, later: Fit) -> float:
    """Return the p-value of a later fit's agreement with the adopted one.

    A draw from the adopted posterior is distributed as the truth is. So the share of the later
    posterior that is less likely than that draw is uniform between 0 and 1. This is its mean.
    """
    assert isinstance(later.likelihood, GridLikelihood)
    _, tau_ms, relative_likelihood = later.likelihood.fine_grid
    order = np.argsort(relative_likelihood, axis=None)
    cumulative = np.cumsum(
        (relative_likelihood * tau_ms).ravel()[order]
    )  # a cell's area grows as τ
    log_density = later.likelihood.log_density(adopted.samples.f_hz, adopted.samples.tau_ms)
    log_peak = later.likelihood.log_likelihood.max() - later.likelihood.log_integral
    at_draws = np.exp(log_density - log_peak)
    return float(
        np.interp(
            at_draws, relative_likelihood.ravel()[order], cumulative / cumulative[-1], left=0
        ).mean()
    )


def describe_misfits(adopted: Fit, fits: Sequence[Fit]) -> list[str]:
    """Return a sentence for each test that the adopted fit fails: its residual, and later fits."""
    if adopted.kind != "merger":
        return []
    later = [fit for fit in fits if fit.t0 > adopted.t0]
    threshold = FALSE_ALARM_PROBABILITY / 2 / (1 + len(later))
    messages = []
    if adopted.residual_p < threshold:
        messages.append(f"what it leaves is not noise ({_format_p_value(adopted.residual_p)})")
    for fit in later:
        p_value = compute_agreement_p_value(adopted, fit)
        if p_value < threshold:
            messages.append(
                f"the fit from {fit.t0:g} t_M disagrees with it ({_format_p_value(p_value)})"
            )
    return [f"The merger model from {adopted.t0:g} t_M fits poorly: {cause}." for cause in messages]


def describe_prior_limits(adopted: Fit) -> list[str]:
    """Return a sentence for each interval that an assumed range sets, and not the ringdown."""
    messages = []
    if adopted.range_effect > MAX_RANGE_EFFECT:
        messages.append(
            "The interval of f is not set by the ringdown alone: it depends on the assumption that "
            "f is within a factor of 1.5 of what the merger implies."
        )
    if adopted.kind == "merger":
        model_error, _ = load_model_error()
        if adopted.f_hz.scale < MIN_WIDTH_IN_MODEL_ERRORS * model_error * adopted.f_hz.median:
            messages.append(
                f"The model's own error, {model_error:.1%} in f, is comparable to this interval, "
                "so it and not the noise sets any limit. A shared deviation includes that error, "
                "and a coupling's limit does not."
            )
    for end in adopted.unbounded_tau_limits:
        if end < adopted.tau_ms.median:
            messages.append(
                "τ has no lower limit: the data allow a mode that does not ring at all."
            )
        else:
            messages.append("τ has no upper limit: the data allow a mode that outlasts its range.")
    return messages


def _format_p_value(p_value: float) -> str:
    """Return a small p-value in words."""
    return "p < 1e-6" if p_value < 1e-6 else f"p = {p_value:.1g}"
