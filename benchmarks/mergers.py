"""The merger model on whole mergers that were used neither to learn nor to choose its prior.

It writes mergers.csv, merger_scores.csv, stacks.csv and systematic.json to data/validation/, in
about fifty minutes on two cores.
"""

import numpy as np
import pandas as pd
from binaries import FAMILIES, HELD_OUT_FAMILIES, PRECESSING_FAMILIES, draw_merger
from joblib import Parallel, delayed
from observations import SAMPLE_COUNT, has_real_noise, inject_with_errors
from scipy.special import ndtri

import ringspec as rs
from ringspec.io.files import DATA, write_json, write_text
from ringspec.stats.density import Density

SEED = 3001
MERGER_COUNT = 300
SNRS = (8, 30, 100, 300)  # from 14 t_M after the peak
SHIFTS = ((0.1, 0), (-0.1, 0), (0, 0.25), (0, -0.25))  # the fractional changes of f and of τ
SHIFTED_MERGERS = 60  # for each shift
SHIFTED_SNRS = (8, 100)
STACKED_SHIFTS = (0, 0.06, 0.06, 0.06)  # of f, in each stack
STACKED_MERGERS = 40
Z90 = ndtri(0.95)
OUTLIER_SIGMAS = 4  # standard deviations


def compute_errors(spectrum: rs.Spectrum, truth: np.ndarray) -> dict[str, float]:
    """Return the adopted fit's pull, error and width for f and for τ, given their true values."""
    row = {}
    for name, density, value in zip(("f", "tau"), spectrum.adopted[0].likelihood.marginals, truth):
        row[f"pull_{name}"] = -ndtri(np.clip(density.cdf(value), 1e-9, 1 - 1e-9))
        row[f"error_{name}"] = density.median / value - 1
        row[f"width_{name}"] = density.scale / value
    return row


def run_gr_merger(index: int, snrs: tuple[int, ...] = SNRS) -> list[dict[str, object]]:
    """Return a row for each SNR, from default scans of the merger with this number."""
    family = FAMILIES[index % len(FAMILIES)]
    signal = draw_merger(np.random.default_rng([SEED, 0, index]), family)
    rows = []
    for snr in snrs:
        event = inject_with_errors(signal, snr, index, np.random.default_rng([SEED, 1, index, snr]))
        spectrum = rs.scan(event, size=SAMPLE_COUNT)
        row = {"index": index, "family": family, "delta_f": 0, "delta_tau": 0, "snr": snr}
        row |= {"detectors": len(event.detectors), "real_noise": has_real_noise(index)}
        row["flagged"] = bool(spectrum.misfits or spectrum.adopted[0].problem)
        rows.append(row | compute_errors(spectrum, np.array(signal.frequencies)))
    return rows


def run_shifted_merger(
    index: int, delta_f: float, delta_tau: float, snrs: tuple[int, ...]
) -> list[tuple]:
    """Return a row and the adopted fit at each SNR, for a merger whose 220 mode is not Kerr's."""
    family = "pSEOBNRv4HM_PA"
    rng = np.random.default_rng([SEED, 2, index])
    signal = draw_merger(rng, family, domega220=delta_f, dtau220=delta_tau)
    kerr = np.array(signal.frequencies)
    results = []
    for snr in snrs:
        event = inject_with_errors(signal, snr, index, rng)
        spectrum = rs.scan(event, start_times=event.settings.start_times[:1], size=SAMPLE_COUNT)
        row = {"index": index, "family": family, "delta_f": delta_f, "delta_tau": delta_tau}
        row |= {"snr": snr, "detectors": len(event.detectors), "real_noise": has_real_noise(index)}
        row |= compute_errors(spectrum, kerr * [1 + delta_f, 1 + delta_tau])
        f_hz = spectrum.adopted[0].f_hz
        results.append((row, Density(f_hz.x / kerr[0] - 1, f_hz.values)))
    return results


