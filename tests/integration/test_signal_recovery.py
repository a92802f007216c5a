"""Recovery of ringdowns that are simulated independently of the library."""

import numpy as np
import pytest
from gwpy.timeseries import TimeSeries
from support import simulated_strain
from support.simulated_strain import write_analysis

import ringspec as rs
from ringspec import kerr
from ringspec.config import load_analysis
from ringspec.testing.raw_event import PEAK, START


@pytest.mark.parametrize("snr", [15, 100])
@pytest.mark.parametrize(
    ("mass", "cos_iota"), [(20, 1), (20, -0.4), (68, -1), (68, 0), (150, 0.6), (300, -0.8)]
)
def test_ringdown_is_recovered_with_default_settings(tmp_path, snr, mass, cos_iota):
    names = ["H1", "L1", "V1"]
    analysis = load_analysis(write_analysis(tmp_path, dict.fromkeys(names, "none"), mass))
    times = START - PEAK + np.arange(32 * 4096) / 4096
    noises = {name: simulated_strain.simulate_noise([mass, snr, k]) for k, name in enumerate(names)}
    waves = {
        name: simulated_strain.simulate_ringdown(name, times, mass, cos_iota) for name in names
    }

    def prepare_scaled(scale):
        strain = {n: TimeSeries(noises[n] + scale * waves[n], t0=START, dt=1 / 4096) for n in names}
        return rs.prepare(analysis, strain=strain)

    noise_only = prepare_scaled(0)
    observed = noise_only.at(10)
    starts = [
        np.searchsorted(times, 10 * noise_only.settings.t_m + d.delay) for d in noise_only.detectors
    ]
    unit_snr = observed.norm(
        [waves[name][start : start + 2457] for name, start in zip(names, starts)]
    )
    fit = rs.scan(prepare_scaled(snr / unit_snr), start_times=[10]).fits[0]
    assert fit.problem is None
    for density, truth in zip((fit.f_hz, fit.tau_ms), kerr.compute_frequencies(mass, 0.7)):
        assert 0.001 < density.cdf(truth) < 0.999
    assert fit.snr == pytest.approx(snr, abs=3.3)
