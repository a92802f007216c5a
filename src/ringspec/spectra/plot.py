"""The plot of a spectrum: each measured quantity against the start time."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ringspec import plotting

if TYPE_CHECKING:
    from ringspec.spectra.spectrum import Spectrum

PANELS = {
    "f_hz": plotting.F_LABEL,
    "tau_ms": plotting.TAU_LABEL,
    "mass_detector": plotting.DETECTOR_LABEL,
    "spin": plotting.SPIN_LABEL,
}
# How the other rows and the adopted ones are drawn.
STYLES = {
    False: {"fmt": "o", "color": plotting.BLUE, "label": "median and 90% interval"},
    True: {"fmt": "s", "color": plotting.ROSE, "label": "adopted"},
}
IMR_DRAWS = 20_000


@plt.style.context(plotting.STYLE)  # type: ignore[arg-type]
def plot_against_start_time(
    spectrum: "Spectrum", rows: list[dict[str, Any]], path: Path | str | None
) -> Figure:
    """Draw the medians and 90% intervals in the spectrum's `rows`, beside any IMR result."""
    figure = plt.figure(figsize=(6.4, 4))
    axes = figure.subplots(2, 2, sharex=True, subplot_kw={"axes_class": Axes})
    panels = dict(zip(PANELS, axes.T.ravel()))
    for name, ax in panels.items():
        for adopted, style in STYLES.items():
            shown = [row for row in rows if row[name] and row["adopted"] == adopted]
            if shown:
                times = np.nan_to_num([row["t0"] for row in shown])
                plotting.plot_intervals(ax, times, [row[name] for row in shown], **style)
        if not ax.has_data():
            ax.text(0.5, 0.5, "no measurement", ha="center", transform=ax.transAxes)
            ax.set_yticks([])
        ax.set_ylabel(PANELS[name])

    imr = spectrum.remnant.imr
    if imr:
        draws = *imr.draw_frequencies(IMR_DRAWS), *imr.draw(IMR_DRAWS)
        for ax, values in zip(panels.values(), draws):
            if ax.has_data():
                low, high = np.quantile(values, [0.05, 0.95])
                ax.axhspan(
                    low, high, color=plotting.ORANGE, alpha=0.35, lw=0, label=f"IMR: {imr.label}"
                )
    plt.setp(axes[1], xlabel=plotting.T0_LABEL)
    figure.legend(*axes[0, 0].get_legend_handles_labels(), ncols=3, loc="outside lower center")
    return plotting.finalise_figure(figure, f"{spectrum.label}, {spectrum.model}", path)
