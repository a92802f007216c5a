"""One event's own part of a result: its fits, its posterior's summary, and its remnant."""

from dataclasses import dataclass, field, replace

import numpy as np

from ringspec.errors import RailingError
from ringspec.inference.coupling import kerr_tension
from ringspec.inference.coupling.constraint import Constraint
from ringspec.inference.coupling.posterior import CouplingPosterior, EventPosterior
from ringspec.inference.events import describe_double_counting
from ringspec.spectra.spectrum import Spectrum
from ringspec.stats.density import QUANTILES, Density
from ringspec.units import Array, Interval

REMNANT_DRAWS = 50_000  # puts a 5% point within about 0.01 standard deviations
RAILING_BINS = 30  # of the histogram that shows whether the prior truncates a posterior
MAX_KERR_DROP = 2  # in ln L below its peak, for the best black hole within the prior


@dataclass(frozen=True, eq=False, kw_only=True)
class CouplingSummary:
    """The fields of `Result` that summarise a coupling's posterior. With none, they are None."""

    map: float | None = None
    ci90: list[float] | None = None
    hdi90: list[float] | None = None
    upper90: float | None = None
    prior_upper90: float | None = None
    bayes_factor: float | None = None
    bayes_factor_is_lower_bound: bool = False
    sigma: float | None = None
    sigma_is_lower_bound: bool = False
    kl: float | None = None
    constraint: Constraint

    @classmethod
    def from_posterior(cls, posterior: CouplingPosterior, is_degenerate: bool) -> "CouplingSummary":
        """Summarise `posterior`. If `is_degenerate`, only the remnant prior's edges shape it."""
        constraint = posterior.constraint
        is_outside = constraint == Constraint.OUTSIDE_VALIDITY
        if is_degenerate and not is_outside and constraint != Constraint.PRIOR_DOMINATED:
            constraint = Constraint.REMNANT_PRIOR_EDGE
        return cls(
            map=posterior.density.mode,
            ci90=posterior.ci90.tolist(),
            hdi90=list(posterior.density.compute_hdi()),
            upper90=posterior.upper90,
            prior_upper90=float(posterior.prior.quantile(0.9)),
            bayes_factor=None if is_outside else posterior.bayes_factor,
            bayes_factor_is_lower_bound=posterior.kerr_is_extrapolated,
            sigma=None if is_outside else posterior.sigma,
            sigma_is_lower_bound=not is_outside and posterior.sigma_is_lower_bound,
            kl=posterior.kl,
            constraint=constraint,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class DataSummary:
    """The fields of `Result` that describe the data, and for one event its remnant."""

    data: str
    model: str
    start_time_rule: str
    warnings: list[str] = field(default_factory=list)
    modes: list[str] | None = None
    start_times: list[float] | None = None
    note: str | None = None
    sampling_prior: str | None = None
    mass_detector: list[float] | None = None
    mass_source: list[float] | None = None
    spin: list[float] | None = None
    outside_validity: float | None = None

    @classmethod
    def from_spectrum(cls, spectrum: Spectrum) -> "DataSummary":
        """Return which fits of this event were used, and any reasons to doubt them."""
        start_times, rule = spectrum.adoption
        problems = [fit.problem for fit in spectrum.adopted if fit.problem]
        note = None
        if problems:
            note = f"too faint for a measurement, though its likelihood counts: {problems[0]}"
        flat_in = spectrum.fits[0].sampled_flat_in
        return cls(
            data=spectrum.label,
            model=spectrum.model,
            start_time_rule=rule,
            warnings=spectrum.warnings,
            modes=list(spectrum.modes),
            start_times=list(start_times) if np.isfinite(start_times).all() else None,
            note=note,
            sampling_prior=f"flat in {flat_in}" if flat_in else None,
        )

    @classmethod
    def from_event(cls, spectrum: Spectrum, posterior: EventPosterior, prior: str) -> "DataSummary":
        """Return the same, with the remnant's mass and spin in general relativity."""
        summary = cls.from_spectrum(spectrum)
        warnings = summary.warnings + describe_double_counting(spectrum, prior)
        if posterior.untruncated.max_log_value < -kerr_tension.THREE_SIGMA:
            warnings += [kerr_tension.describe_tension(spectrum, prior, kerr_tension.THREE_SIGMA)]

        _, masses, spins = posterior.untruncated.draw(REMNANT_DRAWS).T
        # The other priors are meant to truncate the posterior, and a faint one fills any range.
        if prior == "rd-uniform" and not any(fit.is_faint for fit in spectrum.adopted):
            region = posterior.integrand.prior.region
            _reject_railing("mass", masses, region.mass_source)
            # Any broad posterior reaches spin 0, so there the likelihood must also peak beyond it.
            if posterior.untruncated.max_log_value < -MAX_KERR_DROP:
                _reject_railing("spin", spins, region.spin)
        mass_source = np.quantile(masses, QUANTILES)
        return replace(
            summary,
            warnings=warnings,
            modes=list(posterior.integrand.observed.modes),
            mass_detector=(mass_source * (1 + spectrum.remnant.redshift)).tolist(),
            mass_source=mass_source.tolist() if spectrum.has_redshift else None,
            spin=np.quantile(spins, QUANTILES).tolist(),
            outside_validity=posterior.fraction_outside_validity,
        )


def _reject_railing(name: str, samples: Array, limits: Interval) -> None:
    """Refuse `samples` whose histogram is still high within one bin of the prior's `limits`."""
    bin_width = np.ptp(samples) / RAILING_BINS
    for bound in Density.from_samples(samples, RAILING_BINS).railing_bounds:
        if any(abs(limit - bound) < bin_width for limit in limits):
            raise RailingError(f"the {name} piles up against rd_uniform's end at {bound:.3g}")
