"""Inner products under a stationary noise covariance C, without an N × N matrix.

With x = C⁻¹e₀, A(z) = Σ x_j z^j and B(z) = z^N A(1/z), the Gohberg–Semencul identity is

    Σ u^j (C⁻¹)_jk v^k = [A(u) A(v) − B(u) B(v)] / [x₀ (1 − uv)].

A damped sinusoid is a geometric sequence, so this is the overlap of any two of them.

`scipy.linalg.solve_toeplitz` would give x too, but in N² time. It takes twice as long as the
recursion here at the usual 2,457 samples, and 25 times as long at 32,768.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft
from scipy.linalg.blas import drotm

from ringspec.units import Array

E_FOLDS = 32  # later terms of a decaying series are under 1e-13 of the first
LEAF = 256  # steps of the recursion that are faster taken one by one
CHUNK = 512  # points evaluated together; their powers then stay in the processor's cache
# Real noise spans eight decades, which costs the recursion as many digits. This many corrections,
# from a residual in extended precision, win four of them back.
CORRECTIONS = 2


@dataclass(frozen=True, eq=False)
class ToeplitzCovariance:
    """The covariance of N consecutive samples of stationary noise."""

    autocovariance: Array  # at lags of 0 to N − 1 samples

    @cached_property
    def generators(self) -> Array:
        """The coefficients of A and of B, each divided by √x₀: shape (2, N + 1)."""
        correlation = self.autocovariance / self.autocovariance[0]
        steps = _run_schur(np.stack([correlation[1:], correlation[:-1]]))
        # The first row, applied to the pair (1, z), is x up to a factor.
        x = steps[0, 0] + np.append(0, steps[0, 1, :-1])
        x /= x @ self.autocovariance
        for _ in range(CORRECTIONS):
            x = x + _apply_inverse(_build_generators(x), self._compute_residual(x))
        return _build_generators(x)

    def solve(self, samples: Array) -> Array:
        """Return C⁻¹ samples."""
        return _apply_inverse(self.generators, samples)

    def _compute_residual(self, x: Array) -> Array:
        """Return e₀ − C x, with the product taken in extended precision."""
        size = len(x)
        padded = fft.next_fast_len(2 * size, real=True)
        transform = self._autocovariance_fft * fft.rfft(x.astype(np.longdouble), padded)
        zero_lag = size - 1
        product = fft.irfft(transform, padded)[zero_lag : zero_lag + size]
        unit = np.eye(1, size)[0]
        return (unit - product).astype(float)

    @cached_property
    def _autocovariance_fft(self) -> Array:
        """The transform of the autocovariance at lags from −(N − 1) to N − 1."""
        two_sided = np.append(self.autocovariance[:0:-1], self.autocovariance)
        padded = fft.next_fast_len(2 * len(self.autocovariance), real=True)
        return fft.rfft(two_sided.astype(np.longdouble), padded)


def _run_schur(series: Array) -> Array:
    """Return Schur's recursion on two series of n terms, as a 2 × 2 matrix of polynomials.

    Each step is (u, v) → (u + kv, z(v + ku)), with k chosen to cancel u's first term. The matrix is
    the product of all n steps, and has the shape (2, 2, n + 1). Doing each half in turn, and
    joining them by FFT, takes n log² n time.
    """
    n = series.shape[1]
    if n <= LEAF:
        return _run_schur_iteratively(series)
    half = n // 2
    size = fft.next_fast_len(n + 1, real=True)
    early_steps = fft.rfft(_run_schur(series[:, :half]), size)
    advanced = np.einsum("ijf,jf->if", early_steps, fft.rfft(series, size))
    remaining = fft.irfft(advanced, size)[:, half:n]
    late_steps = fft.rfft(_run_schur(remaining), size)
    all_steps = np.einsum("ijf,jkf->ikf", late_steps, early_steps)
    return fft.irfft(all_steps, size)[..., : n + 1]


def _run_schur_iteratively(series: Array) -> Array:
    """Return the same as `_run_schur`, by taking each step in place with one call to BLAS.

    A step acts alike on the matrix and on the series. So the buffer `u` holds the matrix's first
    row (two polynomials) and then the first series, and `v` holds the second of each. To multiply
    by z, v's start slides back by one place in its longer buffer, and nothing is copied.
    """
    n = series.shape[1]
    polynomial = n + 1  # the length of each
    row = 2 * polynomial
    length = row + n
    u = np.zeros(length)
    v = np.zeros(n + length)  # at first, its contents start n places in
    u[0] = 1  # the matrix starts as the identity
    v[n + polynomial] = 1
    u[row:] = series[0]
    v[n + row :] = series[1]
    # BLAS's form of [[1, k], [k, 1]]: a flag of 0, and then the entries column by column.
    rotation = np.array([0.0, 1, 0, 0, 1])
    for step in range(n):
        k = -u[row + step] / v[n + row]
        rotation[2] = k
        rotation[3] = k
        # The arguments after the length are u's start and stride, v's, and "overwrite both".
        drotm(u, v, rotation, length, 0, 1, n - step, 1, True, True)
    return np.stack([u[:row], v[:row]]).reshape(2, 2, polynomial)


def _build_generators(x: Array) -> Array:
    """Return the coefficients of A and of B for this x, each divided by √x₀."""
    a = np.append(x, 0) / np.sqrt(x[0])
    return np.stack([a, a[::-1]])


def _apply_inverse(generators: Array, samples: Array) -> Array:
    """Return C⁻¹ samples by the same identity: correlate with each generator, then convolve."""
    size = len(samples)
    padded = fft.next_fast_len(2 * size, real=True)
    filters = fft.rfft(generators[:, :size], padded)
    correlated = fft.irfft(filters.conj() * fft.rfft(samples, padded), padded)[:, :size]
    with_a, with_b = filters * fft.rfft(correlated, padded)
    return fft.irfft(with_a - with_b, padded)[:size]


def evaluate_power_series(coefficients: Array, log_z: Array) -> Array:
    """Return Σ_k coefficients[m, k] z^k for each row m and each |z| < 1: shape (m, *log_z.shape).

    The terms are cut into about √N blocks of about √N. One matrix product sums every block as if
    it began at z⁰, and each sum is then multiplied by its block's first power. Points are grouped
    by decay rate, so that a quickly damped one skips the later terms.
    """
    rows, all_terms = coefficients.shape
    log_points = log_z.ravel()
    values = np.empty((rows, log_points.size), complex)
    longest_block = int(np.sqrt(all_terms)) + 1
    padded = np.pad(coefficients, ((0, 0), (0, longest_block)))  # so that the last block is whole
    fastest_first = np.argsort(log_points.real)
    for start in range(0, log_points.size, CHUNK):
        chunk = fastest_first[start : start + CHUNK]
        slowest_decay = -log_points[chunk[-1]].real
        terms = int(min(all_terms, E_FOLDS / slowest_decay + 1))
        block = int(np.sqrt(terms)) + 1
        blocks = (terms + block - 1) // block
        powers = _compute_powers(np.exp(log_points[chunk]), block + 1)
        # The coefficients are real, so the powers' real and imaginary parts go side by side.
        sums = padded[:, : blocks * block].reshape(-1, block) @ powers[:block].view(float)
        block_sums = sums.view(complex).reshape(rows, blocks, -1)
        block_sums *= _compute_powers(powers[block], blocks)
        values[:, chunk] = block_sums.sum(axis=1)
    return values.reshape(rows, *log_z.shape)


def _compute_powers(z: Array, count: int) -> Array:
    """Return z⁰ to z^(count − 1), one a row. Each pass doubles the number that are known."""
    powers = np.ones((count, len(z)), complex)
    filled_count = 1
    while filled_count < count:
        new_count = min(filled_count, count - filled_count)
        np.multiply(
            powers[:new_count],
            powers[filled_count - 1] * z,
            out=powers[filled_count : filled_count + new_count],
        )
        filled_count += new_count
    return powers
