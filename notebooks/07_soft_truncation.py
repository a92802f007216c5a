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
#     writes: fig09_truncation_robustness table4_truncation spectra/scores_07
# ---

# %% [markdown]
# # 7. Does the answer lean on spins where the theory fails?
#
# The EdGB frequencies come from a series in spin, trusted up to $\chi_0 = 0.7$. GW250114's remnant
# sits right at that limit, and much of its ringdown posterior lies beyond. To ignore the limit is
# to trust an extrapolation; to cut there is to pretend that we know the spin. The paper does
# something in between, and varies it to see whether the choice matters.
#
# **This notebook** covers Eq. 3.5 and App. F. It reads the one-mode spectrum, and writes **Fig. 9**
# and **Table 4**.

# %% tags=["parameters"]
analysis = "gw250114-hl"
changes = {}
out = None
convention = "paper"
widths = [0.03, 0.05, 0.1, 0.2]  # 0 and infinity are always added
zeta_max = 0.3  # the upper end of the flat prior on ζ

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.spatial.distance import jensenshannon

import ringspec as rs
from ringspec_paper import Run, build_edgb, claims

rs.plotting.use_style()
run = Run.open(analysis, out, changes)
spectrum = run.load_spectrum("one_mode")
rs.combine_start_times(spectrum)  # which stops here if these fits cannot test a theory
edgb = build_edgb(zeta_max)
adopted, rule = spectrum.adoption
print(f"Adopted start times: {adopted} t_M, {rule}")
data = spectrum.title + ("; the paper's convention" if convention == "paper" else "")

# %% [markdown]
# ## The weight
#
# Spins up to $\chi_0$ count in full. Beyond it they fade as a Gaussian of width $\sigma$:
#
# $$w_\sigma(\chi) = \exp\left[-\frac{(\chi - \chi_0)^2}{2\sigma^2}\right] \quad \text{for } \chi > \chi_0 .$$
#
# So $\sigma = 0$ is a hard cut, and $\sigma = \infty$ is no cut at all. We repeat the inference of
# [notebook 06](06_coupling_inference.ipynb) for each width, under the RD-uniform prior.

# %%
sigmas = [0, *sorted(widths), np.inf]
names = {sigma: "∞" if np.isinf(sigma) else f"{sigma:g}" for sigma in sigmas}


def infer_each_width(source, convention=convention):
    return {x: rs.infer(source, edgb, sigma=x, convention=convention).posterior for x in sigmas}


posteriors = infer_each_width(spectrum)

# %% mystnb={"image": {"alt": "The truncation weight, and the spin's posterior, for each width"}}
figure, (left, right) = plt.subplots(1, 2, sharex=True, figsize=(6, 2.4))
spin = np.linspace(0.3, 0.99, 400)
for sigma, colour in zip(sigmas, plt.cm.viridis(np.linspace(0, 0.9, len(sigmas)))):
    left.plot(spin, edgb.weight(spin, sigma), color=colour, label=f"σ = {names[sigma]}")
    _, _, spins = posteriors[sigma].kerr.draw(50_000).T
    right.plot(spin, rs.Density.from_samples(spins)(spin), color=colour)
left.set(xlabel=rs.plotting.SPIN_LABEL, ylabel=r"$w_\sigma(\chi)$")
right.set(xlabel=rs.plotting.SPIN_LABEL, ylabel="posterior in GR")
left.legend()
rs.plotting.save_figure(figure, data)
plt.show()

# %% [markdown]
# The weight reshapes any spin posterior that reaches past the limit. The question is whether it
# reshapes the coupling's.
#
# ## Two diagnostics
#
# $R_\mathrm{out}$ is the fraction of the weighted likelihood that comes from $\chi > \chi_0$: how
# much we rely on the extrapolation. The paper gives it at $\zeta = 0$ (Eq. F.2) and averaged over
# the posterior of $\zeta$ (Eq. F.3).
#
# The Jensen–Shannon divergence $D_\mathrm{JS}$ (Eq. F.4) says how far $P(\zeta)$ has moved from the
# uncut one. It is 0 for equal distributions and $\ln 2 = 0.69$ for ones that do not overlap.


# %%
def compute_jensen_shannon(p, q):
    """The mean of each one's Kullback–Leibler divergence from their even mixture."""
    x = np.union1d(p.x, q.x)
    middle = rs.Density(x, p(x) + q(x))
    return (p.kl(middle) + q.kl(middle)) / 2


