"""Strain file formats and gwpy TimeSeries."""

import json

import h5py
import numpy as np
import pytest
from gwpy.timeseries import TimeSeries
from support import simulated_strain
from support.scan_command import CLEAN_STRAIN
from support.simulated_strain import write_analysis, write_gwosc

import ringspec as rs
from ringspec import kerr
from ringspec.config import load_analysis
from ringspec.strain.loading import read_raw_strain
from ringspec.strain.readers import from_series
from ringspec.testing.raw_event import PEAK, START


def write_text(path, samples):
    header = (
        f"strain for H1\nThis file has 4096 samples per second\nstarting GPS {START} duration 32"
    )
    np.savetxt(path, samples, header=header)


def write_pycbc(path, samples):
    with h5py.File(path, "w") as file:
        file.create_dataset("H1/data", data=samples).attrs.update(
            start_time=START, delta_t=1 / 4096
        )


WRITERS = {
    "s.txt": write_text,
    "s.txt.gz": write_text,
    "s.gwf": lambda path, x: TimeSeries(
        x, t0=START, sample_rate=4096, name="H1:STRAIN", channel="H1:STRAIN"
    ).write(str(path)),
    "s.h5": lambda path, x: TimeSeries(x, t0=START, sample_rate=4096, name="H1:STRAIN").write(path),
    "pycbc.hdf": write_pycbc,
    "s.hdf5": lambda path, x: write_gwosc(path, x, "H1"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_format_round_trips_and_rejects_wrong_or_truncated_file(cli, tmp_path, name):
    path, output_path = tmp_path / name, ["--out", tmp_path / "o.h5"]
    WRITERS[name](path, CLEAN_STRAIN)
    analysis_path = write_analysis(tmp_path, {"H1": name})
    strain = read_raw_strain(load_analysis(analysis_path))["H1"]
    assert (strain.start, strain.rate) == (START - PEAK, 4096)
    assert np.array_equal(strain.samples, CLEAN_STRAIN)
    assert "holds H1 strain" in cli.run_expecting_error(
        "scan", write_analysis(tmp_path, {"L1": name}, name="l.toml"), *output_path
    )
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "truncated" in cli.run_expecting_error("scan", analysis_path, *output_path)


@pytest.mark.parametrize("name", WRITERS)
def test_only_noise_span_is_read(tmp_path, name):
    WRITERS[name](tmp_path / name, CLEAN_STRAIN)
    analysis = load_analysis(
        write_analysis(tmp_path, {"H1": name}), {"conditioning.noise_span": 10}
    )
    strain = read_raw_strain(analysis)["H1"]
    assert strain.start == START + 11 - PEAK
    assert np.array_equal(strain.samples, CLEAN_STRAIN[11 * 4096 : 22 * 4096])


def test_long_file_is_read_partially(tmp_path):
    with h5py.File(tmp_path / "long.hdf5", "w") as file:  # 8 GB of samples, none of them stored
        data = file.create_dataset("strain/Strain", (10**9,), float, chunks=(4096,))
        data.attrs.update(Xstart=START - 1000, Xspacing=1 / 4096)
    strain = read_raw_strain(load_analysis(write_analysis(tmp_path, {"H1": "long.hdf5"})))["H1"]
    assert len(strain.samples) == 513 * 4096


@pytest.mark.parametrize("name", ["s.gwf", "s.h5"])
def test_unknown_channel_lists_available_channels(cli, tmp_path, name):
    WRITERS[name](tmp_path / name, CLEAN_STRAIN)
    analysis_path = write_analysis(tmp_path, {"H1": name}, end='[channels]\nH1 = "H1:NONE"')
    assert "no channel 'H1:NONE'; it has H1:STRAIN" in cli.run_expecting_error(
        "scan", analysis_path, "--out", tmp_path / "o.h5"
    )


def test_detector_in_file_name_is_checked(cli, tmp_path):
    TimeSeries(CLEAN_STRAIN, t0=START, sample_rate=4096, name="Strain").write(
        tmp_path / "L-L1_x.h5"
    )
    analysis_path = write_analysis(tmp_path, {"H1": "L-L1_x.h5"})
    assert "holds L1 strain" in cli.run_expecting_error(
        "scan", analysis_path, "--out", tmp_path / "o.h5"
    )


def test_detectors_may_differ_in_rate_and_start(cli, tmp_path):
    write_gwosc(tmp_path / "h.hdf5", CLEAN_STRAIN, "H1")
    write_gwosc(
        tmp_path / "l.hdf5",
        simulated_strain.simulate_strain("L1", rate=16384, start=START - 5),
        "L1",
        16384,
        START - 5,
    )
    analysis_path = write_analysis(tmp_path, {"h1": "h.hdf5", "L1": "l.hdf5"})
    row = json.loads(cli.run("scan", analysis_path, "--out", tmp_path / "o.h5", "--json"))[0]
    assert row["f_hz"][1] == pytest.approx(
        kerr.compute_frequencies(68, 0.7)[0], abs=np.ptp(row["f_hz"])
    )


@pytest.mark.parametrize("rate", [4096, 16384])
def test_times_rounded_to_microseconds_give_exact_rate(rate):
    start = START + 3 / rate
    samples = np.arange(32.0 * rate)
    rounded = TimeSeries(samples, times=np.round(start + samples / rate, 6))
    actual = from_series(rounded, PEAK, 4)
    exact = from_series(TimeSeries(samples, t0=start, sample_rate=rate), PEAK, 4)
    assert actual.rate == rate
    assert actual.start == pytest.approx(exact.start, abs=np.spacing(PEAK))
    assert np.array_equal(actual.samples, exact.samples)


def test_missing_sample_raises():
    times = np.delete(START + np.arange(32 * 4096) / 4096, 50_000)
    with pytest.raises(rs.InputError, match="H1: its times are not evenly spaced"):
        rs.prepare({"H1": TimeSeries(np.ones(len(times)), times=times)}, gps=PEAK)


def make_series_with_rounded_times(max_error, rate):
    """Return a TimeSeries whose times are rounded by up to `max_error` samples."""
    step = 2 * max_error / rate
    samples = np.arange(32.0 * rate)
    return TimeSeries(samples, times=START + step * np.round(samples / rate / step))


@pytest.mark.parametrize("max_error", [0.0203, 0.0491])
def test_times_rounded_by_up_to_5_percent_of_sample_are_accepted(max_error):
    rate = 4096
    rounded = make_series_with_rounded_times(max_error, rate)
    actual = from_series(rounded, PEAK, 4)
    expected = from_series(TimeSeries(rounded.value, t0=START, sample_rate=rate), PEAK, 4)
    assert actual.rate == rate
    assert actual.start == pytest.approx(expected.start, abs=np.spacing(PEAK))
    assert np.array_equal(actual.samples, expected.samples)


def test_times_rounded_by_over_5_percent_of_sample_raise():
    with pytest.raises(rs.InputError, match="not evenly spaced"):
        from_series(make_series_with_rounded_times(0.0611, 4096), PEAK, 4)
