"""GW250114's overtone from ringspec and from `ringdown`, on the same data and under one prior.

Its argument is the Python interpreter that has `ringdown`. That code's samples are reweighted from
its prior to ours. It writes data/validation/overtone_peer.csv, in about ten minutes.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from peers import KERR, MASSES, run_ringdown_script
from scipy.stats import chi

import ringspec as rs
from ringspec import kerr
from ringspec.io.files import DATA, write_text
from ringspec.spectra.mode_deviations import get_shift_box
from ringspec.stats.density import QUANTILES
from ringspec.stats.mixture import compute_effective_size

MAX_AMPLITUDE_SCALE = 1e-20  # `ringdown` draws each mode's Gaussian width uniformly below this
QUADRATURES = ("apx", "apy", "acx", "acy")
AMPLITUDE_UNIT = 1e-21
SPIN_STEP = 1e-4


def read_weighted_samples(path: Path, max_ratio: float) -> pd.DataFrame:
    """Return `ringdown`'s amplitudes in our convention, any δf, and weights to our prior."""
    with h5py.File(path) as file:
        posterior = {name: values[0] for name, values in file["posterior"].items()}
    lengths = np.linalg.norm([posterior[name] for name in QUADRATURES], axis=0)
    # A Gaussian in four dimensions, of uniform width, gives the length this density.
    weights = 1 / chi.sf(lengths / MAX_AMPLITUDE_SCALE, 3).prod(axis=1)
    weights *= (lengths[:, 1] < max_ratio * lengths[:, 0]) / lengths[:, 0] ** 2

    # The Jacobian from mass and spin to f and τ is (dQ / dχ) / M, up to a constant.
    omegas = kerr.compute_omega(posterior["chi"] + np.array([[0], [-SPIN_STEP]]))
    qualities = kerr.compute_quality_factor(omegas)
    weights *= (qualities[0] - qualities[1]) / posterior["m"]
    amplitudes = lengths / np.sqrt(2) / AMPLITUDE_UNIT
    table = pd.DataFrame({"A220": amplitudes[:, 0], "A221": amplitudes[:, 1], "weight": weights})
    if "df" in posterior:
        table["delta_f"] = np.expm1(posterior["df"][:, 1])
        table["weight"] *= np.exp(posterior["df"][:, 1] - posterior["dg"][:, 1])
    return table


def main() -> None:
    """Run both codes on one core, and write their quantiles and times."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    keys = {"kerr_modes": ["221"], "deviation_mode": "221", "polarisation": "elliptical"}
    event = rs.prepare("gw250114-hl", conditioning={"duration": KERR.duration}, **keys)
    started = time.process_time()
    fit = rs.scan(event, start_times=[KERR.t0], size=4000).fits[0]
    seconds = time.process_time() - started
    amplitudes = np.quantile(fit.samples.amplitude / AMPLITUDE_UNIT, QUANTILES, axis=0).T
    ours = {"A220": amplitudes[0], "A221": amplitudes[1]}
    ours["delta_f"] = fit.deviations["221"].marginals[0].quantile() - 1
    rows = [["ringspec", name, *points, seconds, np.nan] for name, points in ours.items()]

    shift_box = get_shift_box("221")
    deviation_ranges = {"df": np.log(shift_box.f_hz), "dg": -np.log(shift_box.tau_ms)[::-1]}
    for names, ranges in ((("A220", "A221"), {}), (("delta_f",), deviation_ranges)):
        with tempfile.TemporaryDirectory() as directory:
            priors = {"masses": MASSES, "amplitudes": True, **ranges}
            seconds, path = run_ringdown_script(sys.argv[1], KERR, event, Path(directory), priors)
            table = read_weighted_samples(path, fit.added_modes["221"].max_ratio)
        effective_size = compute_effective_size(table.weight.to_numpy())
        for name in names:
            points = np.quantile(
                table[name], QUANTILES, weights=table.weight, method="inverted_cdf"
            )
            rows.append(["ringdown", name, *points, seconds, effective_size])
    columns = ["code", "quantity", "low", "median", "high", "cpu_seconds", "weighted_samples"]
    text = pd.DataFrame(rows, columns=columns).to_csv(index=False, float_format="%.3g")
    write_text(DATA / "validation" / "overtone_peer.csv", text)
    print(text)


if __name__ == "__main__":
    main()
