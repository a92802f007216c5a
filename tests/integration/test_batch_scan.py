"""`ringspec scan` on many analyses: on this machine's cores, and on a Dask cluster."""

import json

import numpy as np
import pytest
from support.simulated_strain import simulate_strain, write_analysis, write_gwosc

import ringspec as rs
from ringspec.cli import main

MASSES = {"light": 60.0, "heavy": 80.0}


@pytest.fixture
def analyses(tmp_path):
    paths = []
    for name, mass in MASSES.items():
        write_gwosc(tmp_path / f"{name}.hdf5", simulate_strain("H1", mass=mass), "H1")
        paths.append(write_analysis(tmp_path, {"H1": f"{name}.hdf5"}, mass, name=f"{name}.toml"))
    return paths


def list_statuses(outcomes):
    return [outcome.status for outcome in outcomes]


def assert_matches_single_scan(analyses, outcomes):
    for path, outcome in zip(analyses, outcomes, strict=True):
        expected = rs.scan(path).fits[0].f_hz.quantile()
        assert rs.load(outcome.path).fits[0].f_hz.quantile() == pytest.approx(expected, rel=1e-6)


def test_second_run_refits_only_changed_inputs(analyses, tmp_path):
    output_directory = tmp_path / "spectra"
    outcomes = rs.scan_many(analyses, output_directory)
    assert list_statuses(outcomes) == ["fitted", "fitted"]
    assert_matches_single_scan(analyses, outcomes)
    assert list_statuses(rs.scan_many(analyses, output_directory)) == ["unchanged", "unchanged"]

    write_gwosc(tmp_path / "heavy.hdf5", simulate_strain("H1", seed=1, mass=80.0), "H1")
    assert list_statuses(rs.scan_many(analyses, output_directory)) == ["unchanged", "fitted"]
    for keys in ({"remnant": {"redshift": 0.2}}, {"start_times": [11]}, {"sinusoids": 1}):
        assert list_statuses(rs.scan_many(analyses, output_directory, **keys)) == ["fitted"] * 2


def test_failed_event_is_named_and_others_are_saved(analyses, tmp_path, capfd):
    write_gwosc(tmp_path / "light.hdf5", np.zeros(32 * 4096), "H1")
    arguments = [*analyses, "missing.toml", "--out", tmp_path / "spectra", "--json"]
    status = main(["scan", *map(str, arguments)])
    captured = capfd.readouterr()
    assert status == 1
    assert [row["status"] for row in json.loads(captured.out)] == ["failed", "fitted", "failed"]
    assert "light.toml: " in captured.err
    assert "missing.toml: " in captured.err
    assert [path.name for path in (tmp_path / "spectra").iterdir()] == ["heavy.h5"]


def test_colliding_output_names_are_refused(analyses, tmp_path):
    with pytest.raises(rs.InputError, match=r"saved as light\.h5"):
        rs.scan_many([analyses[0], analyses[0]], tmp_path / "spectra")
    with pytest.raises(rs.InputError, match="output directory"):
        rs.scan_many(analyses, tmp_path / "one.h5")


def test_dask_cluster_gives_same_spectra(analyses, tmp_path):
    from distributed import Client, LocalCluster

    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", scheduler_port=0, **options) as cluster:
        outcomes = rs.scan_many(analyses, tmp_path / "spectra", scheduler=cluster.scheduler_address)
        with Client(cluster) as client:
            executed_count = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(executed_count.values()) >= len(analyses)
    assert_matches_single_scan(analyses, outcomes)
