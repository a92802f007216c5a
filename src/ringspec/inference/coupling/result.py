"""The result of testing a theory: its fields, and how it prints, plots and becomes JSON."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ringspec.errors import InputError
from ringspec.inference.coupling import table
from ringspec.inference.coupling.posterior import EventPosterior
from ringspec.inference.coupling.shared_length import SharedPosterior
from ringspec.inference.coupling.summaries import CouplingSummary, DataSummary

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, kw_only=True)
class Assumptions:
    """The fields of `Result` that state what was assumed."""

    theory: str
    coupling: str
    coupling_prior: str
    prior: str
    validity: str
    convention: str
    branches: str | None


@dataclass(frozen=True, eq=False, kw_only=True)
class LengthSummary:
    """The fields of `Result` that give the theory's length."""

    length_limits_km: dict[str, float | None] = field(default_factory=dict)
    prior_length_km: float | None = None
    length_ci90_km: list[float] | None = None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(DataSummary, LengthSummary, CouplingSummary, Assumptions):
    """What `infer` returns. Each key of ``ringspec infer --json`` is also an attribute.

    An attribute that does not apply is None. Those from ``modes`` to ``sampling_prior``, apart from
    ``start_time_rule``, describe one event; with several, they are in ``events``. If the ringdown
    fits neither Kerr nor the theory, it has no posterior, and any numbers are the other events'.

    Attributes:
        posterior: The coupling's ``density``. For one event, it also has ``joint.samples`` of
            coupling, mass and spin.
        data: The events' labels.
        theory: The theory's name.
        coupling: The coupling's symbol and, with several events, the mass that it belongs to.
        coupling_prior: What the prior is flat in, and its range.
        prior: The name of the prior on the remnant.
        validity: The spins at which the theory is trusted.
        convention: ``"likelihood"``, or ``"paper"`` for the paper's extra factor of τ².
        branches: The polarisation branches, if there are several.
        map: The coupling at the posterior's peak.
        ci90: Its 90% interval with equal tails.
        hdi90: Its 90% interval of highest density.
        upper90: The coupling below which 90% of the posterior lies.
        prior_upper90: The same for the prior alone.
        bayes_factor: The theory's evidence over Kerr's; None outside the theory's validity.
        bayes_factor_is_lower_bound: Kerr lies further out than the spectrum's tails are known.
        sigma: The significance of a non-zero coupling, from the likelihood ratio.
        sigma_is_lower_bound: It is capped where the spectrum's tails are no longer known.
        kl: The information gained over the prior, in nats.
        constraint: The kind of result, in words.
        warnings: A sentence for each reason to doubt the fit, or to doubt that the remnant is Kerr.
        length_limits_km: The 90% limit on the length's size, under each of the theory's names for
            it, which are attributes too. A limit is None unless the data bound it. It is empty
            without a redshift, or for a theory with no length.
        prior_length_km: The first of those limits, from the prior alone.
        length_ci90_km: The signed length's 90% interval. For an upper limit, it starts at 0.
        unseen_modes: The theory's modes that the spectra do not measure, in words.
        model: What was fitted to the strain.
        modes: The lmn of each measured mode.
        start_times: The start times that were combined, in t_M.
        start_time_rule: How they were chosen.
        note: A warning that the event is too faint for a measurement.
        mass_detector: The 5%, 50% and 95% points of the detector-frame mass in general relativity.
        mass_source: The same in the source frame, if there is a redshift.
        spin: The same for the spin, with no truncation.
        outside_validity: The share of that spin's posterior past the theory's limit.
        sampling_prior: For posterior samples, the prior that was divided out.
        events: With several events, a dictionary of each one's own result.
        left_out: Each event that adds nothing, with the reason.
        monte_carlo_error: For posterior samples, the scatter that their finite number causes.
    """

    posterior: EventPosterior | SharedPosterior | None = None
    unseen_modes: str | None = None
    events: list[dict[str, Any]] | None = None
    left_out: dict[str, str] | None = None
    monte_carlo_error: dict[str, float] | None = None

    @property
    def length_km(self) -> float | None:
        """The 90% limit on the length's size, whatever the theory calls it."""
        return next(iter(self.length_limits_km.values()), None)

    @property
    def sqrt_alpha_km(self) -> float | None:
        """The 90% limit on √α_GB, for a Gauss–Bonnet theory."""
        return self.length_limits_km.get("sqrt_alpha_km")

    @property
    def ell_gb_km(self) -> float | None:
        """The 90% limit on the paper's ℓ_GB, for a Gauss–Bonnet theory."""
        return self.length_limits_km.get("ell_gb_km")

    if not TYPE_CHECKING:  # or a type checker would accept any misspelt attribute

        def __getattr__(self, name: str) -> float | None:
            """Return a limit on the length, under the name that a user's theory gives it."""
            limits = vars(self).get("length_limits_km", {})  # a copy starts with no fields
            if name not in limits:
                raise AttributeError(f"a result has no {name!r}", name=name, obj=self)
            return limits[name]

    @property
    def summary(self) -> dict[str, Any]:
        """The dictionary that ``ringspec infer --json`` prints.

        What does not apply is left out. A number that applies, but that these
        data cannot give, is there as None.
        """
        nullable = {"map", "ci90", "hdi90", "upper90", "bayes_factor", "sigma", "kl"}
        if self.length_limits_km:
            nullable.add("length_ci90_km")
        summary: dict[str, Any] = {"data": self.data}
        for name in (column.name for column in fields(self) if column.name != "posterior"):
            value = getattr(self, name)
            if name == "length_limits_km":
                summary.update(value)
            elif value is not None or name in nullable:
                summary[name] = value
        return summary

    def __repr__(self) -> str:
        return table.format_result(self.summary, "plain")

    def _repr_html_(self) -> str:
        return table.format_result(self.summary, "html")

    def to_dataframe(self) -> "pd.DataFrame":
        """Return a row of numbers for each event alone, and a last one for the whole result."""
        import pandas as pd  # slow to import

        summaries = [*(self.events or ()), self.summary]
        rows = [table.flatten_summary(summary) for summary in summaries]
        if self.events:
            rows[-1]["data"] = "combined"
        return pd.DataFrame(rows).set_index("data")

    def save_table(self, path: Path | str) -> None:
        """Write the main numbers as CSV (.csv), LaTeX (.tex) or Markdown (.md)."""
        from ringspec.io import table_writer  # pandas is slow to import

        caption = f"{self.theory}, under a prior {self.coupling_prior}."
        data = f"{self.model}; remnant prior {self.prior}"
        rows = table.build_summary_rows(self.summary, self.length_km)
        notes = [f"Left out: {name}: {reason}." for name, reason in (self.left_out or {}).items()]
        notes += [f"Warning: {warning}" for warning in self.warnings]
        table_writer.write_table(rows, Path(path), caption, data, notes)

    def plot(self, path: Path | str | None = None) -> "Figure":
        """Draw the coupling's posterior and prior. Return the figure, and save it to any `path`."""
        from ringspec.inference.coupling import plot  # Matplotlib is slow to import

        if self.posterior is None:
            raise InputError(f"there is no posterior to plot: {self.constraint}")
        title = f"{self.theory}, {self.prior}:\n{self.constraint}"
        if isinstance(self.posterior, SharedPosterior):
            labels = [event["data"] for event in self.events or ()]
            return plot.plot_shared_length(self.posterior, labels, title, self.model, path)
        return plot.plot_result(
            self.posterior, self.coupling, title, f"{self.data}, {self.model}", path
        )
