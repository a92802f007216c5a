"""Scans of real strain, against values that were computed independently."""

import pytest
from support.assertions import assert_fit_close

import ringspec as rs
from ringspec import event as events
from ringspec.config import resolve_settings


@pytest.mark.parametrize(
    ("t0", "keys", "f_hz", "tau_ms", "log_bayes", "snr"),
    [
        (10.5, {}, [241.1, 247.6, 253.7], [4.22, 4.92, 5.74], 207.6, 21.0),
        (14, {}, [243.7, 251.0, 258.0], [3.72, 4.64, 5.79], 99.7, 14.9),
        (
            14,
            {"conditioning.method": "pyring"},
            [240.5, 247.4, 253.8],
            [3.67, 4.47, 5.45],
            128.8,
            16.7,
        ),
    ],
)
def test_gw250114_matches_reference_values(
    analysis, raw_strain, t0, keys, f_hz, tau_ms, log_bayes, snr
):
    fit = rs.scan(
        events.build_event(resolve_settings(analysis.with_changes(keys)), raw_strain),
        start_times=[t0],
    ).fits[0]
    assert_fit_close(fit, f_hz, tau_ms, log_bayes, (0.15, 0.02, 0.1))
    assert fit.snr == pytest.approx(snr, abs=0.15)


def test_gw250114_with_pyring_conditioning_matches_reference_values(hanford_analysis):
    fit = rs.scan(
        rs.prepare(hanford_analysis.with_changes({"conditioning.method": "pyring"})),
        start_times=[14],
    ).fits[0]
    tolerances = 0.15, 0.02, 0.05
    assert_fit_close(fit, [235.2, 245.1, 254.2], [3.20, 4.22, 5.55], 64.61, tolerances)
