"""The `gw250114-full` analysis on simulated files of the real size, with its peak memory.

Two detectors, 4096 s at 16 kHz, with a gap of NaNs and a glitch. It writes 1.1 GB to a temporary
directory. Any further arguments go to `ringspec reproduce`.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import h5py
import lal
import lalsimulation
import numpy as np
from timing import time_process

from ringspec import kerr
from ringspec.config import Analysis, load_analysis

START = 1420877824  # GPS
RATE = 16384  # Hz
DURATION_S = 4096
MASS_DETECTOR = 69.2
SPIN = 0.7
AMPLITUDE = 4e-21
POLARISATION_ANGLE = 0.7
QUALITY_MASK = 127  # every data-quality flag passes
INJECTION_MASK = 23  # no transient injection


def simulate_noise(seed: int) -> np.ndarray:
    """Return DURATION_S of Gaussian noise with LIGO's O4 design PSD."""
    size = DURATION_S * RATE
    psd = lal.CreateREAL8FrequencySeries("", 0, 0, 0.25, lal.DimensionlessUnit, 2 * RATE + 1)
    lalsimulation.SimNoisePSDaLIGO175MpcT1800545(psd, 9.0)
    psd_f_hz = psd.deltaF * np.arange(psd.data.length)
    psd_values = np.interp(np.fft.rfftfreq(size, 1 / RATE), psd_f_hz, psd.data.data)
    white = np.random.default_rng(seed).standard_normal(size)
    return np.fft.irfft(np.fft.rfft(white) * np.sqrt(psd_values * RATE / 2))


def simulate_ringdown(detector: str, times: np.ndarray, analysis: Analysis) -> np.ndarray:
    """Return a face-on Kerr 220 mode's strain at `times`, in seconds from the peak at H1."""
    gps = lal.LIGOTimeGPS(analysis.peak_gps)
    sites = lal.cached_detector_by_prefix
    sky = analysis.ra, analysis.dec
    delay = lal.ArrivalTimeDiff(sites[detector].location, sites["H1"].location, *sky, gps)
    sidereal_time = lal.GreenwichMeanSiderealTime(gps)
    plus, cross = lal.ComputeDetAMResponse(
        sites[detector].response, *sky, POLARISATION_ANGLE, sidereal_time
    )
    f_hz, tau_ms = kerr.compute_frequencies(MASS_DETECTOR, SPIN)
    elapsed = np.maximum(times - delay, 0)
    phase = 2 * np.pi * f_hz * elapsed + 1.0
    envelope = AMPLITUDE * (elapsed > 0) * np.exp(-1e3 * elapsed / tau_ms)
    return envelope * (plus * np.cos(phase) + cross * np.sin(phase))


def write_gwosc(path: Path, samples: np.ndarray, detector: str) -> None:
    """Write one detector's strain in GWOSC's HDF5 layout."""
    with h5py.File(path, "w") as file:
        file["meta/Detector"], file["meta/GPSstart"] = detector, START
        file["meta/Duration"], file["strain/GWOSCmeta"] = len(samples) // RATE, "GWOSC-R1_STRAIN"
        data = file.create_dataset("strain/Strain", data=samples, chunks=True)
        data.attrs.update(
            Xstart=START, Xspacing=1 / RATE, Xunits="second", Yunits="", Npoints=len(samples)
        )
        file["quality/simple/DQmask"] = np.broadcast_to(QUALITY_MASK, len(samples) // RATE)
        file["quality/injections/Injmask"] = np.broadcast_to(INJECTION_MASK, len(samples) // RATE)


def write_files(directory: Path) -> None:
    """Write the analysis's strain files and IMR samples to a new directory."""
    analysis = load_analysis("gw250114-full")
    directory.mkdir()
    for seed, (name, path) in enumerate(analysis.detectors.items()):
        samples = simulate_noise(seed)
        signal_indices = np.arange(310 * RATE, 320 * RATE)
        times = START - analysis.peak_gps + signal_indices / RATE
        samples[signal_indices] += simulate_ringdown(name, times, analysis)
        samples[2000 * RATE : 2100 * RATE] = np.nan
        samples[400 * RATE] += 1e-16
        write_gwosc(directory / Path(path).name, samples, name)
    mass, spin = np.random.default_rng(0).normal([MASS_DETECTOR, SPIN], [0.5, 0.007], (40_000, 2)).T
    table = np.rec.fromarrays(
        [mass, mass / 1.0856, spin], names="final_mass,final_mass_source,final_spin"
    )
    with h5py.File(directory / Path(analysis.remnant.samples).name, "w") as file:
        file[f"{analysis.remnant.label}/posterior_samples"] = table


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        with ProcessPoolExecutor(1) as pool:  # so that its memory is not counted
            pool.submit(write_files, Path(scratch) / "GW250114").result()
        command = [sys.executable, "-m", "ringspec", "reproduce", "gw250114-full", "--out", scratch]
        command += ['--set=skip_checks=["merger", "glitch"]']  # the signal is a bare ringdown
        time, memory, printed = time_process([*command, *sys.argv[1:]], {"RINGSPEC_DATA": scratch})
        truth = kerr.compute_frequencies(MASS_DETECTOR, SPIN)
        print(printed + "The data were simulated: f = {:.1f} Hz, τ = {:.2f} ms.".format(*truth))
        print((Path(scratch) / "table3_second_mode.md").read_text().split("\n", 2)[2])
        print(f"{time:.0f} s, and {memory:.0f} MB in the largest process")
