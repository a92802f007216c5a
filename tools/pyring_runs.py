"""Remake any of pyRing's stored runs that is missing from data/validation/, and round them all."""

from pathlib import Path

import numpy as np

import ringspec as rs
from ringspec.io.files import DATA, write_atomically
from ringspec.models import pyring_engine

SINUSOIDS = {"gw250114": 1, "gw150914": 1, "gw250114-two-modes": 2}
SEEDS = range(1, 6)
# The tests compare ln L at each sample with ours to 1e-4, which needs these digits and no more.
PARAMETER_FORMAT = "%.9g"
LOG_LIKELIHOOD_FORMAT = "%.6f"


def round_chain(path: Path) -> None:
    """Rewrite a chain with fewer digits than pyRing's nineteen."""
    chain = np.genfromtxt(path, names=True)
    names = chain.dtype.names
    formats = [LOG_LIKELIHOOD_FORMAT if name == "logL" else PARAMETER_FORMAT for name in names]
    with write_atomically(path) as temporary_path:
        np.savetxt(temporary_path, chain, formats, header=" ".join(names))


for case, sinusoids in SINUSOIDS.items():
    for seed in SEEDS:
        run_directory = DATA / "validation" / f"{case}-seed{seed}"
        if not (run_directory / "run.json").exists():
            event = rs.prepare(DATA / "validation" / f"{case}.toml")
            (t0,) = event.settings.start_times
            boxes = [event.settings.box] * sinusoids
            files = pyring_engine.build_input_files(
                event, t0, boxes, pyring_engine.SamplerSettings(seed=seed)
            )
            pyring_engine.run_pyring(files, run_directory)
        round_chain(run_directory / "posterior.dat")
