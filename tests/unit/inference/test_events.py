"""Loading and labelling several events."""

import json
import shutil
from dataclasses import replace

import pytest
from support.data_files import (
    PYRING_SAMPLES,
)
from support.spectrum_factories import (
    make_spectrum_with_snr,
)

import ringspec as rs
from ringspec.io.files import DATA


def test_each_sample_file_takes_its_own_redshift(cli):
    other = DATA / "validation" / "gw150914-seed1" / "posterior.dat"
    result = json.loads(
        cli.run("infer", PYRING_SAMPLES, other, "--redshift=0.0856", "--redshift=0.2", "--json")
    )
    ratios = [x["mass_detector"][1] / x["mass_source"][1] for x in result["events"]]
    assert ratios == pytest.approx([1.0856, 1.2])
    assert "once for each" in cli.run_expecting_error(
        "infer", PYRING_SAMPLES, other, "--redshift=0.1"
    )


def test_duplicate_event_raises(cli, tmp_path):
    assert "same event" in cli.run_expecting_error(
        "infer", "one_mode", PYRING_SAMPLES, "--redshift=0.0856"
    )
    # Without the config.ini beside it, the file has no GPS time.
    without_config = shutil.copy(PYRING_SAMPLES, tmp_path / "a.dat")
    rs.load(without_config, redshift=0.1).save(tmp_path / "a.h5")
    shutil.copy(tmp_path / "a.h5", tmp_path / "b.h5")
    assert "same event" in cli.run_expecting_error("infer", tmp_path / "a.h5", tmp_path / "b.h5")
    assert "same event" in cli.run_expecting_error(
        "infer", tmp_path / "a.h5", without_config, "--redshift=0.3"
    )


def test_events_with_equal_labels_are_each_reported():
    events = [
        replace(make_spectrum_with_snr(0, 300, mass_error=0.05, index=k)[0], label="a")
        for k in range(3)
    ]
    expected = ["a (input 1)", "a (input 2)", "a (input 3)"]
    assert list(rs.deviation(events).left_out) == expected
    assert list(rs.infer(events, "cubic", prior="inspiral").left_out) == expected
