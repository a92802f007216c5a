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
#     writes: ''
# ---

# %% [markdown]
# # 1. How would EdGB gravity change a black hole's ring?
#
# After two black holes merge, the remnant settles by ringing. Each tone, a *quasinormal mode*, is a
# damped sinusoid with a frequency $f$ and a damping time $\tau$. In general relativity (GR) the
# remnant is a Kerr black hole, and its mass $M$ and spin $\chi$ fix every tone. Measuring tones is
# therefore a test of gravity: *black-hole spectroscopy*.
#
# Guo and Miao ([arXiv:2512.03713](https://arxiv.org/abs/2512.03713)) split that test in two. First
# they measure $(f, \tau)$ from the strain of GW250114, with no theory in mind. Then they ask which
# values of a theory's coupling could give that measurement. These notebooks follow the same steps:
#
# | Notebooks | Question |
# |---|---|
# | 01 | What does the theory predict? |
# | [02](02_data_preparation.ipynb), [03](03_start_time_scan.ipynb) | What do the data say about $(f, \tau)$? |
# | [04](04_stability.ipynb), [05](05_second_mode.ipynb) | From which start time, and with how many tones, can we trust that? |
# | [06](06_coupling_inference.ipynb), [07](07_soft_truncation.ipynb) | What follows for the coupling? |
# | [08](08_injections.ipynb), [09](09_injection_recovery.ipynb) | Would the method find a coupling that is really there? |
# | [10](10_scorecard.ipynb) | Do we get the paper's numbers? |
# | [15](15_real_mergers.ipynb) | What goes wrong with a whole merger, and how is it corrected? |
#
# **The paper's model is not the one that we recommend.** It fits one damped sinusoid, and notebooks
# 02 to 10 do the same, so as to reproduce it. But a real merger also rings in *overtones*, tones
# that die quickly, and what is left of them pulls the fitted $f$ and $\tau$ away from the true
# values. For GW250114 that bias is smaller than the errors. For a much louder event it can pass for
# new physics. The package's default, the [merger model](../docs/method.md#the-merger-model), fits
# the merger too, and allows for its shape; [notebook 15](15_real_mergers.ipynb) compares the two.
#
# **This notebook** covers Sec. II and App. A. It reads the tables in `data/theory/`, and writes no
# file.

# %% tags=["parameters"]
spin = 0.68  # close to GW250114's remnant
mass_detector = 68.0  # in solar masses

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import ringspec as rs
from ringspec_paper import build_edgb, load_edgb_coefficients

rs.plotting.use_style()

# %% [markdown]
# ## The Kerr spectrum
#
# A mode is a wave $e^{-i\omega t}$ with a complex $\omega$, so that $f = \mathrm{Re}\,\omega /
# 2\pi$ and $1/\tau = \gamma = -\mathrm{Im}\,\omega$ (Eq. A.6). Three integers name it: $\ell$ and
# $m$ for its angular shape, and $n$ for the overtone. Two similar black holes ring mostly in $\ell
# m n = 220$.
#
# With $G = c = 1$ mass is the only scale, so $M\omega$ depends on the spin alone. The mass that
# sets the observed frequency is the *detector-frame* mass $(1 + z)M$, because the expanding
# universe stretches the wave by $1 + z$. Our Kerr values come from the `qnm` package.

# %%
print(f"Kerr modes of {mass_detector:g} solar masses (detector frame) and spin {spin:g}:")
for mode in ("220", "221", "330"):
    f_hz, tau_ms = rs.kerr.compute_frequencies(mass_detector, spin, mode)
    print(
        f"{mode}: Mω = {rs.kerr.compute_omega(spin, mode):.5f}, f = {f_hz:.1f} Hz, τ = {tau_ms:.2f} ms"
    )

# %% [markdown]
# The 220 mode falls by a factor $e$ in about one cycle, and the overtone 221 three times sooner.
# There is very little signal to work with.
#
# ## The EdGB correction
#
# Einstein-dilaton-Gauss-Bonnet (EdGB) gravity couples a scalar field to a term quadratic in the
# curvature (Eq. 2.2). The strength $\alpha_\mathrm{GB}$ is an area, so a black hole feels the
# dimensionless coupling
#
# $$\zeta = \alpha_\mathrm{GB} / M^2 ,$$
#
# and $\zeta = 0$ is GR. Pierini and Gualtieri
# ([arXiv:2207.11267](https://arxiv.org/abs/2207.11267)) found the modes to second order in spin
# (Eq. A.1),
#
# $$M\omega = \omega_0(\zeta) + \chi\, m\, \omega_1(\zeta) + \chi^2 [\omega_{2a}(\zeta) + m^2 \omega_{2b}(\zeta)] ,$$
#
# and fitted each $\omega_r$ with a polynomial $\sum_i C_{r,i}\, \zeta^i$ (Eq. A.2), good to $\zeta
# = 0.3$.
#
# The paper does not print the $C_{r,i}$. Ours come from the `fishergw` package, and are **probably
# a pre-publication version** of that table. We can check their $\zeta^2$ row against the printed
# one.

