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
#     reads: spectra/one_mode
#     writes: fig05_stability_scores fig06_start_times fig07_adopted_times extra_lvk_scan
#       spectra/scores_04
# ---

# %% [markdown]
# # 4. Which start times can we trust?
#
# A good start time gives a fit that agrees with what the whole signal predicts, and that does not
# jump when the time is shifted slightly. The paper turns each requirement into a score between 0
# and 1, and adopts the start times where both are high.
#
# **This notebook** covers App. C. It reads the one-mode spectrum, and writes **Figs. 5, 6 and 7**.

# %% tags=["parameters"]
analysis = "gw250114-hl"
changes = {}
out = None
alpha = 1.0  # the weight of the overlap in Eq. C.1
beta = 1.0  # of the coverage
gamma = 1.0  # of the closeness of the medians
eta = 2.0  # the lenience towards unusually smooth stretches, Eq. C.5
kappa = 3.0  # how sharply that lenience sets in, Eq. C.6

# %%
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import ringspec as rs
from ringspec_paper import (
    DATA,
    Run,
    claims,
    draw_credible_region,
    draw_imr_prediction,
    prefix_errors,
    set_region_limits,
)

rs.plotting.use_style()
run = Run.open(analysis, out, changes)
unscored_run = run.omit_parameters(
    "alpha", "beta", "gamma", "eta", "kappa"
)  # only Fig. 5 uses them
spectrum = run.load_spectrum("one_mode")
adopted, rule = spectrum.adoption
print(f"Adopted start times: {adopted} t_M, {rule}")

# %% [markdown]
# ## What the whole signal predicts
#
# An inspiral–merger–ringdown (IMR) analysis fits the whole signal with a GR waveform, and predicts
# the remnant's mass and spin. Through the Kerr spectrum, that predicts $f$ and $\tau$. We call this
# the *reference*. For GW250114 it is a Gaussian with the published quantiles and correlation.
#
# The reference assumes GR. Choosing start times by their agreement with it leans, a little,
# towards GR.

# %%
imr = spectrum.remnant.imr
data = f"{spectrum.label}, {spectrum.model}" + (f"; IMR: {imr.label}" if imr else "")

# %% [markdown]
# ## The fits beside the reference
#
# Before scoring anything, we look at the fits from five start times.

# %%
measured = spectrum.measured or spectrum.fits
times = np.array([fit.t0 for fit in measured])
target_times = (
    times[0] + np.ptp(times) * np.array([1, 5, 9, 13, 17]) / 19
)  # the paper's 11, 13, ..., 19
plotted_indices = sorted({int(np.abs(times - t0).argmin()) for t0 in target_times})

# %% mystnb={"image": {"alt": "90% regions of frequency and damping time at five start times"}}
figure, ax = plt.subplots(figsize=(3.6, 3.5))
colours = plt.cm.viridis(np.linspace(0, 0.9, len(plotted_indices)))
corners = [
    draw_credible_region(ax, measured[i].likelihood, colour, f"{times[i]:g} $t_M$")
    for i, colour in zip(plotted_indices, colours)
]
set_region_limits(ax, corners + draw_imr_prediction(imr, ax))
figure.legend(ncols=3, loc="outside lower center")
unscored_run.save_figure(figure, "fig06_start_times", data)

# %% [markdown]
# **Figure 6.** 90% regions of $(f, \tau)$. The dashed curve is the IMR-based Kerr prediction, and
# the dotted lines are its medians.

# %% mystnb={"image": {"alt": "90% regions and marginal posteriors at the adopted start times"}}
figure, axes = plt.subplot_mosaic(
    [["f", "."], ["joint", "tau"]], figsize=(3.6, 3.9), width_ratios=[4, 1], height_ratios=[1, 4]
)
others = [fit for fit in measured if fit.t0 not in adopted]
corners = [draw_credible_region(axes["joint"], fit.likelihood, "0.78", lw=0.5) for fit in others]
for t0, colour in zip(
    adopted, cycle([rs.plotting.ROSE, rs.plotting.LIGHT_BLUE, rs.plotting.VIOLET])
):
    fit = spectrum.at(t0)
    corners.append(
        draw_credible_region(axes["joint"], fit.likelihood, colour, f"{t0:g} $t_M$", lw=1.5)
    )
    axes["f"].plot(fit.f_hz.x, fit.f_hz.pdf, color=colour)
    axes["tau"].plot(fit.tau_ms.pdf, fit.tau_ms.x, color=colour)
