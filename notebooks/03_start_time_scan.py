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
#     writes: spectra/one_mode spectra/two_modes
# ---

# %% [markdown]
# # 3. The spectrum: (f, τ) at every start time
#
# When does the ringdown begin? Too early, and the merger and the overtones spoil a one-tone fit.
# Too late, and the signal is gone. Nobody knows the answer beforehand, so the paper fits at many
# start times and looks at the sequence.
#
# That sequence of likelihoods is the **spectrum**. It is all that the later notebooks need from the
# strain, and it assumes no theory of gravity.
#
# **This notebook** covers Sec. III.2. It reads the strain, and writes spectra to `spectra/` in the
# output directory. Without the strain, the later notebooks use the copies in `data/spectra/`.

# %% tags=["parameters"]
analysis = "gw250114-hl"
changes = {}
out = None
engine = "exact"  # or "pyring": the paper's sampler, at several minutes a start time
live_points = 256  # for pyRing
keep = "scan.pyring"  # the directory that caches finished pyRing runs

# %%
import pandas as pd

import ringspec as rs
from ringspec_paper import Run

run = Run.open(analysis, out, changes)
event = rs.prepare(run.analysis)
settings = event.settings

# %% [markdown]
# ## The priors
#
# The ranges are wide on purpose: they should hold the tone under any theory. A binary seen face-on
# sends a *circularly* polarised wave, whose pattern turns one way or the other: its handedness. The
# paper also samples the pattern's angle on the sky, $\psi$. For a circular wave that only shifts
# the phase, so we leave it out.
#
# A circular wave of one handedness suits GW250114, since the two LIGO detectors are nearly aligned.
# For your own event the default allows any polarisation.

# %%
print("f flat in [{:.4g}, {:.4g}] Hz".format(*settings.box.f_hz))
print("τ flat in [{:.3g}, {:.3g}] ms".format(*settings.box.tau_ms))
print("log10 |a| flat in [{:g}, {:g}]".format(*settings.ranges.log10_amplitude))
print(f"{event.at(14).polarisation} polarisation, {settings.conditioning.duration} s analysed")

# %% [markdown]
# ## One sinusoid
#
# `scan` repeats the fit of [notebook 02](02_data_preparation.ipynb) at each start time. The noise
# model stays the same, so only the cut moves. `sinusoids=1` asks for the paper's model, one damped
# sinusoid. It is not the package's default, because what is left of the merger biases it
# ([notebook 15](15_real_mergers.ipynb)).

# %%
options = {"engine": engine, "keep": keep, "live_points": live_points}
one_mode = rs.scan(event, sinusoids=1, **options)
run.save_spectrum("one_mode", one_mode)

# %% [markdown]
# The table has a row for each start time $t_0$. It gives the time of the first sample kept, the
# medians of $f$ and $\tau$ with their 90% intervals, the evidence $\ln B$ against noise, and the
# SNR.

# %%
rows = [
    {
        "t0 [t_M]": fit.t0,
        "first sample [t_M]": round(fit.first_sample, 2),
        "f [Hz]": "" if fit.problem else str(rs.CredibleInterval(fit.f_hz.quantile(), 1)),
        "τ [ms]": "" if fit.problem else str(rs.CredibleInterval(fit.tau_ms.quantile(), 2)),
        "ln B": round(fit.log_bayes, 1),
        "SNR": round(fit.snr, 1),
        "note": fit.problem or "",
    }
    for fit in one_mode.fits
]
pd.DataFrame(rows).set_index("t0 [t_M]")

# %% [markdown]
# Look at the first samples: a segment can only begin
# on a sample, so where start times are closer than the samples, neighbours can select the same data
# and give the same answer.
#
# The fits also share most of their data. They are not independent measurements, and must never be
# multiplied together.

# %% mystnb={"image": {"alt": "Frequency, damping time, mass and spin against start time"}}
one_mode.plot()

# %% [markdown]
# ## Two sinusoids
#
# [Notebook 05](05_second_mode.ipynb) asks whether the data favour a second tone, at the start times
# that we *adopt* for the inference. The paper's analyses name those times; otherwise the paper's
# score, in [notebook 04](04_stability.ipynb), picks them.
#
# Two tones have four nonlinear parameters, too many for a grid. The amplitudes are still integrated
# exactly, and a seeded importance sampler covers the rest, so $\ln B$ now has a small error.

# %%
adopted, rule = (
    one_mode.adoption if one_mode.adopted else rs.stability.select_stable_times(one_mode)
)
print(f"Adopted start times: {adopted} t_M, {rule}")
two_modes = rs.scan(event, sinusoids=2, start_times=adopted, **options)
run.save_spectrum("two_modes", two_modes)
for fit in two_modes.fits:
    print(
        f"t0 = {fit.t0:g} t_M: two sinusoids have ln B = {fit.log_bayes:.1f} ± {fit.log_bayes_error:.2f}"
    )

# %% [markdown]
# ## What we found
#
# The data name no single moment at which the ringdown begins. An early start gives narrow intervals
# that the merger may have shifted, and a later one has less SNR, and so wider intervals. So we keep
# every start time, and leave the choice to [notebook 04](04_stability.ipynb).
#
# A spectrum file holds no strain, only the fits and a record of how they were made. Notebooks 04
# to 07 need nothing else.
#
# **Try it.** Set `changes = {"start_times": [0, 2, 4, 6, 8, 10, 14, 14.5]}`. Near the peak, the
# intervals are narrow, but is the frequency the same as at late times?
