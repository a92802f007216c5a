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
#     writes: extra_higher_derivative extra_higher_derivative_bounds
# ---

# %% [markdown]
# # 17. How long can the length in cubic or quartic gravity be?
#
# If general relativity (GR) is only the first term of a series in curvature, the next terms are
# cubic and quartic in it. Each comes with a length $\ell$, and shifts a black hole's modes in
# proportion to the signed coupling $\alpha = \pm(\ell/M)^p$, with $p = 4$ or 6. These shifts can be
# far larger than EdGB's, so today's events can bound them.
#
# **This notebook** goes beyond the paper. It reads the shipped events' spectra, needs no
# strain, and writes the `extra_higher_derivative` figure and table.

# %% tags=["parameters"]
out = None
prior = "inspiral"

# %%
import pandas as pd

import ringspec as rs
from ringspec_paper import Run

rs.plotting.use_style()
run = Run.open(out=out)

# %% [markdown]
# ## The theories
#
# The shifts are those of Cano, Capuano, Franchini, Maenaut and Völkel
# ([arXiv:2409.04517](https://arxiv.org/abs/2409.04517)), to first order in $\alpha$ and up to a
# spin of 0.7. In GR the two polarisations of a mode ring alike. Here they split into two
# *branches*, and we do not know which a merger excites. We give each event equal odds of ringing in
# either.

# %%
names = ("cubic", "quartic-1", "quartic-2")
for theory in map(rs.load_theory, names):
    for branch in theory.branches:
        f_shift, rate_shift = theory.branch(branch).percent_shift(0.01, 0.68)
        print(
            f"{theory.name}, {branch}: α = 0.01 moves f by {f_shift:+.1f}% and 1/τ by {rate_shift:+.1f}%"
        )

# %% [markdown]
# ## One event
#
# One mode bounds nothing without a prior on the remnant ([notebook 14](14_forecast.ipynb)). We use
# what the inspiral knows of it ([notebook 20](20_the_catalogue.ipynb)), which assumes that the
# theory changes only the ringdown. Always read a limit beside the one that the prior alone gives.

# %%
rs.infer("gw250114", "cubic", prior=prior)

# %% [markdown]
# ## All the events
#
# Black holes of different mass have different couplings, but they share the length. Each event
# gives a likelihood of $\ell$, and those multiply. The prior is the same whichever events there
# are, so one that says nothing changes nothing. Faint events stay in: choosing among them would
# select on their noise.

# %% mystnb={"image": {"alt": "Each event's likelihood of the signed length in cubic gravity, and their product"}}
cubic = rs.infer("catalogue", "cubic", prior=prior)
for label, reason in cubic.left_out.items():
    print(f"{label} is left out: {reason}.")
cubic.plot(run.output_directory / "extra_higher_derivative.pdf")
cubic.plot(run.output_directory / "extra_higher_derivative.png")

# %% [markdown]
# Each curve is flat near zero, because the shift goes as $\ell^4$. So the limit depends on whether
# the prior is flat in $\alpha$, as above, or in $\ell$, which favours small couplings far more. The
# literature uses the second, with 95% intervals.

# %%
published = {"cubic": "−32.2 to 34.3", "quartic-1": "−24.9 to 35.0", "quartic-2": "−27.0 to 38.7"}
results = {
    (name, flat_in): rs.infer("catalogue", name, prior=prior, coupling_prior=flat_in)
    for name in names
    for flat_in in ("coupling", "length")
}

rows = []
for (name, flat_in), result in results.items():
    low, high = result.posterior.length_km(result.posterior.density.quantile([0.025, 0.975]))
    rows.append(
        {
            "theory": result.theory,
            "prior flat in": flat_in,
            "90% limit [km]": f"{result.length_km:.0f}" if result.length_km else "none",
            "prior alone [km]": f"{result.prior_length_km:.0f}",
            "B": f"{result.bayes_factor:.2f}",
            "95% interval [km]": f"{low:.0f} to {high:.0f}".replace("-", "−"),
            "published [km]": published[name] if flat_in == "length" else "",
        }
    )
caption = (
    "Limits on the size of the length, its Bayes factor B against GR, and its signed interval."
)
footer = f"{len(cubic.events)} of the fourteen shipped events; {cubic.model}; remnant prior {prior}"
run.save_table(pd.DataFrame(rows), "extra_higher_derivative_bounds", caption, footer)

# %% [markdown]
# ## What we found

# %%
for name in names:
    result = results[name, "coupling"]
    limit = f"under {result.length_km:.0f} km" if result.length_km else "not bounded"
    print(
        f"In {result.theory} the length is {limit}, where the prior alone gives {result.prior_length_km:.0f} km."
    )
print(
    f"The largest Bayes factor against GR is {max(x.bayes_factor for x in results.values()):.2f}."
)

# %% [markdown]
# These lengths are about half of a remnant's $GM/c^2$. A limit on a fourth or sixth root moves
# slowly, so the data gain much more on $\alpha$ than these numbers suggest.
#
# The published intervals ([arXiv:2411.17893](https://arxiv.org/abs/2411.17893), quoted at second
# hand) are from GWTC-3's ringdowns. We could not check their events, remnant priors or branches, so
# the comparison is not like for like. If a merger excites both branches equally, and they shift in
# opposite senses, the shifts partly cancel and all these bounds are too tight.
#
# **Try it.** Pass `max_length_km=120` to `rs.infer`. Why does the Bayes factor change so much, and
# the limit so little?
