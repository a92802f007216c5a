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
#     reads: spectra/one_mode spectra/two_modes
#     writes: fig08_amplitude_decay table3_second_mode spectra/scores_05
# ---

# %% [markdown]
# # 5. Is there a second tone?
#
# The inference will treat our one sinusoid as the 220 mode. That is safe only if nothing else in
# the data pulls on it. We check in two ways: does a second sinusoid improve the fit, and does the
# amplitude fade with the start time as one mode should?
#
# **This notebook** covers App. D. It reads the one- and two-mode spectra, and writes **Fig. 8** and
# **Table 3**.

# %% tags=["parameters"]
analysis = "gw250114-hl"
changes = {}
out = None

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import ringspec as rs
from ringspec_paper import Run, claims

rs.plotting.use_style()
run = Run.open(analysis, out, changes)
one_mode = run.load_spectrum("one_mode")
adopted, rule = one_mode.adoption
print(f"Adopted start times: {adopted} t_M, {rule}")
two_modes = run.load_spectrum("two_modes", adopted)

# %% [markdown]
# ## The evidence
#
# A second sinusoid always fits a little better at its best point. The evidence $B$ averages the
# likelihood over the whole prior, so it penalises the four extra parameters. A real second mode
# would raise $\ln B$ by several units. A useless one lowers it only slightly, because much of the
# amplitude prior is too faint to make any difference.


# %%
def compute_evidence_gains(one, two):
    return [fit.log_bayes - one.at(fit.t0).log_bayes for fit in two.fits]


for two, change in zip(two_modes.fits, compute_evidence_gains(one_mode, two_modes)):
    print(
        f"t0 = {two.t0:g} t_M: a second sinusoid changes ln B by {change:+.2f} ± {two.log_bayes_error:.2f}"
    )

# %% [markdown]
# ## Which of the two is "the dominant mode"?
#
# The two sinusoids have the same prior, so the fit cannot tell them apart by name. pyRing calls the
# one with the lower frequency the first. If one is real and the other wanders over the prior, then
# "the first" is the real mode in some samples and the wanderer in the rest. This is *label
# switching*.
#
# Ordering each sample by SNR keeps the real mode under one label.

# %% mystnb={"image": {"alt": "Two-sinusoid samples, labelled by frequency and by loudness"}}
fit = two_modes.fits[0]
orderings = {"lower f": fit.samples, "louder": fit.samples.sort_by_snr()}
figure, axes = plt.subplots(1, 2, sharex=True, sharey=True, figsize=(6, 2.6))
for ax, (name, samples) in zip(axes, orderings.items()):
    ax.plot(samples.f_hz[:, 1], samples.tau_ms[:, 1], ".", ms=1.5, color="0.75", label="the other")
    ax.plot(
        samples.f_hz[:, 0], samples.tau_ms[:, 0], ".", ms=1.5, color=rs.plotting.ROSE, label=name
    )
    ax.set_xlabel(rs.plotting.F_LABEL)
    ax.legend(markerscale=4, frameon=True, loc="upper right")
axes[0].set_ylabel(rs.plotting.TAU_LABEL)
rs.plotting.save_figure(figure, f"{two_modes.label}, two free sinusoids, from {fit.t0:g} t_M")
plt.show()
switched = np.mean(fit.samples.mode_snr[:, 0] < fit.samples.mode_snr[:, 1])
print(f"The lower-frequency sinusoid is the quieter one in {switched:.0%} of the samples.")

# %% [markdown]
# Table 3 gives both orderings. The paper's two-mode rows for GW250114 have a lower error bar of 120
# Hz, which is what label switching gives: compare the "lower f" rows with the "louder" ones.


# %%
def format_row(fit, model, f_hz, tau_ms):
    log_bayes = {"ln B": f"{fit.log_bayes:.2f}", "ln B error": f"{fit.log_bayes_error:.2f}"}
    intervals = {"f [Hz]": rs.CredibleInterval(f_hz, 1), "τ [ms]": rs.CredibleInterval(tau_ms, 2)}
    return {"t_0 [t_M]": f"{fit.t0:g}", "model": model} | intervals | log_bayes


rows = []
for two in two_modes.fits:
    one, by_f, by_snr = one_mode.at(two.t0), two.samples, two.samples.sort_by_snr()
    rows.append(format_row(one, "1-mode", one.f_hz.quantile(), one.tau_ms.quantile()))
    labels = {
        "lower f": (by_f, 0),
        "higher f": (by_f, 1),
        "louder": (by_snr, 0),
        "quieter": (by_snr, 1),
    }
    for name, (samples, k) in labels.items():
        quantiles = (
            np.quantile(x[:, k], [0.05, 0.5, 0.95]) for x in (samples.f_hz, samples.tau_ms)
        )
        rows.append(format_row(two, f"2-mode, {name}", *quantiles))
