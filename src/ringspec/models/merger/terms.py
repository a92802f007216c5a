"""One term of the merger model: the Gaussian integral for one time scale and mixture component.

Detector I sees Re Σ_k x_Ik e_k, where e_0 is the mean waveform and the other e_k are the principal
components. The coefficients are x_I = a_I z_I, with a_I the detector's complex amplitude. In each
mixture component, z_I has a Gaussian prior of mean μ.

That product is the one step that is not exact. Writing x_I = a_I μ + â_I (z_I − μ), where â_I is
the fitted amplitude, drops only the product of two small residuals, and makes x Gaussian.
docs/method.md derives each formula.

Each complex unknown is held as two real ones. They are in this order: each detector's coefficients
of the principal components, then each a_I, then each x_I0. Only the last block depends on τ. So the
rest is factorised once for each f, and τ enters through a small Schur complement.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack
from scipy.special import gammaln

from ringspec.models.merger.basis import Basis, Overlaps
from ringspec.models.merger.prior import PEAK_JITTER, MergerPrior
from ringspec.units import Array, Interval

ABOVE_ANY_SNR_SQUARED = 1e30


@dataclass(frozen=True, eq=False)
class MixtureComponent:
    """One Gaussian of the prior on z, for a whole network of detectors.

    Attributes:
        log_weight: The logarithm of its prior probability.
        mean: μ, which is the same for each detector, as complex numbers.
        precision: The inverse of the covariance of all the detectors' z, one after another.
        log_determinant: The logarithm of that covariance's determinant.
    """

    log_weight: float
    mean: Array
    precision: Array
    log_determinant: float

    @classmethod
    def from_prior(
        cls, prior: MergerPrior, index: int, basis_size: int, detector_count: int, peak_error: float
    ) -> "MixtureComponent":
        """Return the prior's component `index`, for this many waveforms and detectors.

        The covariance of z_I and z_J is `shared` + (δ_IJ − 1 / `detector_count`) × `own`. So the
        network's mean and the detectors' differences are independent, and are inverted separately.
        The prior already allows for an error in the peak's time. If `peak_error`, in t_M, is
        larger, the excess is added as a random delay in each detector.
        """
        kept = slice(2 * basis_size)
        delay = prior.delay[index, kept]
        timing = max(peak_error**2 - PEAK_JITTER**2, 0) * np.outer(delay, delay)
        of_mean = detector_count * prior.shared[index, kept, kept] + timing
        of_differences = prior.own[index, kept, kept] + timing
        covariances = np.array([of_mean, of_differences])

        averaging = np.full((detector_count, detector_count), 1 / detector_count)
        projectors = np.array([averaging, np.eye(detector_count) - averaging])
        blocks = np.tensordot(projectors, np.linalg.inv(covariances), (0, 0))
        log_determinants = np.linalg.slogdet(covariances).logabsdet
        return cls(
            log_weight=np.log(prior.weights[index]),
            mean=prior.means[index, kept].view(complex),
            precision=blocks.swapaxes(1, 2).reshape(2 * basis_size * detector_count, -1),
            log_determinant=log_determinants @ [1, detector_count - 1],
        )

    @cached_property
    def unit_precision(self) -> Array:
        """The precision of a term's unknowns, if each â is 1 and the prior on a is flat.

        It follows from z − μ = (x − a μ) / â.
        """
        width = 2 * len(self.mean)
        detector_count = len(self.precision) // width
        # Each detector's two rows are μ and iμ, which are how a μ changes with Re a and with Im a.
        means = np.kron(np.eye(detector_count), np.outer([1, 1j], self.mean).view(float))
        cross = -means @ self.precision
        joint = np.block([[self.precision, cross.T], [cross, -cross @ means.T]])

        by_detector = np.arange(len(self.precision)).reshape(detector_count, width)
        amplitudes = np.arange(len(self.precision), len(joint))
        order = np.concatenate([by_detector[:, 2:].ravel(), amplitudes, by_detector[:, :2].ravel()])
        return joint[order][:, order]


class _Factors(NamedTuple):
    """The blocks of the Cholesky factor of Λ + G, bordered by b, for F values of f and T of τ.

    Λ is the prior's precision, G the waveforms' Gram matrix, and b their products with the data.
    With N unknowns that do not depend on τ, and M that do:

    Attributes:
        leading: The lower factor of the first N unknowns, of shape (F, N, N).
        leading_data: Its inverse times their b, of shape (F, N).
        coupling: The factor's rows of the last M unknowns, of shape (F, T, M, N).
        trailing: The factor of their Schur complement, of shape (F, T, M + 1, M + 1). Its last row
            is its inverse times their reduced b.
    """

    leading: Array
    leading_data: Array
    coupling: Array
    trailing: Array


@dataclass(frozen=True, eq=False)
class Term:
    """The Gaussian integral for one time scale and one mixture component.

    Attributes:
        basis: The waveforms at that time scale.
        component: The prior on z.
        amplitudes: â, the complex amplitude in each detector about which the model is linearised.
        log10_amplitude: The range of the log-uniform prior on the length of all detectors' a.
    """

    basis: Basis
    component: MixtureComponent
    amplitudes: Array
    log10_amplitude: Interval

    @property
    def basis_size(self) -> int:
        """How many complex waveforms each detector's signal has, with the mean waveform."""
        return len(self.component.mean)

    @property
    def _amplitude_slice(self) -> slice:
        """The indices of the amplitudes among the unknowns."""
        real_count = 2 * len(self.amplitudes)
        return slice(real_count * (self.basis_size - 1), real_count * self.basis_size)

    @cached_property
    def _precision(self) -> Array:
        """Λ, the inverse of the unknowns' prior covariance.

        The prior on a is the Gaussian whose logarithm has the log-uniform one's slope at â.
        """
        # Dividing an unknown by â multiplies its row and its column by the conjugate of 1 / â.
        scales = 1 / self.amplitudes.conj()
        scales = np.concatenate([np.repeat(scales, self.basis_size - 1), scales, scales])
        scaled_columns = _scale_complex_columns(self.component.unit_precision, scales)
        precision = _scale_complex_columns(scaled_columns.T, scales)

        real_count = 2 * len(self.amplitudes)
        variance = np.sum(np.abs(self.amplitudes) ** 2) / real_count
        precision[self._amplitude_slice, self._amplitude_slice] += np.eye(real_count) / variance
        return precision

    @cached_property
    def _log_normalisation(self) -> float:
        """ln(the component's weight × the prior's normalisation), less the 2π that cancel.

        The Gaussian that stands in for the prior on a is scaled to equal the log-uniform one at â.
        """
        count = len(self.amplitudes)
        low, high = self.log10_amplitude
        log_length = np.log(np.linalg.norm(self.amplitudes))
        log_sphere = np.log(2) + count * np.log(np.pi) - gammaln(count)
        log_uniform = -2 * count * log_length - log_sphere - np.log(np.log(10) * (high - low))
        # At â that Gaussian's exponent is −count, and each complex a brings a 2π to the integral.
        log_amplitudes = log_uniform + count * (1 + np.log(2 * np.pi))
        log_jacobian = 2 * self.basis_size * np.log(np.abs(self.amplitudes)).sum()
        log_gaussian = self.component.log_weight - self.component.log_determinant / 2
        return float(log_gaussian + log_amplitudes - log_jacobian)

    def _factorise(self, overlaps: Sequence[Overlaps]) -> _Factors:
        """Return the blocks of the bordered Cholesky factor, at each f and τ of `overlaps`."""
        f_count, tau_count, _ = overlaps[0].mean_data.shape
        width = 2 * (self.basis_size - 1)
        size = self._amplitude_slice.stop
        mean_size = 2 * len(overlaps)

        leading = np.empty((f_count, size, size))
        leading[:] = self._precision[:size, :size]
        right_sides = np.empty((f_count, 1 + tau_count * mean_size, size))
        leading_data = right_sides[:, 0]
        leading_data[:] = 0
        coupling = right_sides[:, 1:].reshape(f_count, tau_count, mean_size, size)
        coupling[:] = self._precision[size:, :size]
        trailing = np.zeros((f_count, tau_count, mean_size + 1, mean_size + 1))
        trailing[..., :-1, :-1] = self._precision[size:, size:]
        trailing[..., -1, -1] = ABOVE_ANY_SNR_SQUARED
        for index, products in enumerate(overlaps):
            components = slice(index * width, (index + 1) * width)
            pair = slice(2 * index, 2 * index + 2)
            leading[:, components, components] += products.pca_gram[:, :width, :width]
            leading_data[:, components] = products.pca_data[:, :width]
            coupling[:, :, pair, components] += products.cross[..., :width]
            trailing[..., pair, pair] += products.mean_gram
            trailing[..., -1, pair] = products.mean_data

        _factorise_and_solve(leading, right_sides)
        trailing[..., :-1, :-1] -= coupling @ coupling.mT
        reduction = right_sides[:, 1:] @ leading_data[..., None]
        trailing[..., -1, :-1] -= reduction.reshape(f_count, tau_count, mean_size)
        return _Factors(leading, leading_data, coupling, np.linalg.cholesky(trailing))

    def log_likelihood(self, overlaps: Sequence[Overlaps]) -> Array:
        """Return ln(component's weight × L / L_noise), with the shape (F, T).

        With the factor F and y = F⁻¹ b, it is y · y / 2 − ln det F, plus a constant.
        """
        factors = self._factorise(overlaps)
        leading_diagonal = factors.leading.diagonal(axis1=1, axis2=2)
        by_f = np.sum(factors.leading_data**2 / 2 - np.log(leading_diagonal), axis=1)
        trailing_diagonal = factors.trailing.diagonal(axis1=2, axis2=3)[..., :-1]
        trailing_data = factors.trailing[..., -1, :-1]
        by_node = np.sum(trailing_data**2 / 2 - np.log(trailing_diagonal), axis=2)
        return self._log_normalisation + by_f[:, None] + by_node

    def _solve(self, factors: _Factors, perturbations: Array) -> tuple[Array, Array]:
        """Return F⁻ᵀ (y + `perturbations`) at each f and its first τ, as two blocks of unknowns.

        `perturbations` has the shape (F, unknowns). If it is white noise, this is a posterior draw.
        """
        size = factors.leading.shape[1]
        trailing = factors.trailing[:, 0]
        trailing_sides = trailing[:, -1, :-1] + perturbations[:, size:]
        mean_unknowns = np.linalg.solve(trailing[:, :-1, :-1].mT, trailing_sides[..., None])
        coupled = (factors.coupling[:, 0].mT @ mean_unknowns)[..., 0]
        leading_sides = factors.leading_data + perturbations[:, :size] - coupled
        pairs = zip(factors.leading, leading_sides)
        leading_unknowns = np.array([blas.dtrsv(factor.T, side) for factor, side in pairs])
        return leading_unknowns, mean_unknowns[..., 0]

    def draw_coefficients(self, overlaps: Sequence[Overlaps], rng: np.random.Generator) -> Array:
        """Return a posterior draw of x at each f and its first τ.

        Its axes are (detector, f, coefficient), in the order of `Basis.compute_waveforms`.
        """
        factors = self._factorise(overlaps)
        f_count = len(factors.leading)
        noise = rng.standard_normal((f_count, len(self._precision)))
        leading_unknowns, mean_unknowns = self._solve(factors, noise)
        shape = f_count, len(overlaps), 2 * (self.basis_size - 1)
        of_components = leading_unknowns[:, : self._amplitude_slice.start].reshape(shape)
        of_mean = mean_unknowns.reshape(f_count, len(overlaps), 2)
        return np.concatenate([of_components, of_mean], axis=2).swapaxes(0, 1)

    def compute_amplitude_posterior(self, overlaps: Sequence[Overlaps]) -> tuple[Array, Array]:
        """Return the mean of the real amplitudes, and a square root of their covariance.

        Both are at the first f and τ of `overlaps`. The amplitudes and the mean waveform's
        coefficients are the last unknowns, so only the last rows of the factor are needed.
        """
        factors = self._factorise(overlaps)
        indices = self._amplitude_slice
        count = 2 * len(self.amplitudes)
        factor = np.zeros((2 * count, 2 * count))
        factor[:count, :count] = factors.leading[0, indices, indices]
        factor[count:, :count] = factors.coupling[0, 0, :, indices]
        factor[count:, count:] = factors.trailing[0, 0, :-1, :-1]
        whitened = np.append(factors.leading_data[0, indices], factors.trailing[0, 0, -1, :-1])
        root_covariance = np.linalg.inv(factor).T[:count]
        return root_covariance @ whitened, root_covariance

    def refit_amplitudes(self, overlaps: Sequence[Overlaps]) -> "Term":
        """Return the term with â moved to the posterior of a, at the first f and τ of `overlaps`.

        The new â has the phase of a's mean, and a's root-mean-square modulus, which is never zero.
        """
        mean, root_covariance = self.compute_amplitude_posterior(overlaps)
        mean_squares = mean**2 + np.sum(root_covariance**2, axis=1)
        moduli = np.sqrt(mean_squares.reshape(-1, 2).sum(axis=1))
        return replace(self, amplitudes=moduli * np.exp(1j * np.angle(mean.view(complex))))


def _factorise_and_solve(matrices: Array, right_sides: Array) -> None:
    """Replace each matrix by its lower Cholesky factor F, and each row r beside it by F⁻¹ r.

    NumPy would copy each matrix twice, and has no triangular solve. LAPACK stores by columns, so it
    is given the transposes.
    """
    for matrix, rows in zip(matrices, right_sides):
        upper, status = lapack.dpotrf(matrix.T, overwrite_a=True)
        if status:
            raise np.linalg.LinAlgError("a term's matrix is not positive definite")
        blas.dtrsm(1.0, upper, rows.T, trans_a=True, overwrite_b=True)


def _scale_complex_columns(matrix: Array, factors: Array) -> Array:
    """Return `matrix` with each pair of columns, read as a complex number, times its factor."""
    return (np.ascontiguousarray(matrix).view(complex) * factors).view(float)
