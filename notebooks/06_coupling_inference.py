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
#     reads: spectra/one_mode
#     writes: fig01_coupling_posterior fig02_remnant_broad_prior fig10_remnant_imr_priors
#       table1_coupling table2_remnant table5_priors extra_true_likelihood spectra/scores_06
# ---

# %% [markdown]
# # 6. What does the spectrum say about the coupling?
#
# We have a measured $(f, \tau)$, and a theory that predicts it from $(\zeta, M, \chi)$. Bayes'
# theorem joins the two, and no strain is needed.
#
# **This notebook** covers Secs. III.3 and IV.1 and Apps. E and G. It reads the one-mode spectrum,
# and writes **Figs. 1, 2 and 10** and **Tables 1, 2 and 5**.

# %% tags=["parameters"]
analysis = "gw250114-hl"
changes = {}
out = None
convention = "paper"  # or "likelihood"; explained below
sigma = 0.03  # the width of the soft truncation, Eq. 3.5
zeta_max = 0.3  # the upper end of the flat prior on ζ

# %%
import corner
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba

import ringspec as rs
from ringspec_paper import Run, build_edgb, claims, draw_coupling

rs.plotting.use_style()
run = Run.open(analysis, out, changes)
spectrum = run.load_spectrum("one_mode")
adopted, rule = spectrum.adoption
print(f"Adopted start times: {adopted} t_M, {rule}")
remnant = spectrum.remnant
edgb = build_edgb(zeta_max)

# %% [markdown]
# ## The likelihood
#
# The adopted start times share nearly all their data, so we do not multiply their likelihoods. We
# *average* them with equal weights, as alternative choices. The result is the paper's
# $p_\mathrm{obs}$.
#
# One subtlety matters. A posterior is proportional to the likelihood only in variables whose prior
# was flat. The paper samples flat in $\tau$, but then uses the density in $\gamma = 1/\tau$, which
# is larger by $|d\tau/d\gamma| = \tau^2$. That factor favours long-lived modes, and so high spins.
# Its tables, above all the one in [notebook 07](07_soft_truncation.ipynb), come out only with the
# factor, so we ask for its convention by name, and give the corrected values beside it. The library
# and the command default to the true likelihood.

# %%
p_obs = rs.combine_start_times(spectrum, convention)
fits = spectrum.adopted
power = 2 if convention == "paper" else 0
f_hz = np.array([[fits[0].f_hz.median]])
tau_ms = np.array([[fits[0].tau_ms.median]])
average = np.mean([np.exp(fit.likelihood.log_density(f_hz, tau_ms)) for fit in fits])
by_hand = average * tau_ms.item() ** power
from_package = np.exp(p_obs.log_density(f_hz, tau_ms)).item()
print(f"p_obs at the medians: {by_hand:.3g} by hand, {from_package:.3g} from the package")

# %% [markdown]
# ## The priors
#
# One mode gives two numbers, and there are three unknowns. So what we assume about the remnant
# matters, and the paper tries three assumptions. **RD-uniform** knows nothing of the rest of the
# signal. **IMR-extended** is a generous box round the result of the full-signal (IMR) analysis.
# **IMR-posterior** is that result itself, which assumes GR and has already seen these data.
#
# Masses are in the source frame, and one fixed redshift turns them into frequencies. The prior on
# $\zeta$ is flat from 0 to `zeta_max`; the paper's 0.3 is where the EdGB fits end. Table 5, at the
# end, lists the remnant's ranges.

# %%
priors = remnant.paper_prior_names
data = spectrum.title + (f"; IMR: {remnant.imr.label}" if remnant.imr else "")
data += f"; σ = {sigma:g}" + ("; the paper's convention" if convention == "paper" else "")
print("Priors on the remnant:", ", ".join(priors))

# %% [markdown]
# ## Marginalising over the remnant
#
# At each $\zeta$, we look up the likelihood at the theory's prediction, and add up over mass and
# spin (Eq. 3.4):
#
# $$L(\zeta) \propto \int p_\mathrm{obs}\big(f(\zeta, M, \chi),\, \tau(\zeta, M, \chi)\big)\; \pi(M, \chi)\; w_\sigma(\chi)\; dM\, d\chi .$$
#
# The weight $w_\sigma$ fades out spins above 0.7, where the EdGB series cannot be trusted;
# [notebook 07](07_soft_truncation.ipynb) is about it. Here is the integral as a plain sum, for the
# flat RD-uniform prior.

