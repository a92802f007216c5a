"""Detectors' design noise curves: LAL's by name, or a user's table."""

from pathlib import Path

import lal
import lalsimulation
import numpy as np

from ringspec.config import Conditioning
from ringspec.errors import InputError, prefix_errors, suggest_name
from ringspec.io.files import translate_read_errors
from ringspec.io.table_reader import find_column, read_columns
from ringspec.strain.psd import PSD
from ringspec.units import Array, Interval

CURVES = {
    "O4": "aLIGO175MpcT1800545",
    "O5": "aLIGOAPlusDesignSensitivityT1800042",
    "A+": "aLIGOAPlusDesignSensitivityT1800042",
    "Virgo": "AdVO4T1800545",
    "Einstein Telescope": "EinsteinTelescopeP1600143",
    "ET": "EinsteinTelescopeP1600143",
    "Cosmic Explorer": "CosmicExplorerP1600143",
    "CE": "CosmicExplorerP1600143",
}
LAL_PREFIX = "SimNoisePSD"
# LAL's functions with that prefix that are not curves, as they need a file or a design's details.
NOT_CURVES = {"", "FromFile", "MirrorTherm", "Quantum", "Seismic", "Shot", "SuspTherm"}
LAL_LOW_HZ = 5  # the lowest that conditioning.low_hz may be
MIN_NAME_SIMILARITY = 0.3  # LAL's names are long, so a suggestion may be a loose one

FREQUENCY_COLUMNS = ("f_hz", "frequency", "f")
VALUE_COLUMNS = ("asd", "psd")
MIN_ASD = 1e-33  # an ASD is near 1e-23 /√Hz and a PSD near 1e-46 /Hz, so this separates them
LOW_CUTOFF_FACTOR = 1.2  # a PSD is held constant from this factor below the band, as it diverges
LOW_CUTOFFS_HZ = (20, 10, 5)  # the band-pass filter's lower corners that a forecast chooses among
MAX_CUTOFF_ASD_RATIO = 30  # over the curve's minimum; a signal there adds a thousandth of the SNR²
CUTOFF_SEARCH_MAX_HZ = 1024  # above every curve's minimum


def load_design_psd(curve: str | Path, settings: Conditioning) -> PSD:
    """Return a curve, given by its name or its file, on the frequencies of this conditioning."""
    f_hz = np.linspace(0, settings.rate / 2, round(settings.segment * settings.rate / 2) + 1)
    lowest_hz = settings.trusted_hz[0] / LOW_CUTOFF_FACTOR
    if Path(curve).is_file():
        nodes, psd = _read_psd_file(Path(curve))
    else:
        nodes = f_hz[f_hz >= lowest_hz]
        psd = _evaluate_lal_psd(str(curve), f_hz)[f_hz >= lowest_hz]
    with prefix_errors(curve):
        _validate_band_coverage(nodes, psd, settings.trusted_hz)
    is_valid = (nodes > 0) & (psd > 0)
    log_f = np.log(np.maximum(f_hz, lowest_hz))
    return PSD(
        np.exp(np.interp(log_f, np.log(nodes[is_valid]), np.log(psd[is_valid]))), settings.rate
    )


def select_low_cutoff(curve: str | Path) -> float:
    """Return the lowest of LOW_CUTOFFS_HZ down to which this curve's noise stays moderate."""
    if Path(curve).is_file():
        f_hz, psd = _read_psd_file(Path(curve))
    else:
        f_hz = np.arange(CUTOFF_SEARCH_MAX_HZ, dtype=float)
        psd = _evaluate_lal_psd(str(curve), f_hz)
    max_psd = MAX_CUTOFF_ASD_RATIO**2 * np.min(psd, where=psd > 0, initial=np.inf)
    cutoff_hz = LOW_CUTOFFS_HZ[0]
    for candidate_hz in LOW_CUTOFFS_HZ[1:]:
        if not 0 < np.interp(candidate_hz, f_hz, psd, left=0) < max_psd:
            break
        cutoff_hz = candidate_hz
    return cutoff_hz


def list_lal_curves() -> list[str]:
    """Return the names of LAL's curves, without their prefix."""
    functions = [name for name in dir(lalsimulation) if name.startswith(LAL_PREFIX)]
    names = [name.removeprefix(LAL_PREFIX) for name in functions if not name.endswith("Ptr")]
    return [name for name in names if name not in NOT_CURVES]


def _evaluate_lal_psd(curve: str, f_hz: Array) -> Array:
    """Return the PSD of a named curve at these frequencies, which are evenly spaced from 0."""
    name = CURVES.get(curve, curve.removeprefix(LAL_PREFIX))
    if name not in list_lal_curves():
        suggestion = suggest_name(name, [*CURVES, *list_lal_curves()], MIN_NAME_SIMILARITY)
        raise InputError(f"{curve} is neither a file nor a noise curve{suggestion}")
    series = lal.CreateREAL8FrequencySeries("", 0, 0, f_hz[1], lal.DimensionlessUnit, len(f_hz))
    formula = getattr(lalsimulation, f"{LAL_PREFIX}{name}Ptr", None)
    if formula:
        lalsimulation.SimNoisePSD(series, LAL_LOW_HZ, formula)
    else:  # it is one of LAL's tables
        getattr(lalsimulation, f"{LAL_PREFIX}{name}")(series, LAL_LOW_HZ)
    return series.data.data


def _read_psd_file(path: Path) -> tuple[Array, Array]:
    """Return the frequencies and the PSD in a table of frequency and ASD or PSD."""
    with translate_read_errors(path):
        columns = read_columns(path, FREQUENCY_COLUMNS + VALUE_COLUMNS, unnamed=2)
    column_names = list(columns)
    f_hz = columns[find_column(columns, FREQUENCY_COLUMNS) or column_names[0]]
    values = np.maximum(columns[find_column(columns, VALUE_COLUMNS) or column_names[1]], 0)
    positive = values[values > 0]
    is_asd = len(positive) > 0 and np.median(positive) > MIN_ASD
    return f_hz, values**2 if is_asd else values


def _validate_band_coverage(f_hz: Array, psd: Array, band_hz: Interval) -> None:
    """Raise an InputError unless the curve can be interpolated all across the band."""
    low, high = band_hz
    if np.any(np.diff(f_hz) <= 0) or not np.any((f_hz > 0) & (f_hz <= low)) or f_hz[-1] < high:
        raise InputError(
            f"frequencies must be strictly increasing, and cover {low:.0f} to {high:.0f} Hz; "
            f"got {f_hz[0]:.0f} to {f_hz[-1]:.0f} Hz"
        )
    first = np.flatnonzero(f_hz <= low)[-1]
    last = np.flatnonzero(f_hz >= high)[0]
    needed = slice(first, last + 1)
    zeros_hz = f_hz[needed][psd[needed] <= 0]
    if len(zeros_hz):
        raise InputError(
            f"its noise is zero or negative between {zeros_hz[0]:.0f} and {zeros_hz[-1]:.0f} Hz, "
            f"and must be positive from {low:.0f} to {high:.0f} Hz: narrow the band or, if a PSD "
            "underflowed in single precision (float32), save it in double precision or as an ASD"
        )
