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
#     reads: strain spectra/one_mode
#     writes: spectra/injection_*
# ---

# %% [markdown]
# # 8. Hiding a known coupling in real noise
#
# Suppose that an event says nothing about $\zeta$. Is that the data, or would the method miss a
# coupling that is really there? To find out we make ringdowns with a known $\zeta$, much louder
# than the real one, add them to real detector noise, and analyse them as we did the event. Nothing
# in this notebook or the next is a real signal.
#
# **This notebook** covers App. H.1. It reads the strain, and writes two spectra for each $\zeta$ to
# `spectra/` in the output directory: one with noise, and one without.

# %% tags=["parameters"]
analysis = "gw250114-hl"
changes = {}
out = None
zetas = [0.0, 0.15, 0.25]
snr = 100.0
lead = 3.5  # how long before the start time the signal switches on, in t_M
engine = "exact"  # this and the next two are as in notebook 03
live_points = 256
keep = "scan.pyring"

# %%
from dataclasses import replace
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import ringspec as rs
from ringspec_paper import Run, build_edgb, draw_credible_region, set_region_limits

run = Run.open(analysis, out, changes)
spectrum, event, edgb = run.load_spectrum("one_mode"), rs.prepare(run.analysis), build_edgb()
settings, remnant = event.settings, spectrum.remnant
rs.plotting.use_style()

# %% [markdown]
# ## The signal
#
# Each injection is one 220 mode, with the frequency and damping time that EdGB gives a remnant of
# the event's median mass and spin. It switches on with phase 0, and is analysed from the first
# adopted start time: for GW250114, 10.5 and 14 $t_M$ after the peak, as in the paper.

# %%
if remnant.imr:
    mass, spin = remnant.imr.quantiles[:, 1].tolist()
else:
    mass, spin = np.median(
        rs.fit_kerr_remnant(rs.combine_start_times(spectrum), remnant.prior("rd-uniform")).samples,
        0,
    )[1:]
run.save_values(
    "injection_remnant", {"mass": mass, "spin": spin}, fit_keys_only=True
)  # for notebook 09
t0 = spectrum.adopted[0].t0
print(
    f"M = {mass:.2f} (source frame), χ = {spin:.3f}; on at {t0 - lead:g} t_M, fitted from {t0:g} t_M"
)

# %% [markdown]
# ## The noise
#
# One stretch of noise is one random draw, and it would be easy to draw until the result looked
# good. So the rule comes first: we take **the first whole stretch of data, counting from 4 s after
# the event**, and use it for every $\zeta$. The noise model is estimated again without that
# stretch, just as the event's was without the event.

# %%
offset = rs.injections.find_off_source_offsets(event)[0]
off_source = rs.injections.shift_off_source(event, offset)
print(
    f"The stretch is {offset:+g} s from the event. Fitted alone:",
    rs.scan(off_source, start_times=[t0], sinusoids=1).fits[0].problem,
)

# %% [markdown]
# ## Injecting
#
# We scale each signal so that its optimal SNR from the start time, $\sqrt{(h|h)}$, has the chosen
# value. We add it to the *raw* strain, so it passes through the same filters as a real signal, and
# then call the same `scan` as in [notebook 03](03_start_time_scan.ipynb). A second copy goes
# through the filters without noise: it shows what the method gives with no luck, good or bad.
#
# pyRing instead adds an injection *after* its band-pass, and under its conditioning so do we. Its
# noise model trusts the band's edges, where a filter changes an abrupt signal
# ([notebook 02](02_data_preparation.ipynb)), so a filtered injection would come back biased.

# %%
filtered = settings.conditioning.method != "pyring"
options = {"engine": engine, "keep": keep, "live_points": live_points}
fits = {}
rows = {}
for zeta in zetas:
    f_hz, tau_ms = edgb.frequencies(zeta, mass * (1 + remnant.redshift), spin)
    signal = rs.Ringdown(f_hz, tau_ms, onset=(t0 - lead) * settings.t_m)
    signal = signal.with_snr(snr, off_source.at(t0), t0 * settings.t_m)
    truth = {"zeta": zeta, "mass": mass, "spin": spin, "snr": snr, "offset": offset, "lead": lead}
    label = f"Simulated ringdowns at SNR {snr:g}, in off-source noise of {settings.label}"
    for noise, suffix in ((True, ""), (False, "_noise_free")):
        injected = rs.injections.add_signal(off_source, signal, noise, filtered)
        scanned = rs.scan(injected, start_times=[t0], sinusoids=1, **options)
        scanned = replace(
            scanned, label=label, provenance=spectrum.provenance | {"injection": truth}
        )
        run.save_spectrum(f"injection_{zeta:g}{suffix}", scanned)
        fits[zeta, noise] = scanned.fits[0]
    rows[f"ζ = {zeta:g}", "true"] = f"{f_hz:.2f}", f"{tau_ms:.3f}", f"{snr:.1f}"
    for noise, name in ((True, "fitted in noise"), (False, "fitted without noise")):
        fit = fits[zeta, noise]
        intervals = (
            rs.CredibleInterval(fit.f_hz.quantile(), 2),
            rs.CredibleInterval(fit.tau_ms.quantile(), 3),
        )
        rows[f"ζ = {zeta:g}", name] = *intervals, f"{fit.snr:.1f}"
print("Each injection's true values, and its fits' medians with their 90% intervals:")
pd.DataFrame(rows, ["f [Hz]", "τ [ms]", "SNR"]).T

# %% [markdown]
# The noise-free medians should sit on the true values, and the noisy ones within about an
# interval's width of them. The picture shows what the next notebook is up against. The black curve
# is where EdGB can put the mode for this remnant, from $\zeta = 0$ to 0.3.

# %% mystnb={"image": {"alt": "90% regions of three injections, with and without noise, on the EdGB track"}}
figure, ax = plt.subplots(figsize=(4.5, 3.2))
corners = []
for zeta, colour in zip(zetas, cycle([rs.plotting.BLUE, rs.plotting.VIOLET, rs.plotting.ROSE])):
    corners.append(draw_credible_region(ax, fits[zeta, True].likelihood, colour, f"ζ = {zeta:g}"))
    corners.append(draw_credible_region(ax, fits[zeta, False].likelihood, colour, ls=":", lw=0.9))
    ax.plot(*edgb.frequencies(zeta, mass * (1 + remnant.redshift), spin), "o", color=colour)
track = edgb.frequencies(np.linspace(0, 0.3), mass * (1 + remnant.redshift), spin)
ax.plot(*track, "k", lw=0.8, zorder=0)
set_region_limits(ax, corners)
ax.set_title("90% regions in noise (solid) and without (dotted)")
figure.legend(loc="outside right center")
rs.plotting.save_figure(figure, f"{label}, from {t0:g} t_M")
plt.show()

# %% [markdown]
# ## What we found
#
# Without noise, the fit returns the $f$ and $\tau$ that we put in. But even at an SNR of 100, a 90%
# region covers much of the EdGB track, so only the largest couplings stand clear of GR. [Notebook
# 09](09_injection_recovery.ipynb) turns these fits into posteriors of $\zeta$.
#
# All the injections share one stretch of noise, so it moves them all the same way. They are also
# exactly the sinusoid that the fit assumes; [notebook 15](15_real_mergers.ipynb) tries a whole
# merger.
#
# **Try it.** Set `snr = 300`, and run [notebook 09](09_injection_recovery.ipynb) again. (Much
# louder signals also need a higher upper limit in `ranges.log10_amplitude`.)
