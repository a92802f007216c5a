"""The events that a theory is tested against: read, and checked so that none counts twice."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np

from ringspec.errors import InputError
from ringspec.spectra.loading import expand_catalogue, load
from ringspec.spectra.spectrum import Spectrum
from ringspec.stats.density import Density

MAX_TIME_OFFSET_S = 1  # catalogues round an event's time to 0.1 s, and events are hours apart
MAX_QUARTILE_OFFSET = 0.1  # standard deviations; independent noise moves a fit by about one
# With this share of the IMR result's information in the ringdown, its error in f is 10% too small.
MAX_DOUBLE_COUNTED_SHARE = 0.2
QUARTILES = (0.25, 0.5, 0.75)


def load_distinct_events(
    given: Spectrum | str | Path | Sequence[Spectrum | str | Path],
    times: Sequence[float] | float | None,
) -> list[Spectrum]:
    """Return one spectrum for each event in `given`, adopting any start `times`.

    Several events must differ from each other.
    """
    items = given if isinstance(given, list | tuple) else [given]
    items = [name for item in items for name in expand_catalogue(item)]
    loaded = [load(item) if isinstance(item, str | Path) else item for item in items]
    spectra = [item for item in loaded if isinstance(item, Spectrum)]
    if not spectra or len(spectra) < len(loaded):
        raise InputError("this needs spectra, which come from scan or load")
    for one, other in combinations(spectra, 2):
        if _is_same_event(one, other):
            pair = f"{one.label} and {other.label}"
            raise InputError(f"{pair} are the same event, which would count twice")
    spectra = _make_labels_unique(spectra)
    if times is None:
        return spectra
    start_times: list[Any] = list(times) if np.iterable(times) else [times]
    return [spectrum.adopting(start_times) for spectrum in spectra]


def _make_labels_unique(spectra: list[Spectrum]) -> list[Spectrum]:
    """Append its position in the list to each label that several spectra share."""
    counts = Counter(spectrum.label for spectrum in spectra)
    return [
        replace(spectrum, label=f"{spectrum.label} (input {position})")
        if counts[spectrum.label] > 1
        else spectrum
        for position, spectrum in enumerate(spectra, start=1)
    ]


def _is_same_event(one: Spectrum, other: Spectrum) -> bool:
    """Compare simulation hashes, or GPS times, or else the posteriors of f and τ."""
    if one.simulation or other.simulation:
        return one.simulation == other.simulation
    if one.peak_gps and other.peak_gps:
        return abs(one.peak_gps - other.peak_gps) < MAX_TIME_OFFSET_S
    return any(
        _have_same_quartiles(first.f_hz, second.f_hz)
        and _have_same_quartiles(first.tau_ms, second.tau_ms)
        for first, second in product(one.measured, other.fits)
    )


def _have_same_quartiles(one: Density, other: Density) -> bool:
    """Return whether two posteriors have nearly the same quartiles."""
    offsets = np.abs(one.quantile(QUARTILES) - other.quantile(QUARTILES))
    return offsets.max() < MAX_QUARTILE_OFFSET * one.scale


def describe_double_counting(spectrum: Spectrum, prior: str) -> list[str]:
    """Return a warning if the prior is an IMR posterior that depends on this same ringdown."""
    imr = spectrum.remnant.imr
    if imr is None or not imr.has_correlation:
        return []
    if prior == "inspiral" and spectrum.inspiral.density is imr.detector:
        return [
            "The ringdown is too far from the IMR result to be divided out of it, so that result "
            "is the prior. It may have seen the ringdown, and the deviation may be larger."
        ]
    if (
        not prior.startswith("imr-posterior")
        or spectrum.inspiral.information_fraction < MAX_DOUBLE_COUNTED_SHARE
    ):
        return []
    information_fraction = min(spectrum.inspiral.information_fraction, 1)
    return [
        f"The prior {prior} has already seen this ringdown, which holds about "
        f"{information_fraction:.0%} of its information. So the errors are too small, and lean "
        "towards general relativity. The prior inspiral does not count it twice."
    ]
