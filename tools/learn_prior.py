"""Train the merger model's prior, and write data/theory/merger_prior.npz, in about ten minutes.

Each simulated merger is projected on two detectors, which gives two views. Its ringdown is changed
at random, and its peak's time and its time scale are given random errors. So the prior assumes
neither general relativity's ringdown nor exact timing. The views are expanded in principal
components, and a Gaussian mixture is fitted to their coefficients. ringspec.models.merger.prior
defines the symbols.
"""

from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed
from scipy.linalg import block_diag
from scipy.special import softmax
from training_set import (
    IS_NEAR_PEAK,
    Example,
    Simulation,
    estimate_mean_waveform,
    make_examples,
    simulate_merger,
)

from ringspec.io.files import write_atomically
from ringspec.models.merger.prior import REFERENCE, TABLE, TIMES
from ringspec.units import Array

SEED = 1
# Each family's number of mergers, and of times that each is used. The second family is slow to
# make.
FAMILIES = {"IMRPhenomTPHM": (12_000, 1), "SEOBNRv4HM_PA": (1200, 4), "IMRPhenomTHM": (2400, 1)}
MEAN_WAVEFORM_STRIDE = 12  # between the mergers from which the mean waveform is estimated

BASIS_SIZE = 28  # complex; they hold all but 0.1% of nine signals in ten
TAPER_DURATION = 40  # the basis is tapered over this many t_m, before the table's end
COMPONENT_COUNT = 12
ITERATION_COUNT = 25  # of expectation–maximisation
# Mixture components are separated only by details above this fraction of the signal's norm.
RESOLUTION = 0.01
ERROR_FLOOR = 1e-3  # every signal is uncertain by at least this fraction of its own envelope
# Some real mergers will be unlike any simulation. They get an outlier component, this much wider
# than the three least regular ones together.
OUTLIER_WEIGHT = 0.01
OUTLIER_WIDTH = 2.0


@dataclass(frozen=True)
class ViewPairs:
    """The coefficients z of each example's two views, as real numbers.

    Attributes:
        midpoints: The mean of the two views.
        differences: Their difference, over √2.
        time_offset: The error that was put in the peak's time.
        irregularity: How far the merger's ringdown is from the typical one.
    """

    midpoints: Array
    differences: Array
    time_offset: Array
    irregularity: Array


@dataclass(frozen=True)
class MixtureComponent:
    """A Gaussian of the pairs' means, and one of their differences, which has zero mean."""

    weight: float
    mean: Array
    midpoint_covariance: Array
    difference_covariance: Array

    @classmethod
    def from_responsibilities(cls, pairs: ViewPairs, responsibilities: Array) -> "MixtureComponent":
        """Return the component with these `responsibilities`, one for each pair."""
        weights = responsibilities / responsibilities.sum()
        mean = weights @ pairs.midpoints
        centred = pairs.midpoints - mean
        difference_covariance = pairs.differences.T * weights @ pairs.differences
        return cls(
            responsibilities.mean(), mean, centred.T * weights @ centred, difference_covariance
        )

    def log_density(self, pairs: ViewPairs) -> Array:
        """Return ln(weight × density) of each pair, convolved with white noise of `RESOLUTION`."""
        total = np.log(self.weight)
        parts = (
            (pairs.midpoints - self.mean, self.midpoint_covariance),
            (pairs.differences, self.difference_covariance),
        )
        for points, covariance in parts:
            regularised = covariance + RESOLUTION**2 * np.eye(len(covariance))
            precision = np.linalg.inv(regularised)
            squares = np.sum(points @ precision * points, axis=1) + RESOLUTION**2 * np.trace(
                precision
            )
            total = total - (squares + np.linalg.slogdet(regularised)[1]) / 2
        return total


def compute_principal_components(
    training_examples: list[Example], size: float
) -> tuple[Array, ViewPairs]:
    """Return the principal components of the views, each with this `size`, and the coefficients."""
    rows = np.array(
        [each.views for each in training_examples]
    )  # example, view, z_0 and then each time
    residuals = rows[..., 1:] * np.clip((TIMES[-1] - TIMES) / TAPER_DURATION, 0, 1)
    # Normalise each view, or a few outliers would dominate the principal components.
    normalised = (residuals / np.linalg.norm(residuals, axis=2, keepdims=True)).reshape(
        -1, len(TIMES)
    )
    pca_basis = np.linalg.eigh(normalised.T @ normalised.conj())[1][:, ::-1][:, :BASIS_SIZE]
    scores = np.concatenate([rows[..., :1], residuals @ pca_basis.conj() / size], axis=2).view(
        float
    )
    first, second = scores.swapaxes(0, 1)
    columns = np.transpose([(each.time_offset, each.irregularity) for each in training_examples])
    return size * pca_basis, ViewPairs(
        (first + second) / 2, (first - second) / np.sqrt(2), *columns
    )


