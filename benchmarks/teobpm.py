"""pyRing's own post-merger template, TEOBPM, with the 220 mode's f and τ free, on GW250114.

It has our strain and covariance, one core and 256 live points, and starts at the peak. This writes
data/validation/teobpm.json, in under ten minutes. Our default fit is timed beside it.
"""

import resource
import tempfile
from pathlib import Path

import numpy as np
from timing import time_function

import ringspec as rs
from ringspec import kerr
from ringspec.config import load_analysis
from ringspec.io.files import DATA, write_json
from ringspec.models import pyring_engine
from ringspec.stats.density import QUANTILES

DURATION = 0.2  # seconds; pyRing's default
MODEL = """template = TEOBResumSPM
teob-modes = [(2,2)]
domega-tgr-modes = [(2,2,0)]
dtau-tgr-modes = [(2,2,0)]
"""
# With one mode, its phase and the orbital phase are the same parameter, so one is fixed.
PRIORS = """[Priors]
fix-phase_22 = 0
m1-min = 20
m1-max = 70
m2-min = 10
m2-max = 55
logdistance-min = 4
logdistance-max = 7.5
"""


def build_input_files() -> dict[str, str]:
    """Return pyRing's input files, with the template in place of the damped sinusoid."""
    event = rs.prepare("gw250114-hl", conditioning={"duration": DURATION})
    files = pyring_engine.build_input_files(
        event, 0, [event.settings.box], pyring_engine.SamplerSettings()
    )
    config = files["config.ini"].replace("template = Damped-sinusoids\n", MODEL)
    lines = config.replace("[Priors]\n", PRIORS).splitlines(keepends=True)
    files["config.ini"] = "".join(line for line in lines if "_t_0" not in line)
    return files


def compute_frequencies(posterior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each sample's f in Hz and τ in ms: its remnant's, times its deviations."""
    from pyRing import waveform

    remnants = []
    for row in posterior:
        binary = [row[name] for name in ("m1", "m2", "chi1", "chi2")]
        template = waveform.TEOBPM(0, *binary, {(2, 2): 0}, 1, 0, 0, [(2, 2)], {})
        remnants.append(
            (template.JimenezFortezaRemnantMass(), template.JimenezFortezaRemnantSpin())
        )
    mass, spin = np.transpose(remnants)
    f_hz, tau_ms = kerr.compute_frequencies(mass, np.clip(spin, 0, 0.99))
    return f_hz * (1 + posterior["domega_220"]), tau_ms * (1 + posterior["dtau_220"])


def time_merger_model() -> float:
    """Return the time of the merger model's adopted fit, from the same conditioned strain."""
    analysis = load_analysis("gw250114-hl").default_model
    event = rs.prepare(analysis, conditioning={"duration": DURATION}, start_times=[-15])
    return round(time_function(lambda: rs.scan(event)), 3)


def main() -> None:
    """Run pyRing, and store its processor time and its intervals, and our own time."""
    with tempfile.TemporaryDirectory() as directory:
        run = pyring_engine.run_pyring(build_input_files(), Path(directory))
    processor_seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    f_hz, tau_ms = compute_frequencies(run.posterior)
    results = {
        "seconds": round(min(run.sampling_seconds, processor_seconds)),
        "f_hz": np.quantile(f_hz, QUANTILES).round(1).tolist(),
        "tau_ms": np.quantile(tau_ms, QUANTILES).round(2).tolist(),
        "our_seconds": time_merger_model(),
    }
    write_json(DATA / "validation" / "teobpm.json", results)
    print(results)


if __name__ == "__main__":
    main()
