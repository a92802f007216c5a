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
#     writes: extra_merger_bias extra_merger_shapes
# ---

# %% [markdown]
# # 15. A merger is not one damped sinusoid
#
# The paper tests its method on signals that are exactly the sinusoid that it fits. A real merger
# only settles into that sinusoid, and other modes ring beside it. Does that matter, and what can be
# done about it? You will fit a whole merger in pure general relativity (GR), find EdGB in it, and
# then build the model that makes this false detection go away. That model is the package's default.
#
# **This notebook** revisits Sec. IV.2 and Figs. 3 and 4. It needs no strain. It reads the learned
# prior in `data/theory/` and a stored campaign in `data/validation/`, and writes the
# `extra_merger_bias` and `extra_merger_shapes` figures.

# %% tags=["parameters"]
out = None
snr = 100.0  # from 14 t_M after the peak, as in the paper's injections
mass_ratio = 1.1
inclination = 0.2

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular, toeplitz
from scipy.special import logsumexp

import ringspec as rs
from ringspec_paper import DATA, Run, build_edgb, evaluate_best_component

rs.plotting.use_style()
run = Run.open(out=out)

# %% [markdown]
# ## The signal
#
# LAL makes the waveform. We put it into two LIGO detectors with no noise, so that any error is a
# bias and not noise. Times are in $t_M = GM/c^3$ after the peak, where $M$ is the remnant's
# mass. If the signal were one sinusoid, its frequency would be constant from then on.

# %%
signal = rs.merger(71.5, mass_ratio, inclination=inclination)
network = {"H1": "O4", "L1": "O4"}
event = rs.inject(signal, network, snr=snr)
f_true, tau_true = signal.frequencies
print(f"The remnant's 220 mode has f = {f_true:.1f} Hz and τ = {tau_true:.2f} ms.")

times_in_t_m = signal.times / event.settings.t_m
frequency = np.abs(np.gradient(np.unwrap(np.angle(signal.wave)), signal.times)) / (2 * np.pi)
for t0 in (0, 6, 10, 14, 20, 30):
    gap = np.interp(t0, times_in_t_m, frequency) / f_true - 1
    print(f"At {t0:2} t_M, the wave's frequency is {gap:+.1%} from that.")

# %% [markdown]
# ## The bias, and the false detection
#
# We fit one sinusoid from 14 $t_M$, as the paper does. Then we test EdGB with the remnant known
# exactly, as in its Fig. 3. $B$ is the Bayes factor for EdGB against GR.

# %%
# By default, a fit this biased gives no verdict. We skip that check, to show what it would give.
unchecked = rs.inject(signal, network, snr=snr, skip_checks=["bias"])
sinusoid_spectrum = rs.scan(unchecked, sinusoids=1, start_times=[6, 10, 14, 17, 20, 25])
f_error = sinusoid_spectrum.at(14).f_hz.median / f_true - 1
tau_error = sinusoid_spectrum.at(14).tau_ms.median / tau_true - 1
f_shift, rate_shift = build_edgb().percent_shift(0.3, signal.spin)
print(f"One sinusoid is wrong by {f_error:+.1%} in f and {tau_error:+.1%} in τ.")
print(f"EdGB at ζ = 0.3 changes f by {f_shift:+.1f}% and τ by {-rate_shift:+.1f}%.")

false_detection = rs.infer(sinusoid_spectrum, "edgb", prior="imr-fixed", times=[14])
log_bayes = np.log(false_detection.bayes_factor)
qualifier = "at least " if false_detection.bayes_factor_is_lower_bound else ""
print(f"So ln B for EdGB is {qualifier}{log_bayes:.1f}, and ζ peaks at {false_detection.map:.2f}.")

# %% [markdown]
# The bias has the same signs as EdGB's shifts, so the inference takes one for the other. (Where GR
# lies far in the likelihood's tail, `infer` gives $B$ only as a lower bound.) Starting later would
# shrink the bias, but it would throw away most of the signal too.
#
# ## What mergers look like
#
# The way out is that mergers are much alike. Measure time as $u = t/t_m$, in a unit $t_m$ that is
# set by the merger's own time scale. Then what one detector sees is close to
#
# $$h(t) = \mathrm{Re}\; a \sum_k z_k\, e_k(u) .$$
#
# Here $a$ is a complex amplitude, $e_0$ is the mean waveform, and the *principal components* $e_k$
# hold the ways in which mergers differ: overtones, higher modes, precession, and an error in the
# peak's time. `tools/learn_prior.py` found this basis in simulated mergers. It also fitted a
# Gaussian mixture to their coefficients $z_k$, whose *mixture components* run from narrow to broad.
# Here are the first basis functions, and signals drawn at random from a narrow component and from a
# broad one.

