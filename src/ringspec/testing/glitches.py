"""Glitch waveforms: functions of the time in seconds from the glitch, of arbitrary amplitude."""

from collections.abc import Callable

import numpy as np

from ringspec.testing.raw_event import TIMES
from ringspec.units import Array

GLITCH_KINDS = ("sine-Gaussian", "blip", "Gaussian pulse", "knock", "burst of noise")


def _evaluate_gaussian(x: Array) -> Array:
    return np.exp(-np.minimum(x**2 / 2, 200))


def make_sine_gaussian(f_hz: float, quality: float, phase: float = 0) -> Callable[[Array], Array]:
    """Return a sinusoid under a Gaussian envelope of standard deviation `quality` / (2π f)."""
    omega = 2 * np.pi * f_hz
    return lambda t: _evaluate_gaussian(omega * t / quality) * np.cos(omega * t + phase)


def make_blip(f_hz: float, width: float = 0.6, phase: float = 0) -> Callable[[Array], Array]:
    """Return a pulse whose Fourier amplitude is Gaussian in ln f, with σ = `width`."""

    def evaluate(t: Array) -> Array:
        f = np.fft.rfftfreq(len(t), t[1] - t[0])[1:]
        transform = _evaluate_gaussian(np.log(f / f_hz) / width) * np.exp(
            1j * (phase + 2 * np.pi * f * t[0])
        )
        return np.fft.irfft(np.append(0, transform))

    return evaluate


def draw_glitch(rng: np.random.Generator, kind: str) -> Callable[[Array], Array]:
    """Return a glitch of one of GLITCH_KINDS, at a frequency from 40 to 300 Hz."""
    f_hz = np.exp(rng.uniform(*np.log([40, 300])))
    omega = 2 * np.pi * f_hz
    phase = rng.uniform(0, 2 * np.pi)
    quality = np.exp(rng.uniform(*np.log([2, 15])))
    if kind == "sine-Gaussian":
        return make_sine_gaussian(f_hz, quality, phase)
    if kind == "blip":
        return make_blip(f_hz, rng.uniform(0.3, 0.9), phase)
    if kind == "Gaussian pulse":
        return lambda t: _evaluate_gaussian(omega * t)
    if kind == "knock":  # a damped sinusoid with an abrupt onset
        return lambda t: np.exp(-omega * np.abs(t) / (2 * quality)) * np.sin(omega * t) * (t > 0)
    white = np.fft.rfft(rng.standard_normal(len(TIMES)))
    in_band = np.fft.irfft(white * np.abs(np.fft.rfft(make_blip(f_hz, 0.4)(TIMES))))
    return lambda t: in_band * _evaluate_gaussian(omega * t / quality)
