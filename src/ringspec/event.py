"""An event: conditioned strain and its noise PSDs, from which segments are cut."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ringspec.config import Settings, normalise_detector_names
from ringspec.errors import InputError, prefix_errors
from ringspec.likelihood.network import build_network
from ringspec.likelihood.observation import Detector, Observation
from ringspec.search.peak import Peak
from ringspec.strain.conditioning import Strain, condition_strain
from ringspec.strain.psd import estimate_psd
from ringspec.units import Interval

# At leading order, equal masses that leave this remnant take this long from this frequency.
REFERENCE_MASS = 20
REFERENCE_HZ = 20
REFERENCE_INSPIRAL_S = 6
INSPIRAL_ALLOWANCE = 1.3  # unequal masses and aligned spins make it longer
INSPIRAL_MARGIN_S = 0.5  # for the band-pass's ringing


@dataclass(frozen=True, eq=False)
class Event:
    """One event's strain, ready to be fitted from any start time. Times count from the peak."""

    settings: Settings
    strain: tuple[Strain, ...]  # conditioned, one for each detector
    detectors: tuple[Detector, ...]
    raw: Mapping[str, Strain] = field(default_factory=dict)
    peak: Peak | None = None  # the merger that was found in the strain
    checks: Mapping[str, str] = field(default_factory=dict)  # each check's outcome, in words
    warnings: tuple[str, ...] = ()  # sentences that any result from this event should carry
    simulation: str | None = None  # a hash that tells one simulated event from another
    synthetic: bool = False  # True for injections and off-source data: `raw` does not rebuild them

    @property
    def delays(self) -> dict[str, float]:
        """The seconds by which the signal reaches each detector after the first."""
        return {detector.name: detector.delay for detector in self.detectors}

    def with_changes(self, changes: Mapping[str, Any]) -> "Event":
        """Return the same strain, conditioned again under other keys. The checks are not rerun.

        Raises:
            InputError: If the event is synthetic, or a key would change the strain that is read.
        """
        if self.synthetic:
            raise InputError(
                "with_changes() cannot recondition an injection or off-source data: "
                "pass the keys to inject, or change the event before injecting into it"
            )
        settings = self.settings.with_changes(changes)
        old_keys = _get_read_keys(self.settings)
        for key, value in _get_read_keys(settings).items():
            if value != old_keys[key]:
                raise InputError(
                    f"with_changes() does not read strain again: pass {key} to prepare"
                )
        shift = settings.time - self.settings.time
        raw = {name: series.shift_times(shift) for name, series in self.raw.items()}
        peak = self.peak.shift_times(shift) if self.peak else None
        return replace(build_event(settings, raw), peak=peak, warnings=self.warnings)

    def at(self, t0: float) -> Observation:
        """Return each detector's segment, from its first sample at or after t0 (in t_M) arrives."""
        segments = []
        offsets = []
        for strain, detector in zip(self.strain, self.detectors):
            arrival = t0 * self.settings.t_m + detector.delay
            first = strain.index(arrival)
            segment = strain.samples[first : first + detector.size]
            if first < 0 or len(segment) < detector.size or not np.isfinite(segment).all():
                raise InputError(
                    f"{detector.name}: the segment from GPS {self.settings.time + arrival:.3f} is "
                    "within the filter's settling time of a gap or of the end of the file"
                )
            segments.append(segment)
            offsets.append(strain.start + first / strain.rate - arrival)
        polarisation = self.settings.polarisation
        return Observation(self.detectors, np.array(segments), np.array(offsets), polarisation)


def _get_read_keys(settings: Settings) -> dict[str, Any]:
    """Return the keys that select the raw strain. Detector order sets the reference time."""
    return {
        "strain": list(settings.detectors.items()),
        "channels": normalise_detector_names(settings.analysis.channels),
        "conditioning.noise_span": settings.conditioning.noise_span,
    }


def build_event(settings: Settings, raw: Mapping[str, Strain]) -> Event:
    """Return the event with this raw strain conditioned and its noise estimated, with no checks."""
    strain = []
    for name, series in raw.items():
        with prefix_errors(name):
            strain.append(condition_strain(series, settings.conditioning))
    return estimate_event_psds(Event(settings, tuple(strain), (), raw), [get_signal_span(settings)])


def estimate_event_psds(event: Event, avoid: Sequence[Interval]) -> Event:
    """Return the event with its noise estimated outside `avoid`, whose first span is its own."""
    conditioning = event.settings.conditioning
    psds = {}
    for name, series in zip(event.settings.detectors, event.strain):
        with prefix_errors(name):
            estimate = estimate_psd(series, conditioning, avoid)
        psds[name] = estimate.scale_psd(conditioning.psd_scale.get(name, 1))
    return replace(event, detectors=build_network(event.settings, psds))


def get_signal_span(settings: Settings) -> Interval:
    """Return the seconds around the peak that may hold signal: the inspiral and the ringdown."""
    mass_scaling = (REFERENCE_MASS / settings.mass_detector) ** (5 / 3)
    frequency_scaling = (REFERENCE_HZ / settings.conditioning.low_hz) ** (8 / 3)
    inspiral = REFERENCE_INSPIRAL_S * mass_scaling * frequency_scaling
    end = max(settings.start_times) * settings.t_m + settings.conditioning.duration
    return -INSPIRAL_ALLOWANCE * inspiral - INSPIRAL_MARGIN_S, end
