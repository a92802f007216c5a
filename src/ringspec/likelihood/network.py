"""Where the detectors are: how each responds to a source, and when the signal reaches it."""

from collections.abc import Mapping
from typing import NamedTuple

import lal

from ringspec.config import Analysis, Settings, normalise_detector_names
from ringspec.likelihood.observation import Detector
from ringspec.strain.loading import validate_detector_names
from ringspec.strain.psd import PSD


class AntennaResponse(NamedTuple):
    """How one detector sees the source."""

    response: complex  # F₊ + iF× at a polarisation angle of 0; 1 if there is no sky position
    delay: float  # seconds after the first detector


def compute_responses(analysis: Analysis | Settings) -> dict[str, AntennaResponse]:
    """Return each detector's response: LAL's for a sky position, or else just the given delays."""
    validate_detector_names(analysis.detectors)
    if analysis.ra is None:
        delays_ms = normalise_detector_names(analysis.delays_ms)
        return {
            name: AntennaResponse(1, delays_ms.get(name, 0) / 1e3) for name in analysis.detectors
        }
    sites = {name: lal.cached_detector_by_prefix[name] for name in analysis.detectors}
    first = next(iter(sites.values()))
    gps = lal.LIGOTimeGPS(analysis.time)
    sidereal_time = lal.GreenwichMeanSiderealTime(gps)
    sky = analysis.ra, analysis.dec
    responses = {}
    for name, site in sites.items():
        plus, cross = lal.ComputeDetAMResponse(site.response, *sky, 0.0, sidereal_time)
        delay = lal.ArrivalTimeDiff(site.location, first.location, *sky, gps)
        responses[name] = AntennaResponse(complex(plus, cross), delay)
    return responses


def build_network(settings: Settings, noises: Mapping[str, PSD]) -> tuple[Detector, ...]:
    """Return the detectors of these settings, each with its noise."""
    size = int(settings.conditioning.duration * settings.conditioning.rate)
    return tuple(
        Detector(name, antenna.response, antenna.delay, noises[name], size)
        for name, antenna in compute_responses(settings).items()
    )
