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
#     writes: extra_kerr_remnant extra_kerr_overtone
# ---

# %% [markdown]
# # 16. Is the remnant a Kerr black hole?
#
# GR predicts that the remnant's mass and spin, read from its ringing alone, match those from the
# whole signal. It also predicts the frequency of every mode. We test both.
#
# **This notebook** goes beyond the paper. It reads the strain of GW250114, GW150914, GW190521 and
# GW231123, and writes the `extra_kerr_remnant` and `extra_kerr_overtone` figures.

# %% tags=["parameters"]
out = None
times = [0, 2, 4, 6, 8, 10, 12, 14]
overtone_times = [6, 7, 8, 9, 10.5, 12]
deviation_time = 6  # the LVK's, for its test of the overtone's frequency

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import ringspec as rs
from ringspec_paper import DATA, Run

run = Run.open(out=out)
models = {
    "GW250114": rs.load_analysis("gw250114-hl").default_model,
    "GW150914": rs.load_analysis("gw150914-paper").default_model,
}
events = {name: rs.prepare(model, start_times=times) for name, model in models.items()}
rs.plotting.use_style()

# %% [markdown]
# ## Mass and spin against start time
#
# A Kerr black hole's $f$ and $\tau$ fix its mass and spin. We read those from the merger model
# ([notebook 15](15_real_mergers.ipynb)) and from one damped sinusoid, and set them beside the
# whole-signal (IMR) result. Here is the merger model's table for GW250114.

# %%
spectra = {name: rs.scan(event, start_times=[-15, 0, 6, 12]) for name, event in events.items()}
alone = {name: rs.scan(event, sinusoids=1) for name, event in events.items()}
spectra["GW250114"]

# %% mystnb={"image": {"alt": "Mass and spin against start time for two events, beside the IMR bands"}}
lvk = pd.read_csv(DATA / "published" / "lvk_kerr220_scan.csv").query("t0 <= 14")
figure, axes = plt.subplots(2, 2, sharex=True, figsize=(7, 4.4))
for column, (name, spectrum) in zip(axes.T, spectra.items()):
    both = [(s, s.rows()) for s in (alone[name], spectrum)]
    for ax, key, imr in zip(column, ("mass_detector", "spin"), spectrum.remnant.imr.draw(20_000)):
        ax.axhspan(
            *np.quantile(imr, [0.05, 0.95]), color=rs.plotting.ORANGE, alpha=0.35, lw=0, label="IMR"
        )
        for (source, rows), colour, marker, nudge in zip(
            both, (rs.plotting.ROSE, rs.plotting.BLUE), "so", (-0.2, 0.2)
        ):
            t0 = np.array([row["t0"] for row in rows if row[key]]) + nudge
            style = {"fmt": marker, "color": colour, "label": source.model}
            rs.plotting.plot_intervals(ax, t0, [row[key] for row in rows if row[key]], **style)
        if name == "GW250114":
            ax.plot(lvk.t0 - 0.2, lvk[f"{key}_median"], "kx", label="LVK, 220 alone", zorder=5)
    column[0].set_title(rs.plotting.escape_mathtext(spectrum.label))
    column[1].set_xlabel(rs.plotting.T0_LABEL)
axes[0, 0].set_ylabel(rs.plotting.DETECTOR_LABEL)
axes[1, 0].set_ylabel(rs.plotting.SPIN_LABEL)
figure.legend(*axes[0, 0].get_legend_handles_labels(), ncols=4, loc="outside lower center")
run.save_figure(figure, "extra_kerr_remnant", "Kerr remnants: medians and 90% intervals")

# %% [markdown]
# The prior is flat in mass and spin, so the posterior's contours are the likelihood's. The IMR
# remnant is inside the 90% region if less than 90% of the posterior has a higher likelihood. The
# table gives that share for each fit.


# %%
def compute_imr_level(spectrum, fit):
    mass, spin = np.meshgrid(
        np.linspace(0.4, 1.6, 300) * spectrum.remnant.mass_detector, np.linspace(0.01, 0.99, 200)
    )
    centre = np.median(spectrum.remnant.imr.draw(20_000), axis=1)
    f_hz, tau_ms = rs.kerr.compute_frequencies(
        np.append(mass, centre[0]), np.append(spin, centre[1])
    )
    likelihood = np.exp(fit.likelihood.log_density(f_hz[:, None], tau_ms[:, None]))
    return likelihood[likelihood > likelihood[-1]].sum() / likelihood.sum()


levels = pd.DataFrame(
    {
        (name, s.model): {fit.t0: compute_imr_level(s, fit) for fit in s.fits}
        for name in spectra
        for s in (alone[name], spectra[name])
    }
).sort_index()
shown = levels.map("{:.1%}".format, na_action="ignore").fillna("")
shown.rename_axis("start time [t_M]")

# %% [markdown]
# ## Is the overtone there?
#
# The first *overtone*, 221, has nearly the 220's frequency and dies three times sooner. With
# `kerr_modes`, we fit both at the frequencies that one Kerr black hole gives them. The overtone's
# amplitude has its own prior, which is flat from 0 to a bound: ten times the 220's at the peak, and
# less as it decays. The table gives its Bayes factor against the 220 alone, and the significance of
# a non-zero amplitude. Under 2σ it gives an upper limit instead of an interval.

