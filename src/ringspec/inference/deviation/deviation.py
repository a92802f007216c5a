"""`deviation`: the test of general relativity that needs no other theory."""

from collections.abc import Sequence
from pathlib import Path

from ringspec import kerr
from ringspec.concurrency import limit_blas_threads, show_progress
from ringspec.errors import (
    InputError,
    UnavailableError,
    UninformativeError,
    prefix_errors,
    validate_choice,
)
from ringspec.inference.deviation import hierarchy
from ringspec.inference.deviation.likelihood import DeviationLikelihood, get_prior_ranges
from ringspec.inference.deviation.posterior import DeviationPosterior
from ringspec.inference.deviation.result import CombinedDeviation, Deviation, EventDeviation
from ringspec.inference.events import describe_double_counting, load_distinct_events
from ringspec.inference.observed import combine_start_times
from ringspec.spectra.diagnostics import load_model_error
from ringspec.spectra.mode_deviations import MIN_DETECTION_SIGMA
from ringspec.spectra.spectrum import Spectrum

ADDED_MODE_PRIOR = "none, as the 220 mode gives the mass and the spin"
PRIORS = ("inspiral", "imr-posterior", "imr-fixed")


@limit_blas_threads()
def deviation(
    spectra: Spectrum | str | Path | Sequence[Spectrum | str | Path],
    *,
    mode: str = "220",
    prior: str = "inspiral",
    times: Sequence[float] | float | None = None,
) -> Deviation:
    """Measure how far a mode's f and τ lie from Kerr's, in one event or several.

    The deviations are defined by f = f_Kerr (1 + δf) and τ = τ_Kerr (1 + δτ), and general
    relativity has both equal to zero.

    Args:
        spectra: A spectrum or anything that `load` reads, or a list with one for each event. The
            name ``"catalogue"`` stands for all the shipped events.
        mode: The 220, or the ``deviation_mode`` of Kerr fits. For that mode the 220 gives Kerr's
            values, so no IMR remnant is needed, and `prior` is not used.
        prior: What gives Kerr's values: inspiral, imr-posterior, or imr-fixed for a simulation.
        times: Start times to combine, in t_M. By default, those that each spectrum adopts.

    Returns:
        δf and δτ for each event, as one shared value, and as a mean and a spread.
    """
    prior = prior.lower()
    validate_choice("prior", prior, PRIORS)
    mode = str(mode)
    validate_choice("mode", mode, kerr.MODES)
    all_spectra = load_distinct_events(spectra, times)
    used = []
    events = []
    left_out = {}
    for spectrum in show_progress(all_spectra, "events"):
        with prefix_errors(spectrum.label):
            try:
                events.append(_measure_event(spectrum, mode, prior))
                used.append(spectrum)
            except UnavailableError as reason:
                if len(all_spectra) == 1 and not isinstance(reason, UninformativeError):
                    raise
                left_out[spectrum.label] = str(reason)

    described = used or all_spectra
    systematic = _load_systematic_error(described)
    unflagged = [event for event in events if not event.flagged]
    without_flagged = None
    if 0 < len(unflagged) < len(events):
        without_flagged = vars(_combine_events(unflagged, systematic))
    return Deviation(
        data="; ".join(spectrum.label for spectrum in described),
        model="; ".join(sorted({spectrum.model for spectrum in described})),
        mode=mode,
        prior=prior if mode == "220" else ADDED_MODE_PRIOR,
        systematic=None if systematic is None else list(systematic),
        events=events,
        left_out=left_out,
        without_flagged=without_flagged,
        **vars(_combine_events(events, systematic)),
    )


def _build_likelihood(spectrum: Spectrum, mode: str, prior: str) -> DeviationLikelihood:
    """Return one event's likelihood of this mode's deviations."""
    fits = combine_start_times(spectrum).fits
    if spectrum.modes[0] != "220":
        raise InputError(f"the first mode must be 220, got {spectrum.modes[0]}")
    if mode == "220":
        return DeviationLikelihood.from_fits(fits, spectrum.prior(prior), spectrum.remnant.redshift)
    if mode not in fits[0].deviations:
        raise UnavailableError(
            f'it has no deviation of the {mode} mode: scan with deviation_mode = "{mode}", and '
            "with that mode in kerr_modes"
        )
    return DeviationLikelihood.from_added_mode(fits, mode)


def _measure_event(spectrum: Spectrum, mode: str, prior: str) -> EventDeviation:
    """Return one event's deviations."""
    likelihood = _build_likelihood(spectrum, mode, prior)
    ranges = get_prior_ranges(mode)
    posterior = DeviationPosterior.from_likelihood(likelihood, likelihood.depth, ranges)
    delta_f, delta_tau = posterior.marginals
    warnings = spectrum.warnings
    if mode == "220":
        warnings += describe_double_counting(spectrum, prior)
    elif max(fit.added_modes[mode].sigma for fit in spectrum.adopted) < MIN_DETECTION_SIGMA:
        warnings += [
            f"The {mode} mode is not detected, so its deviations mostly restate the prior."
        ]
    return EventDeviation(
        data=spectrum.label,
        delta_f=delta_f.quantile().tolist(),
        delta_tau=delta_tau.quantile().tolist(),
        gr_level=posterior.gr_level,
        sigma=posterior.sigma,
        sigma_is_lower_bound=posterior.is_lower_bound,
        flagged=bool(spectrum.misfits),
        warnings=warnings + posterior.railing_warnings,
        likelihood=likelihood,
        posterior=posterior,
    )


def _load_systematic_error(spectra: Sequence[Spectrum]) -> tuple[float, float] | None:
    """Return the error in δf and δτ that events share, which is known only for the merger model."""
    if not any(spectrum.fits[0].kind == "merger" for spectrum in spectra):
        return None
    return load_model_error()


def _combine_events(
    events: Sequence[EventDeviation], systematic: tuple[float, float] | None
) -> CombinedDeviation:
    """Return the deviation that these events share, and their population's."""
    if not events:
        return CombinedDeviation(conclusion="No event can test general relativity with one mode.")
    errors = systematic or (0, 0)
    likelihoods = [event.likelihood for event in events]
    depth = min(likelihood.depth for likelihood in likelihoods)
    shared_likelihood = DeviationLikelihood.from_product(likelihoods, errors)
    ranges = events[0].posterior.prior_ranges
    shared = DeviationPosterior.from_likelihood(shared_likelihood, depth, ranges)
    population = None
    if len(events) > 1:
        population = hierarchy.fit_population([event.posterior for event in events], shared, errors)
    return CombinedDeviation.from_posterior(shared, population)