def run_stack(stack_index: int, delta_f: float) -> dict[str, float]:
    """Return the 5%, 50% and 95% points of a shift in f that faint mergers share."""
    first = 10_000 + stack_index * STACKED_MERGERS
    jobs = (
        delayed(run_shifted_merger)(first + k, delta_f, 0, SNRS[:1]) for k in range(STACKED_MERGERS)
    )
    nodes = np.linspace(-0.1, 0.2, 601)
    product = np.prod([density(nodes) for ((_, density),) in Parallel(-1)(jobs)], axis=0)
    return {"delta_f": delta_f} | dict(
        zip(("low", "median", "high"), Density(nodes, product).quantile())
    )


def compute_scores(table: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Return the campaign's scores for each group of its rows."""
    flagged = table.flagged.astype(float)
    is_outlier = table[["pull_f", "pull_tau"]].abs().max(axis=1) > OUTLIER_SIGMAS
    fractions = pd.DataFrame(
        {
            "holds f": table.pull_f.abs() < Z90,
            "holds τ": table.pull_tau.abs() < Z90,
            "flagged": flagged,
            "over 4σ off, unflagged": is_outlier & (flagged != 1),
        }
    )
    medians = pd.DataFrame(
        {
            "pull of f": table.pull_f,
            "pull of τ": table.pull_tau,
            "|error| of f": table.error_f.abs(),
            "σ of f": table.width_f,
            "σ of τ": table.width_tau,
        }
    )
    kinds = {
        "precessing": table.family.isin(PRECESSING_FAMILIES),
        "unseen": table.family.isin(HELD_OUT_FAMILIES),
    }
    keys = [table.assign(**kinds)[name] for name in by]
    counts = fractions.groupby(keys).size().rename("mergers")
    return pd.concat(
        [counts, fractions.groupby(keys).mean(), medians.groupby(keys).median()], axis=1
    )


def estimate_systematic_error(table: pd.DataFrame) -> dict[str, float]:
    """Return the error that events may share: how far the families' median errors lie from zero.

    Nature is taken to be one more family. Its root mean square is found at the middle SNRs, where
    neither noise nor the loudest signals' small details set it.
    """
    middle = table[table.flagged.notna() & table.snr.isin(SNRS[1:3])]
    medians = middle.groupby("family")[["error_f", "error_tau"]].median()
    f_error, tau_error = np.sqrt((medians**2).mean()).round(4)
    return {"delta_f": f_error, "delta_tau": tau_error}


def main() -> None:
    """Run the three campaigns, store them, and print their scores."""
    results = Parallel(-1)(delayed(run_gr_merger)(index) for index in range(MERGER_COUNT))
    rows = [row for merger_results in results for row in merger_results]
    cases = [shift for shift in SHIFTS for _ in range(SHIFTED_MERGERS)]
    jobs = (
        delayed(run_shifted_merger)(index, *shift, SHIFTED_SNRS)
        for index, shift in enumerate(cases)
    )
    rows += [row for merger_results in Parallel(-1)(jobs) for row, _ in merger_results]
    table = pd.DataFrame(rows)
    stacks = pd.DataFrame([run_stack(*job) for job in enumerate(STACKED_SHIFTS)])
    overall = compute_scores(table, ["delta_f", "delta_tau", "snr"]).reset_index()
    for name, frame in (("mergers", table), ("merger_scores", overall), ("stacks", stacks)):
        text = frame.to_csv(index=False, float_format="%.3g")
        write_text(DATA / "validation" / f"{name}.csv", text)
    write_json(DATA / "validation" / "systematic.json", estimate_systematic_error(table))

    print(overall.round(3).to_string())
    for kind in ("precessing", "unseen", "real_noise", "detectors", "family"):
        print(compute_scores(table.dropna(subset="flagged"), [kind]).round(3).to_string())
    print(stacks.round(4))


if __name__ == "__main__":
    main()
