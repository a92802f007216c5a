"""What a network of detectors saw from one start time, and its overlaps with damped sinusoids.

Detector I sees h = Re[(a R_I + a' R̄_I) e^{st}], where s = 2πif − 1/τ, R_I = F₊ + iF× at ψ = 0,
and t counts from the arrival of the start time. Circular polarisation, pyRing's, has a' = 0.
With no sky position the polarisation is "free": each detector has its own complex amplitude.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ringspec.likelihood.toeplitz import ToeplitzCovariance, evaluate_power_series
from ringspec.strain.psd import PSD
from ringspec.units import Array


@dataclass(frozen=True, eq=False)
class Detector:
    """One detector: how it sees the source, and its noise."""

    name: str
    response: complex  # F₊ + iF× at ψ = 0
    delay: float  # seconds after the first detector
    noise_psd: PSD
    size: int  # samples analysed

    @cached_property
    def covariance(self) -> ToeplitzCovariance:
        """The noise's covariance over the analysed samples."""
        return ToeplitzCovariance(self.noise_psd.autocovariance[: self.size])


def compute_exponent(f_hz: Array, tau_ms: Array) -> Array:
    """Return s = 2πif − 1/τ, per second."""
    return 2j * np.pi * f_hz - 1e3 / tau_ms


@dataclass(frozen=True, eq=False)
class Observation:
    """Each detector's strain from one start time."""

    detectors: tuple[Detector, ...]
    samples: Array  # (detectors, N)
    offsets: Array  # seconds from the start time's arrival to each detector's first sample
    polarisation: str  # "circular", "elliptical" or "free"

    @property
    def rate(self) -> float:
        """The samples in a second."""
        return self.detectors[0].noise_psd.rate

    @property
    def dimension(self) -> int:
        """How many real amplitudes each mode has."""
        return self.patterns.shape[1]

    @cached_property
    def patterns(self) -> Array:
        """The complex amplitude that each detector (rows) sees for each of a mode's real ones."""
        responses = np.array([[detector.response] for detector in self.detectors])
        of_complex_amplitudes = {
            "circular": responses,
            "elliptical": np.hstack([responses, responses.conj()]),
            "free": np.eye(len(responses)),
        }
        return np.kron(of_complex_amplitudes[self.polarisation], [1, 1j])

    @property
    def times(self) -> Array:
        """The seconds from the start time's arrival, for each detector's samples."""
        return self.offsets[:, None] + np.arange(self.samples.shape[1]) / self.rate

    def replace_data(self, samples: Array, rng: np.random.Generator | None = None) -> "Observation":
        """Return it with `samples` in place of the data. Given `rng`, Gaussian noise is added."""
        if rng is not None:
            noise = [detector.noise_psd.draw(detector.size, rng) for detector in self.detectors]
            samples = samples + np.array(noise)
        return replace(self, samples=samples)

    def norm(self, samples: Array) -> float:
        """Return √(h | h), the network's optimal SNR for `samples`."""
        squares = [h @ detector.covariance.solve(h) for detector, h in zip(self.detectors, samples)]
        return float(np.sqrt(sum(squares)))

    @cached_property
    def _series(self) -> list[Array]:
        """For each detector, the coefficients of toeplitz.py's A and B, and of C⁻¹d, as rows."""
        series = []
        for detector, samples in zip(self.detectors, self.samples):
            weighted = np.append(detector.covariance.solve(samples), 0)
            series.append(np.vstack([detector.covariance.generators, weighted]))
        return series

    def overlaps(self, f_hz: Array, tau_ms: Array) -> tuple[Array, Array]:
        """Return M and b of ln L = b·a − a·M·a / 2, for arguments of shape (points, modes).

        With D = modes × dimension, their shapes are (D, D, points) and (D, points). A real signal
        obeys Re x Re y = Re(x y + x ȳ) / 2. So each pair of modes needs two complex overlaps in
        each detector: with the second mode as it is, and with its conjugate.
        """
        s = np.ascontiguousarray(compute_exponent(f_hz, tau_ms).T)
        modes, points = s.shape
        log_z = s / self.rate  # a mode is the geometric sequence of z
        z = np.exp(log_z)
        plain_sum = 1 / (1 - z[:, None] * z)
        conjugate_sum = 1 / (1 - z[:, None] * z.conj())

        vector = np.zeros((modes, self.dimension, points))
        # M is a sum of terms, each a weight for every pair of amplitudes times an overlap for
        # every pair of modes. They are collected, so that one matrix product adds them all.
        weights = []
        overlaps = []
        for pattern, series, offset in zip(self.patterns, self._series, self.offsets):
            a, b, data = evaluate_power_series(series, log_z) * np.exp(s * offset)
            vector += (pattern[:, None] * data[:, None]).real
            plain = (a[:, None] * a - b[:, None] * b) * plain_sum
            conjugate = (a[:, None] * a.conj() - b[:, None] * b.conj()) * conjugate_sum
            for other_pattern, overlap in ((pattern, plain), (pattern.conj(), conjugate)):
                weight = np.outer(pattern, other_pattern).ravel() / 2
                weights += [weight.real, -weight.imag]  # the real part of weight × overlap
                overlaps += [overlap.real, overlap.imag]
        matrix = np.transpose(weights) @ np.stack(overlaps, axis=2)

        matrix = matrix.reshape(modes, modes, self.dimension, self.dimension, points)
        matrix = matrix.swapaxes(1, 2)  # each mode's amplitudes then lie together
        size = modes * self.dimension
        return matrix.reshape(size, size, points), vector.reshape(size, points)

    def waveforms(self, f_hz: Array, tau_ms: Array, amplitudes: Array) -> Array:
        """Return the strain (points, detectors, N) for amplitudes (points, modes, dimension)."""
        waves = np.exp(compute_exponent(f_hz, tau_ms)[..., None, None] * self.times)
        return np.einsum("nmi,nmit->nit", amplitudes @ self.patterns.T, waves).real

    def log_likelihood(self, f_hz: Array, tau_ms: Array, amplitudes: Array) -> Array:
        """Return ln L − ln L_noise, for amplitudes of shape (points, modes, dimension)."""
        matrix, vector = self.overlaps(f_hz, tau_ms)
        a = amplitudes.reshape(len(amplitudes), -1)
        return np.einsum("ni,in->n", a, vector) - np.einsum("ni,ijn,nj->n", a, matrix, a) / 2
