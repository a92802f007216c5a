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
#     writes: extra_noise_factor extra_noise_transients extra_remaining_misses
# ---

# %% [markdown]
# # 18. Why is the paper's evidence lower than ours?
#
# From the same event and the same model, the paper's Table 3 has a far lower evidence $\ln B$, of
# signal against noise, than we find, and wider errors. Its stable *window*, the pair of start times
# with the best score, is not ours either. Here we fit **one number** to the paper, a factor on
# Hanford's noise, and see how much else it predicts.
#
# **This notebook** reads 32 s of H1 and L1 strain at 4 kHz and the paper's printed values, and
# writes three tables. The model is one circular sinusoid. The paper's 4096 s files at 16 kHz were
# not available.

# %% tags=["parameters"]
out = None

# %%
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.spatial.distance import jensenshannon

import ringspec as rs
from ringspec_paper import DATA, Run, build_edgb, build_fit_from_samples, scorecard

run = Run.open(out=out)
paper = scorecard.load_paper_values()
our_event = rs.prepare("gw250114-hl")
pyring_event = our_event.with_changes({"conditioning.method": "pyring"})

# %% [markdown]
# ## The symptom
#
# The paper used pyRing, so we start from pyRing's *conditioning*: its filter and its estimate of
# the noise's power spectral density (PSD). That moves $\ln B$ further from the paper's.

# %%
paper_spectrum = scorecard.build_table3_spectrum(rs.load("one_mode").remnant)
paper_log_bayes = {t0: paper[f"Table 3: {t0} t_M: 1-mode: ln B"].value for t0 in (14, 14.5)}


def format_row(spectrum, log_bayes, window):
    fit = spectrum.at(14)
    return {
        "f [Hz]": str(rs.CredibleInterval(fit.f_hz.quantile(), 1)),
        "τ [ms]": str(rs.CredibleInterval(fit.tau_ms.quantile(), 2)),
        "ln B": f"{log_bayes[14]:.1f}",
        "ln B from 14.5 t_M": f"{log_bayes[14.5]:.1f}",
        "window [t_M]": "{:g} to {:g}".format(*window),
    }


def summarise_event(event):
    spectrum = rs.scan(event)
    log_bayes = {fit.t0: fit.log_bayes for fit in spectrum.fits}
    return format_row(spectrum, log_bayes, rs.stability.compute_scores(spectrum).window)


paper_row = {"the paper": format_row(paper_spectrum, paper_log_bayes, scorecard.PAPERS_TIMES)}
unscaled_rows = {
    "our conditioning": summarise_event(our_event),
    "pyRing's conditioning": summarise_event(pyring_event),
}
print("One sinusoid from 14 t_M:")
pd.DataFrame(paper_row | unscaled_rows).T

# %% [markdown]
# It is not our code, nor a setting. `tools/pyring_from_raw.py` ran pyRing itself on the raw files,
# and then changed its version, PSD patch, PSD source, noise chunks, input rate, handedness,
# polarisation angle, time unit and peak time.

# %%
pyring_runs = pd.read_csv(DATA / "validation" / "pyring_from_raw.csv", index_col="change")
print(f"pyRing's own sampler gives ln B = {pyring_runs.log_bayes_pyring['none']:.1f}.")
print(f"No change of a setting gives less than {pyring_runs.log_bayes.min():.1f}.")

# %% [markdown]
# ## One fitted number
#
# A lower evidence with wider errors is what a higher noise estimate gives. Multiplying a detector's
# PSD by $k$ divides its term in $\ln L = h^T C^{-1} d - \frac12 h^T C^{-1} h$ by $k$. We solve for
# the $k$ in H1 that gives the paper's $\ln B$ from 14 $t_M$.


# %%
def fit_to_paper(build_event, low, high):
    """Return the x in [low, high] for which build_event(x) has the paper's ln B from 14 t_M."""

    def compute_residual(log_x):
        spectrum = rs.scan(build_event(np.exp(log_x)), start_times=[14])
        return spectrum.at(14).log_bayes - paper_log_bayes[14]

    return float(np.exp(brentq(compute_residual, np.log(low), np.log(high), xtol=1e-4)))


def scale_noise(event, detectors):
    """Return the fitted PSD factor for these detectors, and the event with it applied."""

    def build_event(factor):
        return event.with_changes({"conditioning.psd_scale": dict.fromkeys(detectors, factor)})

    factor = fit_to_paper(build_event, 1, 20)
    return factor, build_event(factor)


factor, matched_event = scale_noise(pyring_event, ["H1"])
matched_run = Run.open("gw250114-matched", out)
shipped_factor = matched_run.analysis.conditioning.psd_scale["H1"]
print(f"H1's factor is {factor:.2f}; the analysis gw250114-matched has {shipped_factor:g}.")

