"""`reconstruct`: an event's whitened strain, the fitted waveforms' band, and the residual."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gwpy.timeseries import TimeSeries
from scipy.linalg import solve_triangular, toeplitz

from ringspec.config import Analysis
from ringspec.errors import InputError
from ringspec.event import Event
from ringspec.likelihood.spline_reduction import reduce_segments
from ringspec.pipeline.prepare import prepare
from ringspec.pipeline.scan import scan
from ringspec.spectra.fit import Fit
from ringspec.stats.density import QUANTILES
from ringspec.units import Array

DEFAULT_DURATION_T_M = 100  # by which the ringdown has decayed by e^8
MAX_SAMPLE_COUNT = 8192  # for each detector; whitening needs a dense matrix of this order
WAVEFORM_DRAWS = 200


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """One detector's data and fit, as gwpy ``TimeSeries`` whitened by the fit's covariance.

    Attributes:
        data: The strain from the start time on, at GPS times.
        low: The 5% point of the fitted waveforms.
        median: Their median.
        high: Their 95% point.
        residual: `data` minus `median`.
        time_after_peak_ms: Each sample's time after the peak's arrival in this detector.
    """

    data: TimeSeries
    low: TimeSeries
    median: TimeSeries
    high: TimeSeries
    residual: TimeSeries
    time_after_peak_ms: Array


def reconstruct(
    source: str | Path | Analysis | Mapping[str, Any] | Event,
    /,
    fit: Fit | None = None,
    *,
    duration_t_m: float = DEFAULT_DURATION_T_M,
) -> dict[str, Reconstruction]:
    """Return each detector's whitened strain, reconstruction band and residual.

    Args:
        source: As for `scan`. A spectrum holds no strain, so this needs the event.
        fit: One of its spectrum's fits; by default, the adopted or else the first. A fit that was
            read from a file keeps no waveforms, so it is repeated from the same start time.
        duration_t_m: How much to return, from the start time.

    Returns:
        A `Reconstruction` for each detector, by its name.
    """
    event = source if isinstance(source, Event) else prepare(source)
    if fit is None or fit.samples.vectors.size == 0:
        fit = _repeat_fit(event, fit)
    observed = event.at(fit.t0)
    t_m = event.settings.t_m
    sample_count = min(round(duration_t_m * t_m * observed.rate), observed.samples.shape[1])
    if not 1 <= sample_count <= MAX_SAMPLE_COUNT:
        raise InputError(
            f"duration_t_m = {duration_t_m:g} is {sample_count} samples, "
            f"outside the range of 1 to {MAX_SAMPLE_COUNT}"
        )
    waveforms = draw_waveforms(event, fit, WAVEFORM_DRAWS, sample_count)

    reconstructions = {}
    for index, detector in enumerate(observed.detectors):
        factor = np.linalg.cholesky(toeplitz(detector.covariance.autocovariance[:sample_count]))
        data = solve_triangular(factor, observed.samples[index, :sample_count], lower=True)
        fitted = solve_triangular(factor, waveforms[:, index].T, lower=True)
        low, median, high = np.quantile(fitted, QUANTILES, axis=1)
        times = observed.times[index, :sample_count] + fit.t0 * t_m
        start_gps = event.settings.time + detector.delay + times[0]
        arrays = {"data": data, "low": low, "median": median, "high": high}
        arrays["residual"] = data - median
        series = {
            name: TimeSeries(
                values, t0=start_gps, dt=1 / observed.rate, name=f"{detector.name}:{name}"
            )
            for name, values in arrays.items()
        }
        reconstructions[detector.name] = Reconstruction(**series, time_after_peak_ms=1e3 * times)
    return reconstructions


def _repeat_fit(event: Event, stored: Fit | None) -> Fit:
    """Return a fit that has its waveforms: that of `stored`, or else the event's default one."""
    if stored is None:
        start_times = event.settings.adopted_times or event.settings.start_times
        return scan(event, start_times=start_times[:1]).fits[0]
    if not np.isfinite(stored.t0):
        raise InputError("the fit has no start time, as it was made from another code's samples")
    is_unnamed_free_fit = stored.kind == "free" and not event.settings.mode_boxes
    sinusoids = len(stored.boxes) if is_unnamed_free_fit else None
    fit = scan(event, start_times=[stored.t0], sinusoids=sinusoids).fits[0]
    if (fit.kind, fit.kerr_modes) != (stored.kind, stored.kerr_modes):
        raise InputError("the fit is of another model than the event's analysis has")
    return fit


def draw_waveforms(event: Event, fit: Fit, draw_count: int, sample_count: int) -> Array:
    """Return the signal in a fresh fit's first samples, of shape (draws, detectors, samples)."""
    observed = event.at(fit.t0)
    samples = fit.samples.select(np.arange(min(draw_count, len(fit.samples.snr))))
    if fit.kind == "merger":
        spline = reduce_segments(observed, fit.t0, event.settings.t_m)[0].spline
        waveforms = samples.vectors @ spline[:sample_count].T
        # The spline ends where the signal has decayed.
        return np.pad(waveforms, ((0, 0), (0, 0), (0, sample_count - waveforms.shape[2])))
    shortened = observed.replace_data(observed.samples[:, :sample_count])
    return shortened.waveforms(samples.f_hz, samples.tau_ms, samples.vectors)
