"""Matching waveforms to two seconds of one detector's strain.

A waveform here is an array of complex amplitudes on FREQUENCIES. It may be shorter, and is then
zero at the higher ones. With d the strain and S the noise PSD, the inner product is
(d | h) = 4 Δf Σ d h̄ / S, and a waveform's complex SNR is (d | h) / √(h | h). Its size is the SNR
at the best amplitude and phase, and SNR² / 2 is the log-likelihood against noise alone.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft, ndimage
from scipy.signal import windows

from ringspec.strain.conditioning import Strain
from ringspec.strain.psd import PSD
from ringspec.units import Array

START_S = -1.2  # where the segment begins, after the event's given time
DURATION_S = 2  # the noise estimate's segments must be as long
TAPER_S = 0.2  # at each end of the segment
FREQUENCIES = np.arange(2048) / DURATION_S  # Hz
MARGIN_S = 1  # of strain on each side, which takes the ringing of the division by S
STRAIN_UNIT = 1e-22  # in which strain and its square fit single precision


@dataclass(frozen=True, eq=False)
class MatchedFilter:
    """One detector's segment of strain, ready to be matched against any waveform."""

    weighted: Array  # 4 Δf d / S, with time counting from START_S
    weights: Array  # 4 Δf / S

    @classmethod
    def from_strain(cls, strain: Strain, noise: PSD) -> "MatchedFilter":
        """Return the filter of conditioned strain, whose times count from the event's."""
        in_band = noise.psd < noise.psd[0]  # the raised edges get no weight at all
        inverse = np.zeros(len(noise.psd))
        inverse[in_band] = STRAIN_UNIT**2 / noise.psd[in_band]

        margin = round(MARGIN_S * strain.rate)
        size = round(DURATION_S * strain.rate)
        first = strain.index(START_S)
        padded = (
            _extract_contiguous_samples(strain, first - margin, size + 2 * margin) / STRAIN_UNIT
        )
        wide_frequencies = fft.rfftfreq(len(padded), 1 / strain.rate)
        padded = fft.irfft(
            fft.rfft(padded) * np.interp(wide_frequencies, noise.frequencies, inverse)
        )
        segment = padded[margin:-margin] * windows.tukey(size, 2 * TAPER_S / DURATION_S)

        time_offset = strain.start + first / strain.rate - START_S  # under one sample
        transform = fft.rfft(segment) / strain.rate
        transform *= in_band * np.exp(-2j * np.pi * noise.frequencies * time_offset)
        weighted = _resize_to_frequencies(4 / DURATION_S * transform)
        weights = _resize_to_frequencies(4 / DURATION_S * inverse)
        return cls(weighted.astype(np.complex64), weights.astype(np.float32))

    def norm(self, waves: Array) -> Array:
        """Return √(h | h) for each waveform: the SNR that it would have as a signal."""
        squares = (waves.real**2 + waves.imag**2) @ self.weights[: waves.shape[-1]]
        return np.sqrt(squares + np.finfo(np.float32).tiny)  # one outside the band has none

    def snr_squared(self, waves: Array, size: int, span: slice = slice(None)) -> Array:
        """Return SNR² for each waveform (rows) at the `span` of `get_lag_times(size)` (columns)."""
        products = self.weighted[: waves.shape[-1]] * waves.conj()
        series = fft.ifft(products, size, norm="forward", overwrite_x=True)[:, span]
        return (series.real**2 + series.imag**2) / self.norm(waves)[:, None] ** 2

    def fit_waveform(self, wave: Array, time: float) -> Array:
        """Return the waveform moved to `time`, with the amplitude and phase that fit best."""
        shifted = _resize_to_frequencies(wave) * np.exp(
            -2j * np.pi * FREQUENCIES * (time - START_S)
        )
        return shifted * np.vdot(shifted, self.weighted) / self.norm(shifted) ** 2

    def subtract_waveform(self, wave: Array) -> "MatchedFilter":
        """Return the filter of the strain with this waveform taken out."""
        return replace(self, weighted=(self.weighted - self.weights * wave).astype(np.complex64))

    def replace_data(self, wave: Array) -> "MatchedFilter":
        """Return the filter of this waveform alone, with no noise."""
        return replace(self, weighted=(self.weights * wave).astype(np.complex64))


def get_lag_times(size: int) -> Array:
    """Return this many even times across the segment, in seconds after the event's given time."""
    return START_S + DURATION_S * np.arange(size) / size


def interpolate_peak(rows: Array, index: Array) -> tuple[Array, Array, Array]:
    """Refine each row's maximum, at `index`, by a Gaussian through it and its two neighbours.

    Returns the Gaussian's height, and its centre and standard deviation in units of columns.
    """
    index = np.clip(index, 1, rows.shape[1] - 2)
    nearby = np.take_along_axis(rows, index[:, None] + [-1, 0, 1], axis=1)
    before, centre, after = np.log(nearby.T.astype(float) + np.finfo(float).tiny)
    slope = (after - before) / 2
    # At the end of a range the maximum may not be stationary; it moves at most half a column.
    curvature = np.maximum(2 * centre - before - after, 2 * np.abs(slope) + np.finfo(float).eps)
    offset = slope / curvature
    return np.exp(centre + slope * offset / 2), index + offset, curvature**-0.5


def _resize_to_frequencies(values: Array) -> Array:
    """Return the values cut, or padded with zeros, to the length of FREQUENCIES."""
    return np.pad(values, (0, len(FREQUENCIES)))[: len(FREQUENCIES)]


def _extract_contiguous_samples(strain: Strain, first: int, size: int) -> Array:
    """Return `size` samples from `first`: the event's own unbroken run, tapered, and else zeros."""
    indices = first + np.arange(size)
    piece = strain.samples.take(indices, mode="clip")
    present = (indices >= 0) & (indices < len(strain.samples)) & np.isfinite(piece)
    runs, _ = ndimage.label(present)
    kept = present & (runs == runs[strain.index(TAPER_S) - first])
    tapered = np.zeros(size)
    tapered[kept] = piece[kept] * windows.tukey(kept.sum(), kept.mean() / 2)
    return tapered
