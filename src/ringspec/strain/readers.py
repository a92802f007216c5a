"""Reading strain: GWOSC's HDF5 and text files, frames, and gwpy's and PyCBC's HDF5.

Each reader takes a GPS `time` and a `half_width_s`, and reads only that far on each side. It
returns the strain, and the file's description of it, which may name the detector.
"""

import gzip
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ringspec.errors import InputError, UnavailableError
from ringspec.io.files import translate_read_errors
from ringspec.strain.conditioning import Strain, slice_whole_seconds
from ringspec.units import Array


@dataclass(frozen=True)
class Mask:
    """One of GWOSC's series of flags, with an integer for each second. A set bit is a pass.

    Attributes:
        channel_ending: How its name ends in a frame file.
        hdf5_path: Where it is in an HDF5 file.
        flags: The names of the bits that matter here, from the lowest up.
    """

    channel_ending: str
    hdf5_path: str
    flags: tuple[str, ...]


MASKS = (
    Mask("DQMASK", "quality/simple/DQmask", ("DATA", "CBC_CAT1", "CBC_CAT2")),
    Mask(
        "INJMASK",
        "quality/injections/Injmask",
        ("NO_CBC_HW_INJ", "NO_BURST_HW_INJ", "NO_DETCHAR_HW_INJ"),
    ),
)
FLAG_HALF_WIDTH_S = 1  # flags count this near the event, which covers the analysed segment

MAX_BYTES = 4_000_000_000  # several times GWOSC's largest file
GWOSC_STRAIN = "strain/Strain"
# The attributes for a series' start and step, in GWOSC's, gwpy's and PyCBC's HDF5.
TIME_AXIS_ATTRIBUTES = (("Xstart", "Xspacing"), ("x0", "dx"), ("start_time", "delta_t"))
DETECTOR = re.compile(r"(?<![A-Za-z0-9])([HLVKG]1)(?![A-Za-z0-9])")
HEADER_LINES = 20  # of a text file, at most; GWOSC's have three
CHANNELS_SHOWN = 10  # in a message
# A frame file's last record has a length, in bytes, that depends on the format's version.
LAST_RECORD_LENGTHS = range(40, 64)
LENGTH_BYTES = 8  # each record starts with its own length, as an integer of this size
# Listed times may be this far from even, in samples. Rounding to 1 µs is 0.008 at 16384 Hz, and a
# lost sample is at least 0.5.
MAX_JITTER = 0.05


def read_strain_file(
    path: Path, detector: str, channel: str | None, time: float, half_width_s: float
) -> Strain:
    """Return a file's strain within `half_width_s` of `time`. Reject another detector's."""
    if not path.is_file():
        raise UnavailableError(f"the strain file {path} does not exist")
    with translate_read_errors(path):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"it is over the limit of {MAX_BYTES // 10**9} GB: cut it shorter")
        if path.suffix.lower() == ".gwf":
            strain, description = _read_frame(path, detector, channel, time, half_width_s)
        elif path.suffix.lower() in (".h5", ".hdf", ".hdf5") or h5py.is_hdf5(path):
            strain, description = _read_hdf5(path, detector, channel, time, half_width_s)
        else:
            strain, description = _read_text(path, time, half_width_s)
    named = DETECTOR.findall(description) or DETECTOR.findall(path.name.upper())
    if named and detector not in named:
        raise InputError(f"{path} holds {named[0]} strain, but is listed as {detector}")
    return strain


def from_series(series: Any, time: float, half_width_s: float) -> Strain:
    """Return the strain of a gwpy `TimeSeries`, within `half_width_s` of `time`."""
    if hasattr(series, "sample_rate"):
        start = float(series.t0.value)
        rate = float(series.sample_rate.value)
    else:  # gwpy gives no rate for listed times that are not exactly even
        start, rate = _infer_uniform_sampling(series.times.value)
    span = _select_sample_range(start, rate, len(series), time, half_width_s)
    return Strain(np.array(series.value[span], float), start - time + span.start / rate, rate)


def _infer_uniform_sampling(times: Array) -> tuple[float, float]:
    """Return the start, and the whole number of samples a second, from which times were rounded."""
    elapsed = times - times[0]
    rate = np.round((len(times) - 1) / elapsed[-1]) if elapsed[-1] > 0 else 0
    jitter = elapsed * rate - np.arange(len(times))  # in samples
    if rate < 1 or not np.abs(jitter - jitter.mean()).max() <= MAX_JITTER:
        raise InputError(
            "its times are not evenly spaced: fill any gap with NaN, or give t0 and sample_rate "
            "in place of times that were rounded"
        )
    return float(times[0] + jitter.mean() / rate), float(rate)


def _select_sample_range(
    start: float, rate: float, size: int, time: float, half_width_s: float
) -> slice:
    """Return which of `size` samples, from GPS `start`, are within `half_width_s` of `time`."""
    end = start + size / rate
    if not start <= time < end:
        raise InputError(f"GPS {time:.1f} is outside the file, which runs {start:.0f} to {end:.0f}")
    return slice(*slice_whole_seconds(time - start, half_width_s, rate).indices(size))


def _find_failed_flags(masks: Mapping[Mask, Array], elapsed: float) -> tuple[str, ...] | None:
    """Return the flags that fail near `elapsed` seconds into the masks, or None with no masks."""
    if not masks:
        return None
    flag_range = slice(
        max(int(elapsed - FLAG_HALF_WIDTH_S), 0), int(elapsed + FLAG_HALF_WIDTH_S) + 1
    )
    failed = []
    for mask, values in masks.items():
        bits = np.nan_to_num(values[flag_range]).astype(int)
        for bit_index, flag in enumerate(mask.flags):
            if not np.all(bits & (1 << bit_index)):
                failed.append(flag)
    return tuple(failed)