# %%
coefficients = load_edgb_coefficients(ell=2)
printed = load_edgb_coefficients(ell=2, printed_zeta2=True)
rows = {"our ζ² coefficient": coefficients[2], "Pierini and Gualtieri's": printed[2]}
rows = {name: row.round(5) for name, row in rows.items()}
pd.DataFrame(rows, index=pd.Index(["0", "1", "2a", "2b"], name="r")).astype(str)

# %% [markdown]
# The real parts agree closely; the imaginary part of $C_{2a,2}$ does not. [Notebook
# 13](13_systematics.ipynb) measures how little that matters.
#
# A series in $\chi$ is poor near $\chi = 0.7$, and the paper corrects it twice. It replaces the
# series by the ratio of two linear functions that has the same first three terms, a *Padé
# approximant* (Eq. A.3). Then it keeps only the part that depends on $\zeta$, and adds that to the
# exact Kerr value (Eqs. A.4 and A.5).


# %%
def evaluate_pade(zeta, chi, m=2):
    w0, w1, w2a, w2b = np.polynomial.polynomial.polyval(zeta, coefficients)
    w2 = w2a + m**2 * w2b
    return (m * w0 * w1 + (m**2 * w1**2 - w0 * w2) * chi) / (m * w1 - w2 * chi)


by_hand = rs.kerr.compute_omega(spin) + evaluate_pade(0.25, spin) - evaluate_pade(0, spin)
edgb = build_edgb()
print(f"Mω at ζ = 0.25: {by_hand:.6f} by hand, {edgb.omega(0.25, spin):.6f} from the package")

# %% [markdown]
# `edgb` is a `Theory`: a shift from Kerr, and a statement of where it holds. That is all that the
# later notebooks know about it, so another theory can take its place ([notebook
# 12](12_your_own_theory.ipynb)).

# %%
print(f"{edgb.name}: {edgb.symbol} in {edgb.coupling_range}, spin up to {edgb.max_spin}")

# %% [markdown]
# ## How large is the effect?
#
# We compare the paper's choice with the plain series, and with an independent calculation (METRICS,
# [arXiv:2406.11986](https://arxiv.org/abs/2406.11986)) that holds up to a spin of 0.849 but keeps
# only the leading $\zeta^2$ term, a limit known as scalar-Gauss-Bonnet gravity.

# %%
versions = {
    "EdGB, Padé": edgb,
    "EdGB, series": build_edgb(pade=False),
    "METRICS": rs.load_theory("sgb"),
}

# %% mystnb={"image": {"alt": "Per-cent shifts of frequency and damping rate against the coupling, for two modes and three calculations"}}
zeta = np.linspace(*edgb.coupling_range, 100)
figure, axes = plt.subplots(2, 2, sharex=True, figsize=(6, 3.8))
for row, mode in zip(axes, ("220", "330")):
    for (name, theory), style in zip(versions.items(), ("-", "--", ":")):
        for ax, shift, symbol in zip(row, theory.percent_shift(zeta, spin, mode), ("f", r"\gamma")):
            ax.plot(zeta, shift, style, label=name)
            ax.set(ylabel=rf"$\delta {symbol} / {symbol}$ of {mode} [%]")
plt.setp(axes[1], xlabel=r"$\zeta$")
axes[0, 0].legend()
plt.show()

# %%
print("Shifts from Kerr of the 220 mode's frequency f and damping rate γ:")
for name, theory in versions.items():
    for value in (0.15, 0.25, 0.3):
        shift_f, shift_gamma = theory.percent_shift(value, spin)
        print(f"{name:13} ζ = {value}: δf = {shift_f:+.3f}%, δγ = {shift_gamma:+.3f}%")

# %% [markdown]
# ## What we found
#
# EdGB lowers the 220 mode's frequency and lengthens its damping time, by no more than the few per
# cent printed above. The shift starts as $\zeta^2$, so small couplings are very hard to see. For
# that mode the three calculations agree on the sign, but not on the size, least of all in damping.
# Keep that size in mind: it is the reference for every error in the notebooks that follow.
#
# **Try it.** Set `spin = 0.3`. Do the three calculations come closer together, as an expansion in
# spin should?