corners += draw_imr_prediction(imr, axes["joint"], axes["f"], axes["tau"])
set_region_limits(axes["joint"], corners)
axes["f"].set(xlim=axes["joint"].get_xlim(), ylim=0, xticklabels=[], yticks=[])
axes["tau"].set(ylim=axes["joint"].get_ylim(), xlim=0, yticklabels=[], xticks=[])
figure.legend(ncols=3, loc="outside lower center")
unscored_run.save_figure(figure, "fig07_adopted_times", data)

# %% [markdown]
# **Figure 7.** The adopted start times, with their marginal posteriors. All other start times are
# in grey.
#
# ## Beside the LVK's own scan
#
# For GW250114 the LIGO-Virgo-KAGRA (LVK) Collaboration published a similar scan (Zenodo 17018009).
# It uses a Kerr template and their own noise model, so it is a comparison and not a test.

# %% mystnb={"image": {"alt": "Frequency against start time, beside the LVK's scan"}}
if run.analysis.name == "GW250114":
    lvk = pd.read_csv(DATA / "published" / "lvk_kerr220_scan.csv").query("t0 >= 8")
    figure, ax = plt.subplots()
    rs.plotting.plot_intervals(
        ax, times, [fit.f_hz.quantile() for fit in measured], fmt="o", label="this fit"
    )
    lvk_quantiles = lvk[["f_q05", "f_median", "f_q95"]].to_numpy()
    rs.plotting.plot_intervals(
        ax, lvk.t0 + 0.15, lvk_quantiles, fmt="s", color=rs.plotting.ORANGE, label="LVK"
    )
    ax.set(xlabel=rs.plotting.T0_LABEL, ylabel=rs.plotting.F_LABEL)
    ax.legend(loc="upper left")
    unscored_run.save_figure(figure, "extra_lvk_scan", f"{spectrum.label}, {spectrum.model}")

# %% [markdown]
# ## The paper's scores
#
# `rs.stability.compute_scores` turns those pictures into numbers, and the next two sections redo
# its work by hand. It needs a reference and at least four start times. Without them the notebook
# ends here.


# %%
def compute_scores(source):
    return rs.stability.compute_scores(source, alpha, beta, gamma, eta, kappa)


with prefix_errors("Fig. 5"):
    scores = compute_scores(spectrum)
reference = [rs.Density.from_samples(samples) for samples in imr.draw_frequencies()]

# %% [markdown]
# ## Agreement
#
# For $x = f$ or $\tau$, three numbers compare the fit's posterior $p$ with the reference $q$:
#
# - the **overlap** OC is the area under both curves, $\int \min(p, q)\,dx$ (Eq. C.2);
# - the **coverage** Cov is the probability that each puts in the other's 90% interval, averaged
#   (Eq. C.3);
# - the **closeness** G is a Gaussian in the gap between the medians, in units of their joint width
#   (Eq. C.4).
#
# $S_x$ is their weighted geometric mean (Eq. C.1), and $S_\mathrm{bal} = \sqrt{S_f S_\tau}$.

# %%
fit = spectrum.at(adopted[0])
rows = {}
for name, p, q in zip(("f [Hz]", "τ [ms]"), (fit.f_hz, fit.tau_ms), reference):
    parts = (
        rs.stability.compute_overlap(p, q),
        rs.stability.compute_coverage(p, q),
        rs.stability.compute_closeness(p, q),
    )
    s_x = np.prod(np.power(parts, [alpha, beta, gamma])) ** (1 / (alpha + beta + gamma))
    rows[name] = [
        rs.CredibleInterval(p.quantile()),
        rs.CredibleInterval(q.quantile()),
        *(f"{x:.2f}" for x in (*parts, s_x)),
    ]
print(f"The fit from {fit.t0:g} t_M and the reference (medians and 90% intervals), and the scores:")
pd.DataFrame(rows, ["fit", "reference", "overlap", "coverage", "closeness", "S"]).T

# %% [markdown]
# Even with matching medians, $S_x$ stays well below 1. The fit is much broader than the reference,
# and both OC and Cov count that against it.
#
# ## Smoothness
#
# $V$ measures how fast the medians of $\ln f$ and $\ln\tau$ move with the start time. The paper
# does not fully define it. We take the mean square of the slopes to the two neighbours, summed over
# both quantities. Start times that select the same samples count as one point, since their slope
# would be zero by construction.
#
# $S_\mathrm{stab}$ is then a Gaussian in how far $\ln V$ lies from its median, more lenient on the
# smooth side (Eqs. C.5 and C.6). So it rewards *typical* roughness, not the least. The total is $W
# = \sqrt{S_\mathrm{bal} S_\mathrm{stab}}$ (Eq. C.7), and our window is the adjacent pair, on
# different samples, with the highest mean $W$.

