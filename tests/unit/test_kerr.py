"""Kerr quasinormal frequencies."""

import pytest

from ringspec import kerr


def test_frequencies_are_in_hertz_and_milliseconds():
    """A 10 solar-mass Schwarzschild hole rings at 1.207 kHz for 0.554 ms."""
    assert kerr.compute_frequencies(10, 0) == pytest.approx((1207.4, 0.5537), rel=1e-4)
