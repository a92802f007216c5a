"""An analysis as it was asked for. A key that was left out is None, or empty."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field, model_validator

from ringspec.config.conditioning import ConditioningKeys
from ringspec.config.overrides import apply_overrides
from ringspec.config.sections import (
    Download,
    File,
    KerrMode,
    KerrModes,
    ModeKeys,
    ModeName,
    Positive,
    RangeKeys,
    RemnantKeys,
    Section,
    Times,
    normalise_detector_names,
)
from ringspec.errors import InputError, UnavailableError
from ringspec.io.files import get_pyring_directory, get_strain_directory

Check = Literal["flags", "noise", "distinct", "glitch", "merger", "bias"]
Delay = Annotated[float, Field(ge=-50, le=50)]  # ms; light crosses the Earth in 43
AmplitudeRatio = Annotated[float, Field(ge=1e-3, le=1e3)]  # to the 220's, at the peak
NON_CIRCULAR_MODES = ("200", "220r")  # they do not rotate as the 220 does
LONGEST_TIME_IN_SECONDS = 0.1  # start times that are all smaller were surely meant as seconds
# The keys that choose the model, and those that a fit at a given start time does not depend on.
MODEL_KEYS = {"kerr_modes", "modes", "polarisation", "ranges", "start_times", "adopted_times"}
MODEL_KEYS |= {"max_amplitude_ratios", "deviation_mode"}
KEYS_OUTSIDE_A_FIT = {"name", "start_times", "adopted_times", "remnant", "download", "skip_checks"}


class Analysis(Section):
    """One event's data, and whichever settings its user gave. docs/files.md explains each key."""

    name: Annotated[str, Field(min_length=1)]
    note: str = ""  # a caveat, which ends the label of every result
    gps: Positive | None = None
    peak_gps: Positive | None = None
    peak_error_ms: Annotated[float, Field(ge=0)] = 0
    ra: float | None = None
    dec: float | None = None
    delays_ms: dict[str, Delay] = Field(default_factory=dict)
    kerr_modes: KerrModes | None = None
    max_amplitude_ratios: dict[KerrMode, AmplitudeRatio] = Field(default_factory=dict)
    deviation_mode: KerrMode | None = None
    skip_checks: tuple[Check, ...] = ()
    start_times: Times | None = None
    adopted_times: Times | None = None
    polarisation: Literal["elliptical", "circular"] | None = None
    strain: Annotated[dict[str, File], Field(min_length=1)]
    channels: dict[str, str] = Field(default_factory=dict)
    remnant: RemnantKeys = RemnantKeys()
    ranges: RangeKeys = RangeKeys()
    modes: dict[ModeName, ModeKeys] = Field(default_factory=dict)
    conditioning: ConditioningKeys = ConditioningKeys()
    download: Download | None = None
    base_directory: Path = Field(
        default=Path(), exclude=True
    )  # set by `load`: paths are relative to it

    @model_validator(mode="after")
    def _validate_event_time(self) -> Self:
        if not (self.gps or self.peak_gps):
            raise ValueError("give gps, the event's time to 0.1 s, or else peak_gps")
        if self.gps and self.peak_gps and abs(self.gps - self.peak_gps) > 1:
            raise ValueError(
                f"gps and peak_gps are over a second apart ({self.gps} and {self.peak_gps}): "
                "correct or omit one"
            )
        return self

    @model_validator(mode="after")
    def _validate_sky_position(self) -> Self:
        has_ra = self.ra is not None
        has_dec = self.dec is not None
        if has_ra != has_dec or (has_ra and self.delays_ms):
            raise ValueError("give both ra and dec, or delays_ms, or none of them")
        if self.polarisation and not has_ra and len(self.strain) > 1:
            raise ValueError("a polarisation needs the sky position, ra and dec")
        if self.ra is not None and not 0 <= self.ra <= 2 * math.pi:
            raise ValueError(f"ra = {self.ra:g} is outside [0, 2π]: angles are in radians")
        if self.dec is not None and abs(self.dec) > math.pi / 2:
            raise ValueError(f"dec = {self.dec:g} is outside [−π/2, π/2]: angles are in radians")
        return self

    @model_validator(mode="after")
    def _validate_start_times(self) -> Self:
        if self.start_times:
            if 0 < max(map(abs, self.start_times)) < LONGEST_TIME_IN_SECONDS:
                raise ValueError(
                    f"start_times are in units of t_M, not seconds: got {list(self.start_times)}"
                )
            missing = set(self.adopted_times or ()) - set(self.start_times)
            if missing:
                raise ValueError(f"adopted_times {sorted(missing)} are not among the start_times")
        return self

    @model_validator(mode="after")
    def _validate_detectors(self) -> Self:
        if len(self.detectors) < len(self.strain):
            raise ValueError("a detector is listed twice under [strain]")
        first, *later = self.detectors
        delays = normalise_detector_names(self.delays_ms)
        if delays and (delays.get(first) or set(later) - delays.keys()):
            needed = ", ".join(later) or "nothing"
            raise ValueError(f"delays_ms needs {needed}, in ms after {first}")
        return self

    @model_validator(mode="after")
    def _validate_psd_scale(self) -> Self:
        unknown = self.conditioning.psd_scale.keys() - self.detectors.keys()
        if unknown:
            raise ValueError(
                f"conditioning.psd_scale has {min(unknown)}, which is not under [strain]"
            )
        return self

    @model_validator(mode="after")
    def _validate_distinct_modes(self) -> Self:
        if len({keys.box for keys in self.modes.values()}) < len(self.modes):
            raise ValueError("two [modes] have the same ranges, so a fit could not tell them apart")
        return self

    @model_validator(mode="after")
    def _validate_kerr_modes(self) -> Self:
        modes = self.kerr_modes or ()
        for mode in (*self.max_amplitude_ratios, self.deviation_mode):
            if mode and mode not in modes:
                raise ValueError(
                    f"deviation_mode or max_amplitude_ratios has {mode}, so kerr_modes must too"
                )
        if self.polarisation == "circular" and set(modes) & set(NON_CIRCULAR_MODES):
            raise ValueError('the modes 200 and 220r need polarisation = "elliptical"')
        return self

    @property
    def time(self) -> float:
        """The event's GPS time as it was given: the peak's, or else the rough one."""
        return self.peak_gps or self.gps or 0.0

    @property
    def mass_detector(self) -> float:
        """The remnant's detector-frame mass, for a step that cannot do without it."""
        if self.remnant.mass_detector is None:
            raise InputError(f"{self.name}: this needs mass_detector, under [remnant]")
        return self.remnant.mass_detector

    @property
    def detectors(self) -> dict[str, str]:
        """Each detector's file, as written."""
        return normalise_detector_names(self.strain)

    @property
    def needs_delays(self) -> bool:
        """Whether there are several detectors, and nothing to say when each sees the signal."""
        return len(self.strain) > 1 and self.ra is None and not self.delays_ms

    @property
    def label(self) -> str:
        """The event and its detectors, in words."""
        label = f"{self.name}, {'+'.join(self.detectors)}"
        if len(self.strain) == 1:
            label += " only"
        if self.conditioning.method == "pyring":
            label += ", pyRing's conditioning"
        for detector, factor in self.conditioning.psd_scale.items():
            label += f", {detector}'s PSD × {factor:g}"
        return f"{label} ({self.note})" if self.note else label

    @property
    def fit_keys(self) -> dict[str, Any]:
        """The keys that a fit at a given start time depends on, with None for an omitted one.

        Equal keys on equal strain resolve to equal settings, so this is a stored fit's cache key.
        """
        keys = self.model_dump(mode="json", exclude=KEYS_OUTSIDE_A_FIT)
        keys["mass_detector"] = self.remnant.mass_detector
        keys["strain"] = {name: Path(path).name for name, path in self.detectors.items()}
        return keys

    @property
    def default_model(self) -> "Analysis":
        """The same event and data, with the model, ranges and start times left out."""
        keys = self.model_dump(exclude_defaults=True, exclude=MODEL_KEYS)
        return parse_analysis(keys, base_directory=self.base_directory)

    def resolve_path(self, path: str) -> Path:
        """Return where a path of this analysis is. It may start $RINGSPEC_DATA or $PYRING_DATA."""
        first, _, rest = path.partition("/")
        if first == "$RINGSPEC_DATA":
            return get_strain_directory() / rest
        if first == "$PYRING_DATA":
            return get_pyring_directory() / "data" / "Real_data" / rest
        return self.base_directory / Path(path).expanduser()

    @property
    def has_strain(self) -> bool:
        """Whether every detector's file is on disk."""
        try:
            return all(self.resolve_path(path).is_file() for path in self.detectors.values())
        except UnavailableError:
            return False

    def with_changes(self, changes: Mapping[str, Any]) -> "Analysis":
        """Return a copy with a user's changes, as in {"conditioning.duration": 0.1}."""
        return parse_analysis(self.model_dump(exclude_defaults=True), changes, self.base_directory)


def parse_analysis(
    keys: dict[str, Any], changes: Mapping[str, Any] | None = None, base_directory: Path = Path()
) -> Analysis:
    """Return the analysis with these keys and a user's changes, or name the first wrong key."""
    apply_overrides(changes or {}, keys)
    if "base_directory" in keys:
        raise InputError("unknown key 'base_directory'")
    try:
        return Analysis.model_validate(keys | {"base_directory": base_directory})
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        key = ".".join(str(part) for part in first["loc"])
        cause = first["msg"].removeprefix("Value error, ")
        cause = cause.replace("a valid tuple", "a list, in [ ]")
        raise InputError(f"{key}: {cause}" if key else cause) from error