def compute_diagnostics(by_width):
    """For each width: R_out averaged over the posterior, R_out at zero coupling, and D_JS."""
    rows = {}
    for sigma, p in by_width.items():
        fractions = np.interp(
            p.density.x, p.joint.couplings, p.joint.compute_fraction_above(edgb.max_spin)
        )
        weighted = np.trapezoid(fractions * p.density.pdf, p.density.x)
        divergence = (
            compute_jensen_shannon(p.density, by_width[np.inf].density) if np.isfinite(sigma) else 0
        )
        rows[sigma] = weighted, p.kerr.compute_fraction_above(edgb.max_spin)[0], divergence
    return pd.DataFrame(rows, ["R_out weighted", "R_out at ζ = 0", "D_JS"]).T


# %%
p = posteriors[0].density
q = posteriors[np.inf].density
by_scipy = jensenshannon(p.pdf, q(p.x)) ** 2
print(
    f"D_JS of the hard cut: {compute_jensen_shannon(p, q):.1e} by hand, {by_scipy:.1e} from SciPy"
)

# %%
ours = compute_diagnostics(posteriors)
corrected = compute_diagnostics(infer_each_width(spectrum, convention="likelihood"))
rows = [
    {
        "σ": names[sigma],
        "R_out, weighted": f"{weighted:.4f}",
        "R_out at ζ = 0": f"{outside:.4f}",
        "D_JS": f"{divergence:.1e}" if np.isfinite(sigma) else "0",
        "R_out at ζ = 0, true likelihood": f"{corrected['R_out at ζ = 0'][sigma]:.4f}",
    }
    for sigma, weighted, outside, divergence in ours.itertuples()
]
caption = (
    "The share of the likelihood from spins above 0.7, and the change in P(ζ), for each width σ."
)
run.save_table(pd.DataFrame(rows), "table4_truncation", caption, data)

# %% [markdown]
# The last column drops the paper's factor of $\tau^2$ ([notebook 06](06_coupling_inference.ipynb)).
# That factor favours high spins, so this is where it shows most.

# %% mystnb={"image": {"alt": "The change in the coupling's posterior against the share from beyond the spin limit"}}
figure, ax = plt.subplots()
x = ours["R_out at ζ = 0"].to_numpy()
y = np.maximum(ours["D_JS"].to_numpy(), 1e-15)
y[-1] = y[:-1].min() / 8  # it is exactly zero, which a logarithmic axis cannot show
ax.semilogy(x[:-1], y[:-1], "o-", color=rs.plotting.BLUE, lw=0.8)
ax.plot(x[-1], y[-1], "v", color=rs.plotting.BLUE, mfc="w", ms=5)
for sigma, point in zip(sigmas, zip(x, y)):
    label = {"textcoords": "offset points", "size": 7}
    if np.isinf(sigma):
        ax.annotate(r"σ = ∞ ($D_\mathrm{JS} = 0$)", point, (-6, -2), ha="right", **label)
    else:
        ax.annotate(names[sigma] if sigma else "σ = 0", point, (0, 5), ha="center", **label)
arrow = {"arrowstyle": "->", "color": rs.plotting.GREY}
ax.annotate("", (0.15, 0.35), (0.6, 0.35), "axes fraction", arrowprops=arrow)
ax.text(0.375, 0.38, "stronger truncation", ha="center", color="0.4", transform=ax.transAxes)
ax.set(
    xlabel=r"$R_\mathrm{out}(\sigma)$ at $\zeta = 0$", xlim=(-0.12 * x.max(), 1.18 * x.max() + 0.01)
)
ax.set(
    ylabel=r"$D_\mathrm{JS}(P_\zeta^{(\sigma)} \,\|\, P_\zeta^{(\infty)})$",
    ylim=(y.min() / 2, 3 * y.max()),
)
run.save_figure(figure, "fig09_truncation_robustness", data)

# %% [markdown]
# **Figure 9.** The change in $P(\zeta)$ against the share from beyond the limit. The open triangle
# stands for zero.

# %% tags=["remove-cell"]
# For the scorecard of notebook 10.
claims.record_truncation(
    run, spectrum, ours, lambda source: compute_diagnostics(infer_each_width(source))
)

# %% [markdown]
# ## What we found

# %%
print(f"{x[-1]:.0%} of the uncut likelihood comes from spins where the theory is not trusted.")
print(f"No truncation moves P(ζ) by more than D_JS = {y.max():.0e}.")
print(f"With no cut, the kind of result is: {posteriors[np.inf].constraint}.")

# %% [markdown]
# For GW250114 the answer does not lean on those spins: no cut moves $P(\zeta)$ noticeably. The
# paper puts that down to their having little likelihood, but $R_\mathrm{out}$ shows that they have
# more than half of it. The reason is rather that $P(\zeta)$ is nearly flat, with them or without
# them. The test is sensitive only when the data constrain the coupling.
#
# **Try it.** Replace the theory by `rs.load_theory("sgb")`, which holds up to
# $\chi = 0.849$. How much of the likelihood is then outside?
