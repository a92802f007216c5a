"""Run pyRing from GW250114's raw strain, with its own noise handling, changing one thing at a time.

Usage: pyring_from_raw.py OLD_PYTHON, an interpreter that has pyRingGW 2.7.0. It takes half an hour,
and writes data/validation/pyring_from_raw.csv, which notebook 18 reads.

pyRing conditions the strain and estimates the noise in every row. Our grid then integrates the
likelihood at all 17 start times. For two rows pyRing's own sampler does so too, at 14 t_M.
"""

import configparser
import os
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import fft, signal

import ringspec as rs
from ringspec import event as events
from ringspec.config import load_analysis, resolve_settings
from ringspec.io.files import DATA, ROOT, write_text
from ringspec.likelihood.network import build_network
from ringspec.spectra import stability
from ringspec.strain.conditioning import Strain
from ringspec.strain.loading import read_raw_strain
from ringspec.strain.psd import PSD

WORK_DIRECTORY = (
    ROOT / "build" / "pyring_from_raw"
)  # holds strain, so it stays out of the repository
PAPER = resolve_settings(load_analysis("gw250114-hl"))
RAW = read_raw_strain(PAPER.analysis)
START = round(PAPER.peak_gps + RAW["H1"].start)
RANGES = {"f": (100, 500), "tau": (5e-4, 0.02), "logA": (-23, -19)}


def upsample_to_16_khz(name: str) -> np.ndarray:
    """Return the 4 kHz strain upsampled, with white noise above GWOSC's low-pass filter."""
    samples = signal.resample_poly(RAW[name].samples, 4, 1, window=("kaiser", 14), padtype="line")
    f, psd = signal.welch(RAW[name].samples, 4096, "blackmanharris", 4096)
    white = np.random.default_rng(ord(name[0])).standard_normal(len(samples))
    high_passed = signal.sosfilt(signal.butter(12, 1800, "high", fs=16384, output="sos"), white)
    return samples + high_passed * np.sqrt(np.median(psd[(f > 1400) & (f < 1600)]) * 8192)


def run_pyring(
    name: str,
    keys: Mapping[str, object] | None = None,
    strain: Callable[[str], np.ndarray] | None = None,
    python: str = sys.executable,
    sample: bool = False,
) -> tuple[events.Event, float]:
    """Return pyRing's conditioned strain and PSDs as an event, and its ln B if `sample`."""
    run_directory = WORK_DIRECTORY / name
    if not (run_directory / "done").exists():
        run_directory.mkdir(parents=True, exist_ok=True)
        settings = {"output": "out", "screen-output": 1, "pesummary": 0, "detectors": "H1,L1"}
        settings |= {"trigtime": repr(PAPER.peak_gps), "sky-frame": "equatorial"}
        settings |= {"template": "Damped-sinusoids", "sampling-rate": 4096}
        settings |= {"f-min-bp": 20, "f-max-bp": 2043, "analysis-duration": 0.6}
        for detector, raw in RAW.items():
            file = f"{detector[0]}-{detector}_GWOSC-{START}-32.txt"
            np.savetxt(run_directory / file, strain(detector) if strain else raw.samples)
            psd = signal.welch(raw.samples, 4096, nperseg=8192, average="median")
            np.savetxt(run_directory / f"{detector}-psd.txt", np.transpose(psd))
            settings[f"data-{detector}"] = file
        priors = {"gr-time-prior": 0, "fix-t": 14 * PAPER.t_m}
        priors |= {"fix-ra": PAPER.ra, "fix-dec": PAPER.dec}
        for key, (low, high) in RANGES.items():
            priors |= {f"{key}_t_0-min": low, f"{key}_t_0-max": high}
        sampler = {"nlive": 256, "maxmcmc": 256, "poolsize": 128, "seed": 1, "nthreads": 1}
        config = configparser.ConfigParser()
        config.read_dict(
            {"input": settings | dict(keys or {}), "Priors": priors, "Sampler settings": sampler}
        )
        with (run_directory / "config.ini").open("w") as stream:
            config.write(stream)
        command = [python, ROOT / "tools" / "pyring_child.py", *["sample"] * sample]
        environment = os.environ | {"MPLBACKEND": "agg", "OPENBLAS_NUM_THREADS": "1"}
        with (run_directory / "log.txt").open("w") as log:
            subprocess.run(
                command, cwd=run_directory, env=environment, stdout=log, stderr=log, check=True
            )
        (run_directory / "done").touch()
    arrays = np.load(run_directory / "conditioned.npz")
    strains, psds = [], {}
    for detector in RAW:
        start = arrays[f"{detector}_time"][0] - PAPER.peak_gps
        strains.append(Strain(arrays[f"{detector}_time_series"], start, 4096))
        lags = arrays[f"{detector}_acf"]  # mirrored, so that the PSD gives them back exactly
        psds[detector] = PSD(fft.hfft(lags)[: len(lags)] * 2 / 4096, 4096)
    event = events.Event(PAPER, tuple(strains), build_network(PAPER, psds))
    evidence = run_directory / "out" / "Nested_sampler" / "Evidence.txt"
    return event, float(np.genfromtxt(evidence, names=True)["lnB"]) if sample else np.nan


