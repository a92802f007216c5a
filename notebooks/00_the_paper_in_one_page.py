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
# # 0. The paper in one page
#
# When two black holes merge, the *remnant* that they leave rings like a bell. The loudest tone of
# this *ringdown* has a frequency $f$ and a damping time $\tau$, which in general relativity (GR)
# depend only on the remnant's mass $M$ and spin $\chi$. In Einstein-dilaton-Gauss-Bonnet gravity
# (EdGB) they also depend on a dimensionless *coupling* $\zeta$, and $\zeta = 0$ is GR. **What does
# the event GW250114 say about $\zeta$?**
#
# The paper answers in two steps. It measures $f$ and $\tau$ with no theory in mind, and only then
# asks which $\zeta$ could have given them.
#
# **This notebook** takes both steps (Secs. III.2 and III.3) in plain NumPy, SciPy and gwpy. It
# reads the detectors' data, which `make data` downloads, and two tables of tones. It writes
# nothing. Until the last cell, the helpers only say where those files are.

# %%
import tomllib
import warnings
from pathlib import Path

warnings.filterwarnings("ignore", "Wswiglal-redir-stdio")  # a notice that importing gwpy sets off

import matplotlib.pyplot as plt
import numpy as np
from gwpy.timeseries import TimeSeries
from scipy import interpolate, linalg, signal

from ringspec_paper import DATA, get_strain_directory

event = tomllib.loads((DATA / "analyses" / "gw250114-hl.toml").read_text())
remnant = event["remnant"]
peak = event["peak_gps"]  # when the signal was loudest at Hanford, in GPS seconds
SOLAR_MASS_S = 4.92549e-6  # G M☉ / c³
t_M = remnant["mass_detector"] * SOLAR_MASS_S  # the remnant's mass as a time: 0.34 ms

# %% [markdown]
# ## The data
#
# A detector records *strain*: the fractional change in the lengths of its arms. We use 32 s from
# each of LIGO's two, at Hanford (H1) and Livingston (L1). The same wave reaches them at slightly
# different times, and each sees it multiplied by a complex *response* $R$. Both follow from the
# source's sky position. We quote them here, and the package works them out afresh at the end.
#
# If the strain is not on disk, a tone much like GW250114's is put in white noise instead.

# %%
RATE = 4096  # samples a second
DELAY = {"H1": 0.0, "L1": -2.49478e-3}  # seconds after Hanford
RESPONSE = {"H1": -0.43299 + 0.68574j, "L1": 0.62937 - 0.66161j}

first_gps, last_gps = event["download"]["span_gps"]
time = (first_gps - peak) + np.arange((last_gps - first_gps) * RATE) / RATE  # from the peak
files = [
    Path(x.replace("$RINGSPEC_DATA", str(get_strain_directory()))) for x in event["strain"].values()
]
if all(file.is_file() for file in files):
    source = "GW250114"
    raw = {name: np.loadtxt(file) for name, file in zip(DELAY, files)}
else:
    source = "A simulated signal"
    print("GW250114's strain is not on disk, so all that follows is from a simulated signal.")
    rng = np.random.default_rng(0)
    raw = {}
    for name in DELAY:
        t = time - DELAY[name]
        tone = 4e-21 * np.exp(2j * np.pi * 250 * t - np.abs(t) / 4.1e-3)  # 250 Hz and 4.1 ms
        raw[name] = (RESPONSE[name] * tone).real + rng.normal(0, 1.5e-22, len(t))

# %% [markdown]
# ## The noise
#
# Below 20 Hz the ground shakes the mirrors far more than any signal does, so we filter that out.
# What is left is close to Gaussian, and is described by its *power spectral density* (PSD) $S(f)$,
# which we estimate from the data before and after the event. Where the filters have touched the
# data we call the noise very loud, so that the fit ignores those frequencies.
#
# The ringdown starts abruptly, straight after a much louder merger, so we must cut the data and fit
# them in time and not in frequency. That needs the *covariance* $C$ between samples. Its entry
# $C_{jk}$ depends only on the lag $j - k$, and is the *autocorrelation*, the Fourier transform of
# $S$. We analyse 0.6 s, as the paper does. The tone is gone after 0.1 s, so only that many columns
# of $C^{-1}$ are needed.

