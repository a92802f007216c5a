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
#     reads: spectra/one_mode spectra/injection_*
#     writes: fig03_injections fig04_kerr_remnant fig11_remnant_priors spectra/scores_09
# ---

# %% [markdown]
# # 9. Can the coupling be recovered?
#
# We now run the inference of [notebook 06](06_coupling_inference.ipynb) on the loud, simulated
# ringdowns of [notebook 08](08_injections.ipynb). We start by knowing the remnant exactly, and then
# take that knowledge away step by step.
#
# **This notebook** covers Sec. IV.2 and App. H.2. It reads the injections' spectra, and writes
# **Figs. 3, 4 and 11**.

# %% tags=["parameters"]
analysis = "gw250114-hl"
changes = {}
out = None
convention = "paper"
sigma = 0.03  # the width of the soft truncation, Eq. 3.5
zeta_max = 0.3  # the upper end of the flat prior on ζ
zetas = [0.0, 0.15, 0.25]  # as in notebook 08; Figs. 4 and 11 use the last

# %%
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import ringspec as rs
from ringspec_paper import Run, build_edgb, build_gaussian_prior, claims, draw_coupling

rs.plotting.use_style()
run = Run.open(analysis, out, changes)
event = run.adapt_spectrum(run.find_spectrum("one_mode"))
fixed_remnant_run = run.omit_parameters("sigma")  # at one spin, the truncation is a constant
edgb = build_edgb(zeta_max)
start = event.adoption[0][:1]
priors = {name: event.remnant.prior(key) for name, key in event.remnant.paper_prior_names.items()}


def load_injection(name):
    return run.adapt_spectrum(run.find_spectrum(name, start), start)


noisy = {zeta: load_injection(f"injection_{zeta:g}") for zeta in zetas}
noise_free_spectra = {zeta: load_injection(f"injection_{zeta:g}_noise_free") for zeta in zetas}
last_zeta = zetas[-1]
truth = run.load_values("injection_remnant")
data = noisy[last_zeta].title
data += "; the paper's convention" if convention == "paper" else ""
print(f"Read injection_*.h5: {data}")

# %% [markdown]
# ## The remnant is known
#
# With $M$ and $\chi$ fixed to their true values, $\zeta$ is the only unknown, and the two measured
# numbers are more than enough. We do each inference twice, in noise and without.


# %%
def infer_known_remnant(spectrum):
    exact = rs.RemnantPrior.fixed(truth["mass"], truth["spin"])
    return rs.compute_coupling_posterior(rs.combine_start_times(spectrum, convention), edgb, exact)


known = {zeta: infer_known_remnant(spectrum) for zeta, spectrum in noisy.items()}
known_noise_free = {
    zeta: infer_known_remnant(spectrum) for zeta, spectrum in noise_free_spectra.items()
}

# %% [markdown]
# In each figure a curve has a dotted counterpart, without noise: the gap is the effect of
# this one stretch. The table under it gives each curve's peak, its Bayes factor against GR, and the
# shortest interval that holds 90% of it. Unlike the paper's equal-tailed one, that can hold 0.


# %%
def draw_posteriors(solid, dotted, colours, interval=True):
    figure, ax = plt.subplots(figsize=(3.6, 3.3))
    for (label, posterior), noise_free, colour in zip(
        solid.items(), dotted.values(), cycle(colours)
    ):
        width = 2.6 if label == "RD-uniform" else 1.3
        draw_coupling(ax, posterior, colour, label, interval, lw=width)
        ax.plot(noise_free.density.x, noise_free.density.pdf, ":", color=colour, lw=1)
    ax.set(xlabel=r"$\zeta$", ylabel=r"$P(\zeta\,|\,d)$", ylim=0)
    figure.legend(ncols=3 if len(solid) == 3 else 2, loc="outside lower center")
    return figure


def tabulate_posteriors(solid, dotted):
    rows = {}
    for (label, posterior), noise_free in zip(solid.items(), dotted.values()):
        for kind, p in (("in noise", posterior), ("noise-free", noise_free)):
            hdi = "{:.3f} to {:.3f}".format(*p.density.compute_hdi())
            rows[label, kind] = f"{p.density.mode:.3f}", hdi, f"{p.bayes_factor:.3g}"
    return pd.DataFrame(rows, ["peak of ζ", "shortest 90% interval", "Bayes factor against GR"]).T


# %% mystnb={"image": {"alt": "Posteriors of the coupling for three injections, with the remnant known"}}
labelled = {f"true ζ = {zeta:g}": posterior for zeta, posterior in known.items()}
figure = draw_posteriors(
    labelled, known_noise_free, [rs.plotting.BLUE, rs.plotting.VIOLET, rs.plotting.ROSE]
)
fixed_remnant_run.save_figure(figure, "fig03_injections", f"{data}. Dotted: without noise")
plt.show()
tabulate_posteriors(labelled, known_noise_free)

