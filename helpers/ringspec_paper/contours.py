"""Credible regions, which several notebooks draw."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.ndimage import gaussian_filter

from ringspec.plotting import F_LABEL, TAU_LABEL
from ringspec.spectra.likelihoods import GridLikelihood
from ringspec.spectra.remnant import IMRPosterior
from ringspec.stats.density import Density
from ringspec.stats.significance import find_density_threshold
from ringspec.units import Array

CREDIBILITY = 0.9
MARGIN = 0.08  # of the regions' extent, left empty on each side of them
IMR_BINS = 70  # along each side of the histogram of the IMR prediction
IMR_SMOOTHING = 0.8  # in bins: enough to take the sampling noise out of its contour
MEDIAN_LINE: dict[str, Any] = {"color": "k", "ls": ":", "lw": 0.6}


def draw_credible_region(
    ax: Axes, surface: GridLikelihood, colour: Any, label: str = "", **line: Any
) -> Array:
    """Draw one mode's 90% credible region in (f, τ), and return its corners, of shape (2, 2)."""
    f_hz, tau_ms, density = surface.fine_grid
    probability = density * tau_ms  # the nodes are even in ln τ, so a cell's area grows as τ
    return draw_contour(ax, (f_hz, tau_ms), density, probability, color=colour, label=label, **line)


def draw_contour(ax: Axes, nodes: Any, density: Array, probability: Array, **line: Any) -> Array:
    """Draw the contour of a density that encloses 90% of the probability.

    `nodes` are the grid's x and y values, and `probability` is in proportion to each node's share.
    The rows returned are the lower left and upper right corners of the box that holds the region.
    """
    x, y = nodes
    level = find_density_threshold(density, probability, CREDIBILITY)
    style = {"linestyles": [line.get("ls", "-")], "linewidths": line.get("lw", 1.2)}
    ax.contour(x, y, density.T, [level], colors=[line["color"]], **style)
    ax.plot([], [], **line)  # a contour has no entry of its own in a legend
    rows, columns = np.nonzero(density >= level)
    return np.array([[x[rows.min()], y[columns.min()]], [x[rows.max()], y[columns.max()]]])


def draw_imr_prediction(
    imr: IMRPosterior | None, ax: Axes, f_ax: Axes | None = None, tau_ax: Axes | None = None
) -> list[Array]:
    """Draw the 90% region and the medians of the Kerr (f, τ) that an IMR result predicts, if any.

    Each median also goes on the axes of its marginal, if given. The list holds the corners.
    """
    if imr is None:
        return []
    f_hz, tau_ms = imr.draw_frequencies()
    for panel in filter(None, (ax, f_ax)):
        panel.axvline(Density.from_samples(f_hz).median, **MEDIAN_LINE)
    for panel in filter(None, (ax, tau_ax)):
        panel.axhline(Density.from_samples(tau_ms).median, **MEDIAN_LINE)
    counts, *edges = np.histogram2d(f_hz, tau_ms, IMR_BINS)
    counts = gaussian_filter(counts, IMR_SMOOTHING)
    centres = [(x[1:] + x[:-1]) / 2 for x in edges]
    return [
        draw_contour(ax, centres, counts, counts, color="k", label="Kerr, from IMR", ls="--", lw=1)
    ]


def set_region_limits(ax: Axes, corners: list[Array]) -> None:
    """Label the axes, and set their limits to contain the (f, τ) regions with these `corners`."""
    points = np.concatenate(corners)
    margin = MARGIN * np.ptp(points, axis=0)
    left, bottom = points.min(axis=0) - margin
    right, top = points.max(axis=0) + margin
    ax.set(xlim=(left, right), ylim=(bottom, top), xlabel=F_LABEL, ylabel=TAU_LABEL)
