"""The likelihood that is averaged over start times."""

import numpy as np
import pytest

import ringspec as rs
from ringspec.errors import InputError
from ringspec.inference.observed import combine_start_times


def test_start_time_average_matches_pooled_samples(one_mode_spectrum):
    """Against a histogram of the two start times' pooled samples."""
    rng = np.random.default_rng(0)
    f, tau = np.hstack(
        [one_mode_spectrum.at(t0).likelihood.draw(500_000, rng) for t0 in (14, 14.5)]
    )[..., 0]
    for convention, y, width in (("likelihood", tau, 0.2), ("paper", 1 / tau, 0.008)):
        for at_tau in (4.0, 5.2):
            centre = at_tau if convention == "likelihood" else 1 / at_tau
            fraction = np.mean((np.abs(f - 251) < 0.5) & (np.abs(y - centre) < width / 2))
            density = np.exp(
                combine_start_times(one_mode_spectrum, convention).log_density(
                    np.array([[251.0]]), np.array([[at_tau]])
                )
            )
            assert density == pytest.approx(fraction / width, rel=0.04)


def test_unidentified_or_unpredicted_modes_raise():
    with pytest.raises(InputError, match="identified"):
        combine_start_times(rs.load("two_modes"))
    with pytest.raises(InputError, match="does not predict the mode 221"):
        rs.infer("overtone")