# %%
SEGMENT_LENGTH = int(0.6 * RATE)
TEMPLATE_LENGTH = int(0.1 * RATE)
band_pass = signal.butter(4, [20, 2043], "bandpass", fs=RATE, output="sos")

strain = {}
inverse_covariance = {}
for name in raw:
    strain[name] = signal.sosfiltfilt(band_pass, raw[name])
    series = TimeSeries(strain[name], t0=first_gps, sample_rate=RATE)
    before = series.crop(first_gps + 1, int(peak) - 2)  # the filter rings for a second at each end
    after = series.crop(int(peak) + 1, last_gps - 1)
    psd = (before.psd(2, method="welch") + after.psd(2, method="welch")) / 2  # in 2 s segments
    in_band = (psd.frequencies.value > 22) & (psd.frequencies.value < 0.4 * RATE)
    power = np.where(in_band, psd.value, 10 * psd.value[in_band].max())
    covariance = linalg.toeplitz(np.fft.irfft(power)[:SEGMENT_LENGTH] * RATE / 2)
    inverse_covariance[name] = linalg.cho_solve(
        linalg.cho_factor(covariance), np.eye(SEGMENT_LENGTH, TEMPLATE_LENGTH)
    )

# %% [markdown]
# ## Step 1: measure the tone
#
# From a *start time* $t_0$ onwards, each detector should see one damped sinusoid,
#
# $$h(t) = \mathrm{Re}\big[a\, R\, e^{(2\pi i f - 1/\tau)(t - t_0)}\big],$$
#
# whose complex amplitude $a$ is unknown. In Gaussian noise, the likelihood of the data $d$ is
# $\ln L = h^T C^{-1} d - \frac12 h^T C^{-1} h$, summed over the detectors.
#
# The signal is linear in the two real numbers $\mathbf{a} = (\mathrm{Re}\,a, \mathrm{Im}\,a)$, so
# $\ln L = \mathbf{b}^T \mathbf{a} - \frac12 \mathbf{a}^T K \mathbf{a}$ for some vector $\mathbf{b}$
# and matrix $K$. That is a Gaussian with its peak at $\hat{\mathbf{a}} = K^{-1} \mathbf{b}$, and we
# can integrate it on paper. The prior is flat in $\ln |a|$ and in phase, so its density is
# $1/|a|^2$. For a loud signal that hardly changes across the peak, and
#
# $$\ln L(f, \tau) = \tfrac12 \mathbf{b}^T \hat{\mathbf{a}} - \tfrac12 \ln\det K - \ln |\hat{\mathbf{a}}|^2 .$$
#
# Only two unknowns are left, so a grid does the work of the paper's sampler.

# %%
f_hz = np.linspace(200, 300, 81)
tau_ms = np.linspace(2, 10, 81)
exponent = 2j * np.pi * f_hz[:, None] - 1e3 / tau_ms


def compute_likelihood(t0):
    b = 0
    K = 0
    for name in strain:
        arrival = t0 * t_M + DELAY[name]
        first = np.searchsorted(time, arrival)
        data = strain[name][first : first + SEGMENT_LENGTH]
        t = time[first : first + TEMPLATE_LENGTH] - arrival
        wave = RESPONSE[name] * np.exp(exponent[..., None] * t)
        h = np.stack([wave.real, -wave.imag], axis=-2)  # the signals for a = 1 and for a = i
        b += h @ (data @ inverse_covariance[name])
        K += np.tensordot(h, inverse_covariance[name][:TEMPLATE_LENGTH], 1) @ h.mT
    a = np.linalg.solve(K, b[..., None])[..., 0]
    log_l = np.vecdot(b, a) / 2 - np.log(np.linalg.det(K)) / 2 - np.log(np.vecdot(a, a))
    likelihood = np.exp(log_l - log_l.max())
    return likelihood / likelihood.sum()