def build_row(
    change: str, event: events.Event, sampled_log_bayes: float = np.nan
) -> dict[str, object]:
    """Return the table's row for the event that this `change` gives."""
    spectrum = rs.scan(event)
    names = dict(zip(event.settings.start_times, PAPER.start_times))  # in the row's own unit
    fit, window = (
        spectrum.fits[PAPER.start_times.index(14)],
        stability.compute_scores(spectrum).window,
    )
    cells = {"change": change, "log_bayes": fit.log_bayes, "log_bayes_pyring": sampled_log_bayes}
    for name in ("f_hz", "tau_ms"):
        cells |= {f"{name}_{q}": x for q, x in zip((5, 50, 95), getattr(fit, name).quantile())}
    return cells | {"window_first": names[window[0]], "window_last": names[window[1]]}


def main(old_python: str) -> None:
    """Run every variant, and write the table. `old_python` has pyRingGW 2.7.0."""
    from_file = {"acf-source": "psd-file"} | {f"psd-{name}": f"{name}-psd.txt" for name in RAW}
    runs = {
        "none": run_pyring("base", sample=True),
        "psd-patch = 0": run_pyring("no-patch", {"psd-patch": 0}),
        "a PSD from a file, which pyRing patches": run_pyring("file", from_file),
        "the same file, psd-patch = 0": run_pyring("file-no-patch", from_file | {"psd-patch": 0}),
        "16 kHz input, made by upsampling": run_pyring("16-khz", strain=upsample_to_16_khz),
        "noise chunks of 4 s": run_pyring("4-s", {"noise-chunksize": 4, "signal-chunksize": 4}),
        "pyRing 2.7.0": run_pyring("2.7.0", python=old_python, sample=True),
    }
    base = runs["none"][0]

    def modify_detectors(**rules: Callable[[complex], complex]) -> events.Event:
        changed = [
            replace(d, **{key: rule(getattr(d, key)) for key, rule in rules.items()})
            for d in base.detectors
        ]
        return replace(base, detectors=tuple(changed))

    def rescale_start_times(mass: float) -> events.Event:
        times = [t0 * mass / PAPER.mass_detector for t0 in PAPER.start_times]
        return replace(
            base, settings=PAPER.with_changes({"start_times": times, "adopted_times": None})
        )

    variants = {
        "the handedness of Eq. 3.1": modify_detectors(response=np.conj),
        "ψ fixed at 1 radian": modify_detectors(response=lambda response: response * np.exp(-2j)),
        "t_M from the IMR median, 68.07": rescale_start_times(68.065),
        "t_M from the source-frame mass, 62.7": rescale_start_times(62.7),
    }
    for offset in (1, 2, 3):
        variants[f"the peak {offset} t_M later"] = replace(
            base, strain=tuple(s.shift_times(offset * PAPER.t_m) for s in base.strain)
        )
    rows = [build_row(change, *run) for change, run in runs.items()]
    rows += [build_row(change, event) for change, event in variants.items()]
    table = pd.DataFrame(rows).round(2)
    write_text(DATA / "validation" / "pyring_from_raw.csv", table.to_csv(index=False))
    print(table.to_string())


if __name__ == "__main__":
    main(sys.argv[1])
