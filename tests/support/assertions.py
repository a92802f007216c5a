"""Assertions that several test files use."""

import pytest


def assert_fit_close(fit, f_hz, tau_ms, log_bayes, tolerances):
    """Compare the quantiles of f and τ, and ln B, within three absolute tolerances."""
    assert fit.f_hz.quantile() == pytest.approx(f_hz, abs=tolerances[0])
    assert fit.tau_ms.quantile() == pytest.approx(tau_ms, abs=tolerances[1])
    assert fit.log_bayes == pytest.approx(log_bayes, abs=tolerances[2])