# %%
mass = np.linspace(*remnant.rd_uniform.mass_source, 300)[:, None]
spin = np.linspace(*remnant.rd_uniform.spin, 300)


def compute_likelihood(zeta):
    f_hz, tau_ms = edgb.frequencies(zeta, mass * (1 + remnant.redshift), spin)
    density = np.exp(p_obs.log_density(f_hz[..., None], tau_ms[..., None]))
    return np.sum(density * edgb.weight(spin, sigma))


# %% [markdown]
# `rs.infer` does the same sum, with its cells placed where the likelihood is, so that it also works
# for very loud signals.


# %%
def infer_each_prior(source, convention=convention):
    return {
        name: rs.infer(source, edgb, prior=prior, sigma=sigma, convention=convention).posterior
        for name, prior in priors.items()
    }


posteriors = infer_each_prior(spectrum)
broad = posteriors["RD-uniform"]
by_hand = compute_likelihood(zeta_max) / compute_likelihood(0)
by_infer = broad.density(zeta_max) / broad.density(0)
print(f"L({zeta_max:g}) / L(0) = {by_hand:.3f} by hand, {by_infer:.3f} from infer")

# %% mystnb={"image": {"alt": "The posterior of the coupling under three remnant priors, whole and magnified"}}
figure, (ax, zoom) = plt.subplots(2, sharex=True, figsize=(3.6, 4.2))
styles = zip(
    (rs.plotting.LIGHT_BLUE, rs.plotting.VIOLET, rs.plotting.ROSE), (2.0, 1.3, 1.3), (0, 3, 6)
)
for (name, posterior), (colour, width, dash) in zip(posteriors.items(), styles):
    for panel in (ax, zoom):
        draw_coupling(panel, posterior, colour, name, lw=width)
        panel.axvline(posterior.upper90, color=colour, ls=(dash, (3, 6)), lw=1)
for panel in (ax, zoom):
    panel.plot(broad.prior.x, broad.prior.pdf, ":", color="0.3", lw=0.9, label="flat prior")
ax.set(ylabel=r"$P(\zeta\,|\,d)$", ylim=(0, 1.25 * ax.get_ylim()[1]))
zoom.set(xlabel=r"$\zeta$", ylabel="the same, magnified")
ax.legend(loc="lower left", ncols=2)
run.save_figure(figure, "fig01_coupling_posterior", data)

# %% [markdown]
# **Figure 1.** The posterior of $\zeta$. Triangles mark the peak (the maximum a posteriori, or
# MAP), bars the ends of the 90% interval, and dashed lines the 90% upper limit.
#
# The flat prior sits at 1 / `zeta_max`. The lower panel magnifies any departure from it.
#
# ## Summaries
#
# $\zeta_{90}$ has 90% of the posterior below it (Eq. 3.8). It becomes a length through
# $\ell_\mathrm{GB} = \sqrt{\zeta_{90}}\,(GM/c^2) / (4\pi^{1/4})$, with the IMR median mass if there
# is one.

# %%
reference_mass = remnant.imr.quantiles[0, 1] if remnant.imr else broad.kerr.mass_source[1]


SOLAR_MASS_KM = 1.47662504  # G M☉ / c²


def compute_ell_gb_km(posterior):
    return np.sqrt(posterior.upper90) * reference_mass * SOLAR_MASS_KM / (4 * np.pi**0.25)


rows = [
    {
        "prior": name,
        "MAP": f"{posterior.density.mode:.3f}",
        "5%": f"{posterior.ci90[0]:.3f}",
        "95%": f"{posterior.ci90[1]:.3f}",
        "ζ_90": f"{posterior.upper90:.3f}",
        "ℓ_GB [km]": f"{compute_ell_gb_km(posterior):.2f}",
        "result": posterior.constraint,
    }
    for name, posterior in posteriors.items()
]
caption = f"The posterior of ζ under each remnant prior. ℓ_GB takes M = {reference_mass:.1f} M☉."
run.save_table(pd.DataFrame(rows), "table1_coupling", caption, data)

