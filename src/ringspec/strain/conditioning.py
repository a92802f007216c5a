"""Downsampling and band-passing (App. B). Missing data are NaN throughout."""

import hashlib
import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import signal

from ringspec.config import Analysis, Conditioning
from ringspec.config.conditioning import ConditioningKeys
from ringspec.errors import InputError
from ringspec.units import Array

BAND_PASS_ORDER = 4  # the paper's Butterworth filter
SETTLING_CYCLES = 20  # of the lower corner: the filter's ringing then falls by over e^12
MIN_SETTLING_S = 1
# A long file is filtered in blocks, which bounds the memory. Both are in settling times.
BLOCK = 128
BLOCK_OVERLAP = 3  # on each side, so that the joins are exact to rounding
# The downsampling filter is flat to 1e-5 up to 0.8 of the new Nyquist frequency.
TAPS_PER_NEW_SAMPLE = 40
KAISER_BETA = 11
ROUNDING = 1e-6  # of a sample: a time this little after one counts as on it
GAP_SEARCH_S = 64  # on each side of the event


@dataclass(frozen=True, eq=False)
class Strain:
    """One detector's evenly sampled strain."""

    samples: Array
    start: float  # seconds after the peak's arrival at the first detector
    rate: float
    failed_flags: tuple[str, ...] | None = None  # GWOSC's, near the event, if the file has any

    @property
    def times(self) -> Array:
        """The time of each sample."""
        return self.start + np.arange(len(self.samples)) / self.rate

    @property
    def end(self) -> float:
        """The time that the next sample would have."""
        return self.start + len(self.samples) / self.rate

    def index(self, time: float) -> int:
        """Return the index of the first sample at or after `time`."""
        return int(np.ceil((time - self.start) * self.rate - ROUNDING))

    def crop_around(self, time: float, half_width_s: float) -> "Strain":
        """Return the whole seconds that cover `half_width_s` seconds on each side of `time`."""
        span = slice_whole_seconds(time - self.start, half_width_s, self.rate)
        return replace(self, samples=self.samples[span], start=self.start + span.start / self.rate)

    def shift_times(self, time: float) -> "Strain":
        """Return the same strain, with times that count from `time`."""
        return replace(self, start=self.start - time)


def slice_whole_seconds(time: float, half_width_s: float, rate: float) -> slice:
    """Return the samples within `half_width_s` of `time`, widened to whole seconds."""
    first_second = max(0, math.floor(time - half_width_s))
    end_second = max(0, math.floor(time + half_width_s) + 1)
    return slice(first_second * round(rate), end_second * round(rate))


def hash_samples(samples: Array) -> str:
    """Return the SHA-256 of the samples, which does not depend on the file that held them."""
    return hashlib.sha256(np.ascontiguousarray(samples).data).hexdigest()


def validate_no_gaps(raw: Strain, analysis: Analysis) -> None:
    """Raise an InputError unless the segment, and a settling time on each side, have data."""
    keys = analysis.conditioning
    margin = 0 if keys.method == "pyring" else _compute_settling_time(keys)
    required_start = -margin
    required_end = keys.duration + margin
    local_strain = raw.crop_around(0, GAP_SEARCH_S)
    if required_start < local_strain.start or required_end > local_strain.end:
        end = local_strain.start if required_start < local_strain.start else local_strain.end
        raise InputError(
            f"the event is too near the end of the file, at GPS {analysis.time + end:.0f}"
        )
    for gap in _find_runs(~_compute_valid_mask(local_strain.samples)):
        begin, end = local_strain.start + np.array(gap) / local_strain.rate
        if begin < required_end and end > required_start:
            raise InputError(
                f"the strain has a gap (NaNs or zeros) from GPS {analysis.time + begin:.3f} to "
                f"{analysis.time + end:.3f}, within {margin:g} s of the analysed segment"
            )
    if np.nanmax(local_strain.samples) == np.nanmin(local_strain.samples):
        raise InputError("the strain is constant")


def condition_strain(raw: Strain, settings: Conditioning) -> Strain:
    """Return the strain with each contiguous segment filtered alone, and NaN where that rings."""
    factor = round(raw.rate / settings.rate)
    if factor < 1 or not math.isclose(factor, raw.rate / settings.rate):
        raise InputError(f"its rate, {raw.rate:g} Hz, is not a multiple of {settings.rate} Hz")
    # From here on, indices and lengths are in samples at the new rate.
    samples = np.full(len(raw.samples) // factor, np.nan)
    settling = round(_compute_settling_time(settings) * settings.rate)
    trim = 0 if settings.method == "pyring" else settling
    for raw_first, raw_last in _find_runs(_compute_valid_mask(raw.samples)):
        first = math.ceil(raw_first / factor)
        last = raw_last // factor
        if last - first <= 2 * settling:
            continue
        for begin in range(first + trim, last - trim, BLOCK * settling):
            end = min(begin + BLOCK * settling, last - trim)
            low = max(begin - BLOCK_OVERLAP * settling, first)
            high = min(end + BLOCK_OVERLAP * settling, last)
            filtered = apply_filters(raw.samples[low * factor : high * factor], raw.rate, settings)
            samples[begin:end] = filtered[begin - low : end - low]
    return Strain(samples, raw.start, settings.rate)


def apply_filters(samples: Array, rate: float, settings: Conditioning) -> Array:
    """Return contiguous samples downsampled and band-passed. Both filters have zero phase."""
    factor = round(rate / settings.rate)
    if settings.method == "pyring":
        samples = _apply_band_pass(samples, rate, settings)
        return signal.decimate(samples, factor) if factor > 1 else samples
    if factor > 1:
        count = TAPS_PER_NEW_SAMPLE * factor + 1
        taps = signal.firwin(count, 1 / factor, window=("kaiser", KAISER_BETA))
        samples = signal.resample_poly(samples, 1, factor, window=taps, padtype="edge")
    return _apply_band_pass(samples, settings.rate, settings)


def _compute_settling_time(keys: ConditioningKeys) -> float:
    """Return the seconds for which the band-pass rings at the end of a segment."""
    return max(MIN_SETTLING_S, SETTLING_CYCLES / keys.low_hz)


def _apply_band_pass(samples: Array, rate: float, settings: Conditioning) -> Array:
    """Return the samples band-passed forwards and then backwards."""
    sections = signal.butter(BAND_PASS_ORDER, settings.band_hz, "bandpass", fs=rate, output="sos")
    return signal.sosfiltfilt(sections, samples)


def _compute_valid_mask(samples: Array) -> Array:
    """Return which samples are data: finite, and not in a run of zeros, as gaps often are."""
    present = np.isfinite(samples)
    zero = samples == 0
    zero_pair = zero[1:] & zero[:-1]
    present[1:] &= ~zero_pair
    present[:-1] &= ~zero_pair
    return present


def _find_runs(mask: Array) -> list[tuple[int, int]]:
    """Return the first index of each run of True, and the index after its last."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2]))
