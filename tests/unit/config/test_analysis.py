"""Validation of an analysis's keys."""

import pytest
from support.simulated_strain import write_analysis

import ringspec as rs


@pytest.mark.parametrize(
    ("keys", "expected_message"),
    [
        ({"delays_ms": {"LI": -2.4}}, "delays_ms needs L1"),
        ({"delays_ms": {"H1": 2.4, "L1": 0}}, "after H1"),
        ({"delays_ms": {"l1": -2.4}, "channels": {"LI": "x"}}, "channels"),
    ],
)
def test_invalid_detector_key_raises(tmp_path, keys, expected_message):
    analysis_path = write_analysis(tmp_path, {"H1": "h.hdf5", "L1": "l.hdf5"})
    with pytest.raises(rs.InputError, match=expected_message):
        rs.prepare(analysis_path, ra=None, dec=None, **keys)
