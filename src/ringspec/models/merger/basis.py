"""The merger model's waveforms at one time scale, and their noise-weighted inner products.

Every waveform's phase follows f, but only the mean waveform's decay follows τ. So the products of
the principal components are computed once for each f. Each complex waveform e is held as two real
ones, Re e and −Im e, side by side: multiplied by a complex coefficient's two parts, they give the
signal.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ringspec.likelihood.spline_reduction import ReducedSegment
from ringspec.models.merger.prior import REFERENCE, MergerPrior, compute_ramp
from ringspec.units import Array


@dataclass(frozen=True, eq=False)
class Overlaps:
    """One detector's inner products, for F values of f with T values of τ each.

    With P real principal components, and two real parts of the mean waveform:

    Attributes:
        pca_gram: The components' with each other, of shape (F, P, P).
        pca_data: The components' with the data, of shape (F, P).
        cross: The mean waveform's with the components, of shape (F, T, 2, P).
        mean_gram: The mean waveform's with itself, of shape (F, T, 2, 2).
        mean_data: The mean waveform's with the data, of shape (F, T, 2).
    """

    pca_gram: Array
    pca_data: Array
    cross: Array
    mean_gram: Array
    mean_data: Array

    def __getitem__(self, rows: Array) -> "Overlaps":
        return Overlaps(*(products[rows] for products in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Basis:
    """The prior's waveforms at each detector's knots, for one time scale `t_m`, in seconds."""

    prior: MergerPrior
    segments: Sequence[ReducedSegment]
    t_m: float

    @cached_property
    def _times(self) -> Array:
        """The knots' times after the peak in units of `t_m`, of shape (detectors, knots)."""
        return np.array([segment.knots for segment in self.segments]) / self.t_m

    @cached_property
    def _conjugate_mean(self) -> Array:
        """The mean waveform's conjugate at the knots, before f and τ modulate it."""
        return self.prior.evaluate_mean_waveform(self._times).conj()

    @cached_property
    def _conjugate_components(self) -> Array:
        """The same for the principal components, which are on the last axis."""
        return self.prior.evaluate_pca_basis(self._times).conj()

    @cached_property
    def _ramps(self) -> Array:
        """How long the ringdown has acted at each detector's knots.

        This counts from the start time, so that the amplitude there hardly depends on f and τ.
        """
        return compute_ramp(self._times) - compute_ramp(self._times[:, 0].mean())

    def compute_waveforms(self, f_hz: Array, tau_ms: Array, basis_size: int) -> list[Array]:
        """Return each detector's real waveforms, of shape (F, knots, P + 2 T).

        `f_hz` has the shape (F,), and `tau_ms` either (F, T) or (1, T). The first P = 2 (
        `basis_size` − 1) columns are the principal components. The mean waveform at each τ follows.
        """
        phase_rates = 2 * np.pi * f_hz * self.t_m - REFERENCE.imag
        decay_rates = -1e3 * self.t_m / tau_ms - REFERENCE.real
        pca_count = basis_size - 1
        waveforms = []
        for index, ramps in enumerate(self._ramps):
            rotations = np.exp(-1j * np.outer(phase_rates, ramps))[..., None]
            decays = np.exp(ramps[:, None] * decay_rates[:, None])
            columns = np.empty((len(f_hz), len(ramps), pca_count + tau_ms.shape[1]), complex)
            if pca_count:
                components = self._conjugate_components[index, :, :pca_count]
                np.multiply(rotations, components, out=columns[..., :pca_count])
            rotated_mean = rotations * self._conjugate_mean[index, :, None]
            np.multiply(rotated_mean, decays, out=columns[..., pca_count:])
            waveforms.append(columns.view(float))
        return waveforms

    def compute_overlaps(self, f_hz: Array, tau_ms: Array, basis_size: int) -> list[Overlaps]:
        """Return each detector's inner products, for the arguments of `compute_waveforms`."""
        width = 2 * (basis_size - 1)
        by_tau = (len(f_hz), tau_ms.shape[1], 2)
        overlaps = []
        for segment, waves in zip(self.segments, self.compute_waveforms(f_hz, tau_ms, basis_size)):
            weighted = waves.mT @ segment.gram
            with_components = weighted @ waves[..., :width]
            with_data = segment.data @ waves
            weighted_mean = weighted[:, width:].reshape(*by_tau, -1)
            mean = waves[..., width:].reshape(len(f_hz), -1, *by_tau[1:]).swapaxes(1, 2)
            overlaps.append(
                Overlaps(
                    pca_gram=with_components[:, :width],
                    pca_data=with_data[:, :width],
                    cross=with_components[:, width:].reshape(*by_tau, width),
                    mean_gram=weighted_mean @ mean,
                    mean_data=with_data[:, width:].reshape(by_tau),
                )
            )
        return overlaps
