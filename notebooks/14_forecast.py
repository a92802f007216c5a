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
#     reads: ''
#     writes: extra_forecast
# ---

# %% [markdown]
# # 14. What would it take to detect ζ = 0.25?
#
# One mode gives two numbers, $f$ and $\tau$, and there are three unknowns: $\zeta$, the mass and
# the spin. We first show that no SNR can make up for that. Then we take the best case, in which the
# remnant is known exactly, and ask how loud a merger must be. Every signal is a whole merger
# without noise, so each result is the one that such a signal would typically give.
#
# **This notebook** goes beyond the paper. It needs no strain, and writes the `extra_forecast`
# figure.

# %% tags=["parameters"]
out = None
zeta = 0.25
snrs = [30, 100, 300, 1000, 3000]  # from 14 t_M after the peak
mass_ratio = 1.1
inclination = 0.3

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import ringspec as rs
from ringspec_paper import Run, build_edgb

rs.plotting.use_style()
run = Run.open(out=out)

# %% [markdown]
# ## A merger in EdGB
#
# Nobody has whole EdGB waveforms to hand. `rs.merger_in` takes one from general relativity (GR) and
# moves its ringdown's modes as the theory predicts. We make one like GW250114, and its counterpart
# in GR.

# %%
binary = {"total_mass": 71.5, "mass_ratio": mass_ratio, "inclination": inclination}
signals = {coupling: rs.merger_in("edgb", coupling, **binary) for coupling in (zeta, 0)}
f_true, tau_true = signals[0].frequencies
f_shift, rate_shift = build_edgb().percent_shift(zeta, signals[0].spin)
print(f"At ζ = {zeta:g}, f changes by {f_shift:+.2f}% and τ by {-rate_shift:+.2f}%.")

# %% [markdown]
# A forecast then takes three calls: put the merger into some detectors, scan it, and infer. The
# noise can be a named PSD, such as the Einstein Telescope's ("ET"), or a file.

# %%
network = {"E1": "ET"}
spectra = {
    (coupling, snr): rs.scan(rs.inject(signal, network, snr=snr, start_times=[-15]))
    for coupling, signal in signals.items()
    for snr in snrs
}

# %% [markdown]
# ## One mode is never enough
#
# With a broad prior on the remnant, the data teach us nothing about $\zeta$ at any SNR. For any
# coupling, some mass and spin give exactly the measured $f$ and $\tau$.

# %%
for snr in snrs:
    result = rs.infer(spectra[zeta, snr], "edgb")
    print(f"SNR {snr:4}: {result.kl:.3f} nats are gained, and the result {result.constraint}.")

# %% [markdown]
# ## With the remnant known
#
# Now one mode could do. We call EdGB detected if its Bayes factor $B$ against GR passes 10. That
# means something only if the merger in GR does not pass too.

# %%
bayes = pd.Series(
    {key: rs.infer(x, "edgb", prior="imr-fixed").bayes_factor for key, x in spectra.items()}
)
bayes = bayes.unstack(0).rename_axis(index="SNR", columns="B for EdGB, if the true ζ is")
bayes.round(2)

# %% [markdown]
# ## The model's floor
#
# To see what holds $B$ back, we do what the paper does: inject a pure damped sinusoid with EdGB's
# $f$ and $\tau$, and fit just that. Noise is then the only error, and it falls as 1/SNR. The merger
# model also has to allow for not knowing the merger's exact shape, and that error falls far more
# slowly.


# %%
def scan_pure_sinusoid(snr):
    # The bias check is for mergers. This signal is exactly the fitted sinusoid.
    empty_event = rs.inject(signals[0].scaled(0), network, start_times=[14], skip_checks=["bias"])
    t0_s = 14 * empty_event.settings.t_m
    sinusoid = rs.Ringdown(
        f_true * (1 + f_shift / 100), tau_true / (1 + rate_shift / 100), onset=0.75 * t0_s
    )
    sinusoid = sinusoid.with_snr(snr, empty_event.at(14), t0_s)
    return rs.scan(rs.injections.add_signal(empty_event, sinusoid, noise=False), sinusoids=1)


ideal = {snr: scan_pure_sinusoid(snr) for snr in snrs}
widths = pd.DataFrame(
    {
        "noise alone": [100 * ideal[snr].fits[0].f_hz.scale / f_true for snr in snrs],
        "merger model": [100 * spectra[zeta, snr].fits[0].f_hz.scale / f_true for snr in snrs],
    },
    pd.Index(snrs, name="SNR"),
)
ideal_bayes = [rs.infer(ideal[snr], "edgb", prior="imr-fixed").bayes_factor for snr in snrs]
widths.rename_axis(columns="standard error of f, in %").round(2)

