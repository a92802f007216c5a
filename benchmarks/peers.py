"""Our engine, pyRing and `ringdown`, on one core and the same data: RINGDOWN_PYTHON.

Writes timings.csv and kerr_peers.csv to data/validation/, in about twenty minutes.
"""

import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from timing import time_function, time_process

import ringspec as rs
from ringspec import event as events
from ringspec.io.files import DATA, write_text
from ringspec.models import pyring_engine
from ringspec.models.kerr_fit.bounds import compute_max_ratios
from ringspec.models.kerr_fit.fitting import fit_kerr_modes
from ringspec.models.sinusoids import fit_sinusoids
from ringspec.spectra import from_samples as loading
from ringspec.stats.density import QUANTILES

OUTPUT_DIRECTORY = DATA / "validation"


@dataclass(frozen=True)
class Case:
    """A fit to time: its start time in t_M, its duration in seconds, and its sinusoid count."""

    name: str
    t0: float
    duration: float
    sinusoids: int = 1


KERR = Case("Kerr 220 + 221, H1 + L1, T = 0.2 s", 6, 0.2)
CASES = (
    KERR,
    Case("one mode, H1, T = 0.6 s", 14, 0.6),
    Case("one mode, H1, T = 0.1 s", 14, 0.1),
    Case("two free modes, H1, T = 0.1 s", 14, 0.1, sinusoids=2),
)
MASSES = (40, 110)  # the peers' prior on the detector-frame mass
TimedResult = tuple[float, np.ndarray]  # seconds; then the median f, or quantiles of mass and spin


def prepare_event(case: Case) -> events.Event:
    """Return the case's event: with default conditioning for the Kerr fit, or else pyRing's."""
    source = "gw250114-hl" if case is KERR else OUTPUT_DIRECTORY / "gw250114.toml"
    return rs.prepare(source, conditioning={"duration": case.duration})


def run_ringspec(case: Case, event: events.Event, work_directory: Path) -> TimedResult:
    """Time ringspec, with its PSD estimate and covariance inversion. The peers are given a PSD."""
    if case is KERR:
        keys = {"kerr_modes": ["221"], "polarisation": "elliptical"}
        event = rs.prepare("gw250114-hl", conditioning={"duration": case.duration}, **keys)
    sinusoids = None if case is KERR else case.sinusoids
    avoid, boxes = [events.get_signal_span(event.settings)], [event.settings.box] * case.sinusoids
    spectrum = rs.scan(event, start_times=[case.t0], sinusoids=sinusoids)

    def fit() -> None:
        observed = events.estimate_event_psds(event, avoid).at(case.t0)
        if case is KERR:
            max_ratios = compute_max_ratios(["221"], {}, case.t0, peak_error=0)
            fit_kerr_modes(observed, max_ratios, boxes[0], (-23, -17), size=400)
        else:
            fit_sinusoids(observed, boxes, (-23, -19))

    row = spectrum.rows()[0]
    median = np.median(spectrum.fits[0].samples.f_hz[:, 0])
    return time_function(fit), np.array(
        [row["mass_detector"], row["spin"]]
    ) if case is KERR else median


def run_pyring(case: Case, event: events.Event, work_directory: Path) -> TimedResult:
    """Time pyRing's sampler on the case."""
    boxes = [event.settings.box] * case.sinusoids
    files = pyring_engine.build_input_files(event, case.t0, boxes, pyring_engine.SamplerSettings())
    if case is KERR:
        model = "template = Kerr\nkerr-modes = [(2,2,2,0),(2,2,2,1)]\n"
        model += "amp-non-prec-sym = 1\nreference-amplitude = 1e-21\n"
        priors = "[Priors]\nmf-min = {}\nmf-max = {}\n".format(*MASSES)
        config = files["config.ini"].replace("template = Damped-sinusoids\n", model)
        lines = config.replace("[Priors]\n", priors).splitlines(keepends=True)
        files["config.ini"] = "".join(line for line in lines if "_t_0" not in line)
    run = pyring_engine.run_pyring(files, work_directory / "pyring")
    if case is KERR:
        return run.sampling_seconds, np.quantile(
            [run.posterior[x] for x in ("Mf", "af")], QUANTILES, 1
        ).T
    return run.sampling_seconds, np.median(run.parameters[0][:, 0])


def run_ringdown_script(
    interpreter: str, case: Case, event: events.Event, work_directory: Path, priors: dict
) -> tuple[float, Path]:
    """Run `ringdown` on the case's own samples. Return its CPU seconds and its result's file."""
    observed = event.at(case.t0)
    np.savez(
        work_directory / "input.npz",
        strain=observed.samples,
        times=observed.times,
        rate=observed.rate,
        autocovariance=[detector.noise_psd.autocovariance for detector in event.detectors],
        response=[detector.response for detector in event.detectors],
        **priors,
    )
    script = Path(__file__).with_name("ringdown_fit.py")
    result = work_directory / "ringdown.nc"
    _, _, output = time_process([interpreter, script, work_directory / "input.npz", result, "1000"])
    return float(output.split()[-1]), result


def run_ringdown(case: Case, event: events.Event, work_directory: Path) -> TimedResult:
    """Time `ringdown` on the case, under the interpreter in the first argument."""
    box = event.settings.box
    priors = {"masses": MASSES} if case is KERR else {"f_hz": box.f_hz, "tau_ms": box.tau_ms}
    elapsed, result = run_ringdown_script(sys.argv[1], case, event, work_directory, priors)
    if case is KERR:
        with h5py.File(result) as file:
            return elapsed, np.array(
                [np.quantile(file[f"posterior/{x}"], QUANTILES) for x in ("m", "chi")]
            )
    return elapsed, np.median(loading.read_ringdown_samples(result)[0].f_hz)


def main() -> None:
    """Time every case in each code on one core, and write the two tables."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    timings, remnants = [], []
    for case in CASES:
        codes = {"ringspec": run_ringspec, "pyRing": run_pyring}
        if case.sinusoids == 1 and case.duration < 0.6:
            codes["ringdown"] = run_ringdown
        for name, run in codes.items():
            with tempfile.TemporaryDirectory() as work_directory:
                elapsed, values = run(case, prepare_event(case), Path(work_directory))
            if name == "ringspec":
                ringspec_seconds = elapsed
            row = {"fit": case.name, "code": name, "seconds": f"{elapsed:.3g}"}
            row["times ours"] = np.format_float_positional(
                elapsed / ringspec_seconds, 2, False, False, "-"
            )
            timings.append(row | {"median f [Hz]": "" if case is KERR else f"{values:.1f}"})
            remnants += [[name, *values.ravel()]] if case is KERR else []
            print(timings[-1], values, flush=True)
    columns = ["code", *(f"{x}_{q}" for x in ("mass_detector", "spin") for q in (5, 50, 95))]
    write_text(
        OUTPUT_DIRECTORY / "kerr_peers.csv",
        pd.DataFrame(remnants, columns=columns).round(3).to_csv(index=False),
    )
    write_text(OUTPUT_DIRECTORY / "timings.csv", pd.DataFrame(timings).to_csv(index=False))


if __name__ == "__main__":
    main()
