"""GW250114 with corrupted strain or inconsistent settings."""

import numpy as np
import pytest
from scipy import signal as filters
from support.gw250114 import GW250114_PEAK_GPS

import ringspec as rs

CAUSAL_BANDPASS = filters.butter(4, [35, 350], "bandpass", fs=4096, output="sos")
SOURCE_FRAME_MASS = [61.639, 62.697, 63.671]


def add_waveform(strain, wave):
    return strain + wave(strain.times.value - GW250114_PEAK_GPS)


def evaluate_glitch(t):
    return 4e-21 * np.exp(-np.minimum(((t - 0.05) / 0.015) ** 2, 99)) * np.cos(2 * np.pi * 60 * t)


CORRUPTIONS = {
    "causal band-pass": (
        lambda x: 0 * x + filters.sosfilt(CAUSAL_BANDPASS, x.value),
        "already filtered",
    ),
    "highpass": (lambda x: x.highpass(45), "already filtered"),
    "bandpass": (lambda x: x.bandpass(35, 350), "already filtered"),
    "lowpass": (lambda x: x.lowpass(600), "already filtered"),
    "constant": (lambda x: 0 * x + 1e-21, "constant"),
    "loud line": (
        lambda x: add_waveform(x, lambda t: 1e-15 * np.sin(2 * np.pi * 313.3 * t)),
        "line at 313|line at 314",
    ),
    "whitened": (lambda x: x.whiten(4, 2), "whitened or rescaled"),
    "rescaled": (lambda x: 1e21 * x, "whitened or rescaled"),
    "glitch": (lambda x: add_waveform(x, evaluate_glitch), "there is a glitch"),
}


@pytest.mark.parametrize("names", [["H1"], ["H1", "L1"]])
@pytest.mark.parametrize("kind", CORRUPTIONS)
def test_invalid_strain_raises(time_series, kind, names):
    corrupt, expected_message = CORRUPTIONS[kind]
    strain = {
        name: corrupt(time_series[name]) if name == "H1" else time_series[name] for name in names
    }
    for prepare in (
        lambda: rs.prepare("gw250114-hl", strain=strain),
        lambda: rs.prepare(strain, gps=1420878141.2),
    ):
        with pytest.raises(rs.InputError, match=f"H1: .*({expected_message})"):
            prepare()


@pytest.mark.parametrize("names", [["H1"], ["H1", "L1"]])
@pytest.mark.parametrize(
    ("keys", "expected_message"),
    [
        ({"peak_gps": GW250114_PEAK_GPS - 0.003}, r"peak_gps is -[23]\.\d ms"),
        ({"peak_gps": GW250114_PEAK_GPS + 0.0166}, "not a geocentre"),
        ({"peak_gps": GW250114_PEAK_GPS - 0.4}, "the time is wrong"),
        ({"remnant": {"mass_detector": 34}}, "mass_detector = 34"),
        ({"remnant": {"mass_detector_quantiles": SOURCE_FRAME_MASS}}, "frame"),
        (
            {"remnant": {"mass_detector_quantiles": SOURCE_FRAME_MASS, "mass_detector": 62.7}},
            "frame",
        ),
    ],
)
def test_settings_that_contradict_strain_raise(time_series, names, keys, expected_message):
    with pytest.raises(rs.InputError, match=expected_message):
        rs.scan("gw250114-hl", strain={name: time_series[name] for name in names}, **keys)
