"""Start times at which ringdown-only models are biased."""

from dataclasses import replace

import pytest
from support.data_files import require_strain

import ringspec as rs


@pytest.mark.parametrize("kerr_modes", [[], ["221"]])
def test_biased_start_time_gives_no_verdict(kerr_modes):
    analysis = require_strain("gw250114")
    spectrum = rs.scan(analysis, kerr_modes=kerr_modes, start_times=[3])
    result = rs.deviation(spectrum)
    assert result.delta_f is None and "typically biased" in str(result.left_out)
    assert rs.infer(spectrum).constraint == "no event can test the theory"
    allowed = rs.deviation(replace(spectrum, allow_bias=True))
    assert allowed.delta_f is not None and "typically biased" in repr(allowed)
    assert rs.deviation(rs.scan(analysis, kerr_modes=kerr_modes, start_times=[20])).delta_f
