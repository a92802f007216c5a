"""A fixture that runs `ringspec scan` on a simulated ringdown."""

import json

import pytest

from support import simulated_strain
from support.simulated_strain import write_analysis, write_gwosc

CLEAN_STRAIN = simulated_strain.simulate_strain("H1")


@pytest.fixture
def run_scan(cli, tmp_path):
    def run(samples=CLEAN_STRAIN, fails=False, options=(), **keys):
        write_gwosc(tmp_path / "H1 data=1.hdf5", samples, "H1")
        path = write_analysis(tmp_path, {"H1": "H1 data=1.hdf5"}, name="my event=1.toml", **keys)
        arguments = "scan", path, "--out", tmp_path / "a b=c.h5", "--json", *options
        return cli.run_expecting_error(*arguments) if fails else json.loads(cli.run(*arguments))

    return run
