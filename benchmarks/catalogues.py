"""`rs.deviation` on simulated catalogues of mergers. It writes data/validation/catalogues.csv.

Each merger's IMR posterior is simulated so that it has seen the ringdown, as a real one has. It is
the product of two likelihoods of mass and spin. The inspiral's is a Gaussian whose centre is off
the truth by a random draw of its own error. The ringdown's is that of the fit, at Kerr's f and τ.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from binaries import FAMILIES, draw_merger
from joblib import Parallel, delayed
from observations import SAMPLE_COUNT, inject_with_errors

import ringspec as rs
from ringspec import kerr
from ringspec.io.files import DATA, write_text
from ringspec.simulation.waveforms import Merger
from ringspec.spectra.remnant import IMRPosterior
from ringspec.stats.mixture import fit_best_mixture
from ringspec.units import MAX_SPIN

SEED = 3002
EVENT_COUNT = 12  # in each catalogue
# The mean and the spread of δf in each kind of catalogue, and the indices that seed its catalogues.
CATALOGUE_INDICES = {
    (0.0, 0.0): range(100, 300),
    (0.06, 0.0): range(40, 48),
    (0.0, 0.1): range(48, 56),
}
# SEOBNRv4PHM takes ten times as long as a fit, so only mergers.py has it.
GR_FAMILIES = [family for family in FAMILIES if family != "SEOBNRv4PHM"]
SNRS = (4, 20)  # from 14 t_M after the peak; log-uniform
# The inspiral's errors in ln M and in spin at an SNR of 1, and their correlation. At an SNR of 5
# they are like GW150914's.
INSPIRAL_ERRORS = np.array([0.2, 0.25])
CORRELATION = np.array([[1, 0.75], [0.75, 1]])
# In the inspiral's standard deviations.
GRID_OFFSETS = np.mgrid[-8:8:321j, -8:8:321j].reshape(2, -1)
IMR_SAMPLES = 3000


def simulate_imr_posterior(
    signal: Merger, snr: float, spectrum: rs.Spectrum, rng: np.random.Generator
) -> IMRPosterior:
    """Return the posterior of mass and spin from the inspiral and the ringdown, assuming GR."""
    cholesky_factor = np.linalg.cholesky(CORRELATION) * INSPIRAL_ERRORS[:, None] / snr
    centre = [np.log(signal.mass_detector), signal.spin] + cholesky_factor @ rng.standard_normal(2)
    log_masses, spins = centre[:, None] + cholesky_factor @ GRID_OFFSETS
    is_physical = (spins >= 0) & (spins <= MAX_SPIN)
    points = np.column_stack([np.exp(log_masses), spins])[is_physical]
    f_hz, tau_ms = kerr.compute_frequencies(*points.T)
    log_ringdown = spectrum.adopted[0].likelihood.log_density(f_hz[:, None], tau_ms[:, None])
    log_weights = log_ringdown - np.sum(GRID_OFFSETS[:, is_physical] ** 2, axis=0) / 2
    weights = np.exp(log_weights - log_weights.max())
    mixture = fit_best_mixture(rng.choice(points, IMR_SAMPLES, p=weights / weights.sum()))
    return IMRPosterior(source=mixture, detector=mixture, label="simulated")


def simulate_spectrum(index: int, delta_f: float, rng: np.random.Generator) -> rs.Spectrum:
    """Return the spectrum of a random merger whose f is shifted, with its IMR posterior."""
    if delta_f:
        signal = draw_merger(rng, "pSEOBNRv4HM_PA", domega220=delta_f)
    else:
        signal = draw_merger(rng, GR_FAMILIES[index % len(GR_FAMILIES)])
    snr = np.exp(rng.uniform(*np.log(SNRS)))
    event = inject_with_errors(signal, snr, index, rng)
    spectrum = rs.scan(event, start_times=event.settings.start_times[:1], size=SAMPLE_COUNT)
    remnant = replace(spectrum.remnant, imr=simulate_imr_posterior(signal, snr, spectrum, rng))
    return replace(spectrum, remnant=remnant, label=f"merger {index}")


def run_catalogue(catalogue_index: int, mean: float, spread: float) -> dict[str, float]:
    """Return what `rs.deviation` finds in one catalogue, and with the ringdown counted twice."""
    rng = np.random.default_rng([SEED, catalogue_index])
    shifts = rng.normal(mean, spread, EVENT_COUNT)
    spectra = [
        simulate_spectrum(catalogue_index * EVENT_COUNT + k, shift, rng)
        for k, shift in enumerate(shifts)
    ]
    result = rs.deviation(spectra)
    row = {"true_mean": mean, "true_spread": spread, "events_used": len(result.events)}
    row |= {"gr_level": result.gr_level, "gr_level_of_means": result.hierarchical.gr_level}
    row["spread_found"] = result.hierarchical.spread_found
    intervals = {
        "shared": result.delta_f,
        "mean": result.hierarchical.mean_delta_f,
        "spread": result.hierarchical.spread_delta_f,
        "counted_twice": rs.deviation(spectra, prior="imr-posterior").delta_f,
    }
    for name, points in intervals.items():
        row |= dict(zip((f"{name}_low", name, f"{name}_high"), points))
    return row


def compute_scores(table: pd.DataFrame) -> pd.DataFrame:
    """Return the fractions and the medians for each kind of catalogue."""
    fractions = pd.DataFrame(
        {
            "GR inside": table.gr_level <= 0.9,
            "GR inside, of the means": table.gr_level_of_means <= 0.9,
            "shared holds": table.true_mean.between(table.shared_low, table.shared_high),
            "spread holds": table.true_spread.between(table.spread_low, table.spread_high),
            "spread found": table.spread_found,
        }
    )
    medians = table[["shared", "counted_twice", "spread", "events_used"]]
    kinds = [table.true_mean, table.true_spread]
    return pd.concat([fractions.groupby(kinds).mean(), medians.groupby(kinds).median()], axis=1)


def main() -> None:
    """Run every catalogue, store the results, and print their scores."""
    jobs = (
        delayed(run_catalogue)(index, *kind)
        for kind, indices in CATALOGUE_INDICES.items()
        for index in indices
    )
    table = pd.DataFrame(Parallel(-1)(jobs))
    write_text(
        DATA / "validation" / "catalogues.csv", table.to_csv(index=False, float_format="%.3g")
    )
    print(compute_scores(table).round(3).T)


if __name__ == "__main__":
    main()
