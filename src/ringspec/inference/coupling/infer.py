"""`infer`: test a theory against one event or several, and gather all that a result reports."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ringspec.concurrency import limit_blas_threads, show_progress
from ringspec.errors import (
    InputError,
    NoOverlapError,
    RailingError,
    UnavailableError,
    UninformativeError,
    prefix_errors,
    validate_choice,
)
from ringspec.inference.coupling import kerr_tension, monte_carlo, shared_length
from ringspec.inference.coupling.constraint import Constraint
from ringspec.inference.coupling.posterior import (
    DEFAULT_TRUNCATION_WIDTH,
    EventPosterior,
    compute_coupling_posterior,
)
from ringspec.inference.coupling.result import Assumptions, LengthSummary, Result
from ringspec.inference.coupling.shared_length import SharedPosterior
from ringspec.inference.coupling.summaries import CouplingSummary, DataSummary
from ringspec.inference.events import load_distinct_events
from ringspec.inference.observed import combine_start_times
from ringspec.spectra.kerr_remnant import MAX_TENSION
from ringspec.spectra.spectrum import Spectrum
from ringspec.stats.significance import convert_drop_to_sigma
from ringspec.theories.builtin import load_theory
from ringspec.theories.theory import REFERENCE_MASS, Theory
from ringspec.units import SOLAR_MASS_KM, Array

# Events that share a length need their cells only in sums, which converge faster than draws do.
# A flat prior keeps every cell, as its masses span too wide a range to be binned from fewer.
SHARED_REMNANT_RESOLUTION = 0.5
LENGTH_DRAWS = 200_000  # for a limit that the data set
PRIOR_LENGTH_DRAWS = 20_000  # where only the prior's own limit is given, as a guide


@dataclass(frozen=True)
class _EventResult:
    """One event's own posterior, and its summaries."""

    spectrum: Spectrum
    posterior: EventPosterior
    data: DataSummary
    coupling: CouplingSummary

    def to_dict(self) -> dict[str, Any]:
        """Return the summaries' fields, without those that do not apply."""
        applicable = {name: value for name, value in vars(self.data).items() if value is not None}
        return applicable | vars(self.coupling)


@dataclass
class _EventResults:
    """The events of one inference, sorted by their outcome.

    Attributes:
        used: Those that have a posterior, and enter the result.
        left_out: The reason for excluding each other one, by its label.
        discrepant: Those excluded because they fit neither Kerr nor the theory.
    """

    used: list[_EventResult] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    discrepant: list[Spectrum] = field(default_factory=list)


@limit_blas_threads()
def infer(
    spectra: Spectrum | str | Path | Sequence[Spectrum | str | Path],
    theory: Theory | str | Path = "edgb",
    *,
    prior: str = "rd-uniform",
    times: Sequence[float] | float | None = None,
    coupling_prior: str = "coupling",
    max_length_km: float | None = None,
    branch: str | None = None,
    sigma: float = DEFAULT_TRUNCATION_WIDTH,
    convention: str = "likelihood",
) -> Result:
    """Test a theory of gravity against one event's spectrum, or against several.

    Args:
        spectra: A spectrum or anything that `load` reads, or a list with one for each event. The
            name ``"catalogue"`` stands for all the shipped events.
        theory: A `Theory`; edgb, sgb, kerr-newman, cubic, quartic-1 or quartic-2; or a file.
        prior: On the remnant: rd-uniform, inspiral, imr-extended, imr-posterior,
            imr-posterior-source (the paper's form) or imr-fixed.
        times: Start times to combine, in t_M. By default, those that each spectrum adopts.
        coupling_prior: Whether it is flat in the ``"coupling"`` or in the ``"length"``.
        max_length_km: The end of the prior on the length that events share, in place of the
            theory's. Given this, one event gets that prior too.
        branch: One of the theory's polarisation branches. By default each has equal odds.
        sigma: The width over which spins past the theory's limit fade (Eq. 3.5).
        convention: ``"paper"`` keeps the paper's extra factor of τ² in the likelihood.

    Returns:
        The result, with ``upper90``, ``bayes_factor``, ``constraint``, lengths in km and the rest.
        With several events, the coupling is that of a black hole of 62.7 solar masses.
    """
    events = load_distinct_events(spectra, times)
    is_shared = len(events) > 1 or max_length_km is not None
    theory = _select_theory(theory, branch, coupling_prior, max_length_km, is_shared)
    for spectrum in events:
        if is_shared and not spectrum.has_redshift:
            raise InputError(f"{spectrum.label} needs remnant.redshift for a shared length")
    prior = prior.lower()
    assumptions = _build_assumptions(theory, coupling_prior, prior, sigma, convention, is_shared)
    results = _infer_each_event(events, theory, prior, sigma, convention, is_shared)
    data = _summarise_data(events, results, prior, is_shared)

    posteriors = [event.posterior for event in results.used]
    posterior: EventPosterior | SharedPosterior | None = None
    coupling = CouplingSummary(constraint=Constraint.NO_USABLE_EVENT)
    lengths = LengthSummary()
    monte_carlo_error = None
    if posteriors:
        posterior = shared_length.combine_events(posteriors, theory) if is_shared else posteriors[0]
        coupling = CouplingSummary.from_posterior(posterior, _is_degenerate(posteriors, prior))
        if theory.length_power and events[0].has_redshift:
            lengths = _summarise_lengths(posterior, coupling.constraint)
        if any(event.data.sampling_prior for event in results.used):
            monte_carlo_error = monte_carlo.estimate_monte_carlo_error(posterior, posteriors)
    if results.discrepant:
        coupling = _mark_discrepant(coupling, events)
    return Result(
        posterior=posterior,
        unseen_modes=_describe_unmeasured_modes(theory, events) if posteriors else None,
        events=[event.to_dict() for event in results.used] if is_shared and posteriors else None,
        left_out=results.left_out or None,
        monte_carlo_error=monte_carlo_error,
        **vars(assumptions),
        **vars(data),
        **vars(coupling),
        **vars(lengths),
    )


