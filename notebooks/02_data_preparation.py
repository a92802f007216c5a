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

# %% [markdown]
# # 2. From raw strain to a likelihood
#
# How do a few milliseconds of noisy strain become a statement about $f$ and $\tau$? We filter the
# data, model their noise, and fit one damped sinusoid at one start time. That is the paper's model,
# which the merger biases; [notebook 15](15_real_mergers.ipynb) has the one that we recommend.
#
# **This notebook** covers App. B and Eq. 3.1. It reads the strain (`make data` downloads it), and
# writes nothing. The default analysis has 32 s from Hanford (H1) and Livingston (L1); the paper
# used 4096 s of each.

# %% tags=["parameters"]
analysis = "gw250114-hl"  # a shipped name, or a TOML file
changes = {}  # keys of the analysis to replace, as in {"conditioning.duration": 0.2}
out = None  # the output directory; by default figures/

# %%
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
from scipy.linalg import solve_triangular, toeplitz
from scipy.signal import welch, windows

import ringspec as rs
from ringspec_paper import Run

run = Run.open(analysis, out, changes)
event = rs.prepare(run.analysis)
settings, raw = event.settings, event.raw
rs.plotting.use_style()

# %% [markdown]
# ## Filtering
#
# Raw strain is dominated by ground motion at a few hertz, far louder than any signal. Like the
# paper, we bring the data to 4096 samples a second and apply a fourth-order Butterworth band-pass.
# It runs forwards and then backwards, so that it delays nothing. It rings at the ends of the data,
# so those are dropped.
#
# Times count from the signal's peak. Their natural unit is $t_M = (1 + z)\,GM/c^3$, the remnant's
# mass as a time.

# %%
print(f"{settings.label}: t_M = {1e3 * settings.t_m:.4f} ms")
print(f"one sample is {1 / settings.conditioning.rate / settings.t_m:.2f} t_M")
print("band-pass from {:g} to {:g} Hz".format(*settings.conditioning.band_hz))

# %% [markdown]
# ## The noise
#
# If the noise is Gaussian and stationary, its power spectral density (PSD) describes it fully. We
# average the periodograms of short segments, leaving out the whole signal and any segment with a
# glitch. The figure shows the PSD's square root, the *amplitude spectral density* (ASD). Our model
# of it rises above the data at both ends of the band, on purpose; the aside near the end says why.

# %% mystnb={"image": {"alt": "ASDs of the raw strain and of the noise model"}}
figure, ax = plt.subplots(figsize=(6, 2.8))
for (name, series), detector in zip(raw.items(), event.detectors):
    cropped = series.crop_around(0, 16)
    frequencies, power = welch(
        np.nan_to_num(cropped.samples), cropped.rate, nperseg=int(2 * cropped.rate)
    )
    ax.loglog(frequencies[1:], np.sqrt(power[1:]), lw=2, alpha=0.5, label=f"{name}, raw")
    model = detector.noise_psd
    ax.loglog(model.frequencies[1:], np.sqrt(model.psd[1:]), lw=0.7, label=f"{name}, noise model")
ax.set(xlabel=rs.plotting.F_LABEL, ylabel=r"ASD [1/$\sqrt{\mathrm{Hz}}$]")
ax.set(xlim=(8, model.rate / 2), ylim=(1e-24, 1e-18))
ax.legend(ncols=2)
rs.plotting.save_figure(figure, settings.label)
plt.show()

# %%
for detector in event.detectors:
    band = (detector.noise_psd.frequencies > 200) & (detector.noise_psd.frequencies < 300)
    level = np.sqrt(np.median(detector.noise_psd.psd[band]))
    print(f"{detector.name}: the noise is {level:.2e} /√Hz near 250 Hz")

# %% [markdown]
# ## Seeing the signal
#
# Dividing by the ASD *whitens* the data: the noise then has unit variance, and a
# loud signal stands out. The chirp rises to the peak, and the ringdown is the cycle or two after
# it.

