"""p_obs of Eq. 3.4: the adopted start times' likelihoods, combined with equal weights."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from ringspec.errors import InputError, UninformativeError, validate_choice
from ringspec.spectra.fit import Fit
from ringspec.spectra.likelihoods import GridLikelihood, MixtureLikelihood
from ringspec.spectra.mode_deviations import MIN_DETECTION_SIGMA, FreeModesLikelihood
from ringspec.spectra.retrograde import validate_spin_sign
from ringspec.spectra.spectrum import Spectrum
from ringspec.spectra.start_time_bias import MAX_BIAS, describe_bias
from ringspec.stats.box import Box
from ringspec.units import Array

CONVENTIONS = ("likelihood", "paper")
Likelihood = GridLikelihood | MixtureLikelihood | FreeModesLikelihood
FREE_PEAK_DRAWS = 4000  # for four dimensions
PEAK_DRAWS = 200  # in two dimensions, the best of these is about 1/200 of an e-fold from the peak


@dataclass(frozen=True, eq=False)
class ObservedLikelihood:
    """The measured likelihood of the modes' frequencies and damping times.

    Attributes:
        fits: The fit at each adopted start time. They share their data, so they are averaged.
        redshift: It turns a source-frame mass into the detector's frame.
        modes: The lmn of each measured mode.
        convention: The paper uses the posterior density in γ = 1/τ as the likelihood. That
            posterior was sampled with a prior flat in τ, so "paper" is the likelihood times τ².
        length_error: The relative error that the redshift's error puts on a length.
    """

    fits: tuple[Fit, ...]
    redshift: float
    modes: tuple[str, ...] = ("220",)
    convention: str = "likelihood"
    length_error: float = 0

    def __post_init__(self) -> None:
        validate_choice("convention", self.convention, CONVENTIONS)

    @property
    def added_modes(self) -> tuple[str, ...]:
        """Those of `modes` that a Kerr fit added to the 220."""
        return self.modes[1:] if self.fits[0].free_likelihoods else ()

    @property
    def has_second_mode(self) -> bool:
        """Whether a second mode was measured, so that f and τ can fix more than mass and spin."""
        if not self.added_modes:
            return len(self.modes) > 1
        added = [fit.added_modes[mode] for fit in self.fits for mode in self.added_modes]
        return max(mode.sigma for mode in added) >= MIN_DETECTION_SIGMA

    def include_added_modes(self, predicted_modes: Collection[str]) -> "ObservedLikelihood":
        """Return the likelihood with each of a Kerr fit's added modes that a theory predicts."""
        added = [mode for mode in self.fits[0].free_likelihoods if mode in predicted_modes]
        return replace(self, modes=("220", *added)) if added else self

    @cached_property
    def _likelihoods(self) -> list[Likelihood]:
        """The likelihoods to average. Surfaces are averaged once, here, to save time later."""
        if self.added_modes:
            return [fit.build_free_likelihood(self.added_modes) for fit in self.fits]
        likelihoods: list[Likelihood] = [fit.likelihood for fit in self.fits]
        surfaces = [part for part in likelihoods if isinstance(part, GridLikelihood)]
        if len(surfaces) == len(likelihoods):
            return [GridLikelihood.average(surfaces)]
        return likelihoods

    def log_density(self, f_hz: Array, tau_ms: Array) -> Array:
        """Return ln p_obs, for arguments whose last axis has one entry for each mode."""
        log_densities = (part.log_density(f_hz, tau_ms) for part in self._likelihoods)
        values = reduce(np.logaddexp, log_densities) - np.log(len(self._likelihoods))
        if self.convention == "paper":
            values += 2 * np.nan_to_num(np.log(tau_ms)).sum(axis=-1)
        return values

    @cached_property
    def support(self) -> Box:
        """The range of the first mode's f and τ outside which p_obs is negligible."""
        parts = self._likelihoods if self.added_modes else [fit.likelihood for fit in self.fits]
        boxes = [part.support for part in parts]
        f_ends = np.array([box.f_hz for box in boxes])
        tau_ends = np.array([box.tau_ms for box in boxes])
        return Box((f_ends.min(), f_ends.max()), (tau_ends.min(), tau_ends.max()))

    @cached_property
    def width_in_log_f(self) -> float:
        """The smallest relative width of the first mode's frequency in any of the fits."""
        return min(fit.f_hz.scale / fit.f_hz.median for fit in self.fits)

    @cached_property
    def log_peak(self) -> float:
        """The highest ln p_obs, estimated at some of the fits' posterior samples."""
        if self.added_modes:
            draws = [
                part.draw(FREE_PEAK_DRAWS, np.random.default_rng(0)) for part in self._likelihoods
            ]
            return float(self.log_density(*np.hstack(draws)).max())
        mode_count = len(self.modes)  # any later columns are modes that follow from these
        f_hz = np.vstack([fit.samples.f_hz[:PEAK_DRAWS, :mode_count] for fit in self.fits])
        tau_ms = np.vstack([fit.samples.tau_ms[:PEAK_DRAWS, :mode_count] for fit in self.fits])
        return float(self.log_density(f_hz, tau_ms).max())

    @property
    def depth(self) -> float:
        """How many e-folds below its peak the likelihood is still known."""
        return min(fit.depth for fit in self.fits)


def combine_start_times(spectrum: Spectrum, convention: str = "likelihood") -> ObservedLikelihood:
    """Combine the adopted start times.

    A loud fit that rails against its own prior is refused. One that its start time biases raises
    `UninformativeError`.

    Args:
        spectrum: One event's spectrum.
        convention: As for `infer`.

    Returns:
        The likelihood of f and τ that a theory is compared with.
    """
    if not spectrum.modes:
        raise InputError("a theory needs identified modes, and these are not")
    times, rule = spectrum.adoption
    if not times:
        raise InputError(rule)
    for fit in spectrum.adopted:
        if fit.problem and not fit.is_faint:
            time_clause = f" at {fit.t0:g} t_M" if np.isfinite(fit.t0) else ""
            raise InputError(f"the fit{time_clause} is not a measurement: {fit.problem}")
        bias = spectrum.estimate_bias(fit)
        if bias > MAX_BIAS and not spectrum.allow_bias:
            raise UninformativeError(describe_bias(fit, bias))
    remnant = spectrum.remnant
    is_true_remnant = spectrum.simulation is not None
    if remnant.imr and spectrum.is_merger and spectrum.modes[0] == "220" and not is_true_remnant:
        validate_spin_sign(remnant.imr, spectrum.adopted)
    length_error = remnant.redshift_error / (1 + remnant.redshift)
    return ObservedLikelihood(
        spectrum.adopted, remnant.redshift, spectrum.modes, convention, length_error
    )
