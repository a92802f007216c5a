"""The plots of a theory's result."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ringspec.inference.coupling.posterior import CouplingPosterior
from ringspec.inference.coupling.shared_length import SharedPosterior
from ringspec.inference.legends import add_legend, make_event_styles
from ringspec.plotting import BLUE, GREY, STYLE, finalise_figure
from ringspec.theories.theory import REFERENCE_MASS
from ringspec.units import SOLAR_MASS_KM

BAR_MARKER = [(-1, -3), (1, -3), (1, 3), (-1, 3), (-1, -3)]  # the outline of an upright marker
LENGTH_NODES = 601


def draw_coupling(
    ax: Axes,
    posterior: CouplingPosterior,
    colour: str,
    label: str,
    interval: bool = True,
    **line: Any,
) -> None:
    """Draw a coupling's posterior, with a triangle at its peak and bars at its 90% interval."""
    density = posterior.density
    ax.plot(density.x, density.pdf, color=colour, label=label, **line)
    ax.plot(density.mode, density.pdf.max(), "v", color=colour, ms=5, clip_on=False, zorder=5)
    if interval:
        ax.plot(
            posterior.ci90, density(posterior.ci90), ls="", marker=BAR_MARKER, color=colour, ms=7
        )
    ax.set_xlim(*posterior.prior.x[[0, -1]])


@plt.style.context(STYLE)  # type: ignore[arg-type]
def plot_result(
    posterior: CouplingPosterior, symbol: str, title: str, data: str, path: Path | str | None
) -> Figure:
    """Return a figure of the posterior and its prior that names the `data`; save it to `path`."""
    figure, ax = plt.subplots(figsize=(4.4, 3.3), subplot_kw={"axes_class": Axes})
    draw_coupling(ax, posterior, BLUE, "posterior, with its peak and 90% interval")
    ax.plot(posterior.prior.x, posterior.prior.pdf, ":", color=GREY, label="prior")
    ax.set(ylabel="probability density", ylim=(0, 1.4 * posterior.density.pdf.max()))
    ax.set_xlabel(symbol, parse_math=False)
    ax.set_title(title, parse_math=False, wrap=True)
    ax.legend(loc="upper left")
    return finalise_figure(figure, data, path)


@plt.style.context(STYLE)  # type: ignore[arg-type]
def plot_shared_length(
    posterior: SharedPosterior,
    labels: Sequence[str],
    title: str,
    data: str,
    path: Path | str | None,
) -> Figure:
    """Return a figure of each event's likelihood of the length in km, and of their product."""
    figure, ax = plt.subplots(figsize=(6.4, 3.6), subplot_kw={"axes_class": Axes})
    low, high = posterior.theory.length_range_km
    lengths = np.linspace(low, high, LENGTH_NODES)
    couplings = posterior.theory.coupling(lengths, REFERENCE_MASS * SOLAR_MASS_KM)
    curves = [event.log_likelihood(couplings) for event in posterior.events]
    for curve, style in zip(curves, make_event_styles(labels)):
        ax.plot(lengths, np.exp(curve - curve.max()), lw=0.9, **style)
    total = np.sum(curves, axis=0)
    ax.plot(lengths, np.exp(total - total.max()), color="k", lw=2, label="all together")
    ax.set(
        xlabel="length [km]", ylabel="likelihood, over its peak", xlim=(low, high), ylim=(0, 1.05)
    )
    ax.set_title(title, parse_math=False, wrap=True)
    add_legend(figure)
    return finalise_figure(figure, data, path)
