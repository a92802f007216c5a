"""A loopback server whose replies have the form of GWOSC's API v2, with one simulated merger.

As at GWOSC, a bare name means its newest version, a short name is no alias, lists come in pages,
an event from O4 on has only its run's long files, and only some runs have a list of MD5 sums.
The versions of the events of March 2020 are made up.
"""

import hashlib
import json
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import numpy as np

import ringspec as rs
from ringspec.testing.raw_event import PEAK, RATE, START, RawEvent
from support.simulated_strain import write_gwosc

LONG_FILE_START = START - 48  # the long files start here, and are NaN outside the merger's 32 s
SHORT_SPAN = (START, 32)
LONG_SPAN = (LONG_FILE_START, 128)
RUN_SPANS = [(LONG_FILE_START, 70), (LONG_FILE_START + 70, 58)]
SAMPLES = b"mass_source,spin\n"
REDSHIFT = {"name": "redshift", "best": 0.09, "lower_error": -0.02, "upper_error": 0.013}
PAGE_SIZE = 3
RUNS_WITH_MD5 = ("O3a", "O4b")
ALIASES = {"GW190521": ["GW190521_030229"]}
# Each version's catalogue, its run, and the release of its own files if it has any.
EVENTS = {
    "GW250114_082203": [("O4_Discovery_Papers", "O4b3Disc", None), ("GWTC-5.0", "O4b", None)],
    "GW200311_115853": [("GWTC-3-confident", "O3b", "GWOSC_4KHZ_R1")],
    "GW200311_103121": [("GWTC-3-marginal", "O3b", "GWOSC_4KHZ_R1")],
    "GW200302_000001": [("GWTC-3-confident", "O3b", "GWOSC_4KHZ_R1")],
    "GW200302_000002": [("GWTC-3-confident", "O3b", "GWOSC_4KHZ_R1")],
    "GW200301_000001": [("IAS-O3b", "O3b", None)],
    "GW190521_074359": [
        ("GWTC-2", "O3a", "GWOSC_4KHZ_R1"),
        ("GWTC-2.1-confident", "O3a", "GWOSC_4KHZ_R1"),
        ("IAS-O3a", "O3a", "GWOSC_4KHZ_R1"),
    ],
    "GW190521": [
        ("O3_Discovery_Papers", "O3a", "GWOSC_4KHZ_R1"),
        ("O3_Discovery_Papers", "O3a", "GWOSC_4KHZ_R2"),
        ("GWTC-2", "O3a", "GWOSC_4KHZ_R2"),
        ("GWTC-2.1-confident", "O3a", "GWOSC_4KHZ_R1"),
    ],
    "GW150914": [
        ("O1_O2-Preliminary", "O1", "LOSC_4_V1"),
        ("O1_O2-Preliminary", "O1", "LOSC_4_V2"),
        ("GWTC-1-confident", "O1", "GWOSC_4KHZ_R1"),
        ("GWTC-2.1-confident", "O1", None),
    ],
}


@cache
def simulate_merger_strain():
    return (
        RawEvent({"H1": "O4"}, np.random.default_rng(0)).add_merger(rs.merger(), 40).samples["H1"]
    )


def format_run_file_name(run, start, duration):
    return f"9/H-H1_GWOSC_{run}_4KHZ_R1-{start}-{duration}.hdf5"


