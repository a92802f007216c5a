"""The range of one mode's frequency and damping time."""

from dataclasses import dataclass

import numpy as np

from ringspec.units import Array, Interval


@dataclass(frozen=True)
class Box:
    """A range of frequency and damping time for one mode."""

    f_hz: Interval
    tau_ms: Interval

    @property
    def area(self) -> float:
        """The width in f times the width in τ, in Hz ms."""
        return float(np.ptp(self.f_hz) * np.ptp(self.tau_ms))

    def contains(self, f_hz: Array, tau_ms: Array) -> Array:
        """Return whether each pair of f and τ lies in the box or on its edge."""
        f_low, f_high = self.f_hz
        tau_low, tau_high = self.tau_ms
        return (f_hz >= f_low) & (f_hz <= f_high) & (tau_ms >= tau_low) & (tau_ms <= tau_high)

    def expand(self, fraction: float) -> "Box":
        """Return the box grown on each side by this fraction of its width, in f and in ln τ."""
        padding = fraction * np.array([-1, 1])
        f_hz = self.f_hz + np.ptp(self.f_hz) * padding
        log_tau = np.log(self.tau_ms)
        log_tau = log_tau + np.ptp(log_tau) * padding
        return Box(tuple(f_hz), tuple(np.exp(log_tau)))

    def intersect(self, limits: "Box") -> "Box":
        """Return the part of the box that lies inside `limits`."""
        f_hz = np.clip(self.f_hz, *limits.f_hz)
        tau_ms = np.clip(self.tau_ms, *limits.tau_ms)
        return Box(tuple(f_hz), tuple(tau_ms))