def _choose_channel(names: list[str], detector: str, channel: str | None) -> str:
    """Return the given channel, or the only one, or the only one of strain, or this detector's."""
    if not names:
        raise InputError("it holds no time series with a start time and a sampling step")
    if channel:
        if channel not in names:
            shown = ", ".join(names[:CHANNELS_SHOWN])
            raise InputError(f"it has no channel {channel!r}; it has {shown}")
        return channel
    strain_channels = [name for name in names if "strain" in name.lower()] or names
    detector_channels = [name for name in strain_channels if name.startswith(detector)]
    for candidates in (strain_channels, detector_channels):
        if len(candidates) == 1:
            return candidates[0]
    shown = ", ".join(strain_channels[:CHANNELS_SHOWN])
    raise InputError(f"name its strain channel under [channels]; it has {shown}")


def _read_hdf5(
    path: Path, detector: str, channel: str | None, time: float, half_width_s: float
) -> tuple[Strain, str]:
    """Read HDF5. GWOSC's has only one series, and so needs no channel."""
    with h5py.File(path) as file:
        time_axes = _find_time_axes(file)
        name = _choose_channel(
            list(time_axes), detector, None if GWOSC_STRAIN in time_axes else channel
        )
        start, step = time_axes[name]
        span = _select_sample_range(start, 1 / step, len(file[name]), time, half_width_s)
        samples = file[name][span].astype(float, copy=False)
        masks = {mask: file[mask.hdf5_path][()] for mask in MASKS if mask.hdf5_path in file}
        site = file["meta/Detector"].asstr()[()] if "meta/Detector" in file else ""
    first = start - time + span.start * step
    return Strain(
        samples, first, 1 / step, _find_failed_flags(masks, time - start)
    ), f"{name} {site}"


def _find_time_axes(file: h5py.File) -> dict[str, tuple[float, float]]:
    """Return the GPS start and the step of each time series in the file, by its path."""
    time_axes = {}

    def record_time_axis(name: str, item: Any) -> None:
        for start, step in TIME_AXIS_ATTRIBUTES:
            if getattr(item, "ndim", 0) == 1 and start in item.attrs and step in item.attrs:
                time_axes[name] = float(item.attrs[start]), float(item.attrs[step])

    file.visititems(record_time_axis)
    return time_axes


def _read_frame(
    path: Path, detector: str, channel: str | None, time: float, half_width_s: float
) -> tuple[Strain, str]:
    """Read a frame file, with any of GWOSC's masks that it has for this detector."""
    from gwpy.io.gwf import data_segments, get_channel_names  # gwpy takes a second to import
    from gwpy.timeseries import TimeSeries

    _validate_frame_trailer(path)
    names = get_channel_names(str(path))
    channel = _choose_channel(names, detector, channel)
    start, end = map(float, data_segments([str(path)], channel).extent())
    seconds = _select_sample_range(start, 1, round(end - start), time, half_width_s)
    first = start + seconds.start
    last = min(start + seconds.stop, end)

    def read_series(name: str) -> Any:
        return TimeSeries.read(str(path), name, start=first, end=last, format="gwf")

    strain = from_series(read_series(channel), time, half_width_s)
    masks = {}
    for mask in MASKS:
        for name in names:
            if name.startswith(detector) and name.endswith(mask.channel_ending):
                masks[mask] = read_series(name).value
    return replace(strain, failed_flags=_find_failed_flags(masks, -strain.start)), channel


def _validate_frame_trailer(path: Path) -> None:
    """Reject a frame file that does not end with a whole record, as LAL would crash on it."""
    with path.open("rb") as stream:
        stream.seek(max(path.stat().st_size - LAST_RECORD_LENGTHS.stop, 0))
        tail = stream.read()
    for length in LAST_RECORD_LENGTHS:
        stated = tail[-length:][:LENGTH_BYTES]
        byte_orders = int.from_bytes(stated, "little"), int.from_bytes(stated, "big")
        if length < len(tail) and length in byte_orders:
            return
    raise InputError("it is truncated, or not a frame file")


def _read_text(path: Path, time: float, half_width_s: float) -> tuple[Strain, str]:
    """Read GWOSC's text, plain or gzipped: a header of comments, and then a sample on each line."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig") as stream:
        header_lines = list(takewhile(_is_comment_or_blank, islice(stream, HEADER_LINES)))
        header = " ".join(header_lines)
        start, rate, size = _parse_header(header)
        span = _select_sample_range(start, rate, size, time, half_width_s)

        stream.seek(0)
        rows = (line for line in islice(stream, len(header_lines), None) if line.strip())
        # At the end, one more row is asked for, to notice a file that is longer than it says.
        stop = span.stop + 1 if span.stop == size else span.stop
        samples = np.loadtxt(islice(rows, span.start, stop))
    if samples.shape != (span.stop - span.start,):
        raise InputError(f"it is truncated or damaged: its header declares {size} values")
    return Strain(samples, start - time + span.start / rate, rate), header


def _is_comment_or_blank(line: str) -> bool:
    return not line.strip() or line.lstrip().startswith("#")


def _parse_header(header: str) -> tuple[float, int, int]:
    """Return the GPS start, the rate and the number of samples that GWOSC's header states."""
    sampling = re.search(r"(\d+) samples per second", header, re.IGNORECASE)
    time_match = re.search(r"starting GPS ([\d.]+) duration ([\d.]+)", header, re.IGNORECASE)
    if not (sampling and time_match):
        raise InputError("it lacks GWOSC's header lines, which give the rate and the start")
    rate = int(sampling[1])
    start, duration = map(float, time_match.groups())
    return start, rate, round(duration * rate)
