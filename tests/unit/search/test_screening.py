"""Data-quality flags and `skip_checks`."""

import numpy as np
import pytest
from support import simulated_strain


@pytest.mark.parametrize(
    ("masks", "expected_message"),
    [({"quality": 125}, "CBC_CAT1"), ({"injections": 22}, "NO_CBC_HW_INJ")],
)
def test_gwosc_flags_apply_only_at_event_time(cli, tmp_path, masks, expected_message):
    analysis_path, output_path = (
        simulated_strain.write_analysis(tmp_path, {"H1": "h.hdf5"}),
        tmp_path / "o.h5",
    )
    for second in (3, 16):
        masked = {key: np.where(np.arange(32) == second, x, 127) for key, x in masks.items()}
        simulated_strain.write_gwosc(
            tmp_path / "h.hdf5", simulated_strain.simulate_strain("H1"), "H1", **masked
        )
        assert (
            cli.run("scan", analysis_path, "--out", output_path)
            if second == 3
            else expected_message
            in cli.run_expecting_error("scan", analysis_path, "--out", output_path)
        )


def test_non_merger_signal_requires_skip_checks(cli, tmp_path):
    simulated_strain.write_gwosc(
        tmp_path / "h.hdf5", simulated_strain.simulate_strain("H1", amplitude=3e-20), "H1"
    )
    analysis_path = simulated_strain.write_analysis(tmp_path, {"H1": "h.hdf5"}, top="")
    assert "skip_checks" in cli.run_expecting_error(
        "scan", analysis_path, "--out", tmp_path / "o.h5"
    )
    assert cli.run(
        "scan", analysis_path, "--out", tmp_path / "o.h5", '--set=skip_checks=["merger","glitch"]'
    )
