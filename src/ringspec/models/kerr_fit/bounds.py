"""The bound on each added mode's amplitude, as a ratio to the 220's."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri

from ringspec import kerr

# At the peak. An overtone's is about twice the largest that fits to numerical mergers find (Giesler
# et al., arXiv:1903.08284). Any other mode is only assumed to be quieter than the 220.
OVERTONE_MAX_RATIOS = {"221": 10.0, "222": 25.0, "331": 5.0}
DEFAULT_MAX_RATIO = 0.9
TYPICAL_SPIN = 0.7  # damping rates change by under a quarter between spins of 0 and 0.9
PEAK_ERROR_SIGMAS = float(ndtri(0.95))


def compute_max_ratios(
    modes: Sequence[str], given: Mapping[Any, float], t0: float, peak_error: float
) -> dict[str, float]:
    """Return each mode's bound at the start time `t0`, from its `given` or default one at the peak.

    An overtone decays faster than the 220, so its bound falls with time. The time since the peak
    is taken at its 5% point, for the standard error `peak_error`. Both times are in t_M.
    """
    elapsed = max(t0 - PEAK_ERROR_SIGMAS * peak_error, 0)
    max_ratios = {}
    for mode in modes:
        max_ratio = given.get(mode, OVERTONE_MAX_RATIOS.get(mode, DEFAULT_MAX_RATIO))
        if mode in OVERTONE_MAX_RATIOS:
            omega_difference = kerr.compute_omega(TYPICAL_SPIN, mode) - kerr.compute_omega(
                TYPICAL_SPIN
            )
            max_ratio *= np.exp(omega_difference.imag * elapsed)
        max_ratios[mode] = float(max_ratio)
    return max_ratios
