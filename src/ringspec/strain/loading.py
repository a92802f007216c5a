"""Loading the raw strain that an analysis names."""

from collections.abc import Iterable, Mapping
from typing import Any

import lal

from ringspec.config import Analysis, normalise_detector_names
from ringspec.errors import InputError, prefix_errors
from ringspec.strain import readers
from ringspec.strain.conditioning import Strain


def validate_detector_names(names: Iterable[str]) -> None:
    """Raise an InputError if LAL does not know one of these detectors."""
    unknown = set(names) - lal.cached_detector_by_prefix.keys()
    if unknown:
        raise InputError(f"unknown detector {min(unknown)}: use names such as H1, L1, V1, K1 or E1")


def read_raw_strain(
    analysis: Analysis, series: Mapping[str, Any] | None = None
) -> dict[str, Strain]:
    """Return each detector's raw strain within `noise_span` of the event, from disk or `series`."""
    channels = normalise_detector_names(analysis.channels)
    unknown_detectors = channels.keys() - analysis.detectors.keys()
    if unknown_detectors and analysis.detectors.keys() - channels.keys():
        raise InputError(f"[channels] has {min(unknown_detectors)}, which is not under [strain]")
    validate_detector_names(analysis.detectors)
    span = analysis.time, analysis.conditioning.noise_span / 2
    raw = {}
    for name, file in analysis.detectors.items():
        with prefix_errors(name):
            if series:
                raw[name] = readers.from_series(series[name], *span)
            else:
                path = analysis.resolve_path(file)
                raw[name] = readers.read_strain_file(path, name, channels.get(name), *span)
    return raw
