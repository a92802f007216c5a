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
#     writes: extra_pyring extra_calibration
# ---

# %% [markdown]
# # 11. Can the grid be trusted in place of the paper's sampler?
#
# We replaced pyRing's nested sampler with a grid. Here are the checks that a referee would ask for:
# does it agree with pyRing, are its intervals calibrated, and how much quicker is it?
#
# These checks use the damped sinusoids that the fit assumes, so they test the arithmetic and not
# the model. [Notebook 15](15_real_mergers.ipynb) tests the model.
#
# **This notebook** reads the analysis's strain, and pyRing's stored runs in `data/validation/` with
# the strain behind them. `tools/pyring_runs.py` remakes any run that is missing, in minutes each.
# It writes the `extra_pyring` and `extra_calibration` figures.

# %% tags=["parameters"]
analysis = "gw250114-hl"
changes = {}
out = None
injections_per_test = 600

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.linalg import solve_triangular, toeplitz
from scipy.stats import kstest, multivariate_t

import ringspec as rs
from ringspec_paper import (
    DATA,
    PyRingRun,
    Run,
    WeightedSamples,
    build_edgb,
    build_fit_from_samples,
    draw_credible_region,
    set_region_limits,
)

run = Run.open(analysis, out, changes)
event = rs.prepare(run.analysis)
settings, amplitudes = event.settings, event.settings.ranges.log10_amplitude
rs.plotting.use_style()

# %% [markdown]
# ## Against pyRing
#
# pyRing was given the same conditioned strain, covariance and priors as our engine, and run with
# 256 live points and five seeds. The conditioning is pyRing's own, as in the paper.

# %%
validation_directory, cases = (
    DATA / "validation",
    {"gw250114": 1, "gw150914": 1, "gw250114-two-modes": 2},
)
analyses, observations, fits, runs = {}, {}, {}, {}
for case, sinusoids in cases.items():
    prepared = rs.prepare(validation_directory / f"{case}.toml")
    analyses[case] = prepared.settings
    observations[case] = prepared.at(*prepared.settings.start_times)
    boxes = [prepared.settings.box] * sinusoids
    fits[case] = rs.fit_sinusoids(observations[case], boxes, (-23, -19), size=20_000)
    runs[case] = [
        PyRingRun.load(validation_directory / f"{case}-seed{seed}") for seed in range(1, 6)
    ]

# %% mystnb={"image": {"alt": "pyRing's samples inside our 90% regions, for two events"}}
figure, axes = plt.subplots(1, 2, figsize=(7.2, 3))
for ax, case in zip(axes, cases):
    f_hz, tau_ms, _ = (np.concatenate(x) for x in zip(*(each.parameters for each in runs[case])))
    ax.plot(
        f_hz, tau_ms, ".", ms=1, color=rs.plotting.GREY, label="pyRing's samples", rasterized=True
    )
    corners = draw_credible_region(
        ax, fits[case].likelihood, rs.plotting.ROSE, "our 90% region", lw=1.6
    )
    set_region_limits(ax, [corners, corners.mean(axis=0) + 1.3 * (corners - corners.mean(axis=0))])
    ax.set_title(analyses[case].name)
axes[0].legend(markerscale=6, frameon=True, loc="upper left")
shown = [analyses[case] for case, sinusoids in cases.items() if sinusoids == 1]
data = "; ".join(f"{each.label}, {each.conditioning.duration} s" for each in shown)
run.save_figure(figure, "extra_pyring", f"One free sinusoid, fitted to real strain: {data}")

# %% [markdown]
# A sampler's answer changes with its seed, so we compare with pyRing's mean, in units of its own
# scatter from seed to seed. With two modes, $f$ and $\tau$ are those of the lower-frequency one.
# The columns are the 5%, 50% and 95% points of $f$ in Hz and of $\tau$ in ms, and the log evidence.


# %%
QUANTILES = [0.05, 0.5, 0.95]


def summarise_posterior(f_hz, tau_ms, log_bayes):
    return [*np.quantile(f_hz[:, 0], QUANTILES), *np.quantile(tau_ms[:, 0], QUANTILES), log_bayes]