# %% [markdown]
# **Figure 3.** Triangles mark the peaks, and bars the ends of the equal-tailed 90% interval.
#
# The shift grows as $\zeta^2$, so a small coupling is hard to tell from GR. Whether it stands out,
# as it does in the paper, depends on the noise drawn; [notebook 13](13_systematics.ipynb) counts
# how often.
#
# ## The remnant comes from a Kerr fit
#
# In real life nobody tells us the remnant. A tempting shortcut is to fit $M$ and $\chi$ assuming
# GR, fix them, and then look for $\zeta$. Between that and a broad prior lie priors of finite
# width: two Gaussians with the Kerr fit's widths and no correlation, one centred on the truth and
# one on the fit.


# %%
def fit_remnant_in_gr(spectrum):
    """The medians and standard deviations of mass and spin in a Kerr fit."""
    draws = rs.fit_kerr_remnant(
        rs.combine_start_times(spectrum, convention), priors["RD-uniform"]
    ).samples[:, 1:]
    return np.median(draws, axis=0), draws.std(axis=0)


def infer_each_prior(spectrum):
    fitted, widths = fit_remnant_in_gr(spectrum)
    choices = {name: priors[name] for name in priors if name != "IMR-posterior"} | {
        "EdGB-Gaussian": build_gaussian_prior([truth["mass"], truth["spin"]], widths),
        "GR-Gaussian": build_gaussian_prior(fitted, widths),
    }
    p_obs = rs.combine_start_times(spectrum, convention)
    posteriors = {
        name: rs.compute_coupling_posterior(p_obs, edgb, choices[name], sigma) for name in choices
    }
    return posteriors | {
        "Kerr fit": rs.compute_coupling_posterior(p_obs, edgb, rs.RemnantPrior.fixed(*fitted))
    }


by_prior = infer_each_prior(noisy[last_zeta])
by_prior_noise_free = infer_each_prior(noise_free_spectra[last_zeta])
fitted, _ = fit_remnant_in_gr(noisy[last_zeta])
print(f"The true remnant has M = {truth['mass']:.2f} solar masses and χ = {truth['spin']:.3f}.")
print("The Kerr fit finds M = {:.2f} and χ = {:.3f}.".format(*fitted))

# %% mystnb={"image": {"alt": "The posterior with the true remnant and with one fitted in GR"}}
solid = {
    f"ζ = {last_zeta:g}, true remnant": known[last_zeta],
    f"ζ = {last_zeta:g}, Kerr-fit remnant": by_prior["Kerr fit"],
}
dotted = {"true": known_noise_free[last_zeta], "Kerr fit": by_prior_noise_free["Kerr fit"]}
figure = draw_posteriors(solid, dotted, [rs.plotting.ROSE, rs.plotting.BLUE])
fixed_remnant_run.save_figure(figure, "fig04_kerr_remnant", f"{data}. Dotted: without noise")
plt.show()
tabulate_posteriors(solid, dotted)

# %% [markdown]
# **Figure 4.** The same data, with the remnant fixed in two ways.
#
# The shortcut is circular. Two free numbers can match any one mode, so the Kerr fit absorbs the
# shift into a slightly wrong mass and spin, and nothing is left for $\zeta$.
#
# ## The remnant has a prior

# %% mystnb={"image": {"alt": "The posterior of one injection under four remnant priors"}}
colours = {"RD-uniform": rs.plotting.BLUE, "IMR-extended": rs.plotting.ROSE}
colours |= {"EdGB-Gaussian": rs.plotting.VIOLET, "GR-Gaussian": rs.plotting.YELLOW}
finite_width = {name: by_prior[name] for name in colours if name in by_prior}
finite_width_noise_free = {name: by_prior_noise_free[name] for name in finite_width}
figure = draw_posteriors(
    finite_width, finite_width_noise_free, [colours[name] for name in finite_width], interval=False
)
footer = f"True ζ = {last_zeta:g}. {data}; σ = {sigma:g}. Dotted: without noise"
run.save_figure(figure, "fig11_remnant_priors", footer)
plt.show()
tabulate_posteriors(finite_width, finite_width_noise_free)

# %% [markdown]
# **Figure 11.** The same injection under each remnant prior. Triangles mark the peaks. Flat priors
# that both hold the whole likelihood give curves that coincide.

# %% tags=["remove-cell"]
# For the scorecard of notebook 10.
claims.record_injections(
    run,
    event,
    truth["spin"],
    (known, by_prior),
    infer_known_remnant,
    infer_each_prior,
    noisy[last_zeta],
)

# %% [markdown]
# ## What we found

# %%
print(f"For a true ζ of {last_zeta:g}, the Bayes factor of EdGB against GR, by remnant prior:")
for name, posterior in {"known exactly": known[last_zeta], **by_prior}.items():
    print(f"{name:14} {posterior.bayes_factor:.3g}")

# %% [markdown]
# A large coupling is recovered, but only if the remnant's mass and spin are known exactly. With a
# remnant fitted in GR, or any prior of realistic width, the same loud signal looks like GR: one
# mode gives two numbers, and cannot measure three. The paper found the same.
#
# Even that success rests on a signal that is exactly the fitted sinusoid. [Notebook
# 15](15_real_mergers.ipynb) repeats the test with a whole merger, and [notebook
# 14](14_forecast.ipynb) asks what a detection would take.
#
# **Try it.** In `infer_known_remnant`, add 0.3 to the mass, which is half a per cent. Which $\zeta$
# do you recover now?
