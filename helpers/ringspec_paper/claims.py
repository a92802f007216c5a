"""Our value of each number and claim in the paper, which the notebooks store for the scorecard.

Each `record_` function takes one notebook's results and, where it must repeat the work on the
no-data control, that notebook's own function. It does nothing unless the event is the paper's.
The names of the values are those in data/published/paper_values.csv.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ringspec.inference.coupling.constraint import Constraint
from ringspec.inference.coupling.posterior import EventPosterior
from ringspec.spectra.remnant import IMRPosterior
from ringspec.spectra.spectrum import Spectrum
from ringspec.spectra.stability import StabilityScores
from ringspec.stats.density import QUANTILES
from ringspec.theories.builtin import build_edgb
from ringspec.units import Array
from ringspec_paper import scorecard
from ringspec_paper.run import Run

Values = dict[str, Any]
Posteriors = Mapping[Any, EventPosterior]

# The paper makes many claims in words. These are our readings of them.
PLATEAU = 0.9  # "a plateau": above this fraction of the highest score
SUPPRESSED = 0.75  # "strongly suppressed": below this fraction of the highest score
SLOPE_SIGMAS = 2  # "decreases": a slope this many standard errors below zero
FAVOURING_GAIN = 1  # "a preference": ln B higher by this much
NEAR_HALF = 0.1  # "about half": within this of 0.5
WEAK_NATS = 0.01  # "weakly modulated": less information gained than this
# "lower": a median of ζ lower by this much, which is well above the grid's error
MIN_MEDIAN_SHIFT = 1e-3
PAPERS_KL = (1e-6, 1e-3)  # "of order 1e-6 to 1e-4"
PAPERS_JS = (1e-6, 1e-4)  # "of order 1e-6 to 1e-5"

PAPERS_LIMIT = 0.27  # its ζ_90
PAPERS_INJECTIONS = [0, 0.15, 0.25]  # their couplings
CONTROL_DRAWS = 40_000  # behind the quantiles of mass and spin that no table shows


def record_stability(
    run: Run, spectrum: Spectrum, score: Callable[[Spectrum], StabilityScores]
) -> None:
    """Store the claims of App. C. With no data the scores do not exist, so there is no control."""
    if not scorecard.is_paper_event(spectrum):
        return
    run.save_values("scores_04", {"ours": _evaluate_stability(score(spectrum))})


def _evaluate_stability(scores: StabilityScores) -> Values:
    """Return the claims of App. C for one set of scores."""
    plateau = np.argmax(scores.s_bal > PLATEAU * scores.s_bal.max())
    suppressed = scores.s_tau[0] < SUPPRESSED * scores.s_tau.max()
    first, last = scores.window
    return {
        "App. C: S_bal reaches its plateau at [t_M]": scores.t0[plateau],
        "App. C: S_τ is suppressed at the first start time": suppressed,
        "App. C: S_bal falls at late times": has_negative_slope(
            scores.t0[plateau:], scores.s_bal[plateau:]
        ),
        "App. C: first time of the best window [t_M]": first,
        "App. C: last time of the best window [t_M]": last,
    }


def has_negative_slope(times: Array, values: Array) -> bool:
    """Return whether a line through the values slopes down by more than their scatter explains.

    Neighbouring fits share data, so the slope's error is understated, which favours a fall.
    """
    if len(times) <= 2:  # a line passes through both, and leaves no scatter to judge by
        return False
    (slope, _), covariance = np.polyfit(times, values, 1, cov=True)
    return bool(slope < -SLOPE_SIGMAS * np.sqrt(covariance[0, 0]))


def record_second_mode(
    run: Run, one: Spectrum, two: Spectrum, check_decay: Callable[[Any], Array]
) -> None:
    """Store Table 3 and the claims of App. D. `check_decay` tests each fit's amplitude."""
    if not scorecard.is_paper_event(one):
        return
    inputs = {
        "ours": (one, two),
        "no_data": (scorecard.remove_data(one), scorecard.remove_data(two)),
    }
    run.save_values(
        "scores_05",
        {name: _evaluate_second_mode(*pair, check_decay) for name, pair in inputs.items()},
    )


