"""The stored campaigns in data/validation meet their targets, and their scripts reproduce them."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kstest, norm
from support.markers import mark_known_misses

from ringspec.io.files import DATA, ROOT

DIRECTORY = DATA / "validation"
MERGERS = pd.read_csv(DIRECTORY / "mergers.csv")
GR_MERGERS = MERGERS.query("delta_f == 0 and delta_tau == 0")
PEAKS = pd.read_csv(DIRECTORY / "peaks.csv")
PEAK_CASE_COUNTS = {
    "merger": 240,
    "not GR": 60,
    "glitch": 100,
    "merger and glitch": 60,
    "noise": 60,
}
SHIFTS = (0.1, 0), (-0.1, 0), (0, 0.25), (0, -0.25)  # δf and δτ
SHIFTED_CASES = [(*shift, snr) for shift in SHIFTS for snr in (8, 100)]
EXTREME_MERGER_SEED = 2028
MIN_COVERAGE = 0.85  # of a 90% interval


def compute_coverage(pulls):
    """Return the fraction of 90% intervals that contain the truth."""
    return (pulls.abs() < norm.ppf(0.95)).mean()


def select_mergers(delta_f, delta_tau, snr):
    return MERGERS.query("delta_f == @delta_f and delta_tau == @delta_tau and snr == @snr")


def call_benchmark(module, function, *arguments):
    """Call a benchmark script's function in a subprocess, and return its result through JSON."""
    program = f"import json, {module}; print(json.dumps({module}.{function}(*{arguments})))"
    output = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT / "benchmarks")
    return json.loads(output)


@pytest.mark.parametrize("snr", [8, 30, 100, 300])
def test_gr_intervals_cover_truth(snr):
    mergers = select_mergers(0, 0, snr)
    pulls = mergers[["pull_f", "pull_tau"]]
    flagged = mergers.flagged.astype(float)  # NaN where the fit is not a measurement
    unflagged_outliers = (pulls.abs().max(axis=1) > 4) & (flagged != 1)
    assert len(mergers) == 300
    assert compute_coverage(pulls).min() >= MIN_COVERAGE
    assert pulls.median().abs().max() < 0.3
    assert unflagged_outliers.mean() <= 0.01
    assert flagged.mean() <= 0.05


@pytest.mark.parametrize(("delta_f", "max_error"), [(0, 0.01), (-0.1, 0.015)])
def test_median_frequency_error_at_snr_100(delta_f, max_error):
    assert select_mergers(delta_f, 0, 100).error_f.abs().median() < max_error


@pytest.mark.parametrize(
    "case", mark_known_misses(SHIFTED_CASES, {(-0.1, 0, 100): "see docs/performance.md"})
)
def test_non_gr_intervals_cover_truth(case):
    mergers = select_mergers(*case)
    assert compute_coverage(mergers[["pull_f", "pull_tau"]]).min() >= MIN_COVERAGE


def test_non_gr_campaign_has_every_case():
    counts = MERGERS.drop(GR_MERGERS.index).groupby(["delta_f", "delta_tau", "snr"]).size()
    assert counts.to_dict() == dict.fromkeys(SHIFTED_CASES, 60)


def test_stacked_faint_mergers_recover_shared_shift():
    stacks = pd.read_csv(DIRECTORY / "stacks.csv")
    assert stacks.delta_f.tolist() == [0, 0.06, 0.06, 0.06]
    assert (stacks["median"] - stacks.delta_f).abs().max() < 0.015


def test_shipped_systematic_error_is_rms_of_family_medians():
    measured = MERGERS[MERGERS.flagged.notna() & MERGERS.snr.isin([30, 100])]
    medians = measured.groupby("family")[["error_f", "error_tau"]].median()
    rms = np.sqrt((medians**2).mean())
    expected = {"delta_f": rms.error_f, "delta_tau": rms.error_tau}
    shipped = json.loads((DIRECTORY / "systematic.json").read_text())
    assert shipped == pytest.approx(expected, abs=1e-4)  # both files are rounded


def test_stored_merger_is_reproducible():
    """Merger 2 precesses, and is in three detectors' Gaussian noise."""
    (actual,) = call_benchmark("mergers", "run_gr_merger", 2, (30,))
    stored = GR_MERGERS.set_index(["index", "snr"]).loc[2, 30]
    for name in ("pull_f", "pull_tau"):
        assert actual[name] == pytest.approx(stored[name], abs=0.03)
    for name in ("width_f", "width_tau"):
        assert actual[name] == pytest.approx(stored[name], rel=0.02)


def test_simulated_catalogues_recover_gr_shift_and_spread():
    catalogues = pd.read_csv(DIRECTORY / "catalogues.csv").groupby(["true_mean", "true_spread"])
    assert catalogues.size().to_dict() == {(0, 0): 200, (0.06, 0): 8, (0, 0.1): 8}
    assert (catalogues.get_group((0, 0)).gr_level <= 0.9).mean() >= MIN_COVERAGE
    assert catalogues.shared.median()[0.06, 0] == pytest.approx(0.06, abs=0.015)
    assert catalogues.spread.median()[0, 0.1] == pytest.approx(0.1, abs=0.03)
    assert catalogues.spread_found.mean()[[(0, 0), (0.06, 0)]].max() <= 0.1


