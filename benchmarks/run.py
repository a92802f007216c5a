"""Time the library, the command and the notebooks: [OTHER_CHECKOUT]. It needs the strain.

Given another checkout, the jobs that both can do are timed in each, one after the other.
"""

import os
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from timing import time_function, time_process

import ringspec as rs
from ringspec.config import load_analysis
from ringspec.spectra.loading import list_catalogue

ANALYSIS = load_analysis()
NETWORKS = [dict.fromkeys(["H1", "L1", "V1"][:count], "O4") for count in (1, 2, 3)]
COMMAND = ["-m", "ringspec"]
READ_TABLE_SCRIPT = """
import sys
from pathlib import Path
from ringspec.spectra.from_samples import read_ringdown_samples
read_ringdown_samples(Path(sys.argv[1]))
"""


def time_library() -> None:
    """Time the library's calls, on one core."""
    event = rs.prepare("gw250114")
    paper_event = rs.prepare(ANALYSIS)
    signal = rs.merger()
    catalogue = [rs.load(name) for name in list_catalogue()]
    catalogue = [spectrum for spectrum in catalogue if spectrum.remnant.imr]  # twelve
    repeated = [
        replace(spectrum, label=f"{spectrum.label} {copy}", peak_gps=spectrum.peak_gps + 9 * copy)
        for copy in range(10)
        for spectrum in catalogue
    ]
    jobs = {
        "check GW250114 and find its peak, from the files": lambda: rs.prepare("gw250114"),
        "the same for GW200311, at 16 kHz": lambda: rs.prepare("gw200311"),
        "GW250114's adopted fit": lambda: rs.scan(event, start_times=[-15]),
        "its default scan, from the files": lambda: rs.scan("gw250114"),
        "its scan with one sinusoid, at 17 start times": lambda: rs.scan(paper_event),
        "inject a merger into three detectors": lambda: rs.inject(signal, NETWORKS[2], seed=0),
        "`merger_in` EdGB": lambda: rs.merger_in("edgb", 0.25),
        "`infer` EdGB, one event": lambda: rs.infer("gw250114"),
        "`infer` EdGB, 12 events": lambda: rs.infer(copy_without_caches(catalogue)),
        "`infer` cubic gravity with `inspiral`, 12 events": lambda: infer_cubic(
            copy_without_caches(catalogue)
        ),
        "the same, 120 events": lambda: infer_cubic(copy_without_caches(repeated)),
        "`deviation`, 12 events": lambda: rs.deviation(copy_without_caches(catalogue)),
        "`deviation`, 120 events": lambda: rs.deviation(copy_without_caches(repeated)),
    }
    print("| Library | Seconds |\n|---|---|")
    for name, job in jobs.items():
        print(f"| {name} | {time_function(job, 1 if '120' in name else 3):.2g} |", flush=True)


def infer_cubic(spectra: list[rs.Spectrum]) -> rs.Result:
    """Test cubic gravity, as the manual does."""
    return rs.infer(spectra, "cubic", prior="inspiral")


def copy_without_caches(spectra: list[rs.Spectrum]) -> list[rs.Spectrum]:
    """Return copies without any cached properties."""
    return [
        replace(each, fits=tuple(replace(x, likelihood=replace(x.likelihood)) for x in each.fits))
        for each in spectra
    ]


def time_merger_model() -> None:
    """Time the adopted fit, and then the whole default scan, over mass, SNR and network."""
    print("\nThe merger model's adopted fit in 1, 2 and 3 detectors; and a default scan in 2:\n")
    print("| Total mass | SNR 8 | SNR 30 | SNR 300 |\n|---|---|---|---|")
    for mass in (12, 70, 400):
        signal = rs.merger(mass, 2, inclination=1)
        cells = []
        for snr in (8, 30, 300):
            events = [rs.inject(signal, network, snr=snr, seed=0) for network in NETWORKS]
            fits = [
                time_function(partial(rs.scan, event, start_times=[-15]), 1) for event in events
            ]
            scan_seconds = time_function(
                partial(rs.scan, rs.inject(signal, NETWORKS[1], snr=snr, seed=0)), 1
            )
            cells.append(", ".join(f"{x:.2f}" for x in fits) + f"; {scan_seconds:.1f}")
        print(f"| {mass} |", " | ".join(cells), "|", flush=True)