def _evaluate_second_mode(
    one: Spectrum, two: Spectrum, check_decay: Callable[[Any], Array]
) -> Values:
    """Return those numbers. The two-mode rows are the lower-frequency sinusoid's, as in pyRing."""
    gain = max(pair.log_bayes - one.at(pair.t0).log_bayes for pair in two.fits)
    louder_tau, quieter_tau = np.median(two.fits[0].samples.sort_by_snr().tau_ms, axis=0)
    values = {
        "App. D: the evidence does not favour two modes": gain < FAVOURING_GAIN,
        "App. D: the added sinusoid has the longer τ": quieter_tau > louder_tau,
        "App. D: the amplitude follows the expected decay": check_decay(one.fits).all(),
    }
    for pair in two.fits:
        single = one.at(pair.t0)
        row = f"Table 3: {pair.t0:g} t_M: "
        values[f"{row}1-mode: ln B"] = single.log_bayes
        values[f"{row}2-mode: ln B"] = pair.log_bayes
        for name, label in (("f_hz", "f [Hz]"), ("tau_ms", "τ [ms]")):
            lower = np.quantile(getattr(pair.samples, name)[:, 0], QUANTILES)
            values |= scorecard.expand_quantiles(
                f"{row}1-mode: {label}", getattr(single, name).quantile()
            )
            values |= scorecard.expand_quantiles(f"{row}2-mode: {label}", lower)
    return values


def record_coupling(
    run: Run,
    spectrum: Spectrum,
    ours: Posteriors,
    infer: Callable[..., Posteriors],
    length_km: Callable[[EventPosterior], float],
) -> None:
    """Store Tables 1 and 2 and the claims of Sec. IV.1, from the posterior under each prior."""
    imr = spectrum.remnant.imr
    if imr is None or not scorecard.is_paper_event(spectrum):
        return
    control = infer(scorecard.remove_data(spectrum))
    values = {
        "ours": _evaluate_coupling(ours, imr, length_km, lambda grid: grid.samples),
        "no_data": _evaluate_coupling(
            control, imr, length_km, lambda grid: grid.draw(CONTROL_DRAWS)
        ),
    }
    run.save_values("scores_06", values)


def _evaluate_coupling(
    posteriors: Posteriors,
    imr: IMRPosterior,
    length_km: Callable[[EventPosterior], float],
    get_samples: Callable[[Any], Array],
) -> Values:
    """Return those numbers for one input. A posterior that restates its prior has no peak."""
    imr_mass, imr_spin = imr.quantiles
    values: Values = scorecard.expand_quantiles("Table 2: IMR reference: mass", imr_mass)
    values |= scorecard.expand_quantiles("Table 2: IMR reference: spin", imr_spin)
    for name, posterior in posteriors.items():
        is_flat = posterior.constraint == Constraint.PRIOR_DOMINATED
        low, high = posterior.ci90
        values |= {
            f"Table 1: {name}: MAP": np.nan if is_flat else posterior.density.mode,
            f"Table 1: {name}: 5%": low,
            f"Table 1: {name}: 95%": high,
            f"Table 1: {name}: ζ_90": posterior.upper90,
            f"Table 1: {name}: ℓ_GB [km]": length_km(posterior),
            f"Table 2: {name}: B": posterior.bayes_factor,
            f"Table 2: {name}: D_KL": posterior.kl,
        }
        for model, grid in (("GR", posterior.kerr), ("EdGB", posterior.joint)):
            _, masses, spins = get_samples(grid).T
            for label, samples in (("mass", masses), ("spin", spins)):
                quantiles = np.quantile(samples, QUANTILES)
                values |= scorecard.expand_quantiles(f"Table 2: {name}: {model} {label}", quantiles)
    limits = [posterior.upper90 for posterior in posteriors.values()]
    factors = [posterior.bayes_factor for posterior in posteriors.values()]
    gains = pd.Series([posterior.kl for posterior in posteriors.values()])
    return values | {
        "Sec. III.1: the IMR spin's 95% point is below 0.7": max(imr_spin) < 0.7,
        "Sec. IV.1: ζ_90 is about 0.27": max(limits, key=lambda x: abs(x - PAPERS_LIMIT)),
        "Sec. IV.1: ζ_90 is the same under all priors: spread": np.ptp(limits),
        "Sec. IV.1: B is about 1": max(factors, key=lambda x: abs(x - 1)),
        "Sec. IV.1: D_KL is of order 1e-6 to 1e-4": gains.between(*PAPERS_KL).all(),
    }