def _infer_each_event(
    events: Sequence[Spectrum],
    theory: Theory,
    prior: str,
    sigma: float,
    convention: str,
    is_shared: bool,
) -> _EventResults:
    """Return each event's own result. In a combination, no event's outcome discards another's."""
    results = _EventResults()
    outside_validity = f"its spin is outside {theory.name}'s range, 0 to {theory.max_spin:g}"
    for spectrum in show_progress(events, "events"):
        with prefix_errors(spectrum.label):
            try:
                observed = combine_start_times(spectrum, convention)
                observed = observed.include_added_modes(theory.modes)
                imr = spectrum.remnant.imr
                if imr and imr.detector.mean[1] < 0:
                    raise UninformativeError(outside_validity)
                remnant_prior = spectrum.prior(prior)
                is_coarse = is_shared and remnant_prior.density is not None
                resolution = SHARED_REMNANT_RESOLUTION if is_coarse else 1
                posterior = compute_coupling_posterior(
                    observed, theory, remnant_prior, sigma, remnant_resolution=resolution
                )
                data = DataSummary.from_event(spectrum, posterior, prior)
            except UninformativeError as reason:
                results.left_out[spectrum.label] = str(reason)
                continue
            except (RailingError, UnavailableError) as error:
                if len(events) == 1:
                    raise
                results.left_out[spectrum.label] = str(error)
                continue
            except NoOverlapError as error:
                if not kerr_tension.fits_kerr(spectrum, observed, prior):
                    results.discrepant.append(spectrum)
                    reason_text = str(Constraint.NO_FIT)
                elif len(events) > 1:
                    reason_text = str(error)
                else:
                    raise
                if len(events) > 1:
                    results.left_out[spectrum.label] = reason_text
                continue
        coupling = CouplingSummary.from_posterior(posterior, _is_degenerate([posterior], prior))
        if is_shared and coupling.constraint == Constraint.OUTSIDE_VALIDITY:
            results.left_out[spectrum.label] = outside_validity
        else:
            results.used.append(_EventResult(spectrum, posterior, data, coupling))
    return results


def _is_degenerate(posteriors: Sequence[EventPosterior], prior: str) -> bool:
    """Return whether each event has two numbers for three unknowns, with no prior to help."""
    has_second_mode = any(posterior.integrand.observed.has_second_mode for posterior in posteriors)
    return prior == "rd-uniform" and not has_second_mode


def _mark_discrepant(coupling: CouplingSummary, events: Sequence[Spectrum]) -> CouplingSummary:
    """Return the summary of a result in which some event excludes both Kerr and the theory."""
    depth = min(MAX_TENSION, *(fit.depth for spectrum in events for fit in spectrum.adopted))
    sigma = convert_drop_to_sigma(depth)
    return replace(coupling, constraint=Constraint.NO_FIT, sigma=sigma, sigma_is_lower_bound=True)


def _select_theory(
    given: Theory | str | Path,
    branch: str | None,
    coupling_prior: str,
    max_length_km: float | None,
    is_shared: bool,
) -> Theory:
    """Return the theory in the chosen branch, with the coupling in which the prior is flat."""
    theory = given if isinstance(given, Theory) else load_theory(str(given))
    if branch:
        theory = theory.branch(branch)
    validate_choice("coupling prior", coupling_prior, ("coupling", "length"))
    flat_in_length = coupling_prior == "length"
    if theory.length_power is None and (is_shared or flat_in_length):
        raise InputError(f"{theory.name} has no length_power, so no length for events to share")
    if max_length_km is not None:
        theory = replace(theory, max_length_km=max_length_km)
    return theory.in_length() if flat_in_length else theory


