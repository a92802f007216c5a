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
#     writes: extra_catalogue extra_catalogue_table extra_deviations extra_deviations_table
# ---

# %% [markdown]
# # 20. Do fourteen ringdowns agree with general relativity?
#
# The test that is quoted most needs no other theory. It asks how far the 220 mode's frequency and
# damping time lie from those of the Kerr black hole that the rest of the signal predicts:
#
# $$f = f_\mathrm{Kerr}\,(1 + \delta f), \qquad \tau = \tau_\mathrm{Kerr}\,(1 + \delta\tau) .$$
#
# We measure both for fourteen events, and set them beside the results of the LIGO-Virgo-KAGRA
# Collaboration (LVK).
#
# **This notebook** goes beyond the paper. It reads the shipped spectra and the LVK's published
# values, and needs no strain. It writes the `extra_catalogue` and `extra_deviations` figures and
# tables. Five of the events are from resampled copies of the strain, and are labelled so. Two have
# no published remnant spin here, so they have no prediction from GR, and are not drawn.

# %% tags=["parameters"]
out = None
prior = "inspiral"

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import ringspec as rs
from ringspec_paper import DATA, Run

rs.plotting.use_style()
run = Run.open(out=out)
spectra = {name.upper(): rs.load(name) for name in rs.list_catalogue()}

# %% [markdown]
# ## Frequency and damping time
#
# Each spectrum was made from the event's strain and its catalogue time, with the merger model of
# [notebook 15](15_real_mergers.ipynb). The published mass sets only the unit of time and the ranges
# that are searched. The LVK has two ringdown analyses. *pyRing* fits damped sinusoids after the
# peak. *pSEOBNR* fits the whole signal with the 220 mode set free, and is the more precise. The
# *IMR* values are what general relativity (GR) predicts from the inspiral, merger and ringdown.

# %%
published = pd.read_csv(DATA / "published" / "lvk_catalogue.csv")
published["event"] = published.event.replace(
    {"GW200311_115853": "GW200311", "GW250114_082203": "GW250114"}
)
published["analysis"] = published.analysis.replace("pyRing, one sinusoid", "pyRing")
intervals = {
    (row.event, row.analysis, row.quantity): np.array([row.low, row.median, row.high])
    for row in published.itertuples()
    if row.analysis != "IMR"
}
for name, spectrum in spectra.items():
    fit = spectrum.adopted[0]
    for quantity in ("f_hz", "tau_ms"):
        intervals[name, "ringspec", quantity] = getattr(fit, quantity).quantile()
    if spectrum.remnant.imr:
        draws = spectrum.remnant.imr.draw_frequencies(20_000)
        for quantity, values in zip(("f_hz", "tau_ms"), draws):
            intervals[name, "IMR", quantity] = np.quantile(values, [0.05, 0.5, 0.95])
    if fit.problem:
        print(f"{name} is too faint to count as a measurement by itself: {fit.problem}.")

# %% mystnb={"image": {"alt": "Each event's frequency and damping time from ringspec, pSEOBNR and pyRing, over the IMR prediction"}}
predicted = {name: spectrum for name, spectrum in spectra.items() if spectrum.remnant.imr}
styles = {
    "ringspec": ("o", rs.plotting.BLUE),
    "pSEOBNR": ("s", rs.plotting.ROSE),
    "pyRing": ("^", rs.plotting.GREY),
}
figure, axes = plt.subplots(1, 2, sharey=True, figsize=(7, 4.6))
for ax, quantity in zip(axes, ("f_hz", "tau_ms")):
    for index, name in enumerate(predicted):
        low, predicted_value, high = intervals[name, "IMR", quantity]
        ax.barh(
            index,
            (high - low) / predicted_value,
            0.9,
            low / predicted_value,
            color=rs.plotting.ORANGE,
            alpha=0.3,
            label="GR's prediction",
        )
        for offset, (analysis, (marker, colour)) in zip((-0.25, 0, 0.25), styles.items()):
            if (name, analysis, quantity) in intervals:
                low, median, high = intervals[name, analysis, quantity] / predicted_value
                bars = [[median - low], [high - median]]
                ax.errorbar(
                    median,
                    index + offset,
                    xerr=bars,
                    fmt=marker,
                    color=colour,
                    ms=3,
                    label=analysis,
                )
axes[0].set(xlabel="$f$, over GR's prediction", xlim=(0.7, 1.4))
axes[1].set(xlabel=r"$\tau$, over GR's prediction", xlim=(0, 3.5))
axes[0].set_yticks(
    range(len(predicted)), [name + " †" * ("copy" in x.label) for name, x in predicted.items()]
)
axes[0].invert_yaxis()
handles = dict(zip(*reversed(axes[0].get_legend_handles_labels())))
figure.legend(handles.values(), handles, ncols=4, loc="outside upper center")
footer = "Medians and 90% intervals. ringspec: the merger model, on 26 to 32 s of strain († a resampled copy)"
run.save_figure(figure, "extra_catalogue", f"{footer}. The others are the LVK's")