class Server(HTTPServer):
    """Records each request in `requested_paths`. Set `fault` to simulate a failure."""

    def __init__(self, directory):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.directory = directory
        self.requested_paths = []
        self.fault = None

    def build_body(self, path, query):
        """Return the reply's bytes. A LookupError stands for 404."""
        if path == "/pe":
            return SAMPLES
        if path.endswith(".hdf5"):
            return self.read_strain_file(path)
        if path.startswith("/archive/md5/"):
            return self.build_md5_list(path.split("/")[3].removesuffix("_4KHZ_R1"))
        answer = self.route_api_request(path.removeprefix("/api/v2/").split("/"), query)
        if isinstance(answer, list):
            answer = self.paginate(answer, path, query)
        return json.dumps(answer).encode()

    def read_strain_file(self, name):
        start, duration = map(int, name.removesuffix(".hdf5").split("-")[-2:])
        path = self.directory / f"served-{start}-{duration}"
        if not path.exists():
            padded = np.pad(
                simulate_merger_strain(), (START - LONG_FILE_START) * RATE, constant_values=np.nan
            )
            samples = padded[(start - LONG_FILE_START) * RATE :][: duration * RATE]
            write_gwosc(path, samples, "H1", start=start)
        return path.read_bytes()

    def build_md5_list(self, run):
        if run not in RUNS_WITH_MD5:
            raise LookupError
        names = [format_run_file_name(run, *span) for span in RUN_SPANS]
        lines = [
            f"{hashlib.md5(self.read_strain_file(name)).hexdigest()}  H1/{name}\n" for name in names
        ]
        return "".join(lines).encode()

    def paginate(self, rows, path, query):
        number = int(query.get("page", 1))
        pages = max(1, int(np.ceil(len(rows) / PAGE_SIZE)))
        next_url = f"{self.url}{path}?{urlencode(query | {'page': number + 1})}"
        return {
            "next": next_url if number < pages else None,
            "results_count": len(rows),
            "num_pages": pages,
            "page_number": number,
            "results": rows[(number - 1) * PAGE_SIZE :][:PAGE_SIZE],
        }

    def route_api_request(self, parts, query):
        match parts:
            case ["events"]:
                return [self.describe_event(name) for name in EVENTS]
            case ["events", name]:
                return self.describe_event(name)
            case ["event-versions", name, *rest]:
                return self.describe_version(name, rest, query)
            case ["runs", run, "strain-files"] if query["detector"] == "H1":
                directory = f"{self.url}/archive/data/{run}_4KHZ_R1"
                return [
                    {
                        "gps_start": start,
                        "hdf5_url": f"{directory}/{format_run_file_name(run, start, duration)}",
                    }
                    for start, duration in RUN_SPANS
                    if start <= int(query["stop"]) and int(query["start"]) < start + duration
                ]
        raise LookupError

    def describe_event(self, name):
        versions = [
            {"version": number, "catalog": catalogue}
            for number, (catalogue, _, _) in enumerate(EVENTS[name], 1)
        ]
        return {"name": name, "aliases": [name, *ALIASES.get(name, ())], "versions": versions}

    def describe_version(self, name, rest, query):
        name, _, number = name.partition("-v")
        number = int(number or len(EVENTS[name]))
        catalogue, run, release = EVENTS[name][number - 1]
        if rest == ["parameters"]:
            return [
                {"is_preferred": False, "parameters": [REDSHIFT | {"best": 9}]},
                {"is_preferred": True, "parameters": [REDSHIFT]},
            ]
        if rest == ["strain-files"]:
            requested = query.get("detector", "H1"), query.get("sample-rate", "4")
            spans = [LONG_SPAN, SHORT_SPAN] if release and requested == ("H1", "4") else []
            stem = f"{self.url}/eventapi/json/{catalogue}/{name}/v{number}/H-H1_{release}"
            return [
                {
                    "gps_start": start,
                    "detector": "H1",
                    "sample_rate_kHz": 4,
                    "duration": duration,
                    "file_format": "HDF",
                    "download_url": f"{stem}-{start}-{duration}.hdf5",
                }
                for start, duration in spans
            ]
        identity = {"name": name, "version": number, "catalog": catalogue, "run": run}
        return identity | {"gps": round(PEAK, 1), "detectors": ["H1"]}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        fault = self.server.fault
        self.server.requested_paths.append(url.path)
        try:
            status, body = 200, self.server.build_body(url.path, dict(parse_qsl(url.query)))
        except LookupError:
            status, body = 404, b'{"detail": "Not found."}'
        if fault == "busy" or (fault == "MD5 list unavailable" and "/md5/" in url.path):
            status = 503

        sent = bytearray(body)
        if url.path.endswith("hdf5") and fault == "damaged":
            sent[len(body) // 2] ^= 1
        elif url.path.endswith("hdf5") and fault:
            sent = sent[: len(body) // 2]
        self.send_response(status)
        self.send_header("Retry-After", "0")
        if fault != "truncated without length":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(sent)

    def log_message(self, *_):
        pass
