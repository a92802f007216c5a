"""The settings in use: an analysis with everything that it left out filled in."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from ringspec.config.analysis import Analysis
from ringspec.config.conditioning import DEFAULT_RATE, Conditioning, select_rate
from ringspec.config.sections import RemnantKeys, normalise_detector_names
from ringspec.errors import InputError
from ringspec.stats.box import Box
from ringspec.units import SOLAR_MASS_S, TYPICAL_F_TM, Interval

Polarisation = Literal["elliptical", "circular", "free"]

# Default start times, in t_M. The merger model adopts its first, and the others are a check on it.
MERGER_START_TIMES = (-15, 0, 10, 20)
RINGDOWN_START_TIMES = (0, 2, 4, 6, 8, 10, 12, 14, 17, 20, 25, 30)  # for every other model
PAPERS_LOG10_AMPLITUDE = (-23, -19)
LOUD_LOG10_AMPLITUDE = (-23, -17)  # room for the loudest signals of future detectors
# The paper's 100 to 500 Hz and 0.5 to 20 ms, at GW250114's mass, in units of t_M.
F_TIMES_T_M = (0.034, 0.17)
TAU_MS_OVER_T_M_S = (1.5e3, 6e4)
# The 440 mode rings at about twice the 220's frequency, and must be under 0.4 of the rate.
RATE_OVER_FREQUENCY = 5
# A typical 220 mode must lie these factors inside the trusted band, to leave room for its width.
LOWER_BAND_MARGIN = 1.2
UPPER_BAND_MARGIN = 1.3
MAX_RATE = 16384  # Hz: the detectors' own, from which every other can be made


@dataclass(frozen=True)
class InferredSettings:
    """What the strain, or the IMR result, says of the keys that an analysis may leave out."""

    strain_rate: float = MAX_RATE  # of the slowest detector's strain
    mass_detector: float | None = None
    peak_gps: float | None = None
    peak_error_ms: float = 0
    delays_ms: Mapping[str, float] = field(default_factory=dict)  # of those that could be timed


@dataclass(frozen=True)
class Ranges:
    """The main mode's prior ranges."""

    f_hz: Interval
    tau_ms: Interval
    log10_amplitude: Interval  # for free sinusoids
    loud_log10_amplitude: Interval  # the same, for the merger model and for Kerr fits


@dataclass(frozen=True)
class Settings:
    """Everything that an event's fits depend on. `resolve_settings` makes it."""

    analysis: Analysis  # as the user gave it
    inferred: InferredSettings
    name: str
    label: str
    detectors: dict[str, str]  # the file of each detector in use
    peak_gps: float  # at the first detector
    peak_error_ms: float
    ra: float | None
    dec: float | None
    delays_ms: dict[str, float]  # empty if the sky position gives them
    polarisation: Polarisation  # "free" if there is no sky position
    remnant: RemnantKeys
    mass_detector: float
    conditioning: Conditioning
    ranges: Ranges
    kerr_modes: tuple[str, ...] | None  # None for the default model
    mode_boxes: dict[str, Box]
    start_times: tuple[float, ...]
    adopted_times: tuple[float, ...] | None  # None if the spectrum is to choose

    @property
    def time(self) -> float:
        """The GPS time from which the strain's times count, which is the peak's."""
        return self.peak_gps

    @property
    def t_m(self) -> float:
        """The remnant's mass as a time, in seconds."""
        return self.mass_detector * SOLAR_MASS_S

    @property
    def box(self) -> Box:
        """The main mode's range of f and τ."""
        return Box(self.ranges.f_hz, self.ranges.tau_ms)

    @property
    def fit_settings(self) -> dict[str, Any]:
        """The resolved values that a fit depends on, as JSON types, for a spectrum's provenance.

        The amplitude prior depends on the model, so its range is listed by `Fit.kind`.
        """
        conditioning = self.conditioning.model_dump(mode="json")
        conditioning["noise_segment"] = self.conditioning.segment
        amplitude_ranges = {
            "free": list(self.ranges.log10_amplitude),
            "kerr": list(self.ranges.loud_log10_amplitude),
            "merger": list(self.ranges.loud_log10_amplitude),
        }
        return {
            "strain": {name: Path(path).name for name, path in self.detectors.items()},
            "channels": normalise_detector_names(self.analysis.channels),
            "peak_gps": self.peak_gps,
            "peak_error_ms": self.peak_error_ms,
            "ra": self.ra,
            "dec": self.dec,
            "delays_ms": dict(self.delays_ms),
            "polarisation": self.polarisation,
            "mass_detector": self.mass_detector,
            "conditioning": conditioning,
            "ranges": _serialize_box(self.box) | {"log10_amplitude": amplitude_ranges},
            "kerr_modes": None if self.kerr_modes is None else list(self.kerr_modes),
            "max_amplitude_ratios": dict(self.analysis.max_amplitude_ratios),
            "deviation_mode": self.analysis.deviation_mode,
            "modes": {mode: _serialize_box(box) for mode, box in self.mode_boxes.items()},
        }

    @property
    def completed_analysis(self) -> Analysis:
        """The analysis, with the inferred settings filled in as explicit keys."""
        return _complete_analysis(self.analysis, self.inferred)

    def with_changes(self, changes: Mapping[str, Any]) -> "Settings":
        """Return the settings of the same strain under a user's changes to the keys."""
        return resolve_settings(
            self.completed_analysis.with_changes(changes),
            InferredSettings(self.inferred.strain_rate),
        )

    def with_start_times(self, start_times: Any) -> "Settings":
        """Return a copy with a user's start times. The adopted times stay if all are among them."""
        checked = self.analysis.with_changes({"start_times": start_times, "adopted_times": None})
        times = get_start_times(checked)
        still_scanned = set(self.adopted_times or ()) <= set(times)
        adopted = self.adopted_times if still_scanned else None
        analysis = checked.with_changes({"adopted_times": adopted})
        return replace(self, analysis=analysis, start_times=times, adopted_times=adopted)


