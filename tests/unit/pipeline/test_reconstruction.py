"""`rs.reconstruct`."""

import numpy as np
import pytest

import ringspec as rs
from ringspec.testing.raw_event import LIGO


@pytest.fixture(scope="module")
def noisy_event():
    return rs.inject(rs.merger(100), LIGO, snr=40, seed=3, start_times=[-15])


def test_residual_is_white_noise_and_band_holds_signal(noisy_event):
    series = rs.reconstruct(noisy_event, duration_t_m=400)["L1"]
    noise_free = rs.inject(rs.merger(100), LIGO, snr=40, start_times=[-15])
    signal = rs.reconstruct(noise_free, duration_t_m=400)["L1"].data.value
    assert series.data.value.std() > 2
    # The fit's PSD is raised over the top fifth of the band, whose noise is thereby removed.
    assert series.residual.value.std() == pytest.approx(np.sqrt(0.8), abs=0.06)
    is_inside = (series.low.value <= signal) & (signal <= series.high.value)
    assert is_inside[:150].mean() > 0.7
    expected_start = noisy_event.settings.time + noisy_event.delays["L1"]
    expected_start -= 15 * noisy_event.settings.t_m
    assert series.data.t0.value == pytest.approx(
        expected_start, abs=1.01 * series.data.dt.value, rel=0
    )


def test_saved_fit_gives_same_band(noisy_event, tmp_path):
    spectrum = rs.scan(noisy_event)
    spectrum.save(tmp_path / "spectrum.h5")
    fresh = rs.reconstruct(noisy_event, spectrum.fits[0])["H1"]
    saved = rs.reconstruct(noisy_event, rs.load(tmp_path / "spectrum.h5").fits[0])["H1"]
    assert np.array_equal(fresh.high.value, saved.high.value)