def test_shared_interval_holds_gr_in_86_to_94_percent_of_catalogues():
    catalogues = pd.read_csv(DIRECTORY / "catalogues.csv").query("true_mean == true_spread == 0")
    holds_zero = (catalogues.shared_low < 0) & (catalogues.shared_high > 0)
    assert 0.86 <= holds_zero.mean() <= 0.94
    assert (catalogues.shared_high - catalogues.shared_low).median() < 0.05  # the prior's is 1


@pytest.mark.parametrize(
    "case", mark_known_misses(["overtone", "absent"], {"absent": "see docs/performance.md"})
)
def test_dominant_mode_is_not_relabelled(case):
    mergers = pd.read_csv(DIRECTORY / "added_modes.csv")
    assert mergers[mergers.case == case].log_f_error.abs().max() < 0.2


def test_absent_mode_is_not_detected():
    mergers = pd.read_csv(DIRECTORY / "added_modes.csv")
    assert mergers.case.value_counts().to_dict() == {"overtone": 200, "absent": 200}
    assert (mergers.query("case == 'absent'").sigma > 3).mean() <= 0.01


@pytest.mark.parametrize("min_sigma", mark_known_misses([0, 3], {3: "see docs/performance.md"}))
def test_overtone_deviation_holds_zero(min_sigma):
    mergers = pd.read_csv(DIRECTORY / "added_modes.csv").query("case == 'overtone'")
    mergers = mergers[mergers.sigma >= min_sigma]
    assert ((mergers.delta_f_low < 0) & (mergers.delta_f_high > 0)).mean() >= MIN_COVERAGE


@pytest.mark.parametrize("name", ["f", "main_amplitude", "added_amplitude", "delta_f", "delta_tau"])
def test_added_mode_ranks_are_uniform(name):
    ranks = pd.read_csv(DIRECTORY / "added_mode_ranks.csv")[name].dropna()
    assert len(ranks) >= 79  # of 80; the manual reports the one fit that did not converge
    assert kstest(ranks, "uniform").pvalue > 0.01


def test_stored_added_mode_is_reproducible():
    stored = pd.read_csv(DIRECTORY / "added_modes.csv").set_index(["case", "index"])
    actual = call_benchmark("added_modes", "run_merger", "overtone", 2)
    for name, tolerance in (("sigma", 0.3), ("log_f_error", 0.005), ("delta_f", 0.05)):
        assert actual[name] == pytest.approx(stored.loc[("overtone", 2), name], abs=tolerance)


def test_overtone_matches_ringdown_under_one_prior():
    table = pd.read_csv(DIRECTORY / "overtone_peer.csv").set_index(["code", "quantity"])
    points = table[["low", "median", "high"]]
    for name, expected in points.loc["ringdown"].iterrows():
        actual = points.loc["ringspec", name].to_numpy()
        assert actual == pytest.approx(expected.to_numpy(), abs=0.05 * np.ptp(expected))


def test_peak_search_rejects_glitches_and_noise():
    assert PEAKS.case.value_counts().to_dict() == PEAK_CASE_COUNTS
    assert PEAKS[PEAKS.case == "glitch"].refusal.isna().mean() <= 0.02
    assert PEAKS[PEAKS.case == "noise"].refusal.str.startswith("no signal").all()


@pytest.mark.parametrize(("case", "max_rejected"), [("merger", 4), ("not GR", 2)])
def test_peak_search_accepts_and_times_most_mergers(case, max_rejected):
    events = PEAKS[PEAKS.case == case]
    assert events.refusal.notna().sum() <= max_rejected
    assert compute_coverage(events[events.refusal.isna()].peak_pull) >= MIN_COVERAGE


@pytest.mark.parametrize(
    "case_and_target",
    mark_known_misses(
        [("merger", 0.98), ("not GR", 1)], {("not GR", 1): "see docs/performance.md"}
    ),
)
def test_peak_search_meets_acceptance_target(case_and_target):
    case, target = case_and_target
    assert PEAKS[PEAKS.case == case].refusal.isna().mean() >= target


@pytest.mark.parametrize("case", PEAK_CASE_COUNTS)
def test_stored_peak_search_is_reproducible(case):
    stored = PEAKS.set_index(["case", "index"]).loc[case, 0]
    actual = call_benchmark("peaks", "run_case", case, 0)
    assert ("refusal" in actual) == pd.notna(stored.refusal)
    assert actual.get("peak_pull", np.nan) == pytest.approx(stored.peak_pull, abs=0.1, nan_ok=True)


@pytest.mark.parametrize("index", [57, 171])
def test_rejection_of_extreme_merger_mentions_template_coverage(index):
    """Both are over 340 solar masses, with mass ratios over 7."""
    row = call_benchmark("peaks", "run_case", "merger", index, EXTREME_MERGER_SEED)
    assert "the templates" in row["refusal"]
