"""Conversions between credible levels, drops in log-likelihood, and Gaussian significance."""

import numpy as np
from scipy.special import ndtri

from ringspec.units import Array

MIN_BAYES_FACTOR = 3  # the Bayes factor at which evidence is conventionally called positive


def convert_level_to_sigma(level: float) -> float:
    """Return the number of standard deviations within which a Gaussian has this probability."""
    return float(-ndtri((1 - level) / 2))


def convert_drop_to_level(drop: float) -> float:
    """Return a two-dimensional Gaussian's probability within `drop` of its peak, in ln density."""
    return float(-np.expm1(-drop))


def convert_drop_to_sigma(drop: float) -> float:
    """Return the significance of a point `drop` below a two-dimensional Gaussian's peak."""
    return convert_level_to_sigma(convert_drop_to_level(drop))


def compute_credible_level(density: Array, probability: Array, threshold: float) -> float:
    """Return the fraction of the cells' `probability` that has a `density` above `threshold`."""
    return float(probability[density > threshold].sum() / probability.sum())


def find_density_threshold(density: Array, probability: Array, level: float) -> float:
    """Return the density at the boundary of the highest-density region that holds `level`."""
    order = np.argsort(-density, axis=None, kind="stable")
    cumulative = np.cumsum(probability.ravel()[order])
    boundary = np.searchsorted(cumulative, level * cumulative[-1])
    return float(density.ravel()[order[boundary]])
