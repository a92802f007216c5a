"""The likelihood of a coupling beyond the depth to which the spectrum is known."""

from dataclasses import dataclass

import numpy as np

from ringspec.theories.theory import Theory
from ringspec.units import Array

MIN_KNOWN_DROP = 1.0  # in ln L; the slope at the peak's flank is always taken as known
MIN_DISTANCE = 1e-12
NO_BLACK_HOLE_DISTANCE = 1.0  # where a branch has no mode; a factor of e is past any valid shift


@dataclass(frozen=True, eq=False)
class Tails:
    """The couplings between which ln L is known, and its extrapolation outside them.

    Attributes:
        theory: It turns a coupling into a shift of the mode, in which distances are measured.
        mode: The lmn of that mode.
        spin: A typical spin, at which the shift is evaluated.
        peak: The coupling at which ln L is highest.
        ends: The lowest and highest coupling at which ln L is within `drop` of that.
        drop: How far below its peak ln L is known.
    """

    theory: Theory
    mode: str
    spin: float
    peak: float
    ends: Array
    drop: float

    @classmethod
    def from_curve(
        cls, theory: Theory, mode: str, spin: float, couplings: Array, values: Array, drop: float
    ) -> "Tails":
        """Return the tails of the curve that has the ln L `values` at `couplings`."""
        drop = max(drop, MIN_KNOWN_DROP)
        known = np.flatnonzero(values >= values.max() - drop)
        ends = couplings[np.clip([known[0] - 1, known[-1] + 1], 0, len(couplings) - 1)]
        return cls(theory, mode, spin, couplings[values.argmax()], ends, drop)

    def _compute_distance(self, couplings: Array) -> Array:
        """Return the change in (ln f, ln τ) from the peak, as a length averaged over branches."""
        all_couplings = np.append(self.peak, couplings)
        omega = self.theory.by_branch(all_couplings[None], np.full((1, 1), self.spin), self.mode)
        logs = np.log(omega.real) + 1j * np.log(-omega.imag)
        distances = np.abs(logs[:, 1:] - logs[:, :1])
        distances = np.nan_to_num(distances, nan=NO_BLACK_HOLE_DISTANCE)
        return np.maximum(distances.mean(axis=0), MIN_DISTANCE)

    def extrapolate_drop(self, couplings: Array, power: int) -> Array:
        """Return how far ln L lies below its peak, at `couplings` outside `ends`.

        The drop grows as this `power` of the distance. 2 is exact for a Gaussian spectrum, and 1 is
        a lower bound for any whose logarithm is concave.
        """
        low_distance, high_distance = self._compute_distance(self.ends)
        end_distances = np.where(couplings < self.peak, low_distance, high_distance)
        ratios = np.maximum(self._compute_distance(couplings) / end_distances, 1)
        return self.drop * ratios**power