# %% [markdown]
# These are the paper's summaries, and they need care. The prior alone gives $\zeta_{90} = 0.27$ and
# an interval of $[0.015, 0.285]$. An interval with equal tails *never* holds $\zeta = 0$, whatever
# the data. And the peak of a nearly flat curve is not a meaningful number.
#
# Two better summaries say how much was learned. The Bayes factor is the likelihood averaged over
# $\zeta$, divided by its value in GR (Eq. 3.6): 1 means no preference. The Kullback–Leibler
# divergence $D_\mathrm{KL}$ is the information gained over the prior (Eq. 3.7): halving the allowed
# range would give $\ln 2 = 0.69$.

# %%
zetas = np.linspace(0, zeta_max, 13)
curve = np.array([compute_likelihood(zeta) for zeta in zetas])
mean = np.trapezoid(curve, zetas) / zeta_max
kl = np.trapezoid(curve / mean * np.log(curve / mean), zetas) / zeta_max
print(f"B = {mean / curve[0]:.3f} by hand, {broad.bayes_factor:.3f} from infer")
print(f"D_KL = {kl:.0e} by hand, {broad.kl:.0e} from infer")


# %%
def format_row(name, posterior):
    return {
        "prior": name,
        "B": f"{posterior.bayes_factor:.3f}",
        "D_KL": f"{posterior.kl:.1e}",
        "GR M [M☉]": rs.CredibleInterval(posterior.kerr.mass_source),
        "GR χ": rs.CredibleInterval(posterior.kerr.spin, 3),
        "EdGB M [M☉]": rs.CredibleInterval(posterior.joint.mass_source),
        "EdGB χ": rs.CredibleInterval(posterior.joint.spin, 3),
    }


rows = [format_row(name, posterior) for name, posterior in posteriors.items()]
if remnant.imr:
    imr_mass, imr_spin = remnant.imr.quantiles
    rows.append(
        {
            "prior": "IMR reference",
            "GR M [M☉]": rs.CredibleInterval(imr_mass),
            "GR χ": rs.CredibleInterval(imr_spin, 3),
        }
    )
caption = (
    "Bayes factor of EdGB against GR, information gain, and the remnant (median and 90% interval)."
)
run.save_table(pd.DataFrame(rows).fillna("–"), "table2_remnant", caption, data)

# %% [markdown]
# ## Mass and spin, with and without the coupling
#
# If the extra parameter mattered, freeing it would move or widen the remnant's posterior. As in the
# paper, "GR" here means $\zeta = 0$ with the same weight $w_\sigma$, which is why its spin also
# falls off above 0.7.


# %%
def get_corner_style(colour, line):
    """The options of the `corner` library for a shaded 90% region."""
    return {
        "color": colour,
        "levels": [0.9],
        "smooth": 0.7,
        "plot_datapoints": False,
        "plot_density": False,
        "fill_contours": True,
        "no_fill_contours": True,  # no white backing, so that one region shows through another
        "contourf_kwargs": {"colors": ["none", to_rgba(colour, 0.22)]},
        "contour_kwargs": {"linestyles": line, "linewidths": 1.1},
    }


