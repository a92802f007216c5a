"""Filtering and downsampling."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from support import simulated_strain

import ringspec as rs
from ringspec import event as events
from ringspec.config import Conditioning, resolve_settings
from ringspec.simulation import injections
from ringspec.strain.conditioning import Strain, apply_filters, condition_strain


def compute_peak_offset(observed):
    """Return the maximum-likelihood f and τ, as fractional offsets from 249 Hz and 4.1 ms."""

    def compute_loss(x):
        matrix, vector = observed.overlaps(
            np.array([[249 * (1 + x[0])]]), np.array([[4.1 * (1 + x[1])]])
        )
        return -vector[:, 0] @ np.linalg.solve(matrix[..., 0], vector[:, 0])

    options = {
        "xatol": 1e-5,
        "fatol": 1e-7,
        "initial_simplex": [[0.01, 0], [0, 0.01], [-0.01, -0.01]],
    }
    return np.abs(minimize(compute_loss, [0, 0], method="Nelder-Mead", options=options).x)


def make_filtered_ringdown(event, rate, lead, phase, offset):
    t = np.arange(-2 * rate, 2 * rate) / rate + offset / 4096
    h = (
        (t >= -lead * event.settings.t_m)
        * np.exp(-np.maximum(t, -0.1) / 4.1e-3)
        * np.cos(2 * np.pi * 249 * t + phase)
    )
    observed = event.at(14)
    samples = apply_filters(1e-21 * h, rate, event.settings.conditioning)[2 * 4096 :][
        : observed.samples.shape[1]
    ]
    first = observed.detectors[:1]
    return replace(
        observed, detectors=first, samples=samples[None], offsets=np.array([offset / 4096])
    )


@pytest.mark.parametrize("rate", [4096, 16384])
@pytest.mark.parametrize("lead", [3.5, 14])
def test_default_conditioning_is_unbiased(event, rate, lead):
    for phase in (0, 1, 2):
        for offset in (0, 0.35, 0.8):
            assert np.all(
                compute_peak_offset(make_filtered_ringdown(event, rate, lead, phase, offset))
                < [3e-4, 1e-3]
            )


def test_unraised_edges_bias_abrupt_signal_but_not_merger(analysis, raw_strain):
    event = events.build_event(
        resolve_settings(analysis.with_changes({"conditioning.raise_edges": False})), raw_strain
    )
    assert compute_peak_offset(make_filtered_ringdown(event, 4096, 3.5, 0, 0))[1] > 0.01
    signal, segment = rs.merger(71.5), event.at(14)
    reference = segment.replace_data(signal.samples(segment, 14 * event.settings.t_m))
    filtered = injections.add_signal(event, signal, noise=False).at(14)
    assert compute_peak_offset(filtered) == pytest.approx(compute_peak_offset(reference), abs=5e-4)


@pytest.mark.parametrize("method", ["unbiased", "pyring"])
def test_blockwise_filter_matches_single_pass(method):
    keys, samples = (
        Conditioning(method=method, rate=1024),
        simulated_strain.simulate_noise(0, 300, 2048),
    )
    blocks, single_pass = (
        condition_strain(Strain(samples, 0, 2048), keys).samples,
        apply_filters(samples, 2048, keys),
    )
    assert np.abs(blocks - single_pass)[1024:-1024].max() < 1e-9 * single_pass.std()
