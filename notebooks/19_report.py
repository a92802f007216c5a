# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: ringspec
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   ringspec:
#     reads: strain
#     writes: ''
# ---

# %% [markdown] tags=["tutorial"]
# # 19. A report on any event
#
# `ringspec report event.toml` runs this notebook, and keeps its prose and outputs as one page. It
# needs only the event's strain and its time to 0.1 s. It writes `spectrum.h5`, if it is given an
# output directory.

# %% tags=["parameters"]
analysis = "gw150914"
changes = {}
out = None

# %%
from pathlib import Path

import corner
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import HTML, display

import ringspec as rs
from ringspec_paper import format_conclusion, save_if_valid

event = rs.prepare(rs.load_analysis(analysis, changes))
spectrum = rs.scan(event)
not_saved = save_if_valid(spectrum, Path(out) / "spectrum.h5") if out else None
rs.plotting.use_style()

# %%
HTML(format_conclusion(event.settings.name, spectrum, not_saved))

# %% [markdown]
# ## The data and the fit
#
# H1 and L1 are LIGO's detectors at Hanford and Livingston, and V1 is Virgo. Each one's strain is
# *whitened*: filtered so that its noise has unit variance, which also distorts the signal's shape
# and draws it out. Where there is a measurement, a band holds 90% of the fitted waveforms. The
# residual is what the fit leaves, and should look like noise.

# %% mystnb={"image": {"alt": "Each detector's whitened strain with the fit's band, and the residual"}}
fit = (spectrum.adopted or spectrum.fits)[0]
is_measured = bool(spectrum.adopted) and not fit.problem
title = spectrum.adopting([fit.t0]).title
reconstructions = rs.reconstruct(event, fit)

layout = {"sharex": True, "sharey": "row", "squeeze": False, "height_ratios": [2, 1]}
figure, axes = plt.subplots(2, len(reconstructions), figsize=(6.4, 3.4), **layout)
for (name, series), (top, bottom) in zip(reconstructions.items(), axes.T):
    time_ms = series.time_after_peak_ms
    top.plot(time_ms, series.data.value, color=rs.plotting.GREY, lw=0.6, label="data")
    top.set_title(name)
    if is_measured:
        band = series.low.value, series.high.value
        top.fill_between(time_ms, *band, color=rs.plotting.ROSE, alpha=0.7, lw=0, label="fit, 90%")
        bottom.plot(time_ms, series.residual.value, color=rs.plotting.GREY, lw=0.6)
    else:
        bottom.text(0.5, 0.5, "no measurement", ha="center", transform=bottom.transAxes)
        bottom.set_yticks([])
    bottom.set_xlabel("time after the peak [ms]")
axes[0, 0].set_ylabel("whitened strain")
axes[1, 0].set_ylabel("residual")
axes[0, 0].legend()
rs.plotting.save_figure(figure, title)
plt.show()

# %% [markdown]
# ## Against start time
#
# The fit is repeated from several start times. They are counted from the signal's peak in units of
# `t_M` = *GM*/*c*³, where *M* is a first estimate of the remnant's mass. A later fit assumes less
# about the merger, and has wider errors. The fits share data, so they are not independent. The
# *adopted* one is the result, and only those that find a signal are drawn.
#
# Masses are in solar masses, and in the *detector frame*: multiplied by 1 + *z*, for a redshift *z*.
# The spin is χ. *IMR* is the 90% interval from a fit to the whole signal (inspiral,
# merger and ringdown), which assumes general relativity.

# %% mystnb={"image": {"alt": "Frequency, damping time, mass and spin against start time"}}
if spectrum.measured:
    display(spectrum.plot())

# %%
spectrum

# %% mystnb={"image": {"alt": "Corner plot of the frequency, the damping time and any amplitudes"}}
if is_measured:
    display(HTML("<h2>The posterior of the adopted fit</h2>"))
    display(HTML("<p>The contours hold 50% and 90% of the probability.</p>"))
    samples = fit.samples if spectrum.modes else fit.samples.sort_by_snr()
    columns = {rs.plotting.F_LABEL: samples.f_hz[:, 0], rs.plotting.TAU_LABEL: samples.tau_ms[:, 0]}
    if fit.kind == "kerr":
        for mode, amplitudes in zip(fit.kerr_modes[:3], samples.amplitude.T):
            columns[f"$A_{{{mode}}}$ [$10^{{-21}}$]"] = 1e21 * amplitudes
    elif len(fit.boxes) == 1:  # the surface gives more samples at no cost
        drawn = fit.likelihood.draw(50_000, np.random.default_rng(0))
        columns = dict(zip(columns, np.hstack(drawn).T))
    figure = plt.figure(figsize=(1.2 + 1.6 * len(columns),) * 2, layout="none")
    style = {"color": rs.plotting.BLUE, "levels": [0.5, 0.9], "smooth": 1, "plot_datapoints": False}
    points = np.transpose(list(columns.values()))
    ranges = np.quantile(points, [0.002, 0.998], axis=0).T + np.array([0, 1e-6])
    corner.corner(
        points,
        24,
        range=ranges,
        labels=list(columns),
        fig=figure,
        max_n_ticks=3,
        quiet=True,
        **style,
    )
    rs.plotting.save_figure(figure, title)
    plt.show()

# %% [markdown]
# ## Checks of the strain
#
# A check that fails stops the analysis and names the cause, so each of these passed or was not run.

# %%
checks = pd.Series(event.checks, name="outcome").rename_axis("check")
HTML(checks.reset_index().to_html(index=False, border=0, classes="words"))

# %%
files = {name: Path(file).name for name, file in event.settings.detectors.items()}
files = pd.Series(files, name="strain file").rename_axis("detector")
HTML(files.reset_index().to_html(index=False, border=0, classes="words"))

# %% [markdown] tags=["tutorial"]
# ## What we found
#
# The report's first lines answer the question for this event: what was measured, whether it agrees
# with general relativity, and how far to trust that.
#
# **Try it.** Set `analysis = "gw190521"`, which is so heavy that the detectors saw little but its
# ringdown. Why can it not test general relativity?
