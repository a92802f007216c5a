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
#     reads: spectra/scores_04 spectra/scores_05 spectra/scores_06 spectra/scores_07
#       spectra/scores_09
#     writes: scorecard
# ---

# %% [markdown]
# # 10. Do we get the paper's numbers?
#
# We ask that three times: of the paper's conclusions, of its figures and tables, and of each number
# and claim that it prints. Notebooks 04 to 09 computed our side twice: from **our own fit** to the
# strain, and from **no data at all**, which shows the numbers that would match whatever the strain.
#
# The default run, which has nothing fitted, is also set beside the shipped results of the analysis
# `gw250114-matched`. That one has **matched noise**: [notebook 18](18_the_papers_evidence.ipynb)
# fits one factor on Hanford's noise to one of the paper's numbers.
#
# **This notebook** reads those numbers and `data/published/paper_values.csv`, and writes
# `scorecard.csv` and `scorecard.md`.

# %% tags=["parameters"]
analysis = "gw250114-hl"
changes = {}
out = None

# %%
from IPython.display import Markdown

from ringspec_paper import Run, Scorecard

run = Run.open(analysis, out, changes)
scorecard = Scorecard.from_run(run)

# %% [markdown]
# ## The conclusions
#
# These are from the paper's abstract and summary, and each is judged by our own fit.

# %%
Markdown(scorecard.format_conclusions())

# %% [markdown]
# The paper gives them in words, so the tests are our reading of it. The first five ask for:
#
# - a Bayes factor between 1/3 and 3, under every prior;
# - less than 0.1 nats of information gained (halving the range of $\zeta$ would gain 0.69);
# - limits that differ by less than a tenth of the prior's range;
# - a divergence $D_\mathrm{JS}$ below a hundredth of its largest possible value, for every cut;
# - the IMR median inside every 90% interval of mass and spin.
#
# The other four ask that our numbers match the paper's, in the following sense.
#
# ## When two numbers match
#
# Two numbers match if they are within a tolerance, which depends only on the kind of number:
#
# | Kind | Tolerance |
# |---|---|
# | a limit or an interval's end in $\zeta$; a peak in $\zeta$ | 0.002; a tenth of the prior's range |
# | $\ell_\mathrm{GB}$; Bayes factor; $R_\mathrm{out}$ | 0.04 km; 0.01; 0.02 |
# | median mass; median spin | 0.3; 0.015 |
# | median $f$ or $\tau$ | the smaller printed error bar |
# | an error bar | 10%, and at least one unit of its last digit |
# | $\ln B$; a start time | 0.5; one sample |
# | $D_\mathrm{KL}$, $D_\mathrm{JS}$ | a factor of 2 |
# | a round number in the text | half a unit of its last digit |
#
# A number **differs** if it misses the paper's. Otherwise it **agrees**, unless it **agrees with no
# data too**. The peak of a flat curve is not counted, nor is a number that was fitted. Here is one
# of each of the first three kinds.

# %%
for item in (
    "Table 3: 14.5 t_M: 1-mode: ln B",
    "Table 3: 14 t_M: 1-mode: f [Hz]",
    "Table 1: RD-uniform: ζ_90",
):
    paper = scorecard.ours.paper[item]
    value = scorecard.ours.values[item]
    no_data_value = scorecard.ours.no_data_values[item]
    if not paper.matches(value):
        by_hand = "differs"
    elif paper.matches(no_data_value):
        by_hand = "agrees with no data too"
    else:
        by_hand = "agrees"
    print(item)
    print(f"    paper {paper.text}, ours {value:.4g}, no data {no_data_value:.4g}")
    print(f"    by hand: {by_hand}; from the scorecard: {scorecard.ours.verdicts[item]}")

# %%
Markdown(scorecard.format_totals())

# %% [markdown]
# ## The figures and tables

# %%
Markdown(scorecard.format_outputs())

# %% [markdown]
# The [scorecard](../figures/scorecard.md) has these tables, and then every number.

# %%
data = run.format_footer(f"{run.analysis.label}, free sinusoids, from 14 and 14.5 t_M")
scorecard.save(run.output_directory, data)

# %% [markdown]
# ## What we found
#
# With nothing fitted we reach the paper's physical conclusions, but not all of its numbers. Our fit
# gives the same $f$ and $\tau$ within the errors, but smaller errors and a higher evidence, and its
# stability score picks other start times. With matched noise, most of those differences go, and
# every conclusion holds. [Notebook 18](18_the_papers_evidence.ipynb) shows why, and tests the
# misses that remain.
#
# **Try it.** Run `make figures ANALYSIS=gw250114-matched PARAMETER=convention=likelihood`. Which
# numbers show that the paper's likelihood carries the factor $\tau^2$?
