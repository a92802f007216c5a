"""Kerr fits with an added mode, on whole mergers and on draws from their own prior.

It writes added_modes.csv and added_mode_ranks.csv to data/validation/, in about twenty CPU minutes.
"""

import numpy as np
import pandas as pd
from binaries import FAMILIES, draw_merger
from joblib import Parallel, delayed
from observations import has_real_noise, inject_with_errors
from scipy.special import digamma
from scipy.stats import kstest

import ringspec as rs
from ringspec import kerr
from ringspec.io.files import DATA, write_text
from ringspec.models.kerr_fit.fitting import fit_kerr_modes
from ringspec.spectra.mode_deviations import get_shift_box
from ringspec.stats.box import Box

SEED = 3003
MERGER_COUNT = 200  # in each case
# Each case's added mode, waveform families, start times in t_M, and range of SNR from 14 t_M.
# The SNRs reach about the highest at which the start time's bias still allows a verdict.
CASES = {
    "overtone": ("221", [x for x in FAMILIES if x != "SEOBNRv4PHM"], (6, 8, 10), (7, 18)),
    "absent": ("330", ["IMRPhenomT"], (14, 17, 20), (8, 18)),  # which has only the 22 multipole
}
MAX_LOG_F_ERROR = 0.2  # half the way to the 220 that would make the loudest tone a 330

INJECTION_COUNT = 80  # with Kerr's frequencies, and as many again with deviations
BOX = Box(f_hz=(200, 300), tau_ms=(3.5, 6))
LOG10_AMPLITUDE = (-20.7, -20.2)  # SNRs of about 10 to 60
MAX_RATIOS = {"221": 3.0, "330": 0.9}


def run_merger(case: str, index: int) -> dict[str, object]:
    """Return what a Kerr fit finds in the merger with this index."""
    mode, families, start_times, snr_range = CASES[case]
    rng = np.random.default_rng([SEED, list(CASES).index(case), index])
    signal = draw_merger(rng, families[index % len(families)])
    snr = np.exp(rng.uniform(*np.log(snr_range)))
    t0 = int(rng.choice(start_times))
    keys = {"kerr_modes": [mode], "start_times": [t0]}
    if case == "overtone":
        keys["deviation_mode"] = mode
    spectrum = rs.scan(inject_with_errors(signal, snr, index, rng, **keys))
    fit = spectrum.fits[0]
    row = {"case": case, "index": index, "family": signal.name, "t0": t0, "snr": fit.snr}
    row |= {"real_noise": has_real_noise(index), "bias": spectrum.estimate_bias(fit)}
    row["log_f_error"] = np.log(fit.f_hz.median / signal.frequencies[0])
    row["sigma"] = fit.added_modes[mode].sigma
    if fit.deviations:
        shifts = fit.deviations[mode].marginals[0].quantile() - 1
        row |= dict(zip(("delta_f_low", "delta_f", "delta_f_high"), shifts))
    return row


def run_injection(index: int, has_deviation: bool) -> dict[str, object]:
    """Draw two damped sinusoids from the fit's prior, and return the truth's posterior ranks."""
    rng = np.random.default_rng([SEED, len(CASES) + has_deviation, index])
    mode = list(MAX_RATIOS)[index % len(MAX_RATIOS)]
    event = rs.inject(rs.merger(), {"H1": "O4", "L1": "O4"}, conditioning={"duration": 0.1})
    observed = event.at(0)
    main_mode = rng.uniform(*BOX.f_hz, 1), rng.uniform(*BOX.tau_ms, 1)
    f_hz, tau_ms = kerr.compute_tied_modes(*main_mode, ("220", mode))
    shift_box = get_shift_box(mode)
    shifts = rng.uniform(*shift_box.f_hz), rng.uniform(*shift_box.tau_ms)
    if has_deviation:
        f_hz[0, 1] *= shifts[0]
        tau_ms[0, 1] *= shifts[1]

    amplitudes = rng.standard_normal((2, observed.dimension))
    mean_log_length = (np.log(2) + digamma(observed.dimension / 2)) / 2
    amplitudes[0] *= 10 ** rng.uniform(*LOG10_AMPLITUDE) / np.exp(mean_log_length)
    lengths = np.linalg.norm(amplitudes[0]) * np.array([1, rng.uniform(0, MAX_RATIOS[mode])])
    amplitudes[1] *= lengths[1] / np.linalg.norm(amplitudes[1])
    observed = observed.replace_data(observed.waveforms(f_hz, tau_ms, amplitudes[None])[0], rng)

    max_ratios = {mode: MAX_RATIOS[mode]}
    deviation_mode = mode if has_deviation else None
    row: dict[str, object] = {"index": index, "mode": mode}
    try:
        fit = fit_kerr_modes(observed, max_ratios, BOX, LOG10_AMPLITUDE, 1000, deviation_mode)
    except rs.InputError as error:
        return row | {"refusal": str(error)}
    if has_deviation:
        marginals = fit.deviations[mode].marginals
        return row | {
            "delta_f": marginals[0].cdf(shifts[0]),
            "delta_tau": marginals[1].cdf(shifts[1]),
        }
    main_rank, added_rank = np.mean(fit.samples.amplitude < lengths, axis=0)
    return row | {
        "f": fit.f_hz.cdf(f_hz[0, 0]),
        "main_amplitude": main_rank,
        "added_amplitude": added_rank,
    }


def compute_scores(mergers: pd.DataFrame) -> pd.Series:
    """Return the campaign's counts and fractions."""
    overtone = mergers[mergers.case == "overtone"]
    holds_zero = (overtone.delta_f_low < 0) & (overtone.delta_f_high > 0)
    is_detected = overtone.sigma > 3
    return pd.Series(
        {
            "relabelled": (mergers.log_f_error.abs() > MAX_LOG_F_ERROR).sum(),
            "absent mode over 3σ": (mergers[mergers.case == "absent"].sigma > 3).sum(),
            "δf holds 0": holds_zero.mean(),
            "overtone over 3σ": is_detected.sum(),
            "δf holds 0, of those": holds_zero[is_detected].mean(),
        }
    )


def main() -> None:
    """Run both campaigns, store them, and print their scores."""
    jobs = (delayed(run_merger)(case, index) for case in CASES for index in range(MERGER_COUNT))
    mergers = pd.DataFrame(Parallel(-1)(jobs))
    jobs = (
        delayed(run_injection)(index, has_deviation)
        for has_deviation in (False, True)
        for index in range(INJECTION_COUNT)
    )
    ranks = pd.DataFrame(Parallel(-1)(jobs))
    for name, table in (("added_modes", mergers), ("added_mode_ranks", ranks)):
        write_text(
            DATA / "validation" / f"{name}.csv", table.to_csv(index=False, float_format="%.3g")
        )
    print(compute_scores(mergers))
    print(
        ranks.drop(columns=["index", "mode", "refusal"], errors="ignore").apply(
            lambda x: kstest(x.dropna(), "uniform").pvalue
        )
    )


if __name__ == "__main__":
    main()
