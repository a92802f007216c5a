"""The peak finder and the checks, on raw Gaussian noise and a time that is off by up to 0.1 s.

Nothing is fitted after `rs.prepare`. Writes data/validation/peaks.csv, in about 5 minutes.
"""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import ringspec as rs
from ringspec.io.files import DATA, write_text
from ringspec.testing.glitches import GLITCH_KINDS, draw_glitch
from ringspec.testing.raw_event import LIGO, PEAK, RawEvent, build_remnant_keys, draw_merger

SEED = 2029
TABLE_PATH = DATA / "validation" / "peaks.csv"
CASES = {"merger": 240, "not GR": 60, "glitch": 100, "merger and glitch": 60, "noise": 60}
NETWORKS = ({"H1": "O4"}, LIGO, LIGO | {"V1": "Virgo"}, {"L1": "O4", "V1": "Virgo"})
FAMILIES = ("IMRPhenomTHM", "SEOBNRv4HM_PA", "IMRPhenomTPHM")
DEVIATIONS = (
    {"domega220": -0.2},
    {"domega220": 0.2},
    {"dtau220": -0.25},
    {"dtau220": 0.25},
    {"dtau220": 1.0},
)
Z90 = 1.645  # standard deviations


def draw_log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def run_case(case: str, index: int, seed: int = SEED) -> dict[str, object]:
    """Simulate and prepare one event, with its true remnant given, and return its row."""
    rng = np.random.default_rng([seed, list(CASES).index(case), index])
    network = NETWORKS[rng.integers(len(NETWORKS))]
    raw = RawEvent(network, rng, ra=rng.uniform(0, 2 * np.pi), dec=np.arcsin(rng.uniform(-1, 1)))
    row: dict[str, object] = {"case": case, "index": index, "detectors": "+".join(network)}
    keys: dict[str, object] = {"gps": PEAK + rng.uniform(-0.1, 0.1)}

    if case not in ("glitch", "noise"):
        if case == "not GR":
            options = DEVIATIONS[index % len(DEVIATIONS)]
            signal, binary_parameters = draw_merger(rng, "pSEOBNRv4HM_PA", (30, 250), 3, options)
            row["kind"] = ", ".join(f"{key} = {value}" for key, value in options.items())
        else:
            signal, binary_parameters = draw_merger(
                rng, FAMILIES[index % len(FAMILIES)], (15, 400), 10
            )
            row["kind"] = signal.name
        snr = draw_log_uniform(rng, 12, 300)
        raw.add_merger(signal, snr)
        row |= binary_parameters | {"snr": snr}
        keys["remnant"] = build_remnant_keys(signal)
    if "glitch" in case:
        kind = GLITCH_KINDS[index % len(GLITCH_KINDS)]
        snr = draw_log_uniform(rng, 10, 300)
        time = 0.0 if case == "glitch" else -rng.uniform(0.1, 1)
        raw.add_glitch(next(iter(network)), draw_glitch(rng, kind), snr, time)
        row |= {"glitch": kind, "glitch_snr": snr, "glitch_time": time}

    try:
        event = raw.prepare(**keys)
    except rs.InputError as error:
        return row | {"refusal": str(error)}
    settings = event.settings
    true_peak = PEAK + raw.detectors[event.detectors[0].name].delay
    row["peak_pull"] = 1e3 * (settings.peak_gps - true_peak) / settings.peak_error_ms
    row["peak_error_t_m"] = 1e-3 * settings.peak_error_ms / settings.t_m
    return row | {"warning": " ".join(event.warnings) or None}


def compute_scores(table: pd.DataFrame) -> pd.DataFrame:
    """Return, for each case, the fractions that pass and are flagged, and how the peak is found."""
    rows = {}
    for case, events in table.groupby("case", sort=False):
        passed = events[events.refusal.isna()]
        rows[case] = {
            "events": len(events),
            "pass": len(passed) / len(events),
            "flagged": passed.warning.notna().mean(),
            "interval holds the peak": (passed.peak_pull.abs() < Z90).mean(),
            "largest pull": passed.peak_pull.abs().max(),
            "median error [t_M]": passed.peak_error_t_m.median(),
        }
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    jobs = (delayed(run_case)(case, k) for case, count in CASES.items() for k in range(count))
    table = pd.DataFrame(Parallel(-1)(jobs))
    write_text(TABLE_PATH, table.to_csv(index=False, float_format="%.4g"))
    print(compute_scores(table).round(3).to_string())