def draw_corner(figure, posterior, title, bins=36):
    samples = posterior.joint.samples
    mass_limits, spin_limits = np.quantile(samples[:, 1:], [2e-4, 1 - 2e-4], axis=0).T
    axes = figure.subplots(3, 3)

    # GR has no ζ, so it is drawn only in the panels of mass and spin.
    _, mass, spin = posterior.kerr.samples.T
    corner.hist2d(
        mass,
        spin,
        bins,
        [mass_limits, spin_limits],
        ax=axes[2, 1],
        **get_corner_style(rs.plotting.ORANGE, "-"),
    )
    outline = {"histtype": "step", "density": True, "color": rs.plotting.ORANGE, "label": "GR"}
    axes[1, 1].hist(mass, bins, range=mass_limits, **outline)
    axes[2, 2].hist(spin, bins, range=spin_limits, **outline)

    corner.corner(
        samples,
        [bins // 2, bins, bins],
        range=[edgb.coupling_range, mass_limits, spin_limits],
        labels=[r"$\zeta$", r"$M$ [$M_\odot$]", r"$\chi$"],
        labelpad=0.12,
        max_n_ticks=3,
        hist_kwargs={"density": True, "linestyle": "--", "label": "EdGB"},
        fig=figure,
        **get_corner_style(rs.plotting.LIGHT_BLUE, "--"),
    )
    figure.subplots_adjust(left=0.18, bottom=0.15, top=0.98)
    figure.legend(*axes[1, 1].get_legend_handles_labels(), title=title, loc=(0.66, 0.78))


# %% mystnb={"image": {"alt": "Corner plot of coupling, mass and spin under the broad prior"}}
figure = plt.figure(figsize=(3.6, 3.9), layout="none")
draw_corner(figure, broad, "RD-uniform")
run.save_figure(figure, "fig02_remnant_broad_prior", data)

# %% [markdown]
# **Figure 2.** 90% regions and marginal posteriors under the RD-uniform prior, in GR (orange,
# solid) and with $\zeta$ free (blue, dashed). **Figure 10**, next, is the same for the two IMR
# priors: IMR-extended on the left, and IMR-posterior on the right.

# %% mystnb={"image": {"alt": "The same corner plot under the two IMR priors"}}
imr_posteriors = {name: posterior for name, posterior in posteriors.items() if name != "RD-uniform"}
if imr_posteriors:
    figure = plt.figure(figsize=(3.6 * len(imr_posteriors), 3.9), layout="none")
    panels = figure.subfigures(1, len(imr_posteriors), squeeze=False).ravel()
    for panel, (name, posterior) in zip(panels, imr_posteriors.items()):
        draw_corner(panel, posterior, name)
    run.save_figure(figure, "fig10_remnant_imr_priors", data)

# %% [markdown]
# ## Without the factor τ²
#
# Here is Table 2 again with the true likelihood. Watch the spin under the broad prior.

# %%
corrected = infer_each_prior(spectrum, convention="likelihood")
rows = [format_row(name, p) | {"ζ_90": f"{p.upper90:.3f}"} for name, p in corrected.items()]
caption = "As Table 2, with the true likelihood in place of the paper's convention."
true_run = run.omit_parameters("convention")
true_run.save_table(
    pd.DataFrame(rows), "extra_true_likelihood", caption, f"{spectrum.title}; σ = {sigma:g}"
)

# %% [markdown]
# The paper's IMR-posterior prior has a second flaw. It pairs source-frame masses, which are
# broadened by the uncertain redshift, with one fixed redshift. The detector-frame mass is not
# broadened, and is what the prior `imr-posterior` uses.

# %%
if remnant.imr:
    for name in ("imr-posterior-source", "imr-posterior"):
        result = rs.infer(spectrum, edgb, prior=name, sigma=sigma, convention=convention)
        print(f"Under the prior {name}, the Bayes factor is {result.posterior.bayes_factor:.3f}")

# %% [markdown]
# ## The priors' ranges

# %%
rows = []
for name, prior in zip(priors, map(remnant.prior, priors.values())):
    masses = "[{:.4g}, {:.4g}]".format(*prior.region.mass_source)
    spins = "[{:.2f}, {:.2f}]".format(*prior.region.spin)
    cells = ("–", "–", f"IMR: {remnant.imr.label}") if prior.density else (masses, spins, "flat")
    rows.append(dict(zip(("prior", "M [M☉]", "χ", "shape"), (name, *cells))))
caption = "Priors on the remnant's source-frame mass and spin."
priors_run = run.omit_parameters(*run.parameters)  # the analysis alone sets these ranges
priors_run.save_table(pd.DataFrame(rows), "table5_priors", caption, spectrum.label)

# %% tags=["remove-cell"]
# For the scorecard of notebook 10.
claims.record_coupling(run, spectrum, posteriors, infer_each_prior, compute_ell_gb_km)

# %% [markdown]
# ## What we found

# %%
for name, p in posteriors.items():
    print(f"{name}: Bayes factor {p.bayes_factor:.2f}, ζ < {p.upper90:.3f}; {p.constraint}")

# %% [markdown]
# GW250114's ringdown says almost nothing about the coupling, as the paper found. It favours neither
# EdGB nor GR, under any of the three priors, and freeing $\zeta$ leaves the mass and spin where
# they were. The upper limit on $\zeta$, and the length that follows from it, are **not a
# measurement**: much the same numbers would come out with no data at all.
#
# **Try it.** Set `changes = {"adopted_times": [10.5, 11]}`, where the signal is louder. Does
# $D_\mathrm{KL}$ come anywhere near 0.69? Then set `zeta_max = 0.2`, and watch the limit follow it.