# %% mystnb={"image": {"alt": "The mean waveform, three principal components, and random signals from a narrow and a broad mixture component"}}
prior = rs.load_merger_prior()
u = np.linspace(-15, 60, 400)
basis = prior.evaluate_basis(u)
rng = np.random.default_rng(0)
figure, (top, middle, bottom) = plt.subplots(3, sharex=True, figsize=(6.4, 4.8))
top.plot(u, basis[:, 0].real, color="k", label="$e_0$, the mean waveform")
for k, style in zip((1, 2, 3), ("-", "--", ":")):
    top.plot(u, basis[:, k].real, style, lw=0.9, label=f"$e_{k}$")
for ax, component, kind in (
    (middle, 0, "the narrowest mixture component"),
    (bottom, -4, "a broad mixture component"),
):
    z = rng.multivariate_normal(
        prior.means[component], prior.shared[component], 25, method="cholesky"
    )
    ax.plot(u, (basis @ z.view(complex).T).real, color=rs.plotting.BLUE, lw=0.5, alpha=0.5)
    ax.set(ylabel="strain / $a$", title=f"25 draws from {kind}")
top.set(ylabel="real part", title="The first basis functions")
top.legend(ncols=4)
bottom.set_xlabel("time after the peak, $u$")
run.save_figure(
    figure, "extra_merger_shapes", "The merger model's prior, learned from simulated mergers"
)

# %% [markdown]
# ## Letting the ringdown be anything
#
# So far this is GR. To test it, we deform the mean waveform after its peak, so that it ends in a
# ringdown with any $f$ and $\tau$ that we like. With $s = 2\pi i f - 1/\tau$, and $s_0$ its own
# value in units of $1/t_m$, it is multiplied by
#
# $$\exp[(s\,t_m - s_0)\,\rho(u)] .$$
#
# The ramp $\rho = 3 \ln(1 + e^{(u - 6)/3})$ is nearly zero before the peak, and then rises as
# $u - 6$. The principal components get only this
# factor's phase, so they follow $f$ but keep their own decay. The merger's time scale $t_m$ is a
# separate unknown, which may be 40% off what $f$ would imply in GR. So the merger can say how loud
# the ringdown is and at which phase it starts, but it cannot say what $f$ should be.
#
# ## The integral by hand
#
# We want the likelihood of $(f, \tau)$, with everything else integrated out. Take one detector, one
# mixture component and one $t_m$. First we deform the basis, and whiten it and the data as in
# [notebook 02](02_data_preparation.ipynb).

# %%
short = rs.inject(signal, {"H1": "O4"}, snr=30, seed=0, conditioning={"duration": 0.06})
observed = short.at(-15)
t_m = short.settings.t_m
u = observed.times[0] / t_m - 15

s = 2j * np.pi * f_true - 1e3 / tau_true
s_0 = -0.0812 + 0.528j
ramp = 3 * np.logaddexp(0, (u - 6) / 3)
ramp -= ramp[0]
deformation = np.exp((s * t_m - s_0) * ramp)
deformed_basis = prior.evaluate_basis(u) * np.exp(1j * np.angle(deformation))[:, None]
deformed_basis[:, 0] *= np.abs(deformation)

noise_factor = np.linalg.cholesky(toeplitz(observed.detectors[0].covariance.autocovariance))
data = solve_triangular(noise_factor, observed.samples[0], lower=True)
whitened_basis = np.ascontiguousarray(solve_triangular(noise_factor, deformed_basis, lower=True))

# %% [markdown]
# For a given amplitude $a$, the signal is $Ez$, where the columns of $E$ are the basis times $a$.
# The coefficients $z$ are Gaussian, with mean $\mu$ and covariance $\Sigma$. So the whitened data
# are Gaussian too, with mean $E\mu$ and covariance $1 + E\Sigma E^\mathsf{T}$. That is the whole
# integral over $z$.


# %%
def log_likelihood(a, component=0):
    """Return ln L against noise alone. Each complex coefficient is two real ones."""
    columns = (a * whitened_basis).conj().view(float)
    residual = data - columns @ prior.means[component]
    factor = np.linalg.cholesky(np.eye(len(data)) + columns @ prior.shared[component] @ columns.T)
    whitened_residual = solve_triangular(factor, residual, lower=True)
    return (data @ data - whitened_residual @ whitened_residual) / 2 - np.log(np.diag(factor)).sum()


# %% [markdown]
# Only $a$ is left. Its prior is flat in phase, and in $\ln|a|$ over six decades. We sum over a grid
# round its best value. The package does this step in closed form, by making the model linear about
# that value.

# %%
component, best_amplitude, from_package = evaluate_best_component(short, -15, f_true, tau_true)