caption = (
    "Medians and 90% intervals with one sinusoid and with two, and the evidence against noise."
)
run.save_table(
    pd.DataFrame(rows), "table3_second_mode", caption, f"{one_mode.label}, free sinusoids"
)

# %% [markdown]
# The paper notes that its added sinusoid has the longer $\tau$, where an overtone would have a
# shorter one. That says little if the interval spans most of the prior, whose median is long.
#
# ## Does the amplitude decay as it should?
#
# Each fit measures the amplitude at its own start time. For a single mode, the earliest fit
# predicts all the others, as $A(t_0) = A(t_1)\, e^{-(t_0 - t_1)/\tau}$. We carry each of its
# samples forward with that sample's own $\tau$.

# %%
levels = [0.05, 0.25, 0.5, 0.75, 0.95]


def compare_decay(fits):
    """Quantiles of the amplitude, as expected and as found, and whether their 90% intervals overlap."""
    first, times = fits[0], np.array([fit.t0 for fit in fits])
    age_ms = 1e3 * (times - first.t0) * one_mode.remnant.t_m
    extrapolated = first.samples.amplitude * np.exp(-age_ms / first.samples.tau_ms)
    expected = np.quantile(extrapolated, levels, axis=0)
    measured = np.transpose([np.quantile(fit.samples.amplitude, levels) for fit in fits])
    return expected, measured, (expected[0] <= measured[4]) & (measured[0] <= expected[4])


fits = one_mode.measured or one_mode.fits
first, times = fits[0], np.array([fit.t0 for fit in fits])
expected, measured, overlaps = compare_decay(fits)
louder = [fit.samples.sort_by_snr().amplitude[:, 0] for fit in two_modes.fits]


# %% mystnb={"image": {"alt": "Amplitude against start time, with the expected decay"}}
def draw_bars(x, quantiles, colour, marker, label):
    ax.vlines(x, 1e21 * quantiles[0], 1e21 * quantiles[4], color=colour, lw=0.7)
    ax.vlines(x, 1e21 * quantiles[1], 1e21 * quantiles[3], color=colour, lw=2.2)
    ax.plot(x, 1e21 * quantiles[2], marker, color=colour, mec="w", mew=0.5, ms=5, label=label)


figure, ax = plt.subplots()
ax.fill_between(times, *1e21 * expected[[0, 4]], color="0.9", lw=0)
ax.fill_between(
    times, *1e21 * expected[[1, 3]], color="0.76", lw=0, label=f"decay from {first.t0:g} $t_M$"
)
draw_bars(times, measured, rs.plotting.BLUE, "o", "one mode")
draw_bars(
    two_modes.start_times + 0.18,
    np.quantile(louder, levels, 1),
    rs.plotting.ROSE,
    "s",
    "louder of two",
)
ax.set(xlabel=rs.plotting.T0_LABEL, ylabel="amplitude $A_{220}$ [$10^{-21}$]", ylim=0)
ax.legend(loc="lower left")
run.save_figure(figure, "fig08_amplitude_decay", f"{one_mode.label}, free sinusoids")

# %% [markdown]
# **Figure 8.** Amplitude against start time. Thick bars and the dark band hold 50%; thin bars and
# the light band hold 90%. The squares are moved a little to the right.

# %% tags=["remove-cell"]
claims.record_second_mode(
    run, one_mode, two_modes, lambda fits: compare_decay(fits)[2]
)  # for notebook 10

# %% [markdown]
# ## What we found

# %%
gain = max(compute_evidence_gains(one_mode, two_modes))
verdict = "favours" if gain > 1 else "does not favour"
print(f"The evidence {verdict} a second sinusoid: ln B changes by {gain:+.1f} at best.")
inside = (expected[0] <= measured[2]) & (measured[2] <= expected[4])
print(f"{overlaps.sum()} of {len(times)} amplitudes' 90% bars overlap the expected 90% band.")
print(f"{inside.sum()} of {len(times)} median amplitudes lie inside the expected 90% band.")

# %% [markdown]
# For GW250114 the data do not ask for a second tone at these start times, as the paper found. The
# amplitude does fade more slowly than the earliest fit predicts. But the later fits have errors of
# their own, so that is a hint and no more.
#
# Neither check shows that one sinusoid is unbiased: a quickly damped overtone can hide in a
# slightly wrong $f$ and $\tau$, as [notebook 15](15_real_mergers.ipynb) shows.
#
# **Try it.** With the strain on disk, run notebooks 03 and 05 with `changes = {"start_times": [2,
# 4, 14], "adopted_times": [2, 4]}`. Is one mode still enough?
