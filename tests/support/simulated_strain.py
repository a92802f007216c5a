"""Simulated detector data, made without the package's own signal or noise code."""

import h5py
import lal
import lalsimulation
import numpy as np

from ringspec import kerr
from ringspec.testing.raw_event import PEAK, START

RA, DEC = 1.2, 0.5  # radians


def simulate_noise(seed, duration=32, rate=4096):
    size = duration * rate
    psd = lal.CreateREAL8FrequencySeries("", 0, 0, 0.25, lal.DimensionlessUnit, 2 * rate + 1)
    lalsimulation.SimNoisePSDaLIGO175MpcT1800545(psd, 9.0)
    interpolated_psd = np.interp(
        np.fft.rfftfreq(size, 1 / rate), 0.25 * np.arange(2 * rate + 1), psd.data.data
    )
    white = np.random.default_rng(seed).standard_normal(size)
    return np.fft.irfft(np.fft.rfft(white) * np.sqrt(interpolated_psd * rate / 2))


def simulate_ringdown(
    detector, times, mass=68.0, cos_iota=0.5, amplitude=1e-20, peak=PEAK, sky=(RA, DEC)
):
    """A Kerr 220 mode of spin 0.7 from the peak on. `times` count from the peak at H1."""
    gps, sites = lal.LIGOTimeGPS(peak), lal.cached_detector_by_prefix
    delay, hanford_delay = (
        lal.TimeDelayFromEarthCenter(sites[d].location, *sky, gps) for d in (detector, "H1")
    )
    plus, cross = lal.ComputeDetAMResponse(
        sites[detector].response, *sky, 0.7, lal.GreenwichMeanSiderealTime(gps)
    )
    f_hz, tau_ms = kerr.compute_frequencies(mass, 0.7)
    elapsed = np.maximum(times - (delay - hanford_delay), 0)
    phase = 2 * np.pi * f_hz * elapsed + 1.0
    wave = plus * (1 + cos_iota**2) / 2 * np.cos(phase) + cross * cos_iota * np.sin(phase)
    return amplitude * (elapsed > 0) * np.exp(-1e3 * elapsed / tau_ms) * wave


def simulate_strain(detector, seed=0, duration=32, rate=4096, start=START, **signal):
    times = start - PEAK + np.arange(duration * rate) / rate
    return simulate_noise([seed, ord(detector[0])], duration, rate) + simulate_ringdown(
        detector, times, **signal
    )


def write_gwosc(path, samples, detector, rate=4096, start=START, quality=127, injections=23):
    """Write the samples in the layout of GWOSC's HDF5 files."""
    with h5py.File(path, "w") as file:
        file["meta/Detector"], file["meta/GPSstart"] = detector, start
        file["meta/Duration"], file["strain/GWOSCmeta"] = len(samples) // rate, "GWOSC-R1_STRAIN"
        data = file.create_dataset("strain/Strain", data=samples, chunks=True)
        data.attrs.update(
            Xstart=start, Xspacing=1 / rate, Xunits="second", Yunits="", Npoints=len(samples)
        )
        file["quality/simple/DQmask"] = np.broadcast_to(quality, len(samples) // rate)
        file["quality/injections/Injmask"] = np.broadcast_to(injections, len(samples) // rate)
    return path


RINGDOWN_ONLY_KEYS = 'skip_checks = ["merger", "glitch"]\nkerr_modes = []'


def write_analysis(directory, files, mass=68.0, end="", name="event.toml", top=RINGDOWN_ONLY_KEYS):
    """Write an analysis with a fixed peak time and sky position; `top` and `end` add TOML."""
    listed = "\n".join(f'{detector} = "{file}"' for detector, file in files.items())
    (directory / name).write_text(
        f'name = "Simulated"\npeak_gps = {PEAK}\nra = {RA}\ndec = {DEC}\n'
        f"start_times = [10, 12]\n{top}\n"
        f"[strain]\n{listed}\n[remnant]\nmass_detector = {mass}\nredshift = 0.1\n{end}\n"
    )
    return directory / name