# %%
keys = {"kerr_modes": ["221"], "start_times": overtone_times}
overtone = {name: rs.scan(model, **keys) for name, model in models.items()}
overtone["GW250114"]

# %% [markdown]
# The LVK's letter ([arXiv:2509.08054](https://arxiv.org/abs/2509.08054)) finds 4.1σ from 6 $t_M$,
# over 3σ until 9 $t_M$, and under 1σ after 10.5 $t_M$. Its priors and noise model are not ours.
# Nearer the peak a second mode shows only that one is not enough, since the merger itself would
# also ask for it.

# %% mystnb={"image": {"alt": "The overtone's significance and amplitude against start time"}}
figure, (left, right) = plt.subplots(1, 2, figsize=(7, 2.9))
for (name, spectrum), colour, marker, nudge in zip(
    overtone.items(), (rs.plotting.BLUE, rs.plotting.ORANGE), "os", (-0.1, 0.1)
):
    sigmas = [fit.added_modes["221"].sigma for fit in spectrum.fits]
    amplitudes = [1e21 * fit.samples.amplitude[:, 1] for fit in spectrum.fits]
    intervals = np.quantile(amplitudes, [0.05, 0.5, 0.95], axis=1).T
    left.plot(overtone_times, sigmas, marker=marker, color=colour, label=name)
    style = {"fmt": marker, "color": colour}
    rs.plotting.plot_intervals(right, np.add(overtone_times, nudge), intervals, **style)
left.plot([6, 9], [4.1, 3], "kx", label="GW250114, the LVK's")
left.set(xlabel=rs.plotting.T0_LABEL, ylabel="significance of the 221 [σ]")
right.set(xlabel=rs.plotting.T0_LABEL, ylabel="$A_{221}$ at the start time [$10^{-21}$]", ylim=0)
left.legend()
run.save_figure(figure, "extra_kerr_overtone", "H1+L1; a Kerr fit of the 220 and 221 modes")

# %% [markdown]
# ## Does it ring at Kerr's frequency?
#
# The 220's $f$ and $\tau$ fix the mass and spin, and those predict the overtone's. With
# `deviation_mode`, the overtone may depart from that: $f = f_\mathrm{Kerr} (1 + \delta f)$, and
# likewise for $\tau$. This test needs no IMR result.

# %%
keys = {"kerr_modes": ["221"], "deviation_mode": "221", "start_times": [deviation_time]}
deviation = rs.deviation(rs.scan(models["GW250114"], **keys), mode="221")
deviation

# %% [markdown]
# ## Higher modes in two heavy mergers
#
# A binary with unequal masses or tilted spins also excites modes of other shapes, such as the 330
# and the 210. These last as long as the 220, and are assumed to be quieter than it. We look for
# each in the two heaviest events.

# %%
rows = {}
for name in ("gw190521", "gw231123"):
    event = rs.prepare(name, start_times=[6, 12])
    for mode in ("330", "210"):
        for fit in rs.scan(event.with_changes({"kerr_modes": [mode]})).fits:
            added = fit.added_modes[mode]
            rows[name.upper(), mode, fit.t0] = added.log_bayes, added.sigma, added.ratio_upper90
columns = ["ln B", "σ", "90% limit on its amplitude over the 220's"]
higher_modes = pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows), columns)
higher_modes.rename_axis(["event", "mode", "start time [t_M]"]).round(1) + 0

# %% [markdown]
# A significance says that one mode is not enough. It does not identify the second: where either
# mode helps, and where a limit reaches the prior's bound of 0.9, they may stand in for each other
# or for the merger.
#
# ## What we found

# %%
for name, spectrum in spectra.items():
    level = levels[name, spectrum.model][spectrum.adopted[0].t0]
    where = "inside" if level < 0.9 else "outside"
    print(f"{name}: the IMR remnant is {where} the merger model's 90% region of mass and spin.")
for name, spectrum in overtone.items():
    sigma = spectrum.at(deviation_time).added_modes["221"].sigma
    print(f"{name}: from {deviation_time:g} t_M, the overtone is at {sigma:.1f}σ.")
low, median, high = np.log1p(deviation.delta_f)
print(f"GW250114: ln(1 + δf221) = {median:.2f} ({low:.2f} to {high:.2f}); the LVK's is 0.1 ± 0.3.")
event_name, mode, t0 = higher_modes["σ"].idxmax()
print(f"The strongest higher mode is {event_name}'s {mode} from {t0:g} t_M:", end=" ")
print(f"{higher_modes['σ'].max():.1f}σ, in the best of {len(higher_modes)} trials.")
late = alone["GW250114"].at(10)
low, _, high = late.f_hz.quantile()
print(f"Our one mode from 10 t_M has f = {low:.0f} to {high:.0f} Hz, and the LVK's 241 to 253 Hz.")

# %% [markdown]
# Both remnants look like Kerr black holes: the ringing alone gives the mass and spin that the whole
# signal does, once the merger is allowed for. One sinusoid that starts near the peak does not. Only
# GW250114 is loud enough to test a second mode's frequency.
#
# **Try it.** Add `max_amplitude_ratios = {"221": 20}` to the first `keys`. Which changes more, the
# Bayes factor or the significance?
