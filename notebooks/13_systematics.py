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
#     writes: extra_systematics extra_systematics_table extra_noise_ensemble
# ---

# %% [markdown]
# # 13. How far can the result be trusted?
#
# EdGB moves the 220 mode by about one per cent. Many routine choices move the *measured* mode, or
# the prediction, by as much. We change them one at a time, and then ask how often the noise alone
# would let a coupling show. Every simulated signal here is a whole merger.
#
# **This notebook** goes beyond the paper. It reads the strain, and writes the `extra_systematics`
# figure and table, and the `extra_noise_ensemble` table.

# %% tags=["parameters"]
analysis = "gw250114-hl"
changes = {}
out = None
zeta = 0.25  # the coupling that sets the reference shift
snr = 100.0  # from 14 t_M
mass_ratio = 1.1
inclination = 0.3
realisations = 32

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import ringspec as rs
from ringspec_paper import Run, build_edgb

run = Run.open(analysis, out, changes)
event, edgb = rs.prepare(run.analysis.default_model), build_edgb()
rs.plotting.use_style()

# %% [markdown]
# ## Two test cases
#
# The first is the real event, under the prior `inspiral`. The second is a loud merger of the same
# mass whose ringdown follows EdGB. It has no noise and its remnant is known, so any error in it is
# a pure bias. Both are fitted with the merger model of [notebook 15](15_real_mergers.ipynb), from
# 15 $t_M$ before the peak.


# %%
def build_merger(coupling):
    total_mass = event.settings.mass_detector / 0.952
    return rs.merger_in(
        edgb, coupling, total_mass=total_mass, mass_ratio=mass_ratio, inclination=inclination
    )


signal = build_merger(zeta)
loud = rs.inject(signal, event, snr=snr)
spectra = {"event": rs.scan(event, start_times=[-15]), "loud": rs.scan(loud, start_times=[-15])}
priors = {"event": spectra["event"].prior("inspiral"), "loud": spectra["loud"].prior("imr-fixed")}
print(f"The event is {spectra['event'].label}.")

# %% [markdown]
# ## One change at a time
#
# A change to the analysis means a new fit in each case.


# %%
def fit_variant(case, conditioning=None, t0=-15, sinusoids=None):
    if (conditioning, t0, sinusoids) == (None, -15, None):
        return spectra[case].fits[0]
    keys = {f"conditioning.{key}": value for key, value in (conditioning or {}).items()}
    source = event.with_changes(keys)
    if case == "loud":
        source = rs.inject(signal, source, snr=snr)
    return rs.scan(source, start_times=[t0], sinusoids=sinusoids, size=100).fits[0]


refits = {
    "none": {},
    "one sinusoid from 14 t_M, as in the paper": {"t0": 14, "sinusoids": 1},
    "band edges not raised": {"conditioning": {"raise_edges": False}},
    "pyRing's conditioning": {"conditioning": {"method": "pyring"}},
    "band-pass from 30 Hz": {"conditioning": {"low_hz": 30}},
    "duration 0.2 s": {"conditioning": {"duration": 0.2}},
    "noise segments of 4 s": {"conditioning": {"noise_segment": 4}},
    "start at the peak": {"t0": 0},
    "start 10 t_M after the peak": {"t0": 10},
}

# %% [markdown]
# A change to the prediction keeps the fit. An error of 0.01 in redshift matters to anyone who takes
# the remnant's mass in the source frame, as the paper does, so we try it here as an error in mass.

# %%
predictions = {
    "redshift + 0.01": {"mass_factor": 1.01},
    "redshift − 0.01": {"mass_factor": 0.99},
    "theory: series, no Padé": {"theory": build_edgb(pade=False)},
    "theory: printed ζ² row": {"theory": build_edgb(printed_zeta2=True)},
    "theory: METRICS": {"theory": rs.load_theory("sgb")},
}

# %% [markdown]
# Each change is summed up by where the medians of $f$ and $\gamma = 1/\tau$ lie *relative to the
# prediction*, and by what it does to $P(\zeta)$.


# %%
def summarise_fit(case, fit, mass_factor=1, theory=edgb):
    remnant = spectra[case].remnant
    f_hz, tau_ms = theory.frequencies(zeta, mass_factor * signal.mass_detector, signal.spin)
    row = {
        "δf": 100 * np.log(fit.f_hz.median / f_hz),
        "δγ": 100 * np.log(tau_ms / fit.tau_ms.median),
    }
    try:
        p = rs.compute_coupling_posterior(
            rs.ObservedLikelihood((fit,), mass_factor * (1 + remnant.redshift) - 1),
            theory,
            priors[case],
        )
    except rs.NoOverlapError:  # the mode is more than 5σ from anything that the theory allows
        return row
    low, high = p.density.compute_hdi()
    return row | {
        "ζ_90": p.upper90,
        "B": p.bayes_factor,
        "MAP": p.density.mode,
        "low": low,
        "high": high,
    }


budget = {}
for case in spectra:
    fits = {name: fit_variant(case, **options) for name, options in refits.items()}
    rows = {name: summarise_fit(case, fit) for name, fit in fits.items()}
    rows |= {
        name: summarise_fit(case, fits["none"], **options) for name, options in predictions.items()
    }
    budget[case] = pd.DataFrame(rows).T

# %% [markdown]
# For the event we show each change's move from the first row, as the truth is unknown. For the loud
# merger we show the error itself.

