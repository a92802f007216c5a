"""A campaign's injections: in one to three detectors, and in real or Gaussian noise.

The peak's time and the mass get random errors about as large as the peak finder's.
"""

from dataclasses import replace
from functools import cache

import numpy as np

import ringspec as rs
from ringspec.event import Event
from ringspec.simulation.waveforms import Merger
from ringspec.units import SOLAR_MASS_S

PEAK_ERROR = 1.7  # in t_M
MASS_ERROR = 0.05
SAMPLE_COUNT = 100  # posterior samples; only the diagnostics use them
CURVES = {"H1": "O4", "L1": "O4", "V1": "Virgo"}
# Real noise in one, two and three detectors: an analysis, and any keys that it needs.
REAL_NOISE = (("gw250114-h1", {}), ("gw250114-hl", {}), ("gw190521", {"ra": 0.16, "dec": -1.14}))


@cache
def load_real_noise(detector_count: int) -> Event:
    """Return an event whose off-source strain is the noise of so many detectors."""
    name, keys = REAL_NOISE[detector_count - 1]
    return rs.prepare(name, **keys)


def inject_with_errors(
    signal: Merger, snr: float, case: int, rng: np.random.Generator, **keys: object
) -> Event:
    """Put the merger into the network and the kind of noise that `case` picks."""
    detector_count = 1 + case % 3
    noise = (
        load_real_noise(detector_count)
        if has_real_noise(case)
        else dict(list(CURVES.items())[:detector_count])
    )
    time_error = rng.normal(0, PEAK_ERROR) * signal.mass_detector * SOLAR_MASS_S
    event = rs.inject(
        replace(signal, times=signal.times + time_error),
        noise,
        snr=snr,
        seed=int(rng.integers(10**6)),
        ra=rng.uniform(0, 2 * np.pi),
        dec=np.arcsin(rng.uniform(-1, 1)),
        **keys,
    )
    mass = signal.mass_detector * rng.lognormal(0, MASS_ERROR)
    return replace(event, settings=replace(event.settings, mass_detector=mass))


def has_real_noise(case: int) -> bool:
    """Return whether this case is in real noise, as two of every seven are."""
    return case % 7 < 2
