"""GWOSC's catalogue: which version of which event a name means, and where its strain is.

An event has a version for each catalogue that lists it, as in GW150914-v3. The newest may have no
strain files of its own, or may come from a group other than the LVK.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tenacity
from gwosc.api import DEFAULT_URL
from gwosc.api import v2 as api

from ringspec.errors import InputError, suggest_name

HOST = DEFAULT_URL
LVK_CATALOGUE = re.compile(r"GWTC-.+|O\d\w*_Discovery_Papers|O1_O2-Preliminary|O3_IMBH_marginal")
CANDIDATES = re.compile(r".*(marginal|auxiliary)")  # catalogues of what may be only noise

Reply = dict[str, Any]  # one of GWOSC's JSON objects


@dataclass(frozen=True)
class EventVersion:
    """One catalogue's entry for an event."""

    event: str
    number: int
    catalogue: str

    @property
    def name(self) -> str:
        """GWOSC's name for this version, as in GW150914-v3."""
        return f"{self.event}-v{self.number}"

    def __str__(self) -> str:
        return f"{self.name} ({self.catalogue})"

    def fetch_details(self) -> Reply:
        """Return the entry's `gps`, `run` and `detectors`."""
        return api.fetch_event_version(self.name, host=HOST)

    def fetch_redshift(self) -> Reply | None:
        """Return the redshift's `best` value and errors, by the preferred analysis that has one."""
        url = f"{HOST}/api/v2/event-versions/{self.name}/parameters"
        results = list(api.produce_fetched_objects(url))
        results.sort(key=lambda result: not result["is_preferred"])
        for result in results:
            for parameter in result["parameters"]:
                if parameter["name"] == "redshift" and parameter["best"]:
                    return parameter
        return None

    def list_event_files(self, detector: str | None = None, rate: int | None = None) -> list[Reply]:
        """Return the HDF5 files that were cut around this event. From O4 on there are none."""
        files = api.fetch_event_strain_data(self.name, detector, sample_rate=rate, host=HOST)
        return list(files)

    def fetch_urls(self, detector: str, rate: int, first: float, last: float) -> list[str]:
        """Return the event's shortest file that holds this GPS span, or else its run's files."""
        covering_files = [
            file
            for file in self.list_event_files(detector, rate)
            if file["gps_start"] <= first and last <= file["gps_start"] + file["duration"]
        ]
        if covering_files:
            shortest = min(covering_files, key=lambda file: file["duration"])
            return [shortest["download_url"]]

        run = self.fetch_details()["run"]
        overlapping = set()
        for file in api.fetch_run_strain_files(run, detector, first, last, rate, host=HOST):
            *_, start, duration = Path(file["hdf5_url"]).stem.split("-")
            if int(start) < last and first < int(start) + int(duration):
                overlapping.add(file["hdf5_url"])
        return sorted(overlapping)


def select_version(name: str) -> EventVersion:
    """Return the version that a name such as GW250114, GW150914 or GW150914-v2 stands for.

    A version that is named is taken as it is. Otherwise it is the LVK's newest that has strain
    files of its own or, if none has, the LVK's newest.
    """
    event_name, _, number = name.upper().partition("-V")
    with translate_http_errors(f"{name}'s catalogue entry"):
        versions = _list_versions(_find_event(event_name))
        listing = ", ".join(map(str, versions))
        if number:
            for version in versions:
                if str(version.number) == number:
                    return version
            raise InputError(f"there is no such version; there are {listing}")

        lvk_versions = [
            version for version in versions if LVK_CATALOGUE.fullmatch(version.catalogue)
        ]
        if not lvk_versions:
            raise InputError(f"no catalogue of the LVK has it; name one of {listing}")
        with_files = (version for version in reversed(lvk_versions) if version.list_event_files())
        return next(with_files, lvk_versions[-1])


@contextmanager
def translate_http_errors(what: str) -> Iterator[None]:
    """Turn a failure of the network, or a reply of another form, into an InputError on `what`."""
    try:
        yield
    except tenacity.RetryError as error:
        raise InputError(f"cannot get {what}: the server is busy, so try again later") from error
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"cannot get {what}: {error}") from error


def _find_event(name: str) -> Reply:
    """Return the event with this name or alias, or else the only one of that day.

    A confident event of the LVK is preferred to a mere candidate of the same day.
    """
    events = list(api.produce_fetched_objects(f"{HOST}/api/v2/events"))
    for event in events:
        if name in map(str.upper, (event["name"], *event["aliases"])):
            return event

    same_day_events = [event for event in events if event["name"].startswith(f"{name}_")]
    found = [event for event in same_day_events if _is_confident(event)] or same_day_events
    if not found:
        names = [event["name"] for event in events]
        days = [each.partition("_")[0] for each in names]
        raise InputError(
            f"GWOSC lists no such event{suggest_name(name, names if '_' in name else days)}"
        )
    if len(found) > 1:
        names = sorted(event["name"] for event in found)
        raise InputError(f"that day has several events: choose from {', '.join(names)}")
    return found[0]


def _is_confident(event: Reply) -> bool:
    """Return whether the LVK has published the event as a detection."""
    catalogues = [version.catalogue for version in _list_versions(event)]
    return any(LVK_CATALOGUE.fullmatch(x) and not CANDIDATES.fullmatch(x) for x in catalogues)


def _list_versions(event: Reply) -> list[EventVersion]:
    """Return the event's versions, oldest first."""
    versions = [
        EventVersion(event["name"], int(x["version"]), x["catalog"]) for x in event["versions"]
    ]
    return sorted(versions, key=lambda version: version.number)
