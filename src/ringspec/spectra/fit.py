"""The fit at one start time: its likelihood of (f, τ), its samples, and what it measured."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ringspec import kerr
from ringspec.spectra.likelihoods import GridLikelihood, MixtureLikelihood
from ringspec.spectra.mode_deviations import AddedMode, FreeModesLikelihood
from ringspec.spectra.railing import find_railing_bounds
from ringspec.stats.box import Box
from ringspec.stats.density import QUANTILES, Density
from ringspec.units import Array, Interval

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_SAMPLE_COUNT = 10_000  # puts a 5% point within about 0.02 standard deviations
MODE_FIELDS = ("f_hz", "tau_ms", "amplitude", "phase", "mode_snr")  # of `Samples`
MIN_LOG_BAYES = 3.0  # below this, a fit has found no signal
MIN_QUALITY = 1  # with πfτ below this, a mode decays within a third of a cycle
MAX_QUALITY = 10  # above this it rings three times as long as a usual remnant, whose πfτ is 3.3
FAINT_LOG_BAYES = 10.0  # below this, a likelihood is expected to reach the ends of its ranges
# How many e-folds below its peak each kind of likelihood can be trusted.
EXACT_DEPTH = 25  # a grid of exact values
MIXTURE_DEPTH = 8  # a Gaussian mixture through a few thousand weighted samples
MERGER_DEPTH = 13  # the merger model, whose grid ends soon after

# What was fitted: free sinusoids, Kerr's modes, or the merger model. "tied" occurs only in files of
# format 2.
Kind = Literal["free", "kerr", "merger", "tied"]


@dataclass(frozen=True, eq=False)
class Samples:
    """Equally weighted posterior samples, of shape (samples, modes). They are NaN where unknown.

    Attributes:
        f_hz: Each mode's frequency.
        tau_ms: Its damping time.
        amplitude: Its |a| at the start time. For the merger model, the signal's largest strain.
        phase: Its arg a, which is φ − 2ψ.
        mode_snr: The optimal SNR of each mode alone.
        snr: That of their sum, with the shape (samples,).
        vectors: The real numbers in which each sample's signal is linear. They are never saved.
    """

    f_hz: Array
    tau_ms: Array
    amplitude: Array
    phase: Array
    mode_snr: Array
    snr: Array
    vectors: Array = field(default_factory=lambda: np.empty(0))

    def __iter__(self) -> Iterator[dict[str, float]]:
        """Yield each sample by column name, so that ``pandas.DataFrame(samples)`` is their table.

        With several modes, each name but ``snr`` ends in the mode's index.
        """
        columns: dict[str, Array] = {}
        for name in MODE_FIELDS:
            by_mode = getattr(self, name).T
            suffixes = [""] if len(by_mode) == 1 else [f"_{mode}" for mode in range(len(by_mode))]
            columns |= {name + suffix: values for suffix, values in zip(suffixes, by_mode)}
        columns["snr"] = self.snr
        for row in zip(*columns.values()):
            yield dict(zip(columns, row))

    def select(self, indices: Array) -> "Samples":
        """Return the samples with these `indices`."""
        arrays = {name: values[indices] for name, values in vars(self).items() if values.size}
        return Samples(**arrays)

    def sort_by_snr(self) -> "Samples":
        """Return the samples with each one's modes in order of falling SNR."""
        order = np.argsort(-self.mode_snr, axis=1)
        by_mode = self.f_hz, self.tau_ms, self.amplitude, self.phase, self.mode_snr
        f_hz, tau_ms, amplitude, phase, snr = (np.take_along_axis(x, order, 1) for x in by_mode)
        return Samples(f_hz, tau_ms, amplitude, phase, snr, self.snr, self.vectors)