# %% mystnb={"image": {"alt": "Whitened strain round the peak, with the start time marked"}}
t0 = (settings.adopted_times or [min(settings.start_times, key=lambda t: abs(t - 14))])[0]
figure, ax = plt.subplots(figsize=(6, 2.4))
for strain, detector in zip(event.strain, event.detectors):
    cropped = strain.crop_around(0, 1)
    size, model = len(cropped.samples), detector.noise_psd
    psd = np.interp(np.fft.rfftfreq(size, 1 / cropped.rate), model.frequencies, model.psd)
    tapered = np.nan_to_num(cropped.samples) * windows.tukey(size, 0.25)
    white = np.fft.irfft(np.fft.rfft(tapered) / np.sqrt(psd * cropped.rate / 2), size)
    ax.plot(1e3 * (cropped.times - detector.delay), white, lw=0.7, label=detector.name)
ax.axvline(1e3 * t0 * settings.t_m, color="k", ls=":", label=f"$t_0 = {t0:g}\\,t_M$")
ax.set(xlim=np.array([-350, 120]) * 1e3 * settings.t_m)
ax.set(xlabel="time from the peak [ms]", ylabel="whitened strain")
ax.legend(ncols=4, loc="upper left")
rs.plotting.save_figure(figure, settings.label)
plt.show()

# %% [markdown]
# ## Cutting out the ringdown
#
# The merger is not a damped sinusoid, so we cut the data at a *start time* $t_0$ and keep only what
# follows. The whitening above would leak the merger across that cut, since a Fourier transform
# mixes all times. So we whiten again, in the time domain.
#
# The Fourier transform of the PSD is the noise's *autocorrelation*, which fills the covariance
# matrix $C$ of the samples that we keep. Write it as $C = KK^T$, with $K$ triangular. Multiplying
# by $K^{-1}$ then makes the noise white, and uses nothing from before $t_0$.

# %%
observed = event.at(t0)
factors = [np.linalg.cholesky(toeplitz(d.covariance.autocovariance)) for d in observed.detectors]


def whiten(segments):
    return np.array([solve_triangular(k, x, lower=True) for k, x in zip(factors, segments)])


data = whiten(observed.samples)
print(f"From {t0:g} t_M we keep {data.shape[1]} samples in each detector.")

# %% [markdown]
# ## The template
#
# A detector's responses to the wave's two polarisations, for that part of the sky, are $F_+$ and
# $F_\times$. With $R = F_+ + iF_\times$, our model of what it sees, the *template*, is
#
# $$h(t) = \mathrm{Re}\left[ a\,R\, e^{(2\pi i f - 1/\tau)(t - t_0)} \right] ,$$
#
# where the complex number $a = a_1 + i a_2$ holds the amplitude and the phase. At a given $f$ and
# $\tau$, the template is therefore a sum of two fixed waves, $h = a_1 w_1 + a_2 w_2$. (There are
# more if the polarisation is left open.) We make them for one trial $f$ and $\tau$, and whiten them
# as we did the data.

# %%
f_hz = 0.084 / settings.t_m  # typical of a merger's remnant
tau_ms = 1.2e4 * settings.t_m
sinusoid = np.exp((2j * np.pi * f_hz - 1e3 / tau_ms) * observed.times)
waves = np.array(
    [whiten((pattern[:, None] * sinusoid).real).ravel() for pattern in observed.patterns.T]
)
print(f"{len(waves)} waves, with f = {f_hz:.0f} Hz and τ = {tau_ms:.1f} ms")

# %% [markdown]
# ## The likelihood
#
# Write $(x|y)$ for the dot product of two whitened series, summed over the detectors. In Gaussian
# noise the likelihood of the data $d$, relative to noise alone, is
#
# $$\ln L = (d|h) - \tfrac12 (h|h) ,$$
#
# and $\sqrt{(h|h)}$ is the signal-to-noise ratio (SNR). With $h = \sum_j a_j w_j$, only two small
# arrays are needed:
#
# - the vector $b_j = (w_j|d)$, which says how much of each wave the data hold;
# - the matrix $M_{jk} = (w_j|w_k)$, which says how loud and how alike the waves are. It is not the
#   black hole's mass.
#
# Then $\ln L = a^T b - \tfrac12\, a^T M a$, a quadratic that peaks where $M a = b$.

# %%
b = waves @ data.ravel()
M = waves @ waves.T
best = np.linalg.lstsq(M, b, rcond=1e-10)[0]
by_hand = best @ b - best @ M @ best / 2

point = np.array([[[f_hz]], [[tau_ms]]])
from_package = observed.log_likelihood(*point, best[None, None])[0]
print(f"ln L at the best a: {by_hand:.3f} by hand, {from_package:.3f} from the package")

