"""The command line's outputs and errors."""

import json

import numpy as np
import pytest
from support import simulated_strain
from support.scan_command import CLEAN_STRAIN
from support.simulated_strain import write_analysis, write_gwosc

import ringspec as rs
from ringspec import kerr
from ringspec.config import load_analysis
from ringspec.testing.raw_event import START


def overwrite_samples(start, stop, value):
    samples = CLEAN_STRAIN.copy()
    samples[round(start * 4096) : round(stop * 4096)] = value
    return samples


def test_deviation_writes_json_tables_and_plot(cli, tmp_path):
    files = [tmp_path / name for name in ("d.csv", "d.tex", "d.png")]
    options = "--table", files[0], "--table", files[1], "--plot", files[2], "--json"
    actual = json.loads(cli.run("deviation", "gw250114", "gw150914", *options))
    assert actual["delta_f"] == pytest.approx(rs.deviation(["gw250114", "gw150914"]).delta_f)
    assert len(actual["events"]) == 2 and len(actual["hierarchical"]["spread_delta_f"]) == 3
    assert f"{actual['delta_f'][1]:.3f}" in files[1].read_text()
    assert "GW150914" in files[0].read_text() and files[2].read_bytes().startswith(b"\x89PNG")
    assert "same event" in cli.run_expecting_error("deviation", "gw250114", "catalogue")


def test_output_never_replaces_input(cli, tmp_path):
    theory = tmp_path / "mine.csv"
    text = "spin,re,im,power,coupling_max\n0,-0.05,0.01,2,1\n0.8,-0.09,0.02,2,1\n"
    theory.write_text(text)
    (tmp_path / "link.csv").symlink_to(theory)
    for output in (theory, tmp_path / "link.csv"):
        message = cli.run_expecting_error(
            "infer", "gw250114", "--theory", theory, "--table", output
        )
        assert "is also an input" in message
    assert "is also an input" in cli.run_expecting_error("deviation", theory, "--table", theory)
    assert theory.read_text() == text
    assert "name it s.h5" in cli.run_expecting_error(
        "scan", "gw250114", "--out", tmp_path / "s.csv"
    )


def test_sample_rate_follows_mass_and_set_overrides_invalid_key(cli, tmp_path):
    write_gwosc(
        tmp_path / "h.hdf5",
        simulated_strain.simulate_strain("H1", rate=16384, mass=9, amplitude=2e-19),
        "H1",
        16384,
    )
    analysis_path = write_analysis(tmp_path, {"H1": "h.hdf5"}, mass=9)
    assert rs.prepare(load_analysis(analysis_path)).settings.conditioning.rate == 16384
    analysis_path.write_text(analysis_path.read_text() + "[conditioning]\nrate = 3000")
    row = json.loads(
        cli.run(
            "scan",
            analysis_path,
            "--out",
            tmp_path / "o.h5",
            "--json",
            "--set=conditioning.rate=8192",
        )
    )[0]
    assert row["f_hz"][1] == pytest.approx(kerr.compute_frequencies(9, 0.7)[0], rel=0.02)


@pytest.mark.parametrize(
    ("start", "stop", "value"), [(5, 6, np.nan), (0, 0.3, np.nan), (24, 26, 0), (7, 7.002, 1e-17)]
)
def test_off_source_gaps_and_glitches_do_not_change_fit(run_scan, start, stop, value):
    clean, actual = run_scan()[0], run_scan(overwrite_samples(start, stop, value))[0]
    assert actual["f_hz"] == pytest.approx(clean["f_hz"], abs=0.15 * np.ptp(clean["f_hz"]))
    assert actual["snr"] == pytest.approx(clean["snr"], rel=0.05)


@pytest.mark.parametrize(
    ("samples", "change", "expected_message"),
    [
        (
            overwrite_samples(16.3, 16.31, np.nan),
            "name=x",
            "from GPS 1400000016.300 to 1400000016.310",
        ),
        (overwrite_samples(16, 17, 0), "name=x", "from GPS 1400000016.000 to 1400000017.000"),
        (0 * CLEAN_STRAIN, "name=x", "zeros"),
        (CLEAN_STRAIN, f"peak_gps={START + 40}", "outside the file"),
        (CLEAN_STRAIN, f"peak_gps={START - 40}", "outside the file"),
        (CLEAN_STRAIN, f"gps={START}", "gps and peak_gps"),
        (CLEAN_STRAIN, f"peak_gps={START + 31.5}", "end of the file"),
        (CLEAN_STRAIN, "conditioning.noise_span=8", "too little data for the noise"),
        (CLEAN_STRAIN, "conditioning.rate=8192", "not a multiple"),
        (CLEAN_STRAIN, "ra=133.7", "radians"),
        (CLEAN_STRAIN, "dec=-10.9", "radians"),
        (CLEAN_STRAIN, "ranges.tau_ms=[0.0005, 0.02]", "not seconds"),
        (CLEAN_STRAIN, "remnant.redshfit=0.1", "did you mean 'redshift'"),
        (CLEAN_STRAIN, "remnant.mass_detector=8", "edge of the band"),
        (CLEAN_STRAIN, "ranges.tau_ms=[0.5, 9000]", "past the limit"),
        (CLEAN_STRAIN, "conditioning.duration=40", "past the limit"),
        (
            CLEAN_STRAIN,
            "modes={220={f_hz=[1,2],tau_ms=[1,2]},221={f_hz=[1,2],tau_ms=[1,2]}}",
            "same ranges",
        ),
        (CLEAN_STRAIN, "start_times=[0.003, 0.004]", "t_M, not seconds"),
        (CLEAN_STRAIN, "adopted_times=[11]", "not among the start_times"),
        (CLEAN_STRAIN, "ranges.f_hz=[100, 250]", "piles up"),
        (CLEAN_STRAIN, "ranges.log10_amplitude=[-23, -21]", "top of log10_amplitude"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_input_prints_one_line_error(run_scan, samples, change, expected_message):
    assert expected_message in run_scan(samples, fails=True, options=["--set", change])


def test_non_measurement_is_used_only_on_request(run_scan, cli, tmp_path):
    rows = run_scan(options=["--set", "start_times=[10, 300]"])
    assert [row["f_hz"] is None for row in rows] == [False, True]
    assert json.loads(cli.run("infer", tmp_path / "a b=c.h5", "--json"))["start_times"] == [10]
    result = json.loads(cli.run("infer", tmp_path / "a b=c.h5", "--times", 300, "--json"))
    assert "no signal" in result["note"]
    assert result["constraint"].startswith("restates")


@pytest.mark.parametrize(
    ("masses", "expected_message"), [([10, 20], "no overlap"), ([20, 61], "piles up")]
)
def test_remnant_prior_inconsistent_with_spectrum_fails(
    run_scan, cli, tmp_path, masses, expected_message
):
    run_scan(end=f"rd_uniform = {{ mass_source = {masses}, spin = [0.01, 0.99] }}")
    assert expected_message in cli.run_expecting_error("infer", tmp_path / "a b=c.h5")


def test_scan_without_measurement_keeps_existing_file(run_scan, tmp_path):
    run_scan()
    before = (tmp_path / "a b=c.h5").read_bytes()
    assert "was not written" in run_scan(fails=True, options=["--set", f"peak_gps={START + 22}"])
    assert (tmp_path / "a b=c.h5").read_bytes() == before


def test_scan_overwrites_only_spectrum_files(run_scan, tmp_path):
    assert "will not be replaced" in run_scan(
        fails=True, options=["--out", tmp_path / "H1 data=1.hdf5"]
    )
