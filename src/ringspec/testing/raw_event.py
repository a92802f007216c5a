"""Unconditioned strain of Gaussian noise, with injected mergers and glitches."""

from collections.abc import Callable, Mapping

import numpy as np
from gwpy.timeseries import TimeSeries

import ringspec as rs
from ringspec.config import InferredSettings, parse_analysis, resolve_settings
from ringspec.event import Event
from ringspec.likelihood.network import build_network
from ringspec.simulation.design_psds import load_design_psd
from ringspec.simulation.waveforms import Merger
from ringspec.units import SOLAR_MASS_S, Array

START = 1_400_000_000  # GPS
PEAK = START + 16.25  # at the first detector
DURATION_S = 32
RATE = 4096  # Hz
TIMES = START - PEAK + np.arange(DURATION_S * RATE) / RATE  # seconds from PEAK
LIGO = {"H1": "O4", "L1": "O4"}
NOMINAL_MASS = 70  # solar masses; it completes the settings, and does not affect the strain
SNR_LOW_HZ = 22  # the lower limit of the SNR integral
MAX_COMPONENT_SPIN = 0.8


class RawEvent:
    """Gaussian noise in a network of detectors, to which a merger and glitches can be added."""

    def __init__(
        self, curves: Mapping[str, str], rng: np.random.Generator, ra: float = 1, dec: float = 0
    ) -> None:
        """Draw the noise. `curves` names each detector's design PSD; angles are in radians."""
        keys = {"name": "Raw", "peak_gps": PEAK, "ra": ra, "dec": dec}
        keys["strain"] = dict.fromkeys(curves, "")
        settings = resolve_settings(parse_analysis(keys), InferredSettings(RATE, NOMINAL_MASS))
        psds = {
            name: load_design_psd(curve, settings.conditioning) for name, curve in curves.items()
        }
        self.detectors = {each.name: each for each in build_network(settings, psds)}
        self.samples = {name: psds[name].draw(len(TIMES), rng) for name in curves}

    def add_merger(self, signal: Merger, snr: float) -> "RawEvent":
        """Add a merger that peaks at PEAK, with this network SNR for the whole signal."""
        waves = {name: signal.strain(x, TIMES - x.delay) for name, x in self.detectors.items()}
        return self._add_with_snr(waves, snr)

    def add_glitch(
        self, name: str, shape: Callable[[Array], Array], snr: float, time: float = 0
    ) -> "RawEvent":
        """Add a glitch to one detector, this many seconds after PEAK."""
        return self._add_with_snr({name: shape(TIMES - time)}, snr)

    def _add_with_snr(self, waves: Mapping[str, Array], snr: float) -> "RawEvent":
        f_hz = np.fft.rfftfreq(len(TIMES), 1 / RATE)
        snr_squared = 0
        for name, wave in waves.items():
            noise = self.detectors[name].noise_psd
            psd = np.interp(f_hz, noise.frequencies, noise.psd)
            density = np.abs(np.fft.rfft(wave) / RATE) ** 2 / psd
            snr_squared += 4 / DURATION_S * density[f_hz > SNR_LOW_HZ].sum()
        for name, wave in waves.items():
            self.samples[name] += snr / np.sqrt(snr_squared) * wave
        return self

    def prepare(self, **keys: object) -> Event:
        """Return `rs.prepare` of this strain."""
        strain = {
            name: TimeSeries(x, t0=START, sample_rate=RATE) for name, x in self.samples.items()
        }
        return rs.prepare(strain, **keys)


def build_remnant_keys(signal: Merger, frame_error: float = 1) -> dict[str, object]:
    """Return the `remnant` keys of the true mass and spin, ±0.1%, the mass times `frame_error`."""
    spread = np.array([0.999, 1, 1.001])
    return {
        "mass_detector_quantiles": spread * signal.mass_detector * frame_error,
        "spin_quantiles": signal.spin + (spread - 1) * abs(signal.spin),
        "correlation": 0,
    }


def draw_merger(
    rng: np.random.Generator,
    family: str,
    masses: tuple[float, float],
    max_ratio: float,
    options: Mapping[str, float] | None = None,
) -> tuple[Merger, dict[str, float]]:
    """Return a merger of any orientation, and its parameters.

    The total mass and the mass ratio are uniform in their logarithms. Spins have any direction and
    magnitudes up to 0.8; an aligned-spin family keeps only their z components.
    """
    mass = np.exp(rng.uniform(*np.log(masses)))
    ratio = np.exp(rng.uniform(0, np.log(max_ratio)))
    spins = rng.standard_normal((2, 3))
    spins *= rng.uniform(0, MAX_COMPONENT_SPIN, (2, 1)) / np.linalg.norm(
        spins, axis=1, keepdims=True
    )
    inclination = np.arccos(rng.uniform(-1, 1))
    signal = rs.merger(
        mass,
        ratio,
        (spins if family == "IMRPhenomTPHM" else spins[:, 2]).tolist(),
        inclination,
        phase=rng.uniform(0, 2 * np.pi),
        psi=rng.uniform(0, np.pi),
        approximant=family,
        options=options,
        low_hz=min(18, 0.007 / mass / SOLAR_MASS_S),
    )
    return signal, {"total_mass": mass, "mass_ratio": ratio, "inclination": inclination}
