"""Downloading from GWOSC: an analysis's strain and IMR samples, and an event's catalogue entry."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from http import HTTPStatus
from itertools import pairwise
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pooch
import requests

from ringspec.config import Analysis, Download, find_published_remnant
from ringspec.errors import InputError
from ringspec.io.files import create_hdf5, hash_file, write_atomically, write_json
from ringspec.spectra.imr import SIGMAS_IN_90
from ringspec.strain.gwosc_catalogue import EventVersion, select_version, translate_http_errors
from ringspec.strain.readers import GWOSC_STRAIN, MASKS
from ringspec.units import Array, Interval

DETECTORS = ("H1", "L1", "V1", "K1")
MIN_HALF_WIDTH_S = 12  # on each side of the event; GWOSC's short files have about 16
SHORT_FILE_S = 32  # the length of those files, and of what is kept where there are none
TIMEOUT_S = 60  # for a list of MD5 sums, which has a line for each of a run's files
NOT_PUBLISHED = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)
RUN_FILE = re.compile(r"(?P<archive>.*/archive)/data/(?P<dataset>[^/]+)/(?P<path>.*)")
# GWOSC's file names state their release, such as LOSC_4_V1 or GWOSC_O4a_4KHZ_R1.
RELEASE = re.compile(r"[A-Z]-[A-Z]\d_((?:LOSC|GWOSC)_\w+)-\d+-\d+\.")


@dataclass(frozen=True)
class _StrainSegment:
    """Whole GPS seconds of strain and of its masks, each by its path in GWOSC's HDF5."""

    start: int
    end: int
    series: dict[str, Array]


def download_inputs(analysis: Analysis) -> Iterator[Path]:
    """Get what is missing, and yield each file. None takes its name until it is whole.

    A line on standard error says which version of the event each new strain file is from.
    """
    for detector, name in analysis.detectors.items():
        path = analysis.resolve_path(name)
        if not path.is_file():
            _fetch_strain(analysis, detector, path)
        yield path
    if analysis.remnant.samples:
        path = analysis.resolve_path(analysis.remnant.samples)
        if not path.is_file():
            _fetch_samples(analysis.download, path)
        yield path


def build_analysis_text(name: str) -> str:
    """Return the text of an analysis, from the event's time, detectors and redshift at GWOSC.

    `name` is any that `select_version` takes. The analysis is pinned to the version chosen.
    An event that the project ships gets its published remnant too.
    """
    version = select_version(name)
    with translate_http_errors(f"{name}'s catalogue entry"):
        details = version.fetch_details()
        gps = float(details["gps"])
        lines = [f'name = "{version.event}"', f"gps = {gps}", "", "[strain]"]
        for detector in details["detectors"]:
            if detector in DETECTORS:
                lines.append(f'{detector} = "$RINGSPEC_DATA/{version.name}/{detector}.hdf5"')

        remnant = find_published_remnant(gps) or _fetch_redshift_keys(version)
        if remnant:
            lines += ["", "[remnant]", *(f"{key} = {value}" for key, value in remnant.items())]

        lines += ["", "[download]", f'event = "{version.name}"  # in {version.catalogue}']
        if not any(file["duration"] <= SHORT_FILE_S for file in version.list_event_files()):
            first = int(gps) - SHORT_FILE_S // 2
            lines.append(f"span_gps = [{first}, {first + SHORT_FILE_S}]")
    return "\n".join(lines) + "\n"


def _fetch_redshift_keys(version: EventVersion) -> dict[str, float]:
    """Return the [remnant] keys for GWOSC's redshift, whose errors span a 90% interval."""
    redshift = version.fetch_redshift()
    if not redshift:
        return {}
    width = abs(redshift["lower_error"] or 0) + abs(redshift["upper_error"] or 0)
    return {"redshift": float(redshift["best"]), "redshift_error": round(width / SIGMAS_IN_90, 4)}


def _fetch_samples(source: Download | None, path: Path) -> None:
    """Download the IMR samples, which must have the hash that the analysis gives."""
    if not (source and source.samples_url and source.samples_sha256):
        raise InputError(f"{path} is missing: it needs samples_url and samples_sha256")
    with translate_http_errors(source.samples_url), write_atomically(path) as temporary_path:
        _retrieve_file(source.samples_url, f"sha256:{source.samples_sha256}", temporary_path)


def _fetch_strain(analysis: Analysis, detector: str, path: Path) -> None:
    """Download one detector's strain, and record beside it where it came from."""
    source = analysis.download
    if source is None:
        raise InputError(f"{path} is missing, and there is no [download] section to get it")
    first, last = source.span_gps or (
        analysis.time - MIN_HALF_WIDTH_S,
        analysis.time + MIN_HALF_WIDTH_S,
    )
    version = select_version(source.event)
    with (
        translate_http_errors(f"{version.name}'s {detector} strain"),
        write_atomically(path) as temporary_path,
    ):
        urls = version.fetch_urls(detector, source.rate, first, last)
        for url in urls:
            _require_named_release(path, url, version)
        download_paths = [
            temporary_path.with_name(f"{index}-{path.name}.hdf5") for index in range(len(urls))
        ]
        records = [
            _download_and_verify(url, download_path)
            for url, download_path in zip(urls, download_paths)
        ]
        segment = _concatenate_segments(
            [_read_segment(download_path, source) for download_path in download_paths],
            (first, last),
        )
        if ".txt" in path.suffixes:
            _write_text(temporary_path, segment, detector, source.rate)
        elif path.suffix == ".gwf":
            _write_frame(temporary_path, segment, detector, source.rate)
        elif len(download_paths) == 1 and not source.span_gps:
            download_paths[0].replace(temporary_path)
        else:
            _write_hdf5(temporary_path, segment, detector, source.rate)

    origin = {"event": version.name, "catalogue": version.catalogue}
    write_json(path.with_name(f"{path.name}.source.json"), [origin | x for x in records])
    checked = all(record["md5"] for record in records)
    outcome = "its MD5 matches" if checked else "GWOSC lists no MD5 to check"
    print(f"{detector} strain from {version}; {outcome}", file=sys.stderr)


