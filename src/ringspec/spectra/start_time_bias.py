"""The bias of a fit that ignores the merger, from its start time and its SNR.

benchmarks/start_times.py measures it on simulated mergers.
"""

import json
from functools import cache

import numpy as np

from ringspec import kerr
from ringspec.io.files import DATA
from ringspec.spectra.fit import Fit
from ringspec.units import Array

TABLE_PATH = DATA / "validation" / "start_time_bias.json"
# The radius of the 90% region of f and τ, in standard deviations. A larger bias would exclude
# general relativity even with no noise, so such a fit gives no verdict.
MAX_BIAS = float(np.sqrt(-2 * np.log(0.1)))
MIN_REPORTED_BIAS = 1.0  # as large as the noise's own effect


@cache
def _load_table() -> tuple[Array, Array]:
    """Return start times in t_M, and the SNR of a 1σ bias by overtone count and start time."""
    stored = json.loads(TABLE_PATH.read_text())
    return np.array(stored["start_times"]), np.array(stored["snr_at_one_sigma"])


def estimate_bias(fit: Fit, modes: tuple[str, ...]) -> float:
    """Return the median bias of such a fit of a merger, in standard deviations of f and τ.

    `modes` name its free sinusoids. The bias is 0 for the merger model, infinite before the peak,
    and NaN for another code's samples, whose SNR is unknown.
    """
    if fit.kind not in ("free", "kerr"):
        return 0.0
    start_times, snrs_at_one_sigma = _load_table()
    overtone_count = len(set(kerr.OVERTONES) & {*modes, *fit.kerr_modes})
    bias_per_snr = np.interp(fit.t0, start_times, 1 / snrs_at_one_sigma[overtone_count], np.inf)
    return float(fit.snr * bias_per_snr)


def describe_bias(fit: Fit, bias: float) -> str:
    """Return a clause that states the `bias` of this fit, and how to avoid it."""
    return (
        f"its model ignores the merger, and from {fit.t0:g} t_M at an SNR of {fit.snr:.0f} is "
        f"typically biased by {bias:.1f}σ (limit {MAX_BIAS:.1f}σ), which the merger model is not"
    )
