"""Downloads from a loopback GWOSC server."""

import hashlib
import json

import numpy as np
import pytest
from gwpy.timeseries import TimeSeries
from support.gwosc_server import SAMPLES, simulate_merger_strain
from support.simulated_strain import write_analysis

import ringspec as rs
from ringspec.config import load_analysis
from ringspec.strain.download import download_inputs
from ringspec.strain.loading import read_raw_strain
from ringspec.testing.raw_event import START


def write_download_analysis(
    directory,
    gwosc_server,
    file="data/s.hdf5",
    event="GW250114_082203-v1",
    extra_keys="",
    digest=None,
):
    digest = digest or hashlib.sha256(SAMPLES).hexdigest()
    suffix_text = f'samples = "data/pe.csv"\n[download]\nevent = "{event}"\n{extra_keys}\n'
    suffix_text += f'samples_url = "{gwosc_server.url}/pe"\nsamples_sha256 = "{digest}"'
    return write_analysis(directory, {"H1": file}, end=suffix_text)


@pytest.mark.parametrize("suffix", ["hdf5", "gwf", "txt.gz"])
def test_span_across_two_files_is_joined_and_cached(tmp_path, gwosc_server, suffix):
    span = f"span_gps = [{START + 4}, {START + 32}]"
    analysis = load_analysis(
        write_download_analysis(tmp_path, gwosc_server, f"data/s.{suffix}", extra_keys=span)
    )
    paths, request_count = list(download_inputs(analysis)), len(gwosc_server.requested_paths)
    assert (
        list(download_inputs(analysis)) == paths
        and len(gwosc_server.requested_paths) == request_count
    )
    official = analysis.with_changes({"channels.H1": "H1:GWOSC-4KHZ_R1_STRAIN"})
    assert np.array_equal(
        read_raw_strain(official)["H1"].samples, simulate_merger_strain()[4 * 4096 :]
    )
    assert paths[1].read_bytes() == SAMPLES
    sources = json.loads(paths[0].with_name(f"s.{suffix}.source.json").read_text())
    assert ["O4b3Disc" in x["url"] for x in sources] == [True, True]
    if suffix == "gwf":
        assert len(TimeSeries.read(str(paths[0]), "H1:GWOSC-4KHZ_R1_STRAIN")) == 28 * 4096


@pytest.mark.parametrize(
    ("event", "expected_status"),
    [
        ("GW250114-v1", "GW250114_082203-v1 (O4_Discovery_Papers); GWOSC lists no MD5 to check"),
        ("GW250114", "GW250114_082203-v2 (GWTC-5.0); its MD5 matches"),
    ],
)
def test_download_reports_version_and_checksum_status(
    tmp_path, gwosc_server, capsys, event, expected_status
):
    list(
        download_inputs(load_analysis(write_download_analysis(tmp_path, gwosc_server, event=event)))
    )
    assert capsys.readouterr().err == f"H1 strain from {expected_status}\n"
    for source in json.loads((tmp_path / "data" / "s.hdf5.source.json").read_text()):
        assert source["event"] == expected_status.split()[0]
        assert bool(source["md5"]) == expected_status.endswith("matches")


def test_file_name_of_another_release_raises(cli, tmp_path, gwosc_server):
    file = f"data/H-H1_LOSC_4_V2-{START}-32.hdf5"
    message = cli.run_expecting_error(
        "fetch", write_download_analysis(tmp_path, gwosc_server, file, "GW150914")
    )
    assert "LOSC_4_V2, but GW150914-v3 (GWTC-1-confident) has GWOSC_4KHZ_R1" in message
    assert not list((tmp_path / "data").iterdir())
    cli.run("fetch", write_download_analysis(tmp_path, gwosc_server, file, "GW150914-v2"))
    assert (tmp_path / file).is_file()


def test_gw250114_analyses_pin_discovery_release():
    for name in ("gw250114", "gw250114-full", "gw250114-hl", "gw250114-h1"):
        assert load_analysis(name).download.event == "GW250114_082203-v1"


@pytest.mark.parametrize(
    ("extra_keys", "expected_suffix"),
    [("", "-32.hdf5"), (f"span_gps = [{START - 9}, {START + 30}]", "-128.hdf5")],
)
def test_shortest_covering_file_is_selected(tmp_path, gwosc_server, extra_keys, expected_suffix):
    list(
        download_inputs(
            load_analysis(
                write_download_analysis(
                    tmp_path, gwosc_server, event="GW150914", extra_keys=extra_keys
                )
            )
        )
    )
    assert [
        path[-len(expected_suffix) :]
        for path in gwosc_server.requested_paths
        if path.endswith("hdf5")
    ] == [expected_suffix]


@pytest.mark.parametrize(
    ("event", "fault", "expected_message"),
    [
        ("GW250114_082203", "damaged", "MD5"),
        ("GW250114_082203", "busy", "busy"),
        ("GW150914", "truncated", "cannot get"),
        ("GW150914", "truncated without length", "truncated"),
        ("GW250114_082203", "MD5 list unavailable", "503"),
        ("GW999999", None, "no such event"),
    ],
)
def test_failed_download_reports_error_and_leaves_no_file(
    cli, tmp_path, gwosc_server, event, fault, expected_message
):
    gwosc_server.fault = fault
    assert expected_message in cli.run_expecting_error(
        "fetch", write_download_analysis(tmp_path, gwosc_server, event=event)
    )
    assert not list(tmp_path.glob("data/*"))


def test_span_past_last_file_raises(cli, tmp_path, gwosc_server):
    analysis_path = write_download_analysis(
        tmp_path, gwosc_server, extra_keys=f"span_gps = [{START}, {START + 200}]"
    )
    assert "do not cover" in cli.run_expecting_error("fetch", analysis_path)


def test_samples_with_wrong_hash_are_not_saved(tmp_path, gwosc_server):
    with pytest.raises(rs.InputError, match="hash"):
        list(
            download_inputs(
                load_analysis(write_download_analysis(tmp_path, gwosc_server, digest="0" * 64))
            )
        )
    assert not (tmp_path / "data" / "pe.csv").exists()
