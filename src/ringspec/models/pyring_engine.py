"""pyRing as an engine. It is handed our conditioned strain and covariance, and our priors."""

import configparser
import contextlib
import hashlib
import io
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ringspec.concurrency import show_progress
from ringspec.config import Settings
from ringspec.errors import InputError
from ringspec.event import Event
from ringspec.io.files import get_pyring_directory, write_json, write_text
from ringspec.models.sinusoids import build_samples
from ringspec.spectra import posteriors
from ringspec.spectra.fit import Fit
from ringspec.stats.box import Box
from ringspec.units import Array

# pyRing's own steps, without the plots that follow the sampling.
_PROGRAM = """
import sys, time
from pyRing.pyRing import preprocess_input, run_analysis
model, _ = preprocess_input("config.ini")
model.mode_ordering = sys.argv[1]  # its configuration has no way to ask for no ordering
start = time.perf_counter()
run_analysis(model, "config.ini")
open("seconds", "w").write(str(time.perf_counter() - start))
"""
_FIXED_INPUT = {
    "output": "out",
    "screen-output": 1,
    "sky-frame": "equatorial",
    "template": "Damped-sinusoids",
    "ds-ordering": "freq",
    "ignore-data-filename": 1,
    "acf-source": "acf-file",
    "bandpassing": 0,
}
_ENVIRONMENT = {
    "MPLBACKEND": "agg",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TMPDIR": "/tmp",  # CPNest's workers talk through a socket there, whose path must be short
}
DETECTORS = {"H1", "L1", "V1"}
# pyRing's waveform looks one sample before its array when the start is at the trigger time. So a
# start that is this near to the peak gets an earlier trigger, by a time that a float holds exactly.
NEAR_TRIGGER_S = 1e-3
TRIGGER_LEAD_S = 2.0**-8
MAX_DELAY_S = 0.05  # between detectors
POLL_INTERVAL_S = 0.25  # between looks at the sampler's log
LOG_TAIL_LENGTH = 2000  # characters of it, which hold its last few steps


@dataclass(frozen=True)
class SamplerSettings:
    """CPNest's settings, on one core."""

    nlive: int = 256
    maxmcmc: int = 256
    poolsize: int = 128
    seed: int = 1234


@dataclass(frozen=True, eq=False)
class PyRingRun:
    """One finished run of pyRing."""

    posterior: Array  # pyRing's posterior.dat, with its column names
    log_bayes: float
    log_noise: float
    sampling_seconds: float

    @classmethod
    def load(cls, run_directory: Path) -> "PyRingRun":
        """Return the run that is kept in this folder."""
        summary = json.loads((run_directory / "run.json").read_text())
        return cls(
            posterior=np.genfromtxt(run_directory / "posterior.dat", names=True),
            log_bayes=summary["log_bayes"],
            log_noise=summary["log_noise"],
            sampling_seconds=summary["sampling_seconds"],
        )

    @property
    def parameters(self) -> tuple[Array, Array, Array]:
        """Each sample's f in Hz, τ in ms, and our amplitude vectors a = A e^{i(φ − 2ψ)}."""
        phase = self._stack_modes("phi") - 2 * self.posterior["psi"][:, None]
        amplitude = 10 ** self._stack_modes("logA") * np.exp(1j * phase)
        vectors = np.stack([amplitude.real, amplitude.imag], axis=-1)
        return self._stack_modes("f"), 1e3 * self._stack_modes("tau"), vectors

    def _stack_modes(self, name: str) -> Array:
        """Return one of pyRing's parameters, with a column for each mode."""
        modes = sum(column.startswith("f_t_") for column in self.posterior.dtype.names or ())
        return np.column_stack([self.posterior[f"{name}_t_{mode}"] for mode in range(modes)])


def fit_with_pyring(
    event: Event, t0: float, boxes: Sequence[Box], keep: Path, sampler: SamplerSettings
) -> Fit:
    """Return the fit at one start time. A run in `keep` with the very same inputs is reused."""
    files = build_input_files(event, t0, boxes, sampler)
    run_directory = keep / hashlib.sha256(json.dumps(files).encode()).hexdigest()[:16]
    result = (
        PyRingRun.load(run_directory)
        if (run_directory / "run.json").exists()
        else run_pyring(files, run_directory)
    )
    samples = build_samples(event.at(t0), *result.parameters)
    information = np.mean(result.posterior["logL"]) - result.log_noise - result.log_bayes
    return replace(
        posteriors.from_samples(samples, boxes),
        log_bayes=result.log_bayes,
        log_bayes_error=float(np.sqrt(max(information, 0) / sampler.nlive)),  # Skilling's estimate
        log10_amplitude=event.settings.ranges.log10_amplitude,
    )