# %% [markdown]
# ## Integrating out the amplitude
#
# We want $f$ and $\tau$, so we average the likelihood over the prior $\pi$ of $a$. If that prior is
# a Gaussian of width $\sigma$, the average has a closed form in $b$ and $M$:
#
# $$\ln \int L\,\pi\,da = \tfrac12\, b^T (M + \sigma^{-2})^{-1} b - \tfrac12 \ln\det(1 + \sigma^2 M) .$$
#
# The first term rewards a good fit, and the second penalises a wide prior.


# %%
def compute_log_average(sigma):
    identity = np.eye(len(b))
    fit_term = b @ np.linalg.solve(M + identity / sigma**2, b)
    occam_term = np.linalg.slogdet(identity + sigma**2 * M).logabsdet
    return (fit_term - occam_term) / 2


# %% [markdown]
# The paper's prior is flat in $\log|a|$ and in phase. That is an even mixture of such Gaussians
# over $\log\sigma$, so we average once more.

# %%
sigmas = np.logspace(*settings.ranges.log10_amplitude, 200) / np.sqrt(len(b))
by_hand = np.logaddexp.reduce([compute_log_average(sigma) for sigma in sigmas]) - np.log(
    len(sigmas)
)

prior = rs.AmplitudePrior(settings.ranges.log10_amplitude, len(b))
from_package = rs.compute_log_marginal(observed, prior, *point)[0]
print(f"ln L with a integrated out: {by_hand:.2f} by hand, {from_package:.2f} from the package")

# %% [markdown]
# ## A grid over f and τ
#
# That was one trial $f$ and $\tau$. Repeating it on a grid gives their posterior, under the paper's
# flat priors. The paper explores all four parameters with the random sampler of the pyRing package
# instead, at several minutes a start time. [The method](../docs/method.md) shows how our grid
# avoids the large matrices.
#
# The likelihood averaged over the whole prior is the *evidence*, or Bayes factor $B$, of signal
# against noise.

# %%
fit = rs.fit_sinusoids(observed, [settings.box], settings.ranges.log10_amplitude)
print("Medians, with the distances to the ends of their 90% intervals:")
print(
    f"f = {rs.CredibleInterval(fit.f_hz.quantile(), 1)} Hz, τ = {rs.CredibleInterval(fit.tau_ms.quantile())} ms"
)
print(f"ln B = {fit.log_bayes:.1f}, SNR = {fit.snr:.1f}")

# %% [markdown]
# ## Is it a good fit?
#
# We subtract the best template at the median $f$ and $\tau$. What is left should
# look like the whitened noise in the rest of the segment, whose mean square is under 1 because the
# noise model mutes the edges of the band. Whitening also delays and reshapes the signal, so the
# curve is not a plain damped sinusoid.

