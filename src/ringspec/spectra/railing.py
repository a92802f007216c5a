"""A binomial test of prior railing: whether samples are truncated by a bound of their prior.

Count the samples in a window at the bound, and in the fullest window of the same width. If the
density at the bound is r times the peak's, each of those samples is at the bound with probability
r / (1 + r), so the first count is binomial. The samples rail if that count rejects
r ≤ RAILING_THRESHOLD. For a long chain this is the rule for an exact density; a short chain, whose
counts are noisy, needs a larger ratio.
"""

import numpy as np
from scipy.special import betainc

from ringspec.stats.box import Box
from ringspec.stats.density import RAILING_THRESHOLD
from ringspec.units import Array, Interval

# The false-alarm probability when the density at the bound is RAILING_THRESHOLD of the peak.
SIGNIFICANCE = 0.001


def find_railing_bounds(f_hz: Array, tau_ms: Array, box: Box) -> dict[str, list[float]]:
    """Return, for "f_hz" and for "tau_ms", the ends of `box` that cut off one mode's samples."""
    _, repeats = np.unique(f_hz + 1j * tau_ms, return_counts=True)
    effective_fraction = repeats.sum() / np.sum(
        repeats**2
    )  # Kish's effective size, for each sample

    median = float(np.median(tau_ms))
    low, high = _rescale_tau(np.array(box.tau_ms), median)
    tau_rails = _test_railing(_rescale_tau(tau_ms, median), (low, high), effective_fraction)
    f_rails = _test_railing(f_hz, box.f_hz, effective_fraction)
    return {
        "f_hz": [end for end, is_railing in zip(box.f_hz, f_rails) if is_railing],
        "tau_ms": [end for end, is_railing in zip(box.tau_ms, tau_rails) if is_railing],
    }


def _rescale_tau(tau_ms: Array, median: float) -> Array:
    """Return τ on a scale that is logarithmic below its median, and linear above.

    A posterior in τ rises steeply and falls slowly. This spreads out the rise, which one window
    would otherwise span entirely.
    """
    ratio = tau_ms / median
    return np.where(ratio < 1, np.log(ratio), ratio - 1)


def _test_railing(values: Array, bounds: Interval, effective_fraction: float) -> list[bool]:
    """Return whether `values` rail against the lower and the upper of `bounds`.

    `effective_fraction` is the effective sample size over the number of samples.
    """
    values = np.sort(values)
    interquartile = np.ptp(np.quantile(values, [0.25, 0.75]))
    width = (
        2 * interquartile / np.cbrt(effective_fraction * len(values))
    )  # Freedman and Diaconis's bin
    window_counts = np.searchsorted(values, values + width, "right") - np.arange(len(values))
    peak_count = effective_fraction * window_counts.max()

    low, high = bounds
    edge_counts = effective_fraction * np.array(
        [np.sum(values <= low + width), np.sum(values >= high - width)]
    )
    edge_probability = RAILING_THRESHOLD / (1 + RAILING_THRESHOLD)
    # The incomplete beta function is the binomial survival function.
    return [
        bool(count > 0 and betainc(count, peak_count + 1, edge_probability) < SIGNIFICANCE)
        for count in edge_counts
    ]