def build_input_files(
    event: Event, t0: float, boxes: Sequence[Box], sampler: SamplerSettings
) -> dict[str, str]:
    """Return the text of pyRing's configuration, strain and autocovariance files, by file name."""
    settings = event.settings
    conditioning = settings.conditioning
    names = [detector.name for detector in event.detectors]
    if settings.polarisation != "circular":
        raise InputError('pyRing needs ra, dec and polarisation = "circular"')
    if not set(names) <= DETECTORS:
        raise InputError("pyRing knows only the detectors H1, L1 and V1")
    lead = TRIGGER_LEAD_S if abs(t0 * settings.t_m) < NEAR_TRIGGER_S else 0
    start = t0 * settings.t_m + lead
    chunk_s = 2 * int(np.ceil(abs(start) + conditioning.duration + MAX_DELAY_S))
    input_section: dict[str, Any] = {
        **_FIXED_INPUT,
        # pyRing does no filtering here, so its two corners only clip the prior on f.
        "f-min-bp": 1,
        "f-max-bp": conditioning.rate / 2,
        "trigtime": repr(settings.time - lead),
        "signal-chunksize": chunk_s,
        "detectors": ",".join(names),
        "ref-det": names[0],
        "sampling-rate": conditioning.rate,
        "analysis-duration": conditioning.duration,
        "n-ds-modes": json.dumps({"t": len(boxes)}),
    }
    files = {"ordering": "freq" if len(set(boxes)) == 1 else "none"}
    for name, strain, detector in zip(names, event.strain, event.detectors):
        # Only the analysed segment enters the likelihood. The rest feeds pyRing's own plots.
        part = strain.crop_around(0, 2 * chunk_s)
        autocovariance = detector.noise_psd.autocovariance
        lags = np.arange(len(autocovariance)) / part.rate
        files[f"{name}.txt"] = _format_columns(
            settings.time + part.times, np.nan_to_num(part.samples)
        )
        files[f"{name}-acf.txt"] = _format_columns(lags, autocovariance)
        input_section[f"data-{name}"] = f"{name}.txt"
        input_section[f"acf-{name}"] = f"{name}-acf.txt"

    config = configparser.ConfigParser()
    config["input"] = input_section
    config["Priors"] = _build_priors(settings, start, boxes)
    config["Sampler settings"] = {**vars(sampler), "nthreads": "1"}
    text = io.StringIO()
    config.write(text)
    return files | {"config.ini": text.getvalue()}


def _build_priors(settings: Settings, start: float, boxes: Sequence[Box]) -> dict[str, Any]:
    """Return pyRing's priors: a fixed start (in seconds) and sky, and each mode's ranges."""
    priors = {"gr-time-prior": 0, "fix-t": start, "fix-ra": settings.ra, "fix-dec": settings.dec}
    for mode, box in enumerate(boxes):
        ranges = {
            "f": box.f_hz,
            "tau": (box.tau_ms[0] / 1e3, box.tau_ms[1] / 1e3),
            "logA": settings.ranges.log10_amplitude,
        }
        for name, (low, high) in ranges.items():
            priors[f"{name}_t_{mode}-min"] = float(low)
            priors[f"{name}_t_{mode}-max"] = float(high)
    return priors


def run_pyring(files: dict[str, str], run_directory: Path) -> PyRingRun:
    """Run pyRing in a scratch folder, and keep its configuration and results (but no strain)."""
    get_pyring_directory()  # or a message that says how to install it
    with tempfile.TemporaryDirectory(prefix="ringspec-pyring-") as name:
        work_directory = Path(name)
        for file, text in files.items():
            (work_directory / file).write_text(text)
        _run_subprocess(work_directory)
        results = work_directory / "out" / "Nested_sampler"
        evidence = np.genfromtxt(results / "Evidence.txt", names=True)
        summary = {
            "log_bayes": float(evidence["lnB"]),
            "log_noise": float(evidence["lnZ_noise"]),
            "sampling_seconds": round(float((work_directory / "seconds").read_text()), 2),
        }
        write_text(run_directory / "config.ini", files["config.ini"])
        write_text(run_directory / "posterior.dat", (results / "posterior.dat").read_text())
        write_json(run_directory / "run.json", summary)  # marks it finished
    return PyRingRun.load(run_directory)


def _run_subprocess(work_directory: Path) -> None:
    """Run pyRing on the files in this folder, and show its progress."""
    log = work_directory / "log.txt"
    with log.open("w") as stream, show_progress(desc="pyRing", unit=" nested samples") as bar:
        process = subprocess.Popen(
            [sys.executable, "-u", "-c", _PROGRAM, (work_directory / "ordering").read_text()],
            cwd=work_directory,
            env=os.environ | _ENVIRONMENT,
            stdout=stream,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # CPNest starts workers, and they must end with it
        )
        try:
            while process.poll() is None:
                time.sleep(POLL_INTERVAL_S)
                bar.update(max(_read_step_count(work_directory) - bar.n, 0))
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    if process.returncode:
        *_, last_line = log.read_text(errors="replace").strip().split("\n")
        raise InputError(f"pyRing failed: {last_line}")


def _read_step_count(work_directory: Path) -> int:
    """Return how many nested samples CPNest has logged so far."""
    log = work_directory / "out" / "Nested_sampler" / "cpnest.log"
    tail = log.read_text()[-LOG_TAIL_LENGTH:] if log.exists() else ""
    return max(map(int, re.findall(r"(\d+): n:", tail)), default=0)


def _format_columns(first: Array, second: Array) -> str:
    """Return two columns of numbers as text, with every digit."""
    return "".join(f"{a!r} {b!r}\n" for a, b in zip(first.tolist(), second.tolist()))