# %%
t, first, inverse_indices = np.unique(scores.first_sample, return_index=True, return_inverse=True)
fits = [spectrum.at(t0) for t0 in scores.t0[first]]
slopes = np.diff(np.log([(x.f_hz.median, x.tau_ms.median) for x in fits]).T) / np.diff(t)
squares = (slopes**2).sum(axis=0)
v = (np.append(squares[0], squares) + np.append(squares, squares[-1])) / 2

excess = np.log(v) - np.median(np.log(v))
width = 1.4826 * np.median(np.abs(excess))  # for a Gaussian, this is the standard deviation
lenience = 1 / (1 + np.exp(kappa * excess / width))
s_stab = np.exp(-(excess**2) / (2 * width**2 * (1 + eta * lenience)))
print("S_stab by hand matches the package's:", np.allclose(s_stab[inverse_indices], scores.s_stab))

# %% [markdown]
# ## The scores at every start time
#
# Each runs from 0, the worst, to 1.

# %%
columns = {
    "agreement of f": scores.s_f,
    "agreement of τ": scores.s_tau,
    "both, S_bal": scores.s_bal,
    "smoothness, S_stab": scores.s_stab,
    "total, W": scores.w,
}
table = pd.DataFrame(columns, pd.Index(scores.t0, name="t0 [t_M]"))
table.round(2)

# %% mystnb={"image": {"alt": "The stability scores against start time"}}
weights = ", ".join(f"{x:g}" for x in (alpha, beta, gamma, eta, kappa))
figure, (top, bottom) = plt.subplots(2, sharex=True, figsize=(3.6, 4.2))
top.plot(scores.t0, scores.w, "-", color="k", label="$W$")
top.plot(scores.t0, scores.s_bal, "--", color=rs.plotting.BLUE, label=r"$S_\mathrm{bal}$")
top.plot(scores.t0, scores.s_stab, ":", color=rs.plotting.ROSE, label=r"$S_\mathrm{stab}$")
bottom.plot(scores.t0, scores.s_f, "--", color=rs.plotting.CYAN, label="$S_f$")
bottom.plot(scores.t0, scores.s_tau, ":", color=rs.plotting.ORANGE, label=r"$S_\tau$")
for ax in (top, bottom):
    ax.axvspan(min(adopted), max(adopted), color="0.85", label="adopted" if ax is bottom else "")
    hatch = {"fill": False, "hatch": "////", "lw": 0, "color": "0.6"}
    ax.axvspan(*scores.window, **hatch, label="selected here" if ax is bottom else "")
    ax.set(ylim=(0, 1.05), ylabel="score")
    ax.legend(ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1), columnspacing=1)
bottom.set_xlabel(rs.plotting.T0_LABEL)
run.save_figure(figure, "fig05_stability_scores", f"{data}; α, β, γ, η, κ = {weights}")

# %% [markdown]
# **Figure 5.** The scores against start time. The shaded band is the adopted window, and the
# hatched one is the window that these data select.

# %% tags=["remove-cell"]
claims.record_stability(run, spectrum, compute_scores)  # for the scorecard of notebook 10

# %% [markdown]
# ## What we found

# %%
total = table["total, W"]
print("The score selects {:g} to {:g} t_M.".format(*scores.window))
for t0 in total.index.intersection(adopted):
    rank = total.rank(ascending=False, method="min")[t0]
    print(f"The adopted {t0:g} t_M has W = {total[t0]:.2f}, and ranks {rank:g} of {len(total)}.")

# %% [markdown]
# The earliest start times are not to be trusted, as $\tau$ disagrees with the reference there. But
# the score does not single out a later one. For GW250114, $S_\mathrm{bal}$ rises and then stays
# level, where the paper's falls again. The choice then rests on $S_\mathrm{stab}$, and so on the
# noise and on how $V$ is defined.
#
# **With nothing fitted to the paper, its window of 14 to 14.5 $t_M$ has the lowest total score of
# all.** Its agreement with the reference is as good as its neighbours'. But our medians move
# quickly between those two start times, and $S_\mathrm{stab}$ punishes that. With the noise model
# that [notebook 18](18_the_papers_evidence.ipynb) matches to the paper, the score picks the paper's
# window. The later notebooks keep the paper's times, so that their numbers can be compared.
#
# **Try it.** Set `eta = 0`, which treats unusually smooth stretches as harshly as rough ones. Does
# the window move?