# %% [markdown]
# ## What it predicts
#
# Table 3's one-mode rows have 13 other numbers, and none of them entered the fit. Nor did the
# window.

# %%
matched = rs.scan(matched_event)
predictions = {}
for t0 in scorecard.PAPERS_TIMES:
    fit = matched.at(t0)
    prefix = f"Table 3: {t0} t_M: 1-mode: "
    predictions |= scorecard.expand_quantiles(prefix + "f [Hz]", fit.f_hz.quantile())
    predictions |= scorecard.expand_quantiles(prefix + "τ [ms]", fit.tau_ms.quantile())
    predictions[prefix + "ln B"] = fit.log_bayes
del predictions[scorecard.FITTED_ITEM]
rows = {
    item: (paper[item].text, f"{value:.2f}", scorecard.compute_verdict(paper[item], value))
    for item, value in predictions.items()
}
print(
    "The score's window is {:g} to {:g} t_M.".format(*rs.stability.compute_scores(matched).window)
)
pd.DataFrame(rows, ["the paper", "predicted", "verdict"]).T

# %% [markdown]
# ## Controls
#
# Would any way of lowering $\ln B$ do as well? We fit the factor again on L1, on both detectors,
# and under our own conditioning.

# %%
rows = dict(paper_row)
for name, event, detectors in (
    ("pyRing's", pyring_event, ["H1"]),
    ("pyRing's", pyring_event, ["L1"]),
    ("pyRing's", pyring_event, ["H1", "L1"]),
    ("ours", our_event, ["H1"]),
):
    control_factor, scaled_event = scale_noise(event, detectors)
    rows[f"{name}, {' and '.join(detectors)} × {control_factor:.2f}"] = summarise_event(
        scaled_event
    )
data = "GW250114, 32 s of H1+L1; one circular sinusoid; one number a row was fitted to the paper"
caption = "Fits from 14 t_M, with a PSD factor that gives the paper's ln B."
table = pd.DataFrame(rows).T.reset_index(names="conditioning and factor")
run.save_table(table, "extra_noise_factor", caption, data)

# %% [markdown]
# Each gives about the paper's error bars, so those say only that its noise estimate was higher.
# Only H1 under pyRing's conditioning gives both the paper's window and its $f$, to half a hertz.
# We chose that row by looking at those, so they are weaker evidence than a blind prediction. The
# factor is no measurement of H1 alone either: a small change in L1 could be traded against it.
#
# ## A mechanism
#
# pyRing averages its PSD over every chunk of the file, with no veto. So one loud *transient*, a
# burst of detector noise, raises the estimate wherever in the file it lies. We add a simulated one
# to H1 alone, 9 s after the event, in five shapes. Each one's amplitude is fitted as the factor was.

# %%
TRANSIENT_TIME_S = 9
TRANSIENT_SHAPES = [(0, 0.3), (0, 1), (60, 2), (100, 4), (200, 4)]  # frequency in Hz, width in ms


def add_transient(f_hz, width_ms):
    """Return the fitted amplitude of a sine-Gaussian in H1, and the event that contains it."""
    hanford = pyring_event.raw["H1"]
    times = hanford.times - TRANSIENT_TIME_S
    waveform = np.exp(-((1e3 * times / width_ms) ** 2)) * np.cos(2 * np.pi * f_hz * times)

    def build_event(amplitude):
        strain = replace(hanford, samples=hanford.samples + amplitude * waveform)
        return replace(pyring_event, raw={**pyring_event.raw, "H1": strain}).with_changes({})

    amplitude = fit_to_paper(build_event, 1e-22, 1e-18)
    return amplitude, build_event(amplitude)


rows = dict(paper_row)
for f_hz, width_ms in TRANSIENT_SHAPES:
    amplitude, transient_event = add_transient(f_hz, width_ms)
    rows[f"{f_hz} Hz, {width_ms} ms, amplitude {amplitude:.1e}"] = summarise_event(transient_event)
caption = "Fits from 14 t_M under pyRing's conditioning, with a simulated transient in H1."
table = pd.DataFrame(rows).T.reset_index(names="transient")
run.save_table(table, "extra_noise_transients", caption, data)

# %% [markdown]
# A transient does what the factor does, and its shape moves the details. In particular, $\ln B$
# from 14.5 $t_M$, which the constant factor misses, falls on either side of the paper's. To raise
# the average over 4096 s as much, a transient needs about $\sqrt{4096 / 32} \approx 11$ times the
# amplitude. That the paper's file holds one is **a hypothesis**.
#
# ## The misses that remain
#
# The [scorecard](../figures/scorecard.md) compares all of the paper's numbers with the matched
# analysis. Most that still miss come from the inference, so we repeat that with one change a column:
#
# - **the paper's $f$ and $\tau$**, from its Table 3, in place of our fit;
# - a smooth density through **1000 samples** in place of our exact likelihood, as the paper had only
#   samples (it does not say how many, or how it smoothed them);
# - the **$\zeta^2$ row** of EdGB coefficients as published, the only row that we have in print.