# %%
medians = np.array([[[fit.f_hz.median]], [[fit.tau_ms.median]]])
matrix, vector = observed.overlaps(*medians)
best = np.linalg.lstsq(matrix[..., 0], vector[:, 0], rcond=1e-10)[0]
model = whiten(observed.waveforms(*medians, best[None, None])[0])
plotted_count = min(round(90 * settings.t_m * observed.rate), data.shape[1] // 2)
squares = (data - model) ** 2
stretch_count = squares.shape[1] // plotted_count
early, *later = (
    squares[:, : stretch_count * plotted_count]
    .reshape(len(data), stretch_count, plotted_count)
    .mean(axis=(0, 2))
)
print(
    f"mean square in the ringdown: data {np.mean(data[:, :plotted_count] ** 2):.2f}, residual {early:.2f}"
)
print(f"in {len(later)} later stretches as long: {min(later):.2f} to {max(later):.2f}")
print("The residual is", "louder than" if early > max(later) else "no louder than", "the noise.")

# %% mystnb={"image": {"alt": "Whitened data, the best damped sinusoid and the residual"}}
figure, (top, bottom) = plt.subplots(2, sharex=True, figsize=(6, 3), height_ratios=[2, 1])
time_ms, name = 1e3 * observed.times[0, :plotted_count], observed.detectors[0].name
top.plot(
    time_ms, data[0, :plotted_count], ".-", color=rs.plotting.GREY, lw=0.5, label=f"{name} data"
)
top.plot(time_ms, model[0, :plotted_count], color=rs.plotting.ROSE, label="one damped sinusoid")
top.set(ylabel="whitened strain")
top.legend()
bottom.plot(time_ms, (data - model)[0, :plotted_count], ".-", color=rs.plotting.GREY, lw=0.5)
bottom.set(xlabel="time from $t_0$ [ms]", ylabel="residual")
rs.plotting.save_figure(figure, settings.label)
plt.show()

# %% [markdown]
# ## An aside: why the noise model's edges are raised
#
# Nothing later depends on this section, except that it explains one difference from the paper.
#
# The filter acts on the data, but not on the template. Outside the band the two could disagree, and
# there the filtered noise is tiny, so the fit would weigh that disagreement heavily. Calling those
# frequencies very noisy prevents it. These *raised edges* are pyRing's own default for a
# PSD that it is given; it leaves them alone in one that it estimates itself.
#
# To see what the filter does, we fit a loud, noise-free signal with and without filtering it. We
# try a sinusoid that switches on abruptly, as simulated ones do, and a whole merger.


# %%
def fit_one_sinusoid(segments):
    return rs.fit_sinusoids(
        segments, [settings.box], settings.ranges.loud_log10_amplitude, size=400
    )


signals = {
    "abrupt sinusoid": rs.Ringdown(f_hz, tau_ms, onset=(t0 - 3.5) * settings.t_m),
    "whole merger": rs.merger(settings.mass_detector / 0.952, approximant="IMRPhenomT"),
}
cropped_event = replace(
    event, raw={name: series.crop_around(0, 32) for name, series in raw.items()}
)
edges = {
    raised: cropped_event.with_changes({"conditioning.raise_edges": raised})
    for raised in (True, False)
}
for raised, variant in edges.items():
    segments_at_t0 = variant.at(t0)
    for name, signal in signals.items():
        plain = signal.samples(segments_at_t0, t0 * settings.t_m)
        filtered = rs.injections.add_signal(variant, signal, noise=False).at(t0).samples
        fits = [
            fit_one_sinusoid(segments_at_t0.replace_data(300 * h / segments_at_t0.norm(plain)))
            for h in (plain, filtered)
        ]
        bias = abs(fits[1].tau_ms.median / fits[0].tau_ms.median - 1)
        print(
            f"edges {'raised' if raised else 'left  '}, {name:15}: filtering moves τ by {bias:.2%}"
        )

# %% [markdown]
# An abrupt start has power far outside the band, and the filter spreads it over the segment. A
# merger is smooth, and has next to none there, so for a real signal the filter does no harm either
# way.
#
# The edges still matter, in another way. With almost no noise outside the band, the samples after
# $t_0$ say something about those just before it. So leaving the edges alone gains SNR, and with it
# more of whatever else is in the early signal. We fit the simulated merger, without noise, both
# ways.

# %%
merger = signals["whole merger"]
for raised, start in ((False, t0), (True, t0), (True, t0 - 1), (True, t0 - 2)):
    merger_fit = fit_one_sinusoid(
        rs.injections.add_signal(edges[raised], merger, noise=False).at(start)
    )
    error = merger_fit.f_hz.median / merger.frequencies[0] - 1
    print(f"edges {'raised' if raised else 'left  '}, from {start:g} t_M:", end=" ")
    print(f"SNR {merger_fit.snr:.1f}, and f is {error:+.1%} off")

# %% [markdown]
# ## What we found

# %%
errors = [np.ptp(x.quantile()) / 2 / x.median for x in (fit.f_hz, fit.tau_ms)]
print(fit.problem or "From {:g} t_M, f is known to ±{:.1%} and τ to ±{:.0%}.".format(t0, *errors))

# %% [markdown]
# Strain becomes a statement about $f$ and $\tau$ in four steps: cut at a start time, whiten,
# integrate out the amplitude, and repeat on a grid. No sampler is needed. For GW250114 the errors
# are larger than the EdGB shifts of [notebook 01](01_edgb_fits.ipynb), so we should not expect this
# event to say much about the coupling.
#
# **Try it.** Set `changes = {"conditioning.duration": 0.1}`. The signal is long gone by 0.1 s; why
# does the SNR still change? (Look at the narrow lines in the noise.)
