"""`Event.with_changes` applies a change to the data too, or raises."""

from dataclasses import replace

import numpy as np
import pytest

import ringspec as rs
from ringspec.simulation import injections
from ringspec.simulation.waveforms import Ringdown


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ({"strain": {"L1": "other.txt"}}, "strain"),
        ({"strain.H1": "other.txt"}, "strain"),
        ({"channels.H1": "H1:OTHER"}, "channels"),
        ({"conditioning.noise_span": 24}, "noise_span"),
    ],
)
def test_changing_the_input_strain_raises(event, changes, key):
    with pytest.raises(rs.InputError, match=f"{key} to prepare"):
        event.with_changes(changes)


def test_reordering_detectors_raises(event):
    reordered = dict(reversed(event.settings.detectors.items()))
    with pytest.raises(rs.InputError, match="strain to prepare"):
        event.with_changes({"strain": reordered})


def test_changing_peak_gps_equals_preparing_with_it(event, analysis):
    changes = {"peak_gps": analysis.peak_gps + 1e-3}
    changed = event.with_changes(changes)
    expected = rs.prepare(analysis.with_changes(changes))
    assert np.array_equal(changed.at(14).samples, expected.at(14).samples)
    assert not np.array_equal(changed.at(14).samples, event.at(14).samples)
    assert changed.peak.arrival("H1")[0] == pytest.approx(expected.peak.arrival("H1")[0], abs=1e-4)


def test_warnings_are_preserved(event):
    assert replace(event, warnings=("A glitch.",)).with_changes({}).warnings == ("A glitch.",)


def test_synthetic_events_cannot_be_changed_or_reused_as_noise(event):
    signal = rs.merger()
    synthetic_events = [
        rs.inject(signal, event, snr=30, seed=0),
        rs.inject(signal, {"H1": "O4"}, snr=30, seed=0),
        injections.shift_off_source(event, 4),
        injections.add_signal(event, Ringdown(250, 4, 1e-21)),
    ]
    for synthetic in synthetic_events:
        with pytest.raises(rs.InputError, match="pass the keys to inject"):
            synthetic.with_changes({"conditioning.duration": 0.2})
        with pytest.raises(rs.InputError, match="event from prepare"):
            rs.inject(signal, synthetic)
