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
#     writes: extra_own_theory
# ---

# %% [markdown]
# # 12. How do I test my own theory?
#
# A spectrum, once measured, can test any theory that predicts the modes. Here we add one in a few
# lines, and set it beside some that are shipped.
#
# **This notebook** reads the event's spectrum under the package's default model ([notebook
# 15](15_real_mergers.ipynb)), and writes the `extra_own_theory` figure. For GW250114 it needs no
# strain.

# %% tags=["parameters"]
analysis = "gw250114-hl"
changes = {}
out = None
prior = "inspiral"

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import ringspec as rs
from ringspec_paper import Run

rs.plotting.use_style()
run = Run.open(analysis, out, changes)
spectrum = run.load_default_spectrum()
spectrum

# %% [markdown]
# ## A theory is one function
#
# The function returns the change in the dimensionless complex frequency $M\omega$, given the
# coupling, the spin and the mode's name. Mass and redshift are dealt with for you. There are three
# rules: it takes arrays, it gives zero at zero coupling, and $\mathrm{Im}\,\omega < 0$ means decay.
#
# Our example is a toy, not a published theory. It multiplies the Kerr damping rate by $1 +
# \epsilon$, as a horizon that absorbed more or less than it should might do. We claim it only for
# spins up to 0.9.


# %%
def compute_shift(epsilon, spin, mode):
    return 1j * epsilon * rs.kerr.compute_omega(spin, mode).imag


toy = rs.Theory("toy damping", compute_shift, coupling_range=(-0.8, 0.8), max_spin=0.9, symbol="ε")
result = rs.infer(spectrum, toy, prior=prior)
result

# %% [markdown]
# For this toy we can check the answer by hand. The prior `inspiral`, which is what the earlier part
# of the signal knows of the remnant, all but fixes the Kerr damping time, and $\epsilon$ is then
# $\tau_\mathrm{Kerr}/\tau - 1$.

# %%
tau_kerr = np.median(spectrum.remnant.imr.draw_frequencies(2000)[1])
measured = spectrum.adopted[0].tau_ms.quantile([0.95, 0.05])
print(f"from τ alone: ε in {(tau_kerr / measured - 1).round(2)}")

# %% [markdown]
# The two are close but not equal. A prior flat in $\epsilon$ is flat in $1/\tau$ and not in $\tau$,
# and the full inference also uses the frequency.
#
# ## Beside the shipped theories
#
# EdGB, scalar-Gauss-Bonnet (METRICS) and Kerr–Newman, a black hole with a charge-to-mass ratio $Q$,
# go through the very same interface. We try each with the broad remnant prior too. [Notebook
# 17](17_higher_derivative_gravity.ipynb) has cubic and quartic gravity.

# %% mystnb={"image": {"alt": "Posteriors of the coupling in four theories, under two remnant priors"}}
candidates = [toy, "edgb", "sgb", "kerr-newman"]
figure, axes = plt.subplots(1, len(candidates), figsize=(7.2, 2.4))
rows = {}
for ax, theory in zip(axes, candidates):
    for name, colour, style in (
        (prior, rs.plotting.ROSE, "-"),
        ("rd-uniform", rs.plotting.BLUE, "--"),
    ):
        result = rs.infer(spectrum, theory, prior=name)
        posterior = result.posterior
        ax.plot(posterior.density.x, posterior.density.pdf, style, color=colour, label=name)
        rows[result.theory, name] = {
            "upper90": f"{result.upper90:.2f}",
            "bayes_factor": f"{result.bayes_factor or np.nan:.2f}",
            "kl": f"{result.kl:.2f}",
            "kind of result": result.constraint,
        }
    theory = posterior.theory
    ax.set(
        title=rs.plotting.escape_mathtext(theory.name),
        xlabel=theory.symbol,
        ylim=(0, 1.1 * ax.get_ylim()[1]),
        xlim=theory.coupling_range,
    )
axes[0].set_ylabel("posterior density")
figure.legend(*ax.get_legend_handles_labels(), ncols=2, loc="outside lower center")
run.save_figure(
    figure,
    "extra_own_theory",
    f"{spectrum.title}; IMR: {spectrum.remnant.imr.label}",
)
plt.show()
pd.DataFrame(rows).T

# %% [markdown]
# ## What we found
#
# The last column says which results are bounds. A theory is constrained if it can move the mode by
# more than the error, and only if the remnant is known from elsewhere. That knowledge comes from an
# inspiral that was analysed in general relativity, so these bounds assume that the theory changes
# only the ringdown.
#
# To use your theory from the shell, save this as `my_theory.py`:
#
# ```python
# import ringspec as rs
#
#
# def compute_shift(epsilon, spin, mode):
#     return 1j * epsilon * rs.kerr.compute_omega(spin, mode).imag
#
#
# toy = rs.Theory("toy damping", compute_shift, (-0.8, 0.8), max_spin=0.9)
# ```
#
# Then run `ringspec infer gw250114 --theory my_theory.py --prior inspiral`. A [table of
# shifts](../docs/files.md) works too.
#
# **Try it.** Make the toy shift the real part instead. Why is that bound several times tighter?
