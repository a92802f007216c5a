"""A Kerr fit's added modes: their significance, and their deviations from Kerr's."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ringspec import kerr
from ringspec.spectra.likelihoods import MixtureLikelihood
from ringspec.stats.box import Box
from ringspec.units import Array

MIN_DETECTION_SIGMA = 2  # below this, an amplitude is quoted as an upper limit
# The prior ranges of an added mode's 1 + δf and 1 + δτ. They keep a higher mode's f above the
# 220's and an overtone's τ below the 220's, so that no deviation turns it into that mode.
QUADRUPOLE_SHIFT_BOX = Box(f_hz=(0.5, 1.6), tau_ms=(0.5, 2.0))
HIGHER_MODE_SHIFT_BOX = Box(f_hz=(0.7, 1.6), tau_ms=(0.5, 2.0))
EDGE_MARGIN = 0.02  # of a shift's range; nearer to its ends, the fitted density is unreliable


@dataclass(frozen=True)
class AddedMode:
    """The evidence for one added mode, at one start time.

    Attributes:
        log_bayes: ln B of the fit against the same fit without this mode.
        sigma: The significance of a non-zero amplitude.
        amplitude_upper90: The amplitude below which 90% of the posterior lies.
        ratio_upper90: The same for its ratio to the 220's amplitude.
        max_ratio: The prior's bound on that ratio, at the start time.
    """

    log_bayes: float
    sigma: float
    amplitude_upper90: float
    ratio_upper90: float
    max_ratio: float


def get_shift_box(mode: str) -> Box:
    """Return the prior range of an added mode's 1 + δf (as `f_hz`) and 1 + δτ (as `tau_ms`)."""
    return QUADRUPOLE_SHIFT_BOX if mode.startswith("2") else HIGHER_MODE_SHIFT_BOX


def get_reliable_shift_box(mode: str) -> Box:
    """Return the part of `get_shift_box` in which a fitted density is reliable."""
    return get_shift_box(mode).expand(-EDGE_MARGIN)


@dataclass(frozen=True, eq=False)
class FreeModesLikelihood:
    """A Kerr fit's likelihood as a function of the 220's and of added modes' own f and τ.

    It is exact for one added mode. With more, the most significant has its joint likelihood with
    the 220, and each other multiplies that by its ratio to no deviation. That neglects any
    correlation between two modes' deviations at a fixed 220.

    Attributes:
        joints: For each added mode, the likelihood of the 220's f and τ, and its 1 + δf and 1 + δτ.
        main_mode: The most significant of them.
    """

    joints: Mapping[str, MixtureLikelihood]
    main_mode: str

    @property
    def modes(self) -> tuple[str, ...]:
        """The modes on the last axis of f and τ."""
        return ("220", *self.joints)

    @property
    def support(self) -> Box:
        """The range of the 220's f and τ outside which the likelihood is negligible."""
        return self.joints[self.main_mode].support

    def log_density(self, f_hz: Array, tau_ms: Array) -> Array:
        """Return ln L. A shift beyond its prior range has the likelihood of the range's end."""
        is_valid = np.isfinite(f_hz).all(axis=-1) & self.support.contains(
            f_hz[..., 0], tau_ms[..., 0]
        )
        f_hz = f_hz[is_valid]
        tau_ms = tau_ms[is_valid]
        kerr_f_hz, kerr_tau_ms = kerr.compute_tied_modes(f_hz[:, 0], tau_ms[:, 0], self.modes)
        total = np.zeros(len(f_hz))
        for column, (mode, joint) in enumerate(self.joints.items(), start=1):
            box = get_reliable_shift_box(mode)
            f_ratios = np.clip(f_hz[:, column] / kerr_f_hz[:, column], *box.f_hz)
            tau_ratios = np.clip(tau_ms[:, column] / kerr_tau_ms[:, column], *box.tau_ms)
            f_values = np.column_stack([f_hz[:, 0], f_ratios])
            tau_values = np.column_stack([tau_ms[:, 0], tau_ratios])
            total += joint.log_density(f_values, tau_values)
            if mode != self.main_mode:
                f_values[:, 1] = 1
                tau_values[:, 1] = 1
                total -= joint.log_density(f_values, tau_values)
        values = np.full(is_valid.shape, -np.inf)
        values[is_valid] = total
        return values

    def draw(self, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return f and τ near the peak, of shape (size, modes). Only `main_mode` deviates."""
        f_values, tau_values = self.joints[self.main_mode].draw(size, rng)
        f_hz, tau_ms = kerr.compute_tied_modes(f_values[:, 0], tau_values[:, 0], self.modes)
        column = self.modes.index(self.main_mode)
        f_hz[:, column] *= f_values[:, 1]
        tau_ms[:, column] *= tau_values[:, 1]
        return f_hz, tau_ms