# %% mystnb={"image": {"alt": "The error of f and the Bayes factor for EdGB against SNR, for a whole merger and for a pure sinusoid"}}
figure, (left, right) = plt.subplots(1, 2, figsize=(6.8, 3))
left.loglog(widths["merger model"], "o-", color=rs.plotting.BLUE)
left.loglog(widths["noise alone"], "s--", color=rs.plotting.ROSE)
left.axhline(abs(f_shift), color="0.4", ls=":")
left.set(ylabel="standard error of $f$ [%]", title="The dotted line is EdGB's shift")
right.loglog(bayes[zeta], "o-", color=rs.plotting.BLUE, label=f"merger with ζ = {zeta:g}")
right.loglog(bayes[0], "^-", color=rs.plotting.GREY, label="merger in GR")
right.loglog(
    snrs, ideal_bayes, "s--", color=rs.plotting.ROSE, label=f"pure sinusoid with ζ = {zeta:g}"
)
right.axhline(10, color="0.4", ls=":")
right.set(ylabel="Bayes factor for EdGB", ylim=(0.1, 1e3), title="The dotted line is a detection")
plt.setp((left, right), xlabel="SNR from 14 $t_M$")
figure.legend(*right.get_legend_handles_labels(), ncols=3, loc="outside upper center")
footer = "Simulated, noise-free signals in the Einstein Telescope, with the remnant known"
run.save_figure(figure, "extra_forecast", f"{footer}; merger model, or one sinusoid from 14 t_M")

# %% [markdown]
# ## A second mode in place of a prior
#
# A prior on the remnant that comes from a GR analysis absorbs a real coupling, which is the problem
# in the paper's Fig. 4. Two modes need no such prior: their four numbers fix the mass, the spin and
# $\zeta$. Here is the best case again, with a 220 and a 330 of a third its amplitude, both pure
# damped sinusoids with EdGB's $f$ and $\tau$. `infer` uses both modes, under its broad prior.


# %%
def scan_two_modes(snr):
    keys = {"kerr_modes": ["330"], "start_times": [14], "skip_checks": ["bias"]}
    empty_event = rs.inject(signals[0].scaled(0), network, **keys)
    t0_s = 14 * empty_event.settings.t_m
    remnant = signals[0].mass_detector, signals[0].spin
    modes = np.array([build_edgb().frequencies(zeta, *remnant, mode) for mode in ("220", "330")])
    ringdown = rs.Ringdown(*modes.T, amplitude=[1, 1 / 3], onset=0.75 * t0_s)
    ringdown = ringdown.with_snr(snr, empty_event.at(14), t0_s)
    return rs.scan(rs.injections.add_signal(empty_event, ringdown, noise=False))


two_mode_results = {snr: rs.infer(scan_two_modes(snr), "edgb") for snr in snrs}
pd.DataFrame(
    {
        "ζ, 5%": [result.ci90[0] for result in two_mode_results.values()],
        "ζ, 95%": [result.ci90[1] for result in two_mode_results.values()],
        "ln B for EdGB": [np.log(result.bayes_factor) for result in two_mode_results.values()],
    },
    pd.Index(snrs, name="SNR"),
).round(2)

# %% [markdown]
# Which SNR would a detector record? Here is this merger at GW250114's distance, in two detectors of
# each kind.

# %%
for curve in ("O4", "O5", "ET", "CE"):
    late = rs.inject(signals[0], {"H1": curve, "L1": curve}).at(14)
    print(f"{curve}: SNR {late.norm(late.samples):.0f} from 14 t_M")

# %% [markdown]
# ## What we found


# %%
def format_snr_needed(factors):
    """Return, in words, the SNR at which the Bayes factors reach 10."""
    if max(factors) < 10:
        return f"more than {snrs[-1]}"
    rising = np.maximum.accumulate(np.log(factors))
    needed = np.exp(np.interp(np.log(10), rising, np.log(snrs)))
    return f"about {round(needed, -1):.0f}"


loudest = widths.loc[snrs[-1]]
floor = 1 - (loudest["noise alone"] / loudest["merger model"]) ** 2
print(
    f"With the remnant known, a pure sinusoid reveals ζ = {zeta:g} at an SNR of {format_snr_needed(ideal_bayes)}."
)
print(
    f"A whole merger needs {format_snr_needed(bayes[zeta].to_numpy())}, and its counterpart in GR gives B up to {bayes[0].max():.1f}."
)
two_mode_bayes = [result.bayes_factor for result in two_mode_results.values()]
print(f"With no prior on the remnant, two pure modes need {format_snr_needed(two_mode_bayes)}.")
print(
    f"At SNR {snrs[-1]}, f is known to {loudest['merger model']:.2f}%, against a shift of {abs(f_shift):.2f}%."
)
print(f"The model's floor, and not noise, is {floor:.1%} of that variance.")

# %% [markdown]
# With one mode and no prior on the remnant, no SNR will do. Knowing it is not enough either: EdGB's
# shift is under one per cent, and the merger's unknown shape hides changes of nearly that size,
# until the SNR is several times the paper's 100. Going further takes a model of the whole signal,
# whose inspiral would fix that shape. The inspiral is also where EdGB shows most: it already gives
# $\sqrt{\alpha_\mathrm{GB}} < 0.31$ km ([arXiv:2406.13654](https://arxiv.org/abs/2406.13654),
# quoted at second hand), where $\zeta = 0.25$ here would be 46 km.
#
# **Try it.** Set `mass_ratio = 3` and `inclination = 1.2`, for a less regular merger. How much
# higher is the floor?
