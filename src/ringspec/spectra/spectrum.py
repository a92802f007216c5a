"""The spectrum: the likelihood of (f, τ) at each start time. All that a theory sees of the data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ringspec.errors import InputError, UninformativeError
from ringspec.spectra import diagnostics, spectrum_file, start_time_bias, table
from ringspec.spectra.fit import DEFAULT_SAMPLE_COUNT, Fit
from ringspec.spectra.inspiral import InspiralPrior, divide_out_ringdown
from ringspec.spectra.remnant import Remnant, RemnantPrior, to_source_frame
from ringspec.units import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

AS_GIVEN = "as given"
RETROGRADE_WARNING = (
    "The merger model was not trained on retrograde remnants, and finds their f up to 10% too high."
)
NO_ADOPTED_TIME_RULE = (
    "this model ignores the merger, which biases its early fits, so it adopts no start time by "
    "itself: give adopted_times in the analysis, or times to infer"
)


@dataclass(frozen=True)
class Arrival:
    """When the merger's peak reached each detector.

    Attributes:
        delays_ms: Each detector in use, with its delay after the first.
        peak_error_ms: The standard error of the peak's time; 0 if that was given.
        snrs: The whole signal's SNR in each detector, if the merger was found in the strain.
    """

    delays_ms: dict[str, float]
    peak_error_ms: float
    snrs: dict[str, float]


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum:
    """The likelihood of the ringdown's (f, τ) at each start time: all that a theory needs.

    It prints as a table. Each of its ``fits`` has ``t0``, ``f_hz``, ``tau_ms``, ``log_bayes`` and
    ``snr``.

    Attributes:
        label: Names the data. Every figure and table carries it.
        remnant: What is known of the remnant beforehand.
        fits: In order of start time.
        modes: Each sinusoid's lmn. It is empty if they are not identified.
        adopted_times: The start times that an inference combines, if they have been chosen.
        provenance: A record of how the fits were made. No result depends on it.
        start_time_rule: How `adopted_times` were chosen.
        peak_gps: The event's time, if it is known.
        has_redshift: Whether the remnant's redshift is known. Without it, no length is given.
        simulation: For a simulated event, a hash that identifies it.
        arrival: The peak's arrival in each detector, for fits to strain.
        strain_warnings: What the checks of the strain found that did not stop the analysis.
        is_merger: Whether the signal is a binary's merger, which biases early fits of sinusoids.
        allow_bias: Whether a fit that this biases may still test gravity, with a warning.
    """

    label: str
    remnant: Remnant
    fits: tuple[Fit, ...]
    modes: tuple[str, ...] = ("220",)
    adopted_times: tuple[float, ...] | None = None
    provenance: dict[str, Any] = field(default_factory=dict)
    start_time_rule: str = AS_GIVEN
    peak_gps: float | None = None
    has_redshift: bool = True
    simulation: str | None = None
    arrival: Arrival | None = None
    strain_warnings: tuple[str, ...] = ()
    is_merger: bool = False
    allow_bias: bool = False

    @cached_property
    def start_times(self) -> Array:
        """Each fit's start time, in t_M after the peak."""
        return np.array([fit.t0 for fit in self.fits])

    @property
    def measured(self) -> list[Fit]:
        """The fits that are measurements."""
        return [fit for fit in self.fits if fit.problem is None]

    @property
    def adoption(self) -> tuple[tuple[float, ...], str]:
        """The start times that an inference combines, in t_M, and the rule that gave them.

        A model that ignores the merger has none, unless they were given or there is only one.
        """
        first = self.fits[0]
        if self.adopted_times:
            return self.adopted_times, self.start_time_rule
        if len(self.fits) == 1:
            return (first.t0,), "the only one"
        if first.kind == "merger":
            return (first.t0,), "the earliest, as the model describes the merger too"
        return (), NO_ADOPTED_TIME_RULE

    @property
    def adopted(self) -> tuple[Fit, ...]:
        """The fits at those start times."""
        times, _ = self.adoption
        return tuple(self.at(t0) for t0 in times)

    @cached_property
    def misfits(self) -> list[str]:
        """A sentence for each sign that the model does not describe this signal."""
        failures = [
            line for fit in self.adopted for line in diagnostics.describe_misfits(fit, self.fits)
        ]
        return [*self.strain_warnings, *failures]

    @property
    def warnings(self) -> list[str]:
        """The `misfits`, and a sentence for each bias and each interval set by an assumed range."""
        warnings = list(self.misfits)
        imr = self.remnant.imr
        if imr and imr.detector.mean[1] < 0 and self.fits[0].kind == "merger":
            warnings.append(RETROGRADE_WARNING)
        for fit in self.adopted:
            warnings += diagnostics.describe_prior_limits(fit)
            bias = self.estimate_bias(fit)
            if bias > start_time_bias.MIN_REPORTED_BIAS:
                warnings.append(f"The fit may be off: {start_time_bias.describe_bias(fit, bias)}.")
        return warnings

    def estimate_bias(self, fit: Fit) -> float:
        """Return the typical bias that the merger causes in this fit, in standard deviations."""
        return start_time_bias.estimate_bias(fit, self.modes) if self.is_merger else 0.0

    @property
    def model(self) -> str:
        """What was fitted, in words."""
        fit = self.fits[0]
        mode_count = len(fit.boxes)
        if fit.kind == "merger":
            return "merger model"
        if fit.kind == "tied":
            return "220 with tied overtones and higher modes"
        if fit.kind == "kerr":
            return f"Kerr fit of {' + '.join(fit.kerr_modes)}"
        if fit.sampled_flat_in == "mass-spin":
            return "Kerr fit, read as its 220 mode"
        if mode_count == 1:
            return "one free sinusoid"
        names = f" ({', '.join(self.modes)})" if self.modes else ""
        return f"{mode_count} free sinusoids{names}"

    @property
    def title(self) -> str:
        """The data, the model and the adopted start times, in words."""
        times = [f"{fit.t0:g}" for fit in self.adopted if np.isfinite(fit.t0)]
        if not times:
            return f"{self.label}, {self.model}"
        listed = " and ".join(times) if len(times) < 3 else f"{times[0]} to {times[-1]}"
        return f"{self.label}, {self.model}, from {listed} t_M"

    @cached_property
    def inspiral(self) -> InspiralPrior:
        """The IMR result with the adopted fits' likelihood divided out."""
        imr = self.remnant.get_imr("inspiral", needs_correlation=True)
        if self.modes[:1] != ("220",) or not self.adopted:
            return InspiralPrior(0, imr.detector)
        return divide_out_ringdown(imr.detector, self.adopted)

    def prior(self, name: str) -> RemnantPrior:
        """Return the prior on the remnant with this name."""
        if name.lower() != "inspiral":
            return self.remnant.prior(name)
        if self.inspiral.density is None:
            raise UninformativeError(
                "the inspiral says too little: nearly all that the whole signal tells of f comes "
                "from the ringdown itself"
            )
        return RemnantPrior.from_density(
            to_source_frame(self.inspiral.density, self.remnant.redshift)
        )

    def at(self, t0: float) -> Fit:
        """Return the fit that starts `t0` t_M after the peak."""
        matches = np.flatnonzero(np.isclose(self.start_times, t0, equal_nan=True))
        if len(matches) == 0:
            available_times = ", ".join(
                f"{time:g}" for time in self.start_times if np.isfinite(time)
            )
            raise InputError(
                f"the spectrum has no start time {t0:g}; it has {available_times or 'none'}"
            )
        return self.fits[matches[0]]

    def adopting(self, times: Sequence[float], rule: str = AS_GIVEN) -> Self:
        """Return the same spectrum, with `times` as the start times that an inference combines."""
        if len(times) == 0:
            raise InputError("at least one start time must be adopted")
        adopted = tuple(self.at(t0).t0 for t0 in dict.fromkeys(times))
        return replace(self, adopted_times=adopted, start_time_rule=rule)

    def rows(self) -> list[dict[str, Any]]:
        """Return one dictionary for each start time, as ``ringspec scan --json`` prints them."""
        return table.build_rows(self)

    def __repr__(self) -> str:
        return table.format_table(self, "simple")

    def _repr_html_(self) -> str:
        return table.format_table(self, "html")

    def plot(self, path: Path | str | None = None) -> "Figure":
        """Draw f, τ, mass and spin by start time. Return the figure, and save it to any `path`."""
        from ringspec.spectra import plot  # Matplotlib is slow to import

        return plot.plot_against_start_time(self, self.rows(), path)

    def export(
        self,
        path: Path | str,
        sample_count: int = DEFAULT_SAMPLE_COUNT,
        start_time: float | None = None,
    ) -> None:
        """Write samples of the fit from `start_time`, or the adopted one, as .csv or .nc."""
        from ringspec.spectra import export  # pandas is slow to import

        export.export_samples(self, Path(path), sample_count, start_time)

    def save(self, path: Path | str) -> None:
        """Write an HDF5 file that `load` reads. It replaces only another spectrum."""
        spectrum_file.write_spectrum(self, Path(path))