steps = np.linspace(-0.4, 0.4, 21)  # in ln |a|, and in its phase
amplitudes = best_amplitude * np.exp(steps[:, None] + 1j * steps).ravel()
cell = np.diff(steps)[0] ** 2 / (2 * np.pi * 6 * np.log(10))
by_hand = logsumexp([log_likelihood(a, component) for a in amplitudes]) + np.log(
    cell * prior.weights[component]
)

print(f"ln L at the truth is {by_hand:.1f} by hand, and {from_package:.1f} from the package.")

# %% [markdown]
# ## The full model
#
# A default scan adds up such integrals for every component and every $t_m$, at each $(f, \tau)$. It
# adopts the fit that starts 15 $t_M$ *before* the peak. The later fits assume less about the
# merger, and serve as a check on it.

# %%
merger_spectrum = rs.scan(event)
merger_spectrum

# %%
result = rs.infer(merger_spectrum, "edgb", prior="imr-fixed")
print(f"With the merger model, ln B for EdGB is {np.log(result.bayes_factor):.1f}.")

# %% mystnb={"image": {"alt": "Errors in frequency and damping time against start time, for one sinusoid and for the merger model"}}
figure, axes = plt.subplots(1, 2, figsize=(6.4, 2.9))
styles = {
    sinusoid_spectrum: ("s", rs.plotting.ROSE, -0.4),
    merger_spectrum: ("o", rs.plotting.BLUE, 0.4),
}
for ax, name, truth, label in zip(axes, ("f_hz", "tau_ms"), signal.frequencies, ("f", r"\tau")):
    for spectrum, (marker, colour, offset) in styles.items():
        errors = [100 * (getattr(fit, name).quantile() / truth - 1) for fit in spectrum.fits]
        style = {"fmt": marker, "color": colour, "label": spectrum.model}
        rs.plotting.plot_intervals(ax, spectrum.start_times + offset, errors, **style)
    ax.axhline(0, color="k", lw=0.8)
    ax.set(xlabel=rs.plotting.T0_LABEL, ylabel=f"error in ${label}$ [%]")
axes[0].axhline(f_shift, color="0.4", ls="--", lw=1, label="EdGB at ζ = 0.3")
axes[1].axhline(-rate_shift, color="0.4", ls="--", lw=1)
figure.legend(*axes[0].get_legend_handles_labels(), ncols=3, loc="outside upper center")
footer = f"A simulated, noise-free {signal.name} merger in GR, of SNR {snr:g} from 14 t_M"
run.save_figure(figure, "extra_merger_bias", f"{footer}; medians and 90% intervals")

# %% [markdown]
# ## Would a real shift still be seen?
#
# A model that had GR built in would also remove a false detection. So we raise a merger's 220
# frequency by 4%, with another waveform model's own way of doing that, and look for the shift.

# %%
options = {"approximant": "pSEOBNRv4HM_PA", "options": {"domega220": 0.04}}
shifted = rs.merger(71.5, mass_ratio, inclination=inclination, **options)
spectrum = rs.scan(rs.inject(shifted, network, snr=snr, start_times=[-15]))
low, _, high = spectrum.fits[0].f_hz.quantile() / shifted.frequencies[0] - 1
print(f"The shift in f is found to be {low:.1%} to {high:.1%}, at 90%.")

# %% [markdown]
# ## Many mergers
#
# One example proves little. `benchmarks/mergers.py` scans random mergers that the prior was not
# learned from: half of them precessing, with mass ratios to 5 and spins to 0.9, in real and in
# Gaussian noise. The table gives, for mergers in GR, how often the 90% intervals hold the truth,
# and how often a fit is flagged as poor. The last column is the median standard error of $f$.

# %%
scores = pd.read_csv(DATA / "validation" / "merger_scores.csv")
in_gr = scores[(scores.delta_f == 0) & (scores.delta_tau == 0)].set_index("snr")
fractions = in_gr[["holds f", "holds τ", "flagged", "over 4σ off, unflagged", "σ of f"]]
fractions.map("{:.1%}".format).rename_axis("SNR from 14 t_M")

# %% [markdown]
# ## What we found
#
# It does matter. With one sinusoid and a known remnant, a loud merger in GR gives the curve that
# the paper's Fig. 3 shows for a large coupling. Figs. 3 and 4 are right for the signals that the
# paper injects, but they do not show that $\zeta$ could be read from a real merger at that SNR. The
# paper's result for GW250114 stands, because that event's errors are larger than the bias.
#
# Treating the merger's shape as an unknown with a learned prior removes the false detection, and
# still finds a true shift. Its errors shrink more slowly than 1/SNR, since a weak neighbouring mode
# looks much like a small shift. [The method](../docs/method.md#the-merger-model) lists every
# assumption.
#
# **Try it.** Set `mass_ratio = 3` and `inclination = 1`, for strong higher modes. What happens to
# the one-sinusoid $\tau$, and to the width of the merger model's interval?
