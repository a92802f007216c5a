"""[conditioning]: how the strain is filtered and cut, and how its noise is estimated."""

import math
from typing import Annotated, Literal, Self, cast, get_args

from pydantic import AfterValidator, Field, model_validator

from ringspec.config.sections import Section, normalise_detector_names
from ringspec.errors import InputError
from ringspec.units import Interval

Rate = Literal[1024, 2048, 4096, 8192, 16384]
DEFAULT_RATE: Rate = 4096  # Hz: the paper's
MAX_SAMPLES = 131_072  # in one detector's analysed segment, which bounds a fit's time and memory
UPPER_CORNER_GAP_HZ = 5  # below the Nyquist frequency: the paper's 2043 Hz at the usual rate
TRUSTED_OVER_LOW_CORNER = 1.1  # the band-pass has mostly recovered by here
TRUSTED_SHARE_OF_NYQUIST = 0.8  # the downsampling filter, and GWOSC's, are flat up to here
MIN_SEGMENT_S = 2  # the paper's noise segments, which resolve the detectors' lines
SEGMENT_OVER_DURATION = 2.5  # the covariance needs lags up to the duration, so at least 2
PSD_SCALE_LIMIT = 1e6  # in either direction; a detector is negligible long before this

PsdScale = Annotated[float, Field(ge=1 / PSD_SCALE_LIMIT, le=PSD_SCALE_LIMIT)]


def _normalize_detectors(factors: dict[str, float]) -> dict[str, float]:
    """Return the factors keyed by upper-case detector name."""
    normalized = normalise_detector_names(factors)
    if len(normalized) < len(factors):
        raise ValueError(f"a detector is listed twice: {', '.join(factors)}")
    return normalized


class ConditioningKeys(Section):
    """The conditioning that was asked for. The rate is None if it is to suit the remnant."""

    method: Literal["unbiased", "pyring"] = "unbiased"
    rate: Rate | None = None
    low_hz: Annotated[float, Field(ge=5, le=200)] = 20
    duration: Annotated[float, Field(ge=0.01)] = 0.6
    noise_segment: Annotated[float, Field(gt=0, le=512)] | None = None
    noise_span: Annotated[float, Field(ge=8, le=8192)] = 512
    raise_edges: bool = True
    # A factor on each listed detector's noise PSD. The strain is not changed.
    psd_scale: Annotated[dict[str, PsdScale], AfterValidator(_normalize_detectors)] = Field(
        default_factory=dict
    )

    @property
    def segment(self) -> float:
        """The seconds in each segment of the noise estimate: by default, a power of two."""
        exponent = math.ceil(math.log2(SEGMENT_OVER_DURATION * self.duration))
        return self.noise_segment or max(MIN_SEGMENT_S, 2**exponent)

    def with_rate(self, rate: Rate) -> "Conditioning":
        """Return these keys with the rate settled."""
        self._validate_sample_count(rate)
        return Conditioning(**self.model_dump(exclude={"rate"}), rate=rate)

    def _validate_sample_count(self, rate: Rate) -> None:
        if int(self.duration * rate) > MAX_SAMPLES:
            raise InputError(
                f"duration × rate is past the limit of {MAX_SAMPLES:,} samples: "
                f"got {self.duration:g} s × {rate} Hz"
            )

    @model_validator(mode="after")
    def _validate_lengths(self) -> Self:
        self._validate_sample_count(self.rate or DEFAULT_RATE)
        if self.segment < 2 * self.duration:
            raise ValueError(
                f"noise_segment must be at least twice the duration ({self.duration:g} s), "
                f"got {self.segment:g} s"
            )
        return self


class Conditioning(ConditioningKeys):
    """The conditioning in use, whose rate is settled."""

    rate: Rate = DEFAULT_RATE

    @property
    def size(self) -> int:
        """The number of samples in one detector's analysed segment."""
        return int(self.duration * self.rate)

    @property
    def band_hz(self) -> Interval:
        """The band-pass filter's corners."""
        return self.low_hz, self.rate / 2 - UPPER_CORNER_GAP_HZ

    @property
    def trusted_hz(self) -> Interval:
        """The band in which the filters leave a signal as it was."""
        return TRUSTED_OVER_LOW_CORNER * self.low_hz, TRUSTED_SHARE_OF_NYQUIST * self.rate / 2


def select_rate(strain_rate: float, min_rate: float) -> Rate:
    """Return the lowest rate that divides the strain's and reaches `min_rate`, or the highest."""
    valid_rates = [rate for rate in get_args(Rate) if strain_rate % rate == 0]
    if not valid_rates:
        raise InputError(f"the strain's rate, {strain_rate:g} Hz, is not a multiple of 1024 Hz")
    sufficient_rates = [rate for rate in valid_rates if rate >= min_rate]
    return cast(Rate, min(sufficient_rates, default=max(valid_rates)))