def time_commands(work_directory: Path) -> None:
    """Time whole processes, and measure their memory."""
    jobs = {
        "`ringspec --help`": ["--help"],
        "`ringspec scan gw250114`": ["scan", "gw250114", "--out", work_directory / "s.h5"],
        "`ringspec infer gw250114`": ["infer", "gw250114"],
        "`ringspec infer catalogue`": ["infer", "catalogue"],
        "`ringspec deviation catalogue`": ["deviation", "catalogue"],
        "`ringspec report gw250114`": ["report", "gw250114", "--out", work_directory],
    }
    print("\n| Command | Seconds | Peak memory [MB] |\n|---|---|---|")
    for name, arguments in jobs.items():
        elapsed, memory, _ = time_process([sys.executable, *COMMAND, *arguments])
        print(f"| {name} | {elapsed:.2g} | {memory:.0f} |", flush=True)


def compare_checkouts(work_directory: Path, checkouts: list[Path]) -> None:
    """Time the same commands in each of `checkouts`."""
    draws = np.hstack(rs.load("one_mode").at(14).likelihood.draw(100_000, np.random.default_rng(0)))
    np.savetxt(
        table := work_directory / "small.csv", draws, "%.6f", ",", header="f_hz,tau_ms", comments=""
    )
    header, _, rows = table.read_text().partition("\n")
    (work_directory / "large.csv").write_text(f"{header}\n{rows * (198_000_000 // len(rows))}")
    repeated = [*np.linspace(10.5, 20, 168).round(3).tolist(), 14, 14.5]
    strain_options = [f"--set=strain.{name}={path}" for name, path in ANALYSIS.detectors.items()]
    jobs = {
        "`make figures`, from the shipped spectra": [*COMMAND, "reproduce", "--out", "a"],
        "`make figures`, from H1 and L1": [
            *COMMAND,
            "reproduce",
            "gw250114-h1",
            *strain_options,
            "--out=b",
        ],
        "`infer`, 100,000 samples, with bootstrap": [*COMMAND, "infer", table],
        "`scan`, 170 start times in H1": [
            *(*COMMAND, "scan", "gw250114-h1", "--out=s.h5", f"--set=start_times={repeated}")
        ],
        "`infer`, all 170 combined": [*COMMAND, "infer", "s.h5", "--times", *map(str, repeated)],
        "reading a table of 198 MB": ["-c", READ_TABLE_SCRIPT, work_directory / "large.csv"],
    }
    print("\n| Job | Seconds here | Other checkout |\n|---|---|---|")
    for name, arguments in jobs.items():
        times = []
        for k, checkout in enumerate(checkouts):
            env = {
                "PYTHONPATH": os.pathsep.join([str(checkout / "src"), str(checkout / "helpers")])
            }
            env |= {"RINGSPEC_DATA": str(work_directory)} if "shipped" in name else {}
            (directory := work_directory / str(k)).mkdir(exist_ok=True)
            times.append(time_process([sys.executable, *arguments], env, directory)[0])
        print(f"| {name} |", " | ".join(f"{x:.3g}" for x in times), "|", flush=True)


def time_scaling() -> None:
    """Time a fit of one sinusoid over duration, sample rate and detector count."""
    print("\nOne sinusoid, from a noise curve to a posterior, in 1, 2 and 3 detectors:\n")
    print("| T [s] | 4096 Hz | 16384 Hz |\n|---|---|---|")
    for duration in (0.1, 0.6, 2, 6):
        cells = [time_sinusoid_fit(duration, rate, n) for rate in (4096, 16384) for n in (1, 2, 3)]
        print(f"| {duration} | {', '.join(cells[:3])} | {', '.join(cells[3:])} |", flush=True)


def time_sinusoid_fit(duration: float, rate: int, count: int) -> str:
    """Return the formatted seconds of one such fit, in `count` detectors."""
    network = NETWORKS[count - 1]
    keys = {"duration": duration}
    events = [  # each has yet to invert its covariance
        rs.inject(
            rs.merger(), network, seed=0, start_times=[14], conditioning=keys | {"rate": rate}
        )
        for _ in range(3 if duration < 1 else 1)
    ]
    return f"{time_function(lambda: rs.scan(events.pop(), sinusoids=1), len(events)):.2g}"


if __name__ == "__main__":
    time_library()
    time_merger_model()
    with tempfile.TemporaryDirectory() as name:
        time_commands(Path(name))
        others = [Path(x).resolve() for x in sys.argv[1:]]
        compare_checkouts(Path(name), [Path(__file__).resolve().parents[1], *others])
    time_scaling()
