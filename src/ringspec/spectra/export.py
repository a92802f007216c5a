"""A fit's posterior samples as a table, and as a file that other programs read."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import h5netcdf
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ringspec import kerr
from ringspec.errors import InputError
from ringspec.io.files import create_hdf5, write_text
from ringspec.units import MAX_SPIN, SOLAR_MASS_S, Array

if TYPE_CHECKING:
    from ringspec.spectra.fit import Fit
    from ringspec.spectra.spectrum import Spectrum

MAX_SAMPLE_COUNT = 10_000_000  # about a gigabyte of CSV
FILE_SUFFIXES = (".csv", ".nc")
CSV_FLOAT_FORMAT = "%.7g"
INFERENCE_LIBRARY = "ringspec"  # the value of ArviZ's attribute of that name


def build_sample_table(fit: "Fit", sample_count: int, seed: int = 0) -> pd.DataFrame:
    """Return `sample_count` draws from the fit's posterior, whose prior is flat in f and τ."""
    if not 1 <= sample_count <= MAX_SAMPLE_COUNT:
        raise InputError(f"sample_count must be from 1 to {MAX_SAMPLE_COUNT:,}, got {sample_count}")
    rng = np.random.default_rng(seed)
    f_hz, tau_ms = fit.likelihood.draw(sample_count, rng)
    order = rng.permutation(sample_count)  # the draws are stratified, and so come sorted
    f_hz = f_hz[order]
    tau_ms = tau_ms[order]
    samples = fit.samples.select(_find_nearest_samples(fit, f_hz, tau_ms))

    mode_count = f_hz.shape[1]
    if fit.has_exchangeable_modes:
        by_snr = np.argsort(-samples.mode_snr, axis=1)
        f_hz = np.take_along_axis(f_hz, by_snr, axis=1)
        tau_ms = np.take_along_axis(tau_ms, by_snr, axis=1)
        samples = samples.sort_by_snr()
    columns = {"f_hz": f_hz[:, 0], "tau_ms": tau_ms[:, 0]}
    columns["mass_detector"], columns["spin"] = _invert_kerr_mode(f_hz[:, 0], tau_ms[:, 0])
    if mode_count > 1:
        for mode in range(mode_count):
            columns[f"f_hz_{mode}"] = f_hz[:, mode]
            columns[f"tau_ms_{mode}"] = tau_ms[:, mode]
    if np.isfinite(samples.amplitude).all():
        columns |= dict(zip(_name_amplitudes(fit), samples.amplitude.T))
        columns["snr"] = samples.snr
    return pd.DataFrame(columns)


def _find_nearest_samples(fit: "Fit", f_hz: Array, tau_ms: Array) -> Array:
    """Return the index of the stored sample nearest to each point, in standardised ln f and ln τ.

    Its amplitudes are a draw from their posterior at about that point, which needs no strain.
    """
    mode_count = f_hz.shape[1]
    stored = np.log(
        np.hstack([fit.samples.f_hz[:, :mode_count], fit.samples.tau_ms[:, :mode_count]])
    )
    drawn = np.log(np.hstack([f_hz, tau_ms]))
    scales = np.maximum(stored.std(axis=0), np.finfo(float).eps)
    _, indices = KDTree(stored / scales).query(drawn / scales)
    return indices


def _invert_kerr_mode(f_hz: Array, tau_ms: Array) -> tuple[Array, Array]:
    """Return the detector-frame mass and the spin whose 220 mode this is; NaN if none has it."""
    spin = kerr.invert_quality_factor(kerr.to_quality_factor(f_hz, tau_ms), min_spin=-MAX_SPIN)
    spin = np.where(np.abs(spin) < MAX_SPIN, spin, np.nan)
    mass = kerr.compute_omega(spin).real / (2 * np.pi * f_hz * SOLAR_MASS_S)
    return mass, spin


def _name_amplitudes(fit: "Fit") -> Sequence[str]:
    """Return a column name for each of the fit's amplitudes."""
    if fit.kind == "merger":
        return ["peak_strain"]
    mode_count = fit.samples.amplitude.shape[1]
    if mode_count == 1 and not fit.kerr_modes:
        return ["amplitude"]
    return [f"amplitude_{mode}" for mode in fit.kerr_modes or range(mode_count)]


def export_samples(
    spectrum: "Spectrum", path: Path, sample_count: int, start_time: float | None = None
) -> None:
    """Write samples of the fit from `start_time`, or of the adopted one, as CSV or netCDF."""
    suffix = path.suffix.lower()
    if suffix not in FILE_SUFFIXES:
        raise InputError(f"samples are written as .csv or .nc, not {path.name}")
    if start_time is not None:
        spectrum = spectrum.adopting([start_time])
    if len(spectrum.adopted) != 1:
        times = ", ".join(f"{time:g}" for time in spectrum.start_times)
        raise InputError(f"no single start time is adopted: choose one of {times} (--time)")
    table = build_sample_table(spectrum.adopted[0], sample_count)
    if spectrum.modes[:1] not in ((), ("220",)):
        table = table.drop(columns=["mass_detector", "spin"])
    if suffix == ".csv":
        write_text(path, table.to_csv(index=False, float_format=CSV_FLOAT_FORMAT))
    else:
        _write_netcdf(table, path, spectrum.title)


def _write_netcdf(table: pd.DataFrame, path: Path, title: str) -> None:
    """Write the table in ArviZ's layout: a group "posterior", with one chain."""
    with create_hdf5(path, track_order=True) as hdf5_file, h5netcdf.File(hdf5_file, "w") as file:
        posterior = file.create_group("posterior")
        posterior.attrs["inference_library"] = INFERENCE_LIBRARY
        posterior.attrs["title"] = title
        posterior.dimensions = {"chain": 1, "draw": len(table)}
        posterior.create_variable("chain", ("chain",), data=np.arange(1))
        posterior.create_variable("draw", ("draw",), data=np.arange(len(table)))
        for name, values in table.items():
            posterior.create_variable(name, ("chain", "draw"), data=values.to_numpy()[None])
