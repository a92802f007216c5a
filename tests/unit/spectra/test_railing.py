"""Detection of prior railing in posterior samples."""

import numpy as np
import pytest
from scipy.stats import truncnorm

from ringspec.spectra import posteriors
from ringspec.spectra.railing import find_railing_bounds
from ringspec.stats.box import Box

PRIOR = Box((100, 500), (0.5, 20))
CHAIN_COUNT = 300


def draw_chain(seed, size, lowest=-np.inf):
    """Draw a log-normal τ, and a Gaussian f truncated below at `lowest` standard deviations."""
    rng = np.random.default_rng(seed)
    f_hz = 250 + 5 * truncnorm.rvs(lowest, np.inf, size=size, random_state=rng)
    return f_hz, rng.lognormal(np.log(4), 0.2, size)


def find_railing(f_hz, tau_ms):
    span = Box((f_hz.min(), f_hz.max()), (tau_ms.min(), tau_ms.max()))
    return find_railing_bounds(f_hz, tau_ms, span)


@pytest.mark.parametrize("size", [100, 200, 500, 2000])
@pytest.mark.parametrize("repeats", [1, 5])
def test_untruncated_chain_is_accepted(size, repeats):
    """At a false-alarm rate of 0.001, three or more detections have probability 0.4%."""
    chains = (np.repeat(draw_chain(seed, size), repeats, axis=1) for seed in range(CHAIN_COUNT))
    assert sum(any(find_railing(*each).values()) for each in chains) < 3


@pytest.mark.parametrize(("size", "lowest"), [(200, 0), (500, -0.5), (2000, -1)])
def test_truncated_chain_is_detected(size, lowest):
    detected = [
        len(find_railing(*draw_chain(seed, size, lowest))["f_hz"]) == 1
        for seed in range(CHAIN_COUNT)
    ]
    assert np.mean(detected) > 0.95


def test_uniform_tau_rails_at_upper_bound():
    f_hz, _ = draw_chain(0, 500)
    tau_ms = np.random.default_rng(1).uniform(*PRIOR.tau_ms, 500)
    assert 20 in find_railing_bounds(f_hz, tau_ms, PRIOR)["tau_ms"]


def test_known_prior_bounds_replace_sample_range():
    f_hz, tau_ms = draw_chain(0, 1000, lowest=0)
    samples = posteriors.make_samples(f_hz[:, None], tau_ms[:, None])
    assert posteriors.from_samples(samples, [PRIOR]).problem is None
    narrow = Box((250, 500), PRIOR.tau_ms)
    for boxes in ([narrow], None):
        problem = posteriors.from_samples(samples, boxes).problem
        assert problem == "f_hz piles up against the end of its range at 250"
