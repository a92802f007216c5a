"""The noise model: a PSD estimated away from the signal."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft
from scipy.signal import windows

from ringspec.config import Conditioning
from ringspec.errors import InputError
from ringspec.strain.conditioning import Strain
from ringspec.units import Array, Interval

MIN_SEGMENTS = 8  # with fewer, the PSD's own error would be over a third
GLITCH_POWER_RATIO = (
    2.5  # a segment with this many times the usual power in some octave is left out
)
EDGE_FACTOR = 10  # over the highest noise in the band, as in pyRing
PYRING_TAPER = 0.1  # the fraction of each segment that pyRing's Tukey window tapers


@dataclass(frozen=True, eq=False)
class PSD:
    """Stationary Gaussian noise."""

    psd: Array  # one-sided, evenly spaced from 0 to the Nyquist frequency
    rate: float

    @property
    def frequencies(self) -> Array:
        """The frequency of each PSD bin, in Hz."""
        return np.linspace(0, self.rate / 2, len(self.psd))

    @cached_property
    def autocovariance(self) -> Array:
        """The covariance of two samples at each lag, over one segment."""
        return fft.irfft(self.psd) * self.rate / 2

    def get_band_mask(self, band_hz: Interval) -> Array:
        """Return which of the frequencies lie inside the band."""
        return (self.frequencies > band_hz[0]) & (self.frequencies < band_hz[1])

    def with_raised_edges(self, band_hz: Interval) -> "PSD":
        """Return noise that is very loud outside the band, so that a fit ignores what is there.

        The filters act on the data and not on the template, so the two differ there.
        """
        inside = self.get_band_mask(band_hz)
        return PSD(np.where(inside, self.psd, EDGE_FACTOR * self.psd[inside].max()), self.rate)

    def scale_psd(self, factor: float) -> "PSD":
        """Return the noise model with its PSD multiplied by `factor`."""
        return PSD(factor * self.psd, self.rate)

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        """Return samples with this PSD and, up to one segment, exactly this covariance."""
        length = max(size, len(self.autocovariance))
        psd = np.interp(fft.rfftfreq(length, 1 / self.rate), self.frequencies, self.psd)
        white = fft.rfft(rng.standard_normal(length))
        return fft.irfft(white * np.sqrt(psd * self.rate / 2))[:size]


def estimate_psd(strain: Strain, settings: Conditioning, avoid: Sequence[Interval]) -> PSD:
    """Return the average periodogram of the segments that are whole and outside `avoid`.

    The first span of `avoid` is the event's own. Unbiased segments overlap by half under a
    Hann window,
    and a glitch's are dropped. pyRing's lie end to end under a Tukey window, and it drops only the
    first one and the one that holds the peak.
    """
    size = 2 * round(settings.segment * settings.rate / 2)  # an even number
    last_start = len(strain.samples) - size
    if settings.method == "pyring":
        first_present = int(np.argmax(np.isfinite(strain.samples)))
        starts = np.arange(first_present + size, last_start + 1, size)
        window = windows.tukey(size, PYRING_TAPER)
        avoid = [(0, 0), *avoid[1:]]
    else:
        starts = np.arange(0, last_start + 1, size // 2)
        window = windows.hann(size, sym=False)
    for begin, end in avoid:
        starts = starts[(starts + size <= strain.index(begin)) | (starts > strain.index(end))]
    segments = [strain.samples[start : start + size] for start in starts]
    finite_segments = [segment for segment in segments if np.isfinite(segment).all()]
    power = np.array([np.abs(fft.rfft(segment * window)) ** 2 for segment in finite_segments])
    if settings.method == "unbiased" and len(power) >= MIN_SEGMENTS:
        power = power[_select_glitch_free_segments(power, settings)]
    if len(power) < MIN_SEGMENTS:
        raise InputError(
            f"too little data for the noise estimate: {len(power)} segments of "
            f"{settings.segment:g} s are clear of the signal, NaNs, zeros and glitches, and "
            f"{MIN_SEGMENTS} are needed"
        )
    noise = PSD(2 * power.mean(axis=0) / (settings.rate * (window**2).sum()), settings.rate)
    if settings.method == "unbiased" and settings.raise_edges:
        return noise.with_raised_edges(settings.trusted_hz)
    return noise


def _select_glitch_free_segments(power: Array, settings: Conditioning) -> Array:
    """Return which segments (rows of `power`) are free of a glitch in every octave of the band."""
    low_bin, high_bin = (round(f_hz * settings.segment) for f_hz in settings.trusted_hz)
    in_band = power[:, low_bin:high_bin]
    whitened = in_band / np.median(in_band, axis=0)
    octaves = int(np.log2(high_bin / low_bin))  # the last runs on to the band's end
    octave_starts = low_bin * 2 ** np.arange(octaves) - low_bin
    by_octave = np.add.reduceat(whitened, octave_starts, axis=1)
    return (by_octave < GLITCH_POWER_RATIO * np.median(by_octave, axis=0)).all(axis=1)
