"""The segment of one detector's segment that can hold a merger, reduced to about a hundred numbers.

A merger is smooth on the scale of t_M, so a spline through its values at knots about t_M apart
gives every sample: h = S v. Then ln L = (Sᵀ C⁻¹ d) · v − v · (Sᵀ C⁻¹ S) · v / 2, and the cost of
a fit no longer depends on the sampling rate or on the remnant's mass.
"""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.signal import fftconvolve

from ringspec.likelihood.observation import Observation
from ringspec.likelihood.toeplitz import ToeplitzCovariance
from ringspec.units import Array

# The gaps between knots, in t_M, grow from the first of these to the second. With the first, the
# spline follows the 220 mode to 1e-5 and the 440 to 1e-3; with the second, the 220 to 1e-3.
KNOT_GAPS = (1.25, 2.5)
KNOT_GAP_RAMP = (30.0, 100.0)  # between these times, in t_M after the start
SPLINE_DEGREE = 5
# The model fades out between these times, in t_M after the start. By then a remnant with a spin of
# 0.9 has decayed by a factor of 10,000.
TAPER_INTERVAL = (160.0, 210.0)


@dataclass(frozen=True, eq=False)
class ReducedSegment:
    """One detector's data and noise, as seen by signals that are given at the knots.

    Attributes:
        knots: Their times, in seconds after the peak.
        spline: S, which turns values at the knots into the segment's first samples.
        gram: Sᵀ C⁻¹ S.
        data: Sᵀ C⁻¹ d.
    """

    knots: Array
    spline: Array
    gram: Array
    data: Array


def reduce_segments(observed: Observation, t0: float, t_m: float) -> tuple[ReducedSegment, ...]:
    """Return each detector's reduced segment, which starts `t0` times `t_m` after the peak."""
    count = min(round(TAPER_INTERVAL[1] * t_m * observed.rate), observed.samples.shape[1])
    elapsed_s = np.arange(count) / observed.rate
    knots = _compute_knots(elapsed_s[-1], t_m, observed.rate)
    spline = make_interp_spline(knots, np.eye(len(knots)), SPLINE_DEGREE)(elapsed_s)
    taper_fraction = np.interp(elapsed_s / t_m, TAPER_INTERVAL, [0, 1])
    spline *= np.cos(np.pi / 2 * taper_fraction)[:, None] ** 2

    segments = []
    for detector, samples, offset in zip(observed.detectors, observed.samples, observed.offsets):
        gram = _compute_gram_matrix(detector.covariance, spline)
        data = detector.covariance.solve(samples)[:count] @ spline
        segments.append(ReducedSegment(t0 * t_m + offset + knots, spline, gram, data))
    return tuple(segments)


def _compute_knots(duration: float, t_m: float, rate: float) -> Array:
    """Return times from 0 to at least `duration` seconds, which are never closer than samples."""
    knots = [0.0]
    while knots[-1] < duration:
        gap = t_m * float(np.interp(knots[-1] / t_m, KNOT_GAP_RAMP, KNOT_GAPS))
        knots.append(knots[-1] + max(gap, 1 / rate))
    return np.array(knots)


def _compute_gram_matrix(covariance: ToeplitzCovariance, columns: Array) -> Array:
    """Return Sᵀ C⁻¹ S, where S is `columns` with zeros below it to fill the segment.

    By the Gohberg–Semencul identity, C⁻¹ = A Aᵀ − B Bᵀ, where A and B are lower triangular Toeplitz
    matrices. Multiplying by their transposes is a correlation with their first columns.
    """
    count = len(columns)
    kernels = covariance.generators[:, None, count - 1 :: -1]
    first, second = fftconvolve(kernels, columns.T[None], axes=2)[..., count - 1 :]
    return first @ first.T - second @ second.T
