"""The sections of an analysis file, and the values that their keys may have."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ringspec.errors import InputError, suggest_name
from ringspec.stats.box import Box
from ringspec.units import MAX_SPIN


def normalise_detector_names(table: Mapping[str, Any]) -> dict[str, Any]:
    """Return the table with its detectors' names in capitals, as LAL writes them."""
    return {name.upper(): value for name, value in table.items()}


def _validate_increasing(values: tuple[float, ...]) -> tuple[float, ...]:
    if any(earlier >= later for earlier, later in pairwise(values)):
        raise ValueError(f"values must be strictly increasing, got {list(values)}")
    return values


def _sort_unique(values: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(sorted(set(values)))


def _convert_path_to_string(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else value


File = Annotated[str, BeforeValidator(_convert_path_to_string)]
Positive = Annotated[float, Field(gt=0)]
Range = Annotated[tuple[Positive, Positive], AfterValidator(_validate_increasing)]
Quantiles = Annotated[tuple[Positive, Positive, Positive], AfterValidator(_validate_increasing)]
Spin = Annotated[float, Field(ge=0, le=MAX_SPIN)]
SpinRange = Annotated[tuple[Spin, Spin], AfterValidator(_validate_increasing)]
SignedSpin = Annotated[float, Field(ge=-MAX_SPIN, le=MAX_SPIN)]  # negative if against the orbit
SpinQuantiles = Annotated[
    tuple[SignedSpin, SignedSpin, SignedSpin], AfterValidator(_validate_increasing)
]
Exponent = Annotated[float, Field(ge=-30, le=-10)]
ExponentRange = Annotated[tuple[Exponent, Exponent], AfterValidator(_validate_increasing)]
Time = Annotated[float, Field(ge=-100, le=1000)]  # after the peak, in units of t_M
Times = Annotated[
    tuple[Time, ...],
    Field(min_length=1, max_length=1000),
    AfterValidator(_sort_unique),
]
ModeName = Annotated[str, Field(pattern=r"^\d{3}$")]
KerrMode = Annotated[
    Literal["221", "222", "200", "210", "220r", "320", "330", "331", "440", "550"],
    BeforeValidator(str),
]
KerrModes = Annotated[tuple[KerrMode, ...], AfterValidator(_sort_unique)]


class Section(pydantic.BaseModel):
    """A table of keys. They may be in any letter case, and an unknown one is an error."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _validate_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        keys = {key.lower(): value for key, value in given.items()}
        if len(keys) < len(given):
            raise ValueError("a key is given twice, in different letter cases")
        unknown = sorted(keys.keys() - cls.model_fields.keys())
        if unknown:
            raise InputError(
                f"unknown key {unknown[0]!r}{suggest_name(unknown[0], cls.model_fields)}"
            )
        return keys


class RegionKeys(Section):
    """A rectangle of the remnant's source-frame mass and spin."""

    mass_source: Range
    spin: SpinRange


class RemnantKeys(Section):
    """[remnant]: what is known of the remnant apart from its ringdown."""

    mass_detector: Annotated[float, Field(ge=1, le=5000)] | None = None
    redshift: Annotated[float, Field(ge=0, le=100)] | None = None
    redshift_error: Annotated[float, Field(ge=0, le=10)] = 0
    samples: File | None = None
    label: str | None = None
    frame: Literal["source", "detector"] | None = None
    mass_source_quantiles: Quantiles | None = None
    mass_detector_quantiles: Quantiles | None = None
    spin_quantiles: SpinQuantiles | None = None
    f_hz_quantiles: Quantiles | None = None
    correlation: Annotated[float, Field(gt=-1, lt=1)] | None = None
    rd_uniform: RegionKeys | None = None
    imr_extended: RegionKeys | None = None

    @model_validator(mode="after")
    def _validate_imr_source(self) -> Self:
        has_mass_quantiles = bool(self.mass_source_quantiles or self.mass_detector_quantiles)
        if has_mass_quantiles != bool(self.spin_quantiles):
            raise ValueError("IMR quantiles are needed for both the mass and the spin")
        if has_mass_quantiles and self.samples:
            raise ValueError("give IMR samples or quantiles, but not both")
        if self.f_hz_quantiles and (self.correlation is not None or not has_mass_quantiles):
            raise ValueError(
                "f_hz_quantiles go with those of mass and spin, in place of correlation"
            )
        if self.redshift is None and (self.rd_uniform or self.imr_extended or self.redshift_error):
            raise ValueError("source-frame ranges and redshift_error need the redshift")
        return self


class ModeKeys(Section):
    """[modes.220] and its like: the ranges of one free mode."""

    f_hz: Range
    tau_ms: Range

    @property
    def box(self) -> Box:
        return Box(self.f_hz, self.tau_ms)


class RangeKeys(Section):
    """[ranges]: the main mode's prior ranges. Each is None if it was left out."""

    f_hz: Range | None = None
    tau_ms: Range | None = None
    log10_amplitude: ExponentRange | None = None


class Download(Section):
    """[download]: where `ringspec fetch` gets the strain and the IMR samples."""

    event: str
    rate: Literal[4096, 16384] = 4096
    span_gps: Range | None = None
    samples_url: str | None = None
    samples_sha256: str | None = None