def _serialize_box(box: Box) -> dict[str, Any]:
    """Return the ranges of f and τ as JSON types."""
    return {"f_hz": list(box.f_hz), "tau_ms": list(box.tau_ms)}


def resolve_settings(request: Analysis, inferred: InferredSettings | None = None) -> Settings:
    """Return the full settings: the request's own keys, then what was found, then the defaults."""
    inferred = inferred or InferredSettings()
    keys = _complete_analysis(request, inferred)
    t_m = keys.mass_detector * SOLAR_MASS_S
    required_rate = max(DEFAULT_RATE, RATE_OVER_FREQUENCY * TYPICAL_F_TM / t_m)
    rate = keys.conditioning.rate or select_rate(inferred.strain_rate, required_rate)
    conditioning = keys.conditioning.with_rate(rate)
    start_times = get_start_times(keys)
    settings = Settings(
        analysis=request,
        inferred=inferred,
        name=keys.name,
        label=keys.label,
        detectors=keys.detectors,
        peak_gps=keys.time,
        peak_error_ms=keys.peak_error_ms,
        ra=keys.ra,
        dec=keys.dec,
        delays_ms=normalise_detector_names(keys.delays_ms),
        polarisation="free" if keys.ra is None else keys.polarisation or "elliptical",
        remnant=keys.remnant,
        mass_detector=keys.mass_detector,
        conditioning=conditioning,
        ranges=resolve_ranges(keys, t_m, conditioning),
        kerr_modes=keys.kerr_modes,
        mode_boxes={mode: ranges.box for mode, ranges in keys.modes.items()},
        start_times=start_times,
        adopted_times=keys.adopted_times,
    )
    _validate_band(settings)
    return settings


def get_start_times(request: Analysis, free_sinusoids: bool = False) -> tuple[float, ...]:
    """Return the start times that the request gives, or else its model's and any that it adopts.

    `free_sinusoids` says that they are to be fitted, whatever the request's own model is.
    """
    if request.start_times:
        return request.start_times
    ringdown_only = free_sinusoids or request.modes or request.kerr_modes is not None
    default_times = RINGDOWN_START_TIMES if ringdown_only else MERGER_START_TIMES
    return tuple(sorted({*default_times, *(request.adopted_times or ())}))


def resolve_ranges(request: Analysis, t_m: float, conditioning: Conditioning) -> Ranges:
    """Return the ranges that the request gives, or else the paper's, scaled with the mass."""
    band_low, band_high = conditioning.trusted_hz
    f_hz = max(F_TIMES_T_M[0] / t_m, band_low), min(F_TIMES_T_M[1] / t_m, band_high)
    tau_ms = TAU_MS_OVER_T_M_S[0] * t_m, TAU_MS_OVER_T_M_S[1] * t_m
    given = request.ranges
    return Ranges(
        f_hz=given.f_hz or f_hz,
        tau_ms=given.tau_ms or tau_ms,
        log10_amplitude=given.log10_amplitude or PAPERS_LOG10_AMPLITUDE,
        loud_log10_amplitude=given.log10_amplitude or LOUD_LOG10_AMPLITUDE,
    )


def _complete_analysis(analysis: Analysis, inferred: InferredSettings) -> Analysis:
    """Return the request with each key that it left out taken from `inferred`."""
    keys: dict[str, Any] = {}
    if analysis.remnant.mass_detector is None:
        keys["remnant"] = analysis.remnant.model_copy(
            update={"mass_detector": inferred.mass_detector}
        )
    if analysis.peak_gps is None:
        keys["peak_gps"] = inferred.peak_gps
        keys["peak_error_ms"] = analysis.peak_error_ms or inferred.peak_error_ms
    if analysis.needs_delays and inferred.delays_ms:
        keys["delays_ms"] = dict(inferred.delays_ms)
        keys["strain"] = {name: analysis.detectors[name] for name in inferred.delays_ms}
    return analysis.model_copy(update=keys)


def _validate_band(settings: Settings) -> None:
    """Raise an InputError if the remnant rings outside the band, or a range is in a wrong unit."""
    low, high = settings.conditioning.trusted_hz
    typical_hz = TYPICAL_F_TM / settings.t_m
    too_low = typical_hz <= LOWER_BAND_MARGIN * low
    too_high = typical_hz >= high / UPPER_BAND_MARGIN
    if settings.analysis.ranges.f_hz is None and (too_low or too_high):
        remedy = "a higher rate" if too_high else "a lower conditioning.low_hz"
        raise InputError(
            f"this remnant rings near {typical_hz:.0f} Hz, at or past the edge of the band "
            f"({low:.0f} to {high:.0f} Hz): it needs {remedy}"
        )
    for box in (settings.box, *settings.mode_boxes.values()):
        if box.tau_ms[1] < 1e3 * settings.t_m:
            raise InputError(f"tau_ms ends at {box.tau_ms[1]:g}: it is in ms, not seconds")
        if box.f_hz[1] >= settings.conditioning.rate / 2:
            raise InputError(
                f"f_hz ends at {box.f_hz[1]:g}, past the Nyquist frequency "
                f"({settings.conditioning.rate / 2:g} Hz)"
            )