def fit_mixture(pairs: ViewPairs) -> Array:
    """Return the responsibilities, of shape (components, pairs), by increasing irregularity."""
    steps = np.arange(1, COMPONENT_COUNT) / COMPONENT_COUNT
    # Rarer kinds of merger get more components.
    edges = np.quantile(pairs.irregularity, 1 - (1 - steps) ** 1.5)
    responsibilities = np.eye(COMPONENT_COUNT)[np.searchsorted(edges, pairs.irregularity)].T
    for _ in range(ITERATION_COUNT):
        components = [
            MixtureComponent.from_responsibilities(pairs, row) for row in responsibilities
        ]
        responsibilities = softmax(
            [component.log_density(pairs) for component in components], axis=0
        )
    return responsibilities[
        np.argsort(responsibilities @ pairs.irregularity / responsibilities.sum(axis=1))
    ]


def compute_floor_covariance(pca_basis: Array, mean_signal: Array) -> Array:
    """Return the covariance of z for white noise of `ERROR_FLOOR` times the mean envelope."""
    envelope = np.abs(mean_signal) / np.abs(mean_signal).max()
    projector = (pca_basis / np.linalg.norm(pca_basis, axis=0)).conj().T * envelope
    real = np.kron(projector.real, np.eye(2)) + np.kron(projector.imag, [[0, -1], [1, 0]])
    diagonal_floor = 1e-4 * np.eye(
        len(real)
    )  # keeps the last components' variance above rounding errors
    return ERROR_FLOOR**2 * block_diag(np.eye(2), real @ real.T + diagonal_floor)


def train_prior(simulations: list[Simulation]) -> dict[str, Array]:
    """Return the arrays of the table. Each covariance is stored as its Cholesky factor."""
    rng = np.random.default_rng(SEED)
    mean_waveform = estimate_mean_waveform(simulations[::MEAN_WAVEFORM_STRIDE], rng)
    mean_signal = mean_waveform * np.exp(REFERENCE * TIMES)
    training_examples = [x for each in simulations for x in make_examples(each, mean_waveform, rng)]
    pca_basis, pairs = compute_principal_components(
        training_examples, np.linalg.norm(mean_signal[IS_NEAR_PEAK])
    )

    responsibilities = fit_mixture(pairs)
    responsibilities = np.vstack([responsibilities, responsibilities[-3:].sum(axis=0)])
    components = [MixtureComponent.from_responsibilities(pairs, row) for row in responsibilities]
    weights = (1 - OUTLIER_WEIGHT) * np.array([component.weight for component in components[:-1]])
    print("The mixture's weights:", weights.round(3))

    widths = np.append(np.ones(COMPONENT_COUNT), OUTLIER_WIDTH)[:, None, None]
    floor = compute_floor_covariance(pca_basis, mean_signal)
    view_covariances = [
        component.midpoint_covariance + component.difference_covariance / 2 + floor
        for component in components
    ]
    table = {
        "weights": np.append(weights, OUTLIER_WEIGHT),
        "means": [component.mean for component in components],
        "shared": widths * np.linalg.cholesky(view_covariances),
        "own": widths
        * np.linalg.cholesky([component.difference_covariance + floor for component in components]),
        "delay": [
            np.polyfit(pairs.time_offset, pairs.midpoints, 1, w=np.sqrt(x))[0]
            for x in responsibilities
        ],
    }
    arrays = {name: np.array(values, np.float32) for name, values in table.items()}
    return arrays | {"mean_waveform": mean_waveform, "pca_basis": pca_basis.astype(np.complex64)}


def simulate_training_set() -> list[Simulation]:
    """Return the training set's mergers, without the few that LAL cannot make."""
    kinds = [(name, uses) for name, (count, uses) in FAMILIES.items() for _ in range(count)]
    jobs = (delayed(simulate_merger)(SEED, number, *kind) for number, kind in enumerate(kinds))
    simulations = [each for each in Parallel(-1)(jobs) if each]
    print(f"{len(simulations)} of {len(kinds)} mergers could be simulated.")
    return simulations


if __name__ == "__main__":
    arrays = train_prior(simulate_training_set())
    with write_atomically(TABLE) as scratch:
        np.savez_compressed(scratch, **arrays)
