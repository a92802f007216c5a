"""A spectrum's adopted start times."""

from dataclasses import replace

import pytest

import ringspec as rs
from ringspec.testing.raw_event import LIGO


@pytest.mark.parametrize("keys", [{"kerr_modes": []}, {"kerr_modes": ["221"]}])
def test_ringdown_only_model_adopts_no_default_start_time(keys):
    spectrum = rs.scan(rs.inject(rs.merger(), LIGO, snr=50, start_times=[0, 6, 14], **keys))
    assert not any(row["adopted"] for row in spectrum.rows())
    with pytest.raises(rs.InputError, match="adopted_times"):
        rs.infer(spectrum)
    assert rs.infer(replace(spectrum, allow_bias=True), times=14).start_times == [14]