def record_truncation(
    run: Run,
    spectrum: Spectrum,
    ours: pd.DataFrame,
    tabulate: Callable[..., pd.DataFrame],
) -> None:
    """Store Table 4 and the claims of App. F, from a table with one row for each width."""
    if not scorecard.is_paper_event(spectrum):
        return
    tables = {"ours": ours, "no_data": tabulate(scorecard.remove_data(spectrum))}
    run.save_values(
        "scores_07", {name: _evaluate_truncation(table) for name, table in tables.items()}
    )


def _evaluate_truncation(table: pd.DataFrame) -> Values:
    """Return those numbers for one input."""
    values = {f"Table 4: σ = {sigma:g}: {name}": x for (sigma, name), x in table.stack().items()}
    outside = table.loc[np.inf, "R_out at ζ = 0"]
    changes = table["D_JS"].drop(np.inf)
    return values | {
        "App. F: about half of the uncut likelihood is outside": abs(outside - 0.5) < NEAR_HALF,
        "App. F: D_JS is of order 1e-6 to 1e-5": changes.between(*PAPERS_JS).all(),
    }


def record_injections(
    run: Run,
    event: Spectrum,
    spin: float,
    noisy: tuple[Posteriors, Posteriors],
    infer_known_remnant: Callable[[Spectrum], EventPosterior],
    infer_each_prior: Callable[[Spectrum], Posteriors],
    injection: Spectrum,
) -> None:
    """Store the claims of Sec. IV.2 and App. H.

    `noisy` holds the posteriors by true coupling, with the remnant known, and then the last
    injection's by remnant prior. The control is `injection` with its data removed.
    """
    known, _ = noisy
    if not scorecard.is_paper_event(event) or list(known) != PAPERS_INJECTIONS:
        return
    empty = scorecard.remove_data(injection)
    control = dict.fromkeys(known, infer_known_remnant(empty)), infer_each_prior(empty)
    inputs = {"ours": noisy, "no_data": control}
    run.save_values(
        "scores_09", {name: _evaluate_injections(*pair, spin) for name, pair in inputs.items()}
    )


def _evaluate_injections(known: Posteriors, by_prior: Posteriors, spin: float) -> Values:
    """Return those claims for one input."""
    values: Values = {}
    for zeta, posterior in known.items():
        low, _ = posterior.ci90
        values[f"Sec. IV.2: MAP for a true ζ of {zeta:g}"] = posterior.density.mode
        values[f"Sec. IV.2: the interval for ζ = {zeta:g} leaves out 0"] = low > 0
    couplings = np.array([zeta for zeta in known if zeta])
    shifts = np.abs(build_edgb().percent_shift(couplings, spin))
    gain = max(by_prior[name].kl for name in ("RD-uniform", "IMR-extended"))
    absorbed = _allows_gr(by_prior["Kerr fit"])
    on_truth = by_prior["EdGB-Gaussian"].density
    on_fit = by_prior["GR-Gaussian"].density
    return values | {
        "Sec. IV.2: smallest spectral shift [%]": shifts.min(),
        "Sec. IV.2: largest spectral shift [%]": shifts.max(),
        "Sec. IV.2: ζ = 0 is compatible with GR": _allows_gr(known[0]),
        "Sec. IV.2: with a Kerr-fit remnant ζ = 0.25 is compatible with GR": absorbed,
        "App. H: broad priors leave P(ζ) weakly modulated": gain < WEAK_NATS,
        "App. H: MAP under the EdGB-Gaussian prior": on_truth.mode,
        "App. H: the GR-Gaussian prior pulls ζ lower": on_fit.median
        < on_truth.median - MIN_MEDIAN_SHIFT,
    }


def _allows_gr(posterior: EventPosterior) -> bool:
    """Return whether the highest-density interval holds a coupling of zero."""
    low, _ = posterior.density.compute_hdi()
    return low == 0
