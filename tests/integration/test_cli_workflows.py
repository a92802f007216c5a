"""Sequences of commands, from strain to a result."""

import json

import numpy as np
import pytest
from support import simulated_strain

import ringspec as rs
from ringspec.testing.raw_event import PEAK, RawEvent


def test_faint_event_is_saved_and_can_be_combined(cli, tmp_path):
    raw_event = RawEvent({"H1": "O4"}, np.random.default_rng(0)).add_merger(rs.merger(20), 11)
    simulated_strain.write_gwosc(tmp_path / "h.hdf5", raw_event.samples["H1"], "H1")
    (tmp_path / "e.toml").write_text(
        f'name = "Faint"\ngps = {PEAK}\n[strain]\nH1 = "h.hdf5"\n[remnant]\nredshift = 0.1'
    )
    rows = json.loads(cli.run("scan", tmp_path / "e.toml", "--out", tmp_path / "e.h5", "--json"))
    assert all(row["f_hz"] is None for row in rows)
    result = rs.infer([tmp_path / "e.h5", "gw250114"])
    assert "too faint" in result.events[0]["note"]
    assert result.bayes_factor == pytest.approx(rs.infer("gw250114").bayes_factor, abs=0.03)


@pytest.mark.parametrize("name", ["GW150914", "GW250114"])
def test_report_from_event_name(cli, tmp_path, gwosc_server, monkeypatch, name):
    monkeypatch.setenv("RINGSPEC_DATA", str(tmp_path / "strain"))
    cli.run("report", name, "--out", tmp_path / "out")
    spectrum = rs.load(tmp_path / "out" / "spectrum.h5")
    assert spectrum.peak_gps == pytest.approx(PEAK, abs=1e-3)
    assert (spectrum.remnant.redshift, spectrum.remnant.redshift_error) == pytest.approx(
        (0.09, 0.01), abs=1e-4
    )
    assert spectrum.provenance["sources"]["H1.hdf5"][0]["url"].startswith(gwosc_server.url)
    assert spectrum.provenance["checks"]["flags"] == "GWOSC's flags pass in H1"


def test_scan_then_infer(run_scan, cli, tmp_path):
    rows = run_scan(options=["--plot", tmp_path / "scan.png"])
    assert [row["t0"] for row in rows] == [10, 12]
    assert {"f_hz", "tau_ms", "log_bayes", "snr"} <= rows[0].keys()
    result = json.loads(
        cli.run("infer", tmp_path / "a b=c.h5", "--json", "--plot", tmp_path / "p.pdf")
    )
    assert {"map", "ci90", "upper90", "bayes_factor", "kl"} <= result.keys()
    assert result["mass_source"][0] < 68 / 1.1 < result["mass_source"][2]
    assert result["constraint"].startswith("restates")
    assert result["ell_gb_km"] is None
    assert result["start_times"] == [10, 12]
    assert (tmp_path / "scan.png").stat().st_size * (tmp_path / "p.pdf").stat().st_size > 0
    assert "needs IMR" in cli.run_expecting_error(
        "infer", tmp_path / "a b=c.h5", "--prior", "imr-posterior"
    )
    assert "√α_GB" in cli.run("infer", tmp_path / "a b=c.h5", "one_mode")
    assert "same event" in cli.run_expecting_error("infer", "overtone", "one_mode")
