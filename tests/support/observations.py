"""Simulated data segments for tests of the likelihood."""

from dataclasses import replace

import numpy as np

from ringspec.config import resolve_settings
from ringspec.simulation import injections
from ringspec.simulation.waveforms import Ringdown
from ringspec.stats.box import Box

BOX = Box((100, 500), (0.5, 20))
AMPLITUDES = (-23, -19)  # the range of log10 of the amplitude


def make_zero_observation(analysis, curves, **keys):
    """Return an observation of zeros under these PSDs, each segment starting on a sample."""
    keys |= {
        "strain": dict.fromkeys(curves, ""),
        "conditioning.duration": keys.pop("duration", 0.1),
    }
    resolved = resolve_settings(analysis.with_changes(keys))
    noise = injections.simulate_gaussian_noise(resolved, curves, np.random.default_rng(0)).at(0)
    return replace(noise, samples=0 * noise.samples, offsets=0 * noise.offsets)


def inject_ringdown(zero_observation, snr, *mode, seed=None):
    rng = None if seed is None else np.random.default_rng(seed)
    return zero_observation.replace_data(
        Ringdown(*mode).with_snr(snr, zero_observation).samples(zero_observation), rng
    )
