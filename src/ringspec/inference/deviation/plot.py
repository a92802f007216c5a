"""The plot of the deviations from Kerr."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ringspec.inference.deviation.posterior import DeviationPosterior
from ringspec.inference.legends import add_legend, make_event_styles
from ringspec.plotting import BLUE, STYLE, finalise_figure
from ringspec.stats.significance import find_density_threshold

CREDIBLE_LEVEL = 0.9


@plt.style.context(STYLE)  # type: ignore[arg-type]
def plot_deviations(
    events: Sequence[tuple[str, DeviationPosterior]],
    shared: DeviationPosterior,
    mode: str,
    data: str,
    path: Path | str | None,
) -> Figure:
    """Return a figure of each labelled event's 90% region of δf and δτ, and of the shared one."""
    figure, ax = plt.subplots(figsize=(6.4, 4), subplot_kw={"axes_class": Axes})
    labels, posteriors = zip(*events)
    if len(events) == 1:
        _draw_credible_region(ax, shared, lw=2, color=BLUE, ls="-", label=f" {labels[0]}")
    else:
        for posterior, style in zip(posteriors, make_event_styles(labels)):
            _draw_credible_region(ax, posterior, lw=0.9, **style)
        _draw_credible_region(
            ax, shared, lw=2, color="k", ls="-", label="shared, with the model's error"
        )
    ax.plot(0, 0, "+", color="k", ms=10, label="general relativity")
    for axis, name in enumerate(("xlim", "ylim")):
        ends = [
            posterior.marginals[axis].quantile([0.005, 0.995])
            for posterior in (*posteriors, shared)
        ]
        low, high = min(np.min(ends), 0), max(np.max(ends), 0)
        margin = (high - low) / 20
        ax.set(**{name: (low - margin, high + margin)})
    ax.set(xlabel=rf"$\delta f_{{{mode}}}$", ylabel=rf"$\delta\tau_{{{mode}}}$")
    ax.set_title("90% credible regions")
    add_legend(figure)
    return finalise_figure(figure, data, path)


def _draw_credible_region(
    ax: Axes, posterior: DeviationPosterior, color: str, ls: str, lw: float, label: str
) -> None:
    """Draw the smallest region that holds `CREDIBLE_LEVEL` of the posterior."""
    threshold = find_density_threshold(posterior.density, posterior.probability, CREDIBLE_LEVEL)
    style: dict[str, Any] = {"colors": [color], "linestyles": [ls], "linewidths": lw}
    ax.contour(posterior.delta_f, posterior.delta_tau, posterior.density.T, [threshold], **style)
    ax.plot([], [], color=color, ls=ls, lw=lw, label=label)