def _require_named_release(path: Path, url: str, version: EventVersion) -> None:
    """Reject to save one release of the strain under GWOSC's name for another."""
    named = RELEASE.match(path.name)
    offered = RELEASE.match(Path(url).name)
    if named and offered and named[1] != offered[1]:
        raise InputError(
            f"{path.name} is named for the release {named[1]}, but {version} has {offered[1]}: "
            f"give download.event the right version, as in {version.event}-v1, or rename the file"
        )


def _download_and_verify(url: str, target: Path) -> dict[str, Any]:
    """Download a file, check it against any MD5 that GWOSC lists, and return a record of it."""
    md5 = _fetch_md5(url)
    _retrieve_file(url, f"md5:{md5}" if md5 else None, target)
    return {"url": url, "md5": md5, "sha256": hash_file(target)}


def _fetch_md5(url: str) -> str | None:
    """Return the file's MD5, or None. Only a run's files have one, and not in every release."""
    url_match = RUN_FILE.fullmatch(url)
    if not url_match:
        return None
    list_url = f"{url_match['archive']}/md5/{url_match['dataset']}/strain-hdf.txt"
    response = requests.get(list_url, timeout=TIMEOUT_S)
    if response.status_code in NOT_PUBLISHED:
        return None
    response.raise_for_status()
    line = rf"^([0-9a-f]{{32}})\s.*{re.escape(url_match['path'])}\s*$"
    listed = re.search(line, response.text, re.MULTILINE)
    return listed[1] if listed else None


def _retrieve_file(url: str, digest: str | None, target: Path) -> None:
    pooch.get_logger().setLevel("WARNING")
    pooch.retrieve(url, digest, target.name, target.parent, progressbar=True)


def _read_segment(path: Path, source: Download) -> _StrainSegment:
    """Return the part of a downloaded file that lies in `span_gps`; with none, all of it."""
    with h5py.File(path) as file:
        file_start = int(file[GWOSC_STRAIN].attrs["Xstart"])
        start = file_start
        end = file_start + len(file[GWOSC_STRAIN]) // source.rate
        if source.span_gps:
            start = max(start, int(np.floor(source.span_gps[0])))
            end = min(end, int(np.ceil(source.span_gps[1])))

        rates = {mask.hdf5_path: 1 for mask in MASKS if mask.hdf5_path in file}
        rates[GWOSC_STRAIN] = source.rate
        series = {}
        for name, rate in rates.items():
            series[name] = file[name][(start - file_start) * rate : (end - file_start) * rate]
    return _StrainSegment(start, end, series)


def _concatenate_segments(
    segments: list[_StrainSegment], required_span: Interval
) -> _StrainSegment:
    """Return the segments as one. They must follow each other, and cover the needed span."""
    first, last = required_span
    covers = bool(segments) and segments[0].start <= first and last <= segments[-1].end
    contiguous = all(earlier.end == later.start for earlier, later in pairwise(segments))
    if not (covers and contiguous):
        raise InputError(f"GWOSC's files do not cover GPS {first:.0f} to {last:.0f}")
    series = {}
    for name in segments[0].series:
        series[name] = np.concatenate([segment.series[name] for segment in segments])
    return _StrainSegment(segments[0].start, segments[-1].end, series)


def _format_channel_name(detector: str, rate: int) -> str:
    """Return GWOSC's name for a strain channel, in which 4096 Hz is 4 kHz."""
    return f"{detector}:GWOSC-{rate // 1024}KHZ_R1_STRAIN"


def _write_text(path: Path, segment: _StrainSegment, detector: str, rate: int) -> None:
    header = [
        _format_channel_name(detector, rate),
        f"This file has {rate} samples per second",
        f"starting GPS {segment.start} duration {segment.end - segment.start}",
    ]
    np.savetxt(path, segment.series[GWOSC_STRAIN], "%.16e", header="\n".join(header))


def _write_frame(path: Path, segment: _StrainSegment, detector: str, rate: int) -> None:
    from gwpy.timeseries import TimeSeries  # gwpy takes a second to import

    channel = _format_channel_name(detector, rate)
    samples = segment.series[GWOSC_STRAIN]
    series = TimeSeries(samples, t0=segment.start, sample_rate=rate, name=channel, channel=channel)
    series.write(str(path))


def _write_hdf5(path: Path, segment: _StrainSegment, detector: str, rate: int) -> None:
    with create_hdf5(path) as file:
        file.update(segment.series)
        file["meta/Detector"] = detector
        file[GWOSC_STRAIN].attrs.update(Xstart=segment.start, Xspacing=1 / rate, Yunits="")