names = [f"{x} {q:.0%}" for x in ("f", "τ") for q in QUANTILES] + ["ln B"]
rows = {}
for case, fit in fits.items():
    ours = summarise_posterior(fit.samples.f_hz, fit.samples.tau_ms, fit.log_bayes)
    theirs = np.array(
        [summarise_posterior(*each.parameters[:2], each.log_bayes) for each in runs[case]]
    )
    mean, scatter = theirs.mean(axis=0), theirs.std(axis=0, ddof=1)
    rows[case, "ours"] = ours
    rows[case, "pyRing's mean"] = mean
    rows[case, "its scatter"] = scatter
    rows[case, "gap / scatter"] = (ours - mean) / scatter
against_pyring = pd.DataFrame(rows, names).T
against_pyring.round(2)

# %% [markdown]
# Where the two differ, a third method decides. For one mode it shares neither our algebra nor our
# treatment of the amplitude prior: it whitens each template with a dense Cholesky factor, and
# averages $L\pi/q$ over random draws from a broad density $q$, with pyRing's hard-edged prior. For
# two modes it averages our likelihood over plain draws from the prior, with no sampler at all. The
# table has the same columns as the last, and the error of $\ln B$.


# %%
def sample_dense_likelihood(observed, fit, draws):
    a = (fit.samples.amplitude * np.exp(1j * fit.samples.phase))[:, 0] * 1e21
    proposal_samples = np.column_stack(
        [fit.samples.f_hz, np.log(fit.samples.tau_ms), a.real, a.imag]
    )
    q = multivariate_t(proposal_samples.mean(axis=0), np.cov(proposal_samples.T), df=4, seed=0)
    x = q.rvs(draws)
    size = np.hypot(x[:, 2], x[:, 3])
    x = x[fit.boxes[0].contains(x[:, 0], np.exp(x[:, 1])) & (size > 1e-2) & (size < 1e2)]
    f, tau, a = x[:, 0], np.exp(x[:, 1]), x[:, 2] + 1j * x[:, 3]
    prior = tau / fit.boxes[0].area / (2 * np.pi * np.abs(a) ** 2 * np.log(1e4))
    log_weights = np.log(prior) - q.logpdf(x)
    for detector, data, t in zip(observed.detectors, observed.samples, observed.times):
        factor = np.linalg.cholesky(toeplitz(detector.covariance.autocovariance))
        white = solve_triangular(factor, data, lower=True)
        for k in np.array_split(np.arange(len(f)), len(f) // 2000 + 1):
            oscillation = np.cos(np.outer(t, 2 * np.pi * f[k]) + np.angle(a[k] * detector.response))
            decay = np.exp(np.maximum(np.outer(t, -1e3 / tau[k]), -100))
            h = 1e-21 * np.abs(a[k] * detector.response) * decay * oscillation
            h = solve_triangular(factor, h, lower=True)
            log_weights[k] += white @ h - (h**2).sum(axis=0) / 2
    return WeightedSamples.from_log_weights(np.column_stack([f, tau]), log_weights, draws)


def sample_from_prior(observed, fit, draws):
    rng, box = np.random.default_rng(0), fit.boxes[0]
    f, tau = np.sort(rng.uniform(*box.f_hz, (draws, 2))), rng.uniform(*box.tau_ms, (draws, 2))
    log_l = rs.compute_log_marginal(observed, rs.AmplitudePrior((-23, -19), 2), f, tau)
    return WeightedSamples.from_log_weights(np.column_stack([f[:, 0], tau[:, 0]]), log_l, draws)


# %%
rows = {}
for case, fit in fits.items():
    method, draws = (
        (sample_dense_likelihood, 50_000) if cases[case] == 1 else (sample_from_prior, 1_000_000)
    )
    third = method(observations[case], fit, draws)
    quantiles = np.quantile(
        third.points, QUANTILES, axis=0, weights=third.weights, method="inverted_cdf"
    )
    rows[case, "ours"] = [
        *summarise_posterior(fit.samples.f_hz, fit.samples.tau_ms, fit.log_bayes),
        fit.log_bayes_error,
    ]
    rows[case, "third method"] = [
        *quantiles.T.ravel(),
        third.log_evidence,
        third.log_evidence_error,
    ]
pd.DataFrame(rows, [*names, "error of ln B"]).T.round(2)

# %% [markdown]
# ## Are the intervals calibrated?
#
# Draw a signal from the prior, add Gaussian noise from the analysis covariance, fit it, and note
# how much of the posterior lies below the truth. Over many draws that fraction must be uniform, so
# its cumulative curve, a *P–P plot*, must follow the diagonal. A Kolmogorov–Smirnov (KS) test puts
# a number on it.
#
# A test is worth something only if it can fail, so the third panel uses noise with twice the power
# that the fit assumes. All three panels use the first detector's noise model in every detector, and
# 0.1 s of data.


# %%
def compute_ranks(noise_only, noise_power, seed):
    rng, box = np.random.default_rng([1, seed]), settings.box
    f, tau = rng.uniform(*box.f_hz, (1, 1)), rng.uniform(*box.tau_ms, (1, 1))
    a = rs.AmplitudePrior(amplitudes, noise_only.dimension).draw(rng)
    noise = np.sqrt(noise_power) * noise_only.replace_data(0 * noise_only.samples, rng).samples
    observed = noise_only.replace_data(noise_only.waveforms(f, tau, a[None, None])[0] + noise)
    fit = rs.fit_sinusoids(observed, [box], amplitudes, size=200, seed=seed)
    below = (np.sum(fit.samples.amplitude < np.linalg.norm(a)) + rng.random()) / 201
    return fit.f_hz.cdf(f.item()), fit.tau_ms.cdf(tau.item()), below


def simulate_network(names, polarisation):
    keys = {"strain": dict.fromkeys(names, ""), "polarisation": polarisation, "delays_ms": {}}
    short = settings.with_changes(keys | {"ra": 2.333, "dec": 0.19, "conditioning.duration": 0.1})
    compute_posterior_curves = dict.fromkeys(names, event.detectors[0].noise_psd)
    return rs.injections.simulate_gaussian_noise(
        short, compute_posterior_curves, np.random.default_rng(0)
    ).at(0)


# %%
one, three = (
    simulate_network(["H1"], "circular"),
    simulate_network(["H1", "L1", "V1"], "elliptical"),
)
tests = {"one detector": (one, 1), "three detectors": (three, 1), "wrong covariance": (one, 2)}
ranks = {
    name: np.array(
        Parallel(-1)(delayed(compute_ranks)(*test, k) for k in range(injections_per_test))
    )
    for name, test in tests.items()
}

# %% mystnb={"image": {"alt": "P–P plots for two right noise models and a wrong one"}}
figure, axes = plt.subplots(1, 3, sharey=True, figsize=(7.2, 2.7))
x = np.linspace(0, 1, 200)
band_half_width = 3 * np.sqrt(x * (1 - x) / injections_per_test)
for ax, (name, test_ranks) in zip(axes, ranks.items()):
    ax.fill_between(x, x - band_half_width, x + band_half_width, color="0.88", lw=0, label="3σ")
    for column, label, style in zip(test_ranks.T, ("f", "τ", "amplitude"), ("-", "--", ":")):
        ax.ecdf(column, label=label, ls=style, lw=1)
    ax.set(title=name, xlabel="posterior below the truth", xlim=(0, 1))
axes[0].set_ylabel("fraction of injections")
axes[0].legend()
run.save_figure(figure, "extra_calibration", "Simulated signals in Gaussian noise")

# %%
rows = {name: kstest(test_ranks, "uniform").pvalue for name, test_ranks in ranks.items()}
ks = pd.DataFrame(rows, ["f", "τ", "amplitude"]).T
print("The KS test's p-value: the chance of so large a departure if the intervals are right.")
ks.map("{:.2g}".format)

# %% [markdown]
# Real noise is not quite Gaussian, and its PSD is only estimated. So we also inject a ringdown
# at SNR 20 into every separate off-source stretch, through the full conditioning. About 90% of the
# 90% intervals should hold the truth, give or take 5% for so few stretches.

# %%
covered, t_m = [], settings.t_m
truth = rs.Ringdown(0.0836 / t_m, 1.22e4 * t_m, onset=10.5 * t_m)
for offset in rs.injections.find_off_source_offsets(event):
    noise_only = rs.injections.shift_off_source(event, offset)
    signal = truth.with_snr(20, noise_only.at(14), 14 * t_m)
    fit = rs.fit_sinusoids(
        rs.injections.add_signal(noise_only, signal).at(14), [settings.box], amplitudes
    )
    below = fit.f_hz.cdf(truth.f_hz), fit.tau_ms.cdf(truth.tau_ms)
    covered.append(np.abs(np.subtract(below, 0.5)) < 0.45)
f_covered_count, tau_covered_count = np.sum(covered, axis=0)
print(f"Of {len(covered)} stretches of {settings.label},", end=" ")
print(
    f"the 90% interval holds the true f in {f_covered_count}, and the true τ in {tau_covered_count}."
)

# %% [markdown]
# ## From samples back to a likelihood
#
# With another code's samples, we fit a smooth Gaussian mixture to them and divide out their prior.
# The signal in $P(\zeta)$ can be as small as a per cent or so, and this step must add less. We draw
# samples from our exact surface, rebuild it, and measure the largest relative error in $P(\zeta)$,
# as the root mean square of five tries. The table has a column for each remnant prior. Its first
# row is how much $P(\zeta)$ itself varies over the range of $\zeta$.

# %%
spectrum, edgb = rs.scan(event, sinusoids=1), build_edgb()
fit, priors = (
    min(spectrum.fits, key=lambda fit: abs(fit.t0 - 14)),
    spectrum.remnant.paper_prior_names,
)


def compute_posterior_curves(one):
    observed = rs.ObservedLikelihood((one,), spectrum.remnant.redshift)
    each = map(spectrum.remnant.prior, priors.values())
    return np.array(
        [rs.compute_coupling_posterior(observed, edgb, prior).density.pdf for prior in each]
    )


def compute_rebuild_error(size, seed):
    f_hz, tau_ms = (x[:size] for x in fit.likelihood.draw(1_000_000, np.random.default_rng(seed)))
    rebuilt = build_fit_from_samples(f_hz, tau_ms, fit.boxes)
    return np.abs(compute_posterior_curves(rebuilt) / exact_curves - 1).max(axis=1)


exact_curves = compute_posterior_curves(fit)
rows = {"the signal itself": np.ptp(exact_curves, axis=1) / exact_curves.mean(axis=1)}
for size in (1000, 10_000, 50_000):
    rows[f"error, {size} samples"] = np.sqrt(
        np.mean([compute_rebuild_error(size, seed) ** 2 for seed in range(5)], axis=0)
    )
pd.DataFrame(rows, priors).T.map("{:.2%}".format)

# %% [markdown]
# `ringspec infer` estimates this error for your own samples, by bootstrap, and prints it with the
# result.
#
# ## Speed
#
# These timings were stored by `make bench PEERS=1`; [the performance page](../docs/performance.md)
# gives the method and the machine. Each code had one core, and ran from conditioned strain to a
# posterior. $T$ is the length of data fitted, and "times ours" is the code's time divided by ours.

# %%
pd.read_csv(validation_directory / "timings.csv", dtype=str).fillna("").set_index("fit")

# %% [markdown]
# ## What we found

# %%
gap = against_pyring.xs("gap / scatter", level=1).abs().max(axis=None)
right = ks.drop("wrong covariance").min(axis=None)
wrong = ks.loc["wrong covariance"].max()
print(f"Our largest gap to pyRing is {gap:.1f} times its own scatter from seed to seed.")
print(f"The KS p-values are at least {right:.2g} with the right noise model,", end=" ")
print(f"and at most {wrong:.1g} with the wrong one.")

# %% [markdown]
# Yes, the grid can stand in for the sampler. It agrees with pyRing about as well as pyRing agrees
# with itself, and with a third method that has no sampler's scatter. Its intervals of $f$ and
# $\tau$ hold the truth as often as they claim, in a test that does catch a wrong noise model. With
# one sinusoid it is thousands of times quicker.
#
# All of that holds when the signal really is a damped sinusoid. A merger is not, and [notebook
# 15](15_real_mergers.ipynb) shows what follows.
#
# **Try it.** Change the wrong noise power from 2 to 1.2. How many injections does it take to
# notice?