# %% [markdown]
# Start too early, and the merger spoils the fit; too late, and little signal is left. The paper
# settles on 14 and 14.5 $t_M$ after the peak, and averages the two results. That average,
# $p_\mathrm{obs}(f, \tau)$, is all that the second step needs to know of the data.

# %% mystnb={"image": {"alt": "The measured likelihood of the tone's frequency and damping time"}}
p_obs = np.mean([compute_likelihood(t0) for t0 in event["adopted_times"]], axis=0)

plt.figure(figsize=(5, 3.5), layout="constrained")
plt.contourf(f_hz, tau_ms, p_obs.T / p_obs.max(), 10, cmap="Blues")
plt.colorbar(label="likelihood, relative to its peak")
plt.gca().set(xlabel="f [Hz]", ylabel="τ [ms]", xlim=(230, 270), ylim=(2.5, 6.5), title=source)
plt.show()

# %% [markdown]
# ## What the theory predicts
#
# A tone is a complex frequency $\omega = 2\pi f - i/\tau$, and the product $M\omega$ does not
# depend on the mass. GR's $M\omega$ is tabulated against the spin. EdGB's is known only as a series,
# $w_0 + w_1 \chi + w_2 \chi^2$, in which each $w$ is a polynomial in $\zeta$. The paper rewrites
# that series as a ratio of two linear functions of $\chi$ (a *Padé approximant*, Eq. A.3), which
# behaves better at high spin. It then adds only the *change* with $\zeta$ to GR's exact value
# (Eq. A.5). The loudest tone has the angular numbers $\ell = m = 2$, and is called the 220 mode.

# %%
kerr = np.genfromtxt(DATA / "theory" / "kerr.csv", delimiter=",", names=True)
kerr = kerr[kerr["mode"] == 220]
omega_gr = interpolate.CubicSpline(kerr["spin"], kerr["re"] + 1j * kerr["im"])
columns = [int, int, "U2", int, float, float]  # n, ℓ, order in spin, power of ζ, coefficient
fits = np.genfromtxt(DATA / "theory" / "edgb_polar_fits.csv", columns, delimiter=",", names=True)


def evaluate_term(order, zeta):
    rows = fits[(fits["l"] == 2) & (fits["r"] == order)]
    return np.sum((rows["re"] + 1j * rows["im"]) * zeta ** rows["i"])


def evaluate_pade(zeta, spin, m=2):
    w0 = evaluate_term("0", zeta)
    w1 = m * evaluate_term("1", zeta)
    w2 = evaluate_term("2a", zeta) + m**2 * evaluate_term("2b", zeta)
    return w0 + w1**2 * spin / (w1 - w2 * spin)


# %% [markdown]
# ## Step 2: from the tone to the coupling
#
# Each $(\zeta, M, \chi)$ predicts an $f$ and a $\tau$, and $p_\mathrm{obs}$ says how well those fit.
# The universe's expansion slows the tone, so the mass enters as $(1 + z) M$, with $z$ the redshift.
# We add up over the masses and spins that we think possible (Eq. 3.4):
#
# $$P(\zeta) \propto \int p_\mathrm{obs}\big(f(\zeta, M, \chi),\, \tau(\zeta, M, \chi)\big)\, w(\chi)\, dM\, d\chi .$$
#
# The weight $w$ fades out spins above 0.7, where the series cannot be trusted (Eq. 3.5). The prior
# on $\zeta$ is flat from 0 to 0.3, where the polynomials end.

# %%
zetas = np.linspace(0, 0.3, 31)
log_p_obs = interpolate.RectBivariateSpline(f_hz, tau_ms, np.log(p_obs))