# %% [markdown]
# ## Which remnant to compare with?
#
# The IMR result has already seen the ringdown, and has assumed GR for it. Comparing the ringdown
# with that would count it twice, and pull $\delta f$ towards zero. So the prior `inspiral` divides
# our own likelihood out of the IMR result. Where the ringdown held nearly all of that result's
# information, too little is left, and the event cannot test GR with one mode.

# %%
fractions = {
    name: f"{min(spectrum.inspiral.information_fraction, 1):.0%}"
    for name, spectrum in predicted.items()
}
pd.Series(fractions, name="the ringdown's share of the IMR result's information").to_frame()

# %% [markdown]
# ## The deviations
#
# One call gives each event's $\delta f$ and $\delta\tau$, and combines them in two ways. The
# *shared* value assumes that every black hole deviates alike. The *mean* and the *spread* let each
# have its own deviation. "GR's level" is the probability of the smallest credible region that holds
# zero.

# %%
result = rs.deviation(list(spectra.values()), prior=prior)
result

# %% mystnb={"image": {"alt": "Each event's 90% region of the two deviations, and the shared one"}}
figure = result.plot(run.output_directory / "extra_deviations.png")
result.plot(run.output_directory / "extra_deviations.pdf")
for suffix in ("csv", "md", "tex"):
    result.save_table(run.output_directory / f"extra_deviations_table.{suffix}")
figure

# %% [markdown]
# Here are all four quantities beside the LVK's, as medians with their 90% intervals. A dash means
# that the LVK has no such value, or that the event was left out.

# %%
names = {spectrum.label: name for name, spectrum in spectra.items()}
for event in result.events:
    intervals[names[event.data], "ringspec", "delta_f"] = np.array(event.delta_f)
    intervals[names[event.data], "ringspec", "delta_tau"] = np.array(event.delta_tau)
# pSEOBNR's combination has other events, from the first three runs; see docs/sources.md.
combined = {
    ("shared", "ringspec"): (result.delta_f, result.delta_tau),
    ("shared", "pSEOBNR"): ([-0.012, 0.025, 0.067], [-0.040, 0.095, 0.238]),
}
for key, (delta_f, delta_tau) in combined.items():
    intervals[*key, "delta_f"] = np.array(delta_f)
    intervals[*key, "delta_tau"] = np.array(delta_tau)

columns = {
    "f [Hz]": ("f_hz", 1),
    "τ [ms]": ("tau_ms", 1),
    "δf": ("delta_f", 3),
    "δτ": ("delta_tau", 2),
}
rows = []
for name in [*spectra, "shared"]:
    for analysis in styles:
        cells = {
            heading: rs.CredibleInterval(intervals[name, analysis, quantity], digits)
            for heading, (quantity, digits) in columns.items()
            if (name, analysis, quantity) in intervals
        }
        if cells:
            rows.append({"event": name, "analysis": analysis} | dict.fromkeys(columns, "–") | cells)
caption = "The 220 mode of each event, and its deviations from Kerr's. pSEOBNR's shared value has other events."
run.save_table(
    pd.DataFrame(rows), "extra_catalogue_table", caption, f"{footer}; remnant prior {prior}"
)

# %% [markdown]
# ## What we found

# %%
print(result.conclusion)
print("The shared δf is {1:+.3f}, and lies between {0:+.3f} and {2:+.3f}.".format(*result.delta_f))
for quantity, label in (("f_hz", "f"), ("delta_f", "δf")):
    both = [
        name
        for name in spectra
        if all((name, x, quantity) in intervals for x in ("ringspec", "pSEOBNR"))
    ]
    ours, theirs = (
        np.array([intervals[name, x, quantity] for name in both]) for x in ("ringspec", "pSEOBNR")
    )
    covered_count = np.sum((ours[:, 0] < theirs[:, 1]) & (theirs[:, 1] < ours[:, 2]))
    ratios = np.ptp(ours, axis=1) / np.ptp(theirs, axis=1)
    print(
        f"Our interval of {label} holds pSEOBNR's median in {covered_count} of {len(both)} events,",
        end=" ",
    )
    print(f"and is {ratios.min():.2f} to {ratios.max():.2f} times as wide as its interval.")

# %% [markdown]
# GW250114 carries most of the weight. Where our $\delta f$ is narrower than pSEOBNR's, do not read
# that as more precision. Dividing by our likelihood removes only what our own fit sees, and the IMR
# analysis may have learned more from the merger. The remnants are also only Gaussians through
# published numbers. For a result to publish, give each analysis the LVK's own samples.
#
# **Try it.** Set `prior = "imr-posterior"`. Which events' intervals shrink, and which way do they
# move?
