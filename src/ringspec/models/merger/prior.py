"""The merger model's prior: a small table, learned from simulations by tools/learn_prior.py.

Time is u = t / t_m, from the peak. The merger's own time scale t_m is that in which its ringdown
would, in general relativity, have the angular frequency `REFERENCE.imag`. One detector sees

    h(t) = Re a exp[i Im(Δ) ramp(u)] {z_0 e_0(u) exp[Re(Δ) ramp(u)] + Σ_k z_k e_k(u)},

with Δ = s t_m − REFERENCE, and k from 1.

e_0 is the mean waveform. The other e_k are the principal components of all else: overtones, higher
modes, precession, and an error in the peak's time. The exponentials modulate them after the peak,
so that e_0 ends in a ringdown with s = 2πif − 1/τ. The complex coefficients z have a Gaussian
mixture as their prior, and a is the amplitude. docs/method.md gives the reasons.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.interpolate import BSpline, make_interp_spline

from ringspec.io.files import DATA
from ringspec.units import Array

TABLE = DATA / "theory" / "merger_prior.npz"
# The 220 mode's s t_M, with s = 2πif − 1/τ, for a typical remnant, whose spin is 0.69.
REFERENCE = -0.0812 + 0.528j
# The values of u at which the waveforms are stored. Beyond them, only the 220 mode is left.
TIMES = np.arange(-30, 110.5, 1.0)
# A merger's frequency settles on its ringdown's about this long after the peak, over this width.
ONSET = 6.0
ONSET_WIDTH = 3.0
# The prior was learned with random errors of these sizes, in the peak's time and in ln t_m.
PEAK_JITTER = 1.7
SCALE_JITTER = 0.04
SPLINE_DEGREE = 5


@dataclass(frozen=True, eq=False)
class MergerPrior:
    """The table. Each complex coefficient is stored as two real numbers, side by side.

    Attributes:
        mean_waveform: e_0 at `TIMES`, divided by exp(`REFERENCE` u).
        pca_basis: The principal components at `TIMES`, one to a column.
        weights: The prior probability of each mixture component, from the narrowest to the widest.
        means: Each component's mean of z.
        shared: Each component's covariance of z in one detector, which a network's mean has too.
        own: Each component's covariance of the difference between two detectors' z, over √2.
        delay: For each component, how z changes when the peak comes later by one t_m.
    """

    mean_waveform: Array
    pca_basis: Array
    weights: Array
    means: Array
    shared: Array
    own: Array
    delay: Array

    @cached_property
    def _mean_spline(self) -> BSpline:
        return make_interp_spline(TIMES, self.mean_waveform, k=SPLINE_DEGREE)

    @cached_property
    def _pca_spline(self) -> BSpline:
        return make_interp_spline(TIMES, self.pca_basis, k=SPLINE_DEGREE)

    def evaluate_mean_waveform(self, u: Array) -> Array:
        """Return e_0 at the times `u`. After the table's end, it is a damped sinusoid."""
        return self._mean_spline(np.clip(u, TIMES[0], TIMES[-1])) * np.exp(REFERENCE * u)

    def evaluate_pca_basis(self, u: Array) -> Array:
        """Return e_1, e_2 and so on at the times `u`, on a last axis. Outside the table, 0."""
        clipped = np.clip(u, TIMES[0], TIMES[-1])
        return self._pca_spline(clipped) * (u == clipped)[..., None]

    def evaluate_basis(self, u: Array) -> Array:
        """Return e_0, e_1 and so on at the times `u`, one to a column."""
        return np.column_stack([self.evaluate_mean_waveform(u), self.evaluate_pca_basis(u)])


def compute_ramp(u: Array, onset: float = ONSET, width: float = ONSET_WIDTH) -> Array:
    """Return how long a changed ringdown has acted: 0 before `onset`, and u − `onset` after."""
    return width * np.logaddexp(0, (u - onset) / width)


@cache
def load_prior() -> MergerPrior:
    """Return the shipped prior. It stores each covariance as its Cholesky factor."""
    with np.load(TABLE) as file:
        arrays = {name: file[name].astype(np.result_type(file[name], float)) for name in file}
    for name in ("shared", "own"):
        arrays[name] = arrays[name] @ arrays[name].mT
    return MergerPrior(**arrays)