# %%
SAMPLE_COUNT = 1000


def compute_items(spectrum, theory):
    def infer(prior="rd-uniform", sigma=0.03):
        return rs.infer(spectrum, theory, prior=prior, sigma=sigma, convention="paper").posterior

    broad = infer()
    narrow = infer("imr-posterior-source")
    uncut = infer(sigma=np.inf).density
    spin = spectrum.remnant.imr.quantiles[1, 1]
    items = {
        "Table 2: RD-uniform: GR spin: lower error": broad.kerr.spin[1] - broad.kerr.spin[0],
        "Table 2: RD-uniform: EdGB spin: lower error": broad.joint.spin[1] - broad.joint.spin[0],
        "Table 2: IMR-posterior: B": narrow.bayes_factor,
        "Table 2: IMR-posterior: D_KL": narrow.kl,
        "Table 2: IMR-extended: D_KL": infer("imr-extended").kl,
        "Sec. IV.2: largest spectral shift [%]": np.abs(theory.percent_shift(0.25, spin)).max(),
    }
    for sigma in (0, 0.03, 0.05):
        cut = infer(sigma=sigma).density
        items[f"Table 4: σ = {sigma:g}: D_JS"] = jensenshannon(cut.pdf, uncut(cut.x)) ** 2
    return items


def resample_fit(fit, rng):
    f_hz, tau_ms = fit.likelihood.draw(SAMPLE_COUNT, rng)
    return replace(build_fit_from_samples(f_hz, tau_ms, fit.boxes), t0=fit.t0)


rng = np.random.default_rng(0)
resampled = replace(matched, fits=tuple(resample_fit(fit, rng) for fit in matched.adopted))
variants = {
    "matched": compute_items(matched, build_edgb()),
    "the paper's f and τ": compute_items(paper_spectrum, build_edgb()),
    f"{SAMPLE_COUNT} samples": compute_items(resampled, build_edgb()),
    "printed ζ² row": compute_items(matched, build_edgb(printed_zeta2=True)),
}
rows = []
for item in variants["matched"]:
    row = {"quantity": item, "the paper": paper[item].text}
    for name, items in variants.items():
        suffix = " (agrees)" if paper[item].matches(items[item]) else ""
        row[name] = paper[item].format_value(items[item]) + suffix
    rows.append(row)
caption = "The inference's remaining misses, with one change a column."
data = f"{matched_run.analysis.label}; the paper's convention"
run.save_table(pd.DataFrame(rows), "extra_remaining_misses", caption, data)

# %% [markdown]
# The printed row moves each of the last five towards the paper's, which suggests that the rest of
# the published table would too. We do not have it, so those that still miss are unexplained.
#
# One of Table 3's two-mode error bars misses too. It is a quantile of our 2000 samples, so we repeat
# the matched analysis's fit with other seeds, and with more samples.

# %%
shipped_event = pyring_event.with_changes({"conditioning.psd_scale.H1": shipped_factor})
settings = shipped_event.settings
item = "Table 3: 14 t_M: 2-mode: τ [ms]: lower error"
print(f"{item} is {paper[item].text}, with a tolerance of {paper[item].tolerance:.2f}.")
boxes = [settings.box] * 2
amplitude_range = settings.ranges.log10_amplitude
for size in (2000, 40_000):
    errors = []
    for seed in range(3):
        fit = rs.fit_sinusoids(shipped_event.at(14), boxes, amplitude_range, size=size, seed=seed)
        low, median = np.quantile(fit.samples.tau_ms[:, 0], [0.05, 0.5])
        errors.append(f"{median - low:.2f}")
    print(f"From {size} samples, by seed: {', '.join(errors)}")

# %% [markdown]
# So that miss is our own Monte Carlo error. The scorecard counts it all the same.
#
# ## What we found
#
# The paper's fit behaves as if Hanford's noise were estimated about four times too high, so that it
# leans mostly on Livingston. With the paper's 4096 s files, one command would settle it:
#
# ```sh
# make data figures ANALYSIS=gw250114-full CONDITIONING=pyring
# ```
#
# If the hypothesis is right, that gives the paper's $\ln B$ with nothing fitted. And with the noise
# that surrounds the event, the paper's errors would have been smaller:

# %%
pd.DataFrame(paper_row | unscaled_rows).T[["f [Hz]", "τ [ms]"]]

# %% [markdown]
# Its conclusion about $\zeta$ would not have changed: [notebook 06](06_coupling_inference.ipynb)
# reaches it with those smaller errors.
#
# **Try it.** In `add_transient`, use `our_event`, whose noise estimate drops segments with a
# transient. Why does `brentq` now find no solution?