@dataclass(frozen=True, eq=False)
class Fit:
    """The fit at one start time.

    Attributes:
        likelihood: Of f and τ, with all else integrated out.
        boxes: Each free mode's prior range or, where that is unknown, the span of its samples.
        samples: Draws from the posterior.
        log_bayes: ln B for a signal, against noise alone.
        log_bayes_error: Its standard error.
        log10_amplitude: The range of the amplitude's prior.
        t0: The start time, in t_M after the peak.
        first_sample: That time rounded up to a sample, and averaged over the detectors.
        sampled_flat_in: If the likelihood was fitted to `samples`, what their prior was flat in.
        mode_sets: For a Kerr fit, ln B of the 220 mode alone, and then as each mode is added.
        kind: What was fitted.
        residual_p: For the merger model, the p-value of the residual under noise alone.
        range_effect: For the merger model, how far the interval of f would move, over its width,
            if the merger's time scale had a narrower range.
        added_modes: For a Kerr fit, the evidence for each mode but the 220.
        deviations: For the analysis's `deviation_mode`, the likelihood of its 1 + δf and 1 + δτ.
        free_likelihoods: For each added mode, that of those two with the 220's f and τ.
    """

    likelihood: GridLikelihood | MixtureLikelihood
    boxes: tuple[Box, ...]
    samples: Samples
    log_bayes: float = np.nan
    log_bayes_error: float = np.nan
    log10_amplitude: Interval = (-np.inf, np.inf)
    t0: float = np.nan
    first_sample: float = np.nan
    sampled_flat_in: str = ""
    mode_sets: dict[str, float] = field(default_factory=dict)
    kind: Kind = "free"
    residual_p: float = np.nan
    range_effect: float = np.nan
    added_modes: dict[str, AddedMode] = field(default_factory=dict)
    deviations: dict[str, GridLikelihood] = field(default_factory=dict)
    free_likelihoods: dict[str, MixtureLikelihood] = field(default_factory=dict)

    @property
    def f_hz(self) -> Density:
        """The posterior of the first mode's frequency."""
        return self.likelihood.marginals[0]

    @property
    def tau_ms(self) -> Density:
        """The posterior of the first mode's damping time."""
        return self.likelihood.marginals[1]

    @property
    def snr(self) -> float:
        """The posterior median of the signal's optimal SNR."""
        return float(np.median(self.samples.snr))

    @property
    def is_faint(self) -> bool:
        """Whether the signal is so weak that its likelihood may reach the ends of its ranges."""
        return self.log_bayes < FAINT_LOG_BAYES

    @property
    def depth(self) -> float:
        """How many e-folds below its peak the likelihood is still known."""
        if self.sampled_flat_in:  # the rarest of N samples lies about ln N below the peak
            return float(np.log(len(self.samples.f_hz))) - 1
        if self.kind == "merger":
            return MERGER_DEPTH
        is_exact = isinstance(self.likelihood, GridLikelihood) and not self.added_modes
        return EXACT_DEPTH if is_exact else MIXTURE_DEPTH

    @property
    def kerr_modes(self) -> list[str]:
        """The lmn of each mode of a Kerr fit, the 220 first. Other fits have none."""
        return list(self.mode_sets)[-1].split("+") if self.mode_sets else []

    def build_free_likelihood(self, modes: Sequence[str]) -> FreeModesLikelihood:
        """Return a Kerr fit's likelihood, with these added `modes` free to deviate from Kerr's."""
        main_mode = max(modes, key=lambda mode: self.added_modes[mode].sigma)
        return FreeModesLikelihood({mode: self.free_likelihoods[mode] for mode in modes}, main_mode)

    @property
    def has_exchangeable_modes(self) -> bool:
        """Whether some modes share one prior range, so that their order is arbitrary."""
        return len(set(self.boxes)) < len(self.boxes)

    @cached_property
    def _sorted_samples(self) -> Samples:
        """The samples, with exchangeable modes sorted by SNR."""
        return self.samples.sort_by_snr() if self.has_exchangeable_modes else self.samples

    @cached_property
    def problem(self) -> str | None:
        """Why this is not a measurement of the main mode, or None if it is one."""
        if self.log_bayes < MIN_LOG_BAYES:
            return f"no signal found (ln B = {self.log_bayes:.1f})"
        max_log10_amplitude = self.log10_amplitude[1]
        if np.median(self._sorted_samples.amplitude[:, 0]) > 10**max_log10_amplitude:
            return f"the amplitude passes the top of log10_amplitude at {max_log10_amplitude:g}"
        return self._describe_relabelling() or self._describe_railing(0)

    def _describe_relabelling(self) -> str | None:
        """Return a message if an added mode, other than an overtone, is probably the loudest tone.

        Its amplitude is bounded by the 220's, but a 220 can be large and still be lost in
        low-frequency noise, or in a polarisation that the detectors hardly see.
        """
        for index, mode in enumerate(self.kerr_modes):
            if mode in self.added_modes and mode not in kerr.OVERTONES:
                snr_ratios = self.samples.mode_snr[:, index] / self.samples.mode_snr[:, 0]
                if np.median(snr_ratios) > 1:
                    return f"the {mode} takes the loudest tone: lower its max_amplitude_ratios"
        return None

    @property
    def unbounded_tau_limits(self) -> list[float]:
        """The ends of τ's range that the merger model's posterior reaches, though they are far out.

        A clear merger can have a ringdown too faint to bound τ on one side. That is no fault of the
        range, so it does not stop the fit from being a measurement.
        """
        if self.kind != "merger":
            return []
        quality_per_ms = np.pi * self.f_hz.median / 1e3
        return [
            end
            for end in self.tau_ms.railing_bounds
            if not MIN_QUALITY <= quality_per_ms * end <= MAX_QUALITY
        ]

    def _describe_railing(self, mode: int) -> str | None:
        """Return a message if this mode's f or τ rails against a prior bound, or else None."""
        if isinstance(self.likelihood, GridLikelihood) and not self.sampled_flat_in:
            tau_bounds = [
                end for end in self.tau_ms.railing_bounds if end not in self.unbounded_tau_limits
            ]
            railing_bounds = {"f_hz": self.f_hz.railing_bounds, "tau_ms": tau_bounds}
        else:  # a fitted density is smooth, but samples are truncated at the prior's bounds
            samples = self._sorted_samples
            railing_bounds = find_railing_bounds(
                samples.f_hz[:, mode], samples.tau_ms[:, mode], self._get_mode_box(mode)
            )
        for name, bounds in railing_bounds.items():
            if bounds:
                return f"{name} piles up against the end of its range at {bounds[0]:.4g}"
        return None

    def _get_mode_box(self, mode: int) -> Box:
        """Return a mode's prior range. For exchangeable modes, it spans every box."""
        if not self.has_exchangeable_modes:
            return self.boxes[mode]
        f_hz = np.array([box.f_hz for box in self.boxes])
        tau_ms = np.array([box.tau_ms for box in self.boxes])
        return Box((f_hz.min(), f_hz.max()), (tau_ms.min(), tau_ms.max()))

    def to_dataframe(self, sample_count: int = DEFAULT_SAMPLE_COUNT) -> "pd.DataFrame":
        """Return this many posterior samples of f, τ, Kerr's mass and spin, and the amplitudes."""
        from ringspec.spectra import export  # pandas is slow to import

        return export.build_sample_table(self, sample_count)

    def summary(self) -> dict[str, Any]:
        """Return what `ringspec scan` reports. A mode that was not measured has no f or τ."""
        row: dict[str, Any] = {"t0": self.t0, "f_hz": None, "tau_ms": None}
        if not self.problem:
            row |= self._compute_intervals("f_hz") | self._compute_intervals("tau_ms")
        for name in ("log_bayes", "log_bayes_error", "snr", "problem", "mode_sets"):
            row[name] = getattr(self, name)
        if self.kerr_modes:
            amplitudes = np.quantile(self.samples.amplitude, QUANTILES, axis=0).T.tolist()
            row["amplitudes"] = dict(zip(self.kerr_modes, amplitudes))
        if self.added_modes:
            row["added_modes"] = {mode: vars(x) for mode, x in self.added_modes.items()}
        if self.kind == "merger":
            row["residual_p"] = self.residual_p
        return row

    def _compute_intervals(self, name: str) -> dict[str, Any]:
        """Return the 5%, 50% and 95% points of `name`; with several free modes, each one's too."""
        if len(self.boxes) == 1:
            return {name: getattr(self, name).quantile().tolist()}
        quantiles = np.quantile(getattr(self._sorted_samples, name), QUANTILES, axis=0).T.tolist()
        by_mode = [
            None if self._describe_railing(mode) else points
            for mode, points in enumerate(quantiles)
        ]
        return {name: quantiles[0], f"{name}_by_mode": by_mode}