def _build_assumptions(
    theory: Theory, coupling_prior: str, prior: str, sigma: float, convention: str, is_shared: bool
) -> Assumptions:
    """Return the fields of `Result` that state what was assumed."""
    if is_shared:
        coupling = f"{theory.symbol} at {REFERENCE_MASS} M☉"
        span = "lengths from {:.3g} to {:.3g} km".format(*theory.length_range_km)
    else:
        coupling = theory.symbol
        span = "{} from {:.3g} to {:.3g}".format(theory.symbol, *theory.coupling_range)
    branches = f"{' or '.join(theory.branches)}, with equal odds in each event"
    return Assumptions(
        theory=theory.name,
        coupling=coupling,
        coupling_prior=f"flat in the {coupling_prior}, for {span}",
        prior=prior,
        validity=f"spin up to {theory.max_spin:g}, fading beyond with σ = {sigma:g}",
        convention=convention,
        branches=branches if len(theory.branches) > 1 else None,
    )


def _summarise_data(
    events: Sequence[Spectrum], results: _EventResults, prior: str, is_shared: bool
) -> DataSummary:
    """Return the fields of `Result` that name the data, the models and the warnings."""
    summaries = [event.data for event in results.used]
    for spectrum in results.discrepant:
        summary = DataSummary.from_spectrum(spectrum)
        tension = kerr_tension.describe_tension(spectrum, prior, MAX_TENSION)
        summaries.append(replace(summary, warnings=[*summary.warnings, tension]))
    if summaries and not is_shared:
        return summaries[0]
    described = summaries or [DataSummary.from_spectrum(spectrum) for spectrum in events]
    return DataSummary(
        data="; ".join(summary.data for summary in described),
        model="; ".join(sorted({summary.model for summary in described})),
        start_time_rule="; ".join(sorted({summary.start_time_rule for summary in described})),
        warnings=[
            f"{event_summary.data}: {line}"
            for event_summary in summaries
            for line in event_summary.warnings
        ],
    )


def _describe_unmeasured_modes(theory: Theory, events: Sequence[Spectrum]) -> str | None:
    """Return a sentence that names the theory's modes that no spectrum measures, if it has any."""
    measured = {mode for spectrum in events for mode in spectrum.modes}
    measured |= {mode for spectrum in events for mode in spectrum.fits[0].free_likelihoods}
    unmeasured = [mode for mode in theory.modes if mode not in measured]
    if not unmeasured:
        return None
    measured_names = ", ".join(sorted(measured))
    return (
        f"the data measure only {measured_names}, "
        f"so the shifts of {', '.join(unmeasured)} cannot be seen"
    )


def _summarise_lengths(
    posterior: EventPosterior | SharedPosterior, constraint: Constraint
) -> LengthSummary:
    """Return the length's fields of `Result`. It has a limit only if the data bound it."""
    factors = posterior.theory.lengths
    draw_count = LENGTH_DRAWS if constraint.bounds_length else PRIOR_LENGTH_DRAWS
    lengths, from_prior = _draw_lengths(posterior, draw_count)
    prior_limit = next(iter(factors.values())) * _compute_limit(from_prior)
    if not constraint.bounds_length:
        return LengthSummary(length_limits_km=dict.fromkeys(factors), prior_length_km=prior_limit)
    limit = _compute_limit(lengths)
    interval = np.quantile(lengths, [0.05, 0.95]).tolist()
    return LengthSummary(
        length_limits_km={name: factor * limit for name, factor in factors.items()},
        prior_length_km=prior_limit,
        length_ci90_km=[0.0, limit] if constraint == Constraint.UPPER_LIMIT else interval,
    )


def _draw_lengths(posterior: EventPosterior | SharedPosterior, count: int) -> tuple[Array, Array]:
    """Return draws of the signed length in km, from the posterior and from the prior alone.

    For one event, they include the errors of its mass and of its redshift.
    """
    probabilities = (np.arange(count) + 0.5) / count
    from_prior = posterior.prior.quantile(probabilities)
    if isinstance(posterior, SharedPosterior):
        from_posterior = posterior.density.quantile(probabilities)
        return posterior.length_km(from_posterior), posterior.length_km(from_prior)
    couplings, masses, _ = posterior.joint.draw(count).T
    errors = np.random.default_rng(0).standard_normal(count)
    masses_km = SOLAR_MASS_KM * masses * np.exp(posterior.integrand.observed.length_error * errors)
    length = posterior.theory.length
    return length(couplings, masses_km), length(from_prior, masses_km)


def _compute_limit(lengths: Array) -> float:
    """Return the size below which 90% of these lengths lie."""
    return float(np.quantile(np.abs(lengths), 0.9))