def compute_posterior(mass, spin):
    seconds = mass * (1 + remnant["redshift"]) * SOLAR_MASS_S
    weight = np.exp(-((np.maximum(spin - 0.7, 0) / 0.03) ** 2) / 2)
    values = []
    for zeta in zetas:
        omega = (omega_gr(spin) + evaluate_pade(zeta, spin) - evaluate_pade(0, spin)) / seconds
        fit = np.exp(log_p_obs.ev(omega.real / (2 * np.pi), -1e3 / omega.imag))
        values.append(np.sum(fit * weight))
    return values / np.trapezoid(values, zetas)


# %% [markdown]
# We try two extremes. In the first we know nothing of the remnant, and allow the paper's widest
# ranges of mass and spin. In the second we pretend to know it exactly, and take the values that
# the LIGO–Virgo–KAGRA collaboration found from the whole signal, assuming GR.

# %% mystnb={"image": {"alt": "The posterior of the coupling, for an unknown and a known remnant"}}
unknown = compute_posterior(np.linspace(20, 100, 200)[:, None], np.linspace(0.01, 0.99, 200))
_, median_mass, _ = remnant["mass_detector_quantiles"]
_, median_spin, _ = remnant["spin_quantiles"]
known = compute_posterior(median_mass / (1 + remnant["redshift"]), median_spin)

plt.figure(figsize=(5, 3.5), layout="constrained")
plt.plot(zetas, unknown, label="remnant unknown")
plt.plot(zetas, known, "--", label="remnant known exactly")
plt.axhline(1 / 0.3, color="k", ls=":", label="prior")
plt.gca().set(xlabel="ζ", ylabel="P(ζ)", xlim=(0, 0.3), ylim=(0, 5), title=source)
plt.figlegend(loc="outside lower center", ncols=2, handlelength=2)
plt.show()

# %% [markdown]
# ## What we found
#
# With the remnant unknown, **the posterior is the prior**: the data say nothing about $\zeta$. One
# tone gives two numbers, and there are three unknowns, so a slightly different mass and spin can
# undo any $\zeta$. This is the paper's main result (its Fig. 1). Even a remnant that is known
# exactly only tilts the curve, because EdGB moves $f$ by less than the error of our measurement.
#
# The other notebooks go through each step with care, and make every figure and table of the paper.
# The paper's own curve has an extra factor of $\tau^2$ in $p_\mathrm{obs}$, which
# [notebook 06](06_coupling_inference.ipynb) explains.
#
# **Try it.** Replace `p_obs` by `compute_likelihood(10.5)`, where the signal is louder. Which of the
# two curves changes?
#
# ## The package agrees
#
# Here the package analyses the same strain. It integrates over the amplitude with no assumption
# that the signal is loud, and estimates the noise in its own way, so small differences are expected.

# %%
import ringspec as rs

series = {name: TimeSeries(raw[name], t0=first_gps, sample_rate=RATE) for name in raw}
# The package checks that it was given a merger, which the simulated tone is not.
skip_checks = [] if source == "GW250114" else ["glitch", "merger"]
prepared = rs.prepare("gw250114-hl", strain=series, skip_checks=skip_checks)
spectrum = rs.scan(prepared, start_times=event["adopted_times"])

for name, nodes, axis in (("f_hz", f_hz, 1), ("tau_ms", tau_ms, 0)):
    mean_by_hand = np.average(nodes, weights=p_obs.sum(axis))
    fitted = [getattr(fit, name) for fit in spectrum.adopted]
    package_mean = np.mean([np.trapezoid(density.x * density.pdf, density.x) for density in fitted])
    print(f"Mean {name}: {mean_by_hand:.2f} here, {package_mean:.2f} from the package")
for prior, ours in (("rd-uniform", unknown), ("imr-fixed", known)):
    theirs = rs.infer(spectrum, "edgb", prior=prior).posterior.density(zetas)
    gap = np.abs(ours / theirs - 1).max()
    print(f"P(ζ) under the prior {prior}: the two differ by at most {gap:.2%}")