# %%
real, bias = budget["event"], budget["loud"]
real[["δf", "δγ"]] -= real.loc["none", ["δf", "δγ"]]
shown = {"event": real[["δf", "δγ", "ζ_90", "B"]], "loud": bias[["δf", "δγ", "MAP", "B"]]}
table = pd.concat([x.add_prefix(f"{case}: ") for case, x in shown.items()], axis=1).round(2) + 0
table = table.astype(object).fillna("no ζ fits").reset_index(names="change")
data = (
    f"event: {spectra['event'].title}; loud: simulated merger, no noise, SNR {snr:g}, ζ = {zeta:g}"
)
caption = (
    "How each choice moves the mode from its prediction, in per cent, and what it does to P(ζ)."
)
single_run = run.omit_parameters("realisations")  # only the noise ensemble uses it
single_run.save_table(table, "extra_systematics_table", caption, data)

# %% mystnb={"image": {"alt": "Bar charts of how far each choice moves frequency and damping, and the recovered coupling"}}
figure, axes = plt.subplots(1, 3, sharey=True, figsize=(7.2, 3.8))
y, edgb_shift = np.arange(len(bias)), np.abs(edgb.percent_shift(zeta, signal.spin))
for ax, name, size in zip(axes, ("δf", "δγ"), edgb_shift):
    ax.barh(y - 0.2, real[name].abs(), 0.4, color=rs.plotting.LIGHT_BLUE, label="the event: move")
    ax.barh(y + 0.2, bias[name].abs(), 0.4, color=rs.plotting.VIOLET, label="loud merger: error")
    ax.axvline(size, color="k", ls="--", lw=1, label=f"EdGB at ζ = {zeta:g}")
    ax.set(xscale="log", xlim=(0.01, 30), xlabel=f"|{name}| [%]")
axes[2].hlines(y, bias.low, bias.high, color=rs.plotting.VIOLET)
axes[2].plot(bias.MAP, y, "o", color=rs.plotting.VIOLET, clip_on=False)
axes[2].axvline(zeta, color="k", ls="--", lw=1)
axes[2].set(xlim=edgb.coupling_range, xlabel="MAP and 90% HDI of ζ")
axes[0].set_yticks(y, [name.replace("t_M", "$t_M$") for name in bias.index])
axes[0].invert_yaxis()
figure.legend(*axes[0].get_legend_handles_labels(), ncols=3, loc="outside lower center")
single_run.save_figure(figure, "extra_systematics", data)

# %% [markdown]
# For the event, a change of conditioning or start time also changes which noise the fit sees, so
# those bars mix bias with chance.
#
# ## The noise
#
# The paper shows one injection for each $\zeta$. We draw many, with the remnant known. Half are in
# Gaussian noise with the event's PSD, and half in its real off-source strain. For each we ask
# whether the 90% highest-density interval (HDI) holds the truth, and whether the Bayes factor $B$
# for EdGB passes 10. Each is fitted twice: with the merger model, and with the paper's one
# sinusoid.


# %%
def run_trial(signal, coupling, seed):
    noise = (
        event if seed % 2 else {detector.name: detector.noise_psd for detector in event.detectors}
    )
    # The bias check would refuse the one-sinusoid fit, whose false alarms we want to count.
    injected = rs.inject(signal, noise, snr=snr, seed=seed // 2, skip_checks=["bias"])
    rows = []
    for t0, sinusoids in ((-15, None), (14, 1)):
        spectrum = rs.scan(injected, start_times=[t0], sinusoids=sinusoids, size=50)
        result = rs.infer(spectrum, edgb, prior="imr-fixed")
        low, high = result.hdi90 or (np.nan, np.nan)  # if no ζ fits, it misses on both scores
        row = {"model": spectrum.model, "true ζ": coupling, "no ζ fits": result.hdi90 is None}
        row["HDI holds the truth"] = low <= coupling <= high
        row["B over 10"] = (result.bayes_factor or 0) > 10
        rows.append(row)
    return rows


# %%
signals = {coupling: build_merger(coupling) for coupling in (0, zeta)}
jobs = [(signals[coupling], coupling, seed) for coupling in signals for seed in range(realisations)]
trials = Parallel(-1)(delayed(run_trial)(*job) for job in jobs)
rates = pd.DataFrame([row for rows in trials for row in rows]).groupby(["model", "true ζ"]).mean()
caption = f"The share of {realisations} mergers at SNR {snr:g} with each outcome, when the remnant is known."
data = f"simulated mergers in the noise of {event.settings.label}"
run.save_table(rates.map("{:.2f}".format).reset_index(), "extra_noise_ensemble", caption, data)

# %% [markdown]
# The prior is flat in $\zeta$ while the shift goes as $\zeta^2$. So a 90% interval is right on
# average over that prior, but need not hold one fixed value, such as zero, 90% of the time. An HDI
# that leaves out zero is therefore no detection: read the Bayes factor.
#
# ## What we found

# %%
print(
    f"For the event, the 90% limit on ζ stays between {real['ζ_90'].min():.2f} and {real['ζ_90'].max():.2f}."
)
larger = bias.index[(bias["δf"] - bias.loc["none", "δf"]).abs() > edgb_shift[0]]
print(f"These move the loud merger's f by more than EdGB does: {'; '.join(larger)}.")
for (model, coupling), row in rates.iterrows():
    print(
        f"With the {model.removeprefix('one ')} and a true ζ of {coupling:g}, B passes 10 in {row['B over 10']:.0%} of draws."
    )

# %% [markdown]
# For the event, no choice matters, because its errors are far larger than EdGB's shift. For a loud
# merger, the model of the signal and the remnant's mass must both be right to a fraction of a per
# cent. A rate of detection means something only beside the rate for $\zeta = 0$, which is the rate
# of false alarms.
#
# **Try it.** Set `snr = 300`. How much more often is $\zeta = 0.25$ found?
