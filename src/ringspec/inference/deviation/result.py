"""The result of `deviation`: its fields, its verdict in words, and how it prints and is saved."""

import html
from collections import defaultdict
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tabulate import tabulate

from ringspec.errors import InputError
from ringspec.inference.deviation.hierarchy import Hierarchical
from ringspec.inference.deviation.likelihood import DeviationLikelihood
from ringspec.inference.deviation.posterior import DeviationPosterior
from ringspec.io.formatting import format_value, name_interval_points

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

CREDIBLE_LEVEL = 0.9
MAX_PRINTED_LEVEL = 0.9999  # a higher one is printed as "over" this
GRID_FIELDS = ("likelihood", "posterior")  # which JSON leaves out
CAPTION = "Fractional deviations of the {} mode from Kerr's: medians and 90% intervals."


class _Row(NamedTuple):
    """One row of the table. The spreads have no `gr_level`."""

    name: str
    delta_f: Any
    delta_tau: Any
    gr_level: float | None = None
    is_lower_bound: bool = False

    @property
    def level_text(self) -> str:
        """`gr_level` as it is printed."""
        return "" if self.gr_level is None else _format_level(self.gr_level, self.is_lower_bound)


@dataclass(frozen=True, eq=False)
class EventDeviation:
    """One event's deviations.

    Attributes:
        data: The event's label.
        delta_f: The 5%, 50% and 95% points of δf.
        delta_tau: Those of δτ.
        gr_level: The probability of the smallest region of δf and δτ that holds zero.
        sigma: That level as a Gaussian significance.
        sigma_is_lower_bound: Whether zero lies beyond the known tails, where both are capped.
        flagged: Whether the model fits this event poorly.
        warnings: A sentence for each reason to doubt it.
        likelihood: Of δf and δτ.
        posterior: Their posterior, on a grid.
    """

    data: str
    delta_f: list[float]
    delta_tau: list[float]
    gr_level: float
    sigma: float
    sigma_is_lower_bound: bool
    flagged: bool
    warnings: list[str]
    likelihood: DeviationLikelihood = field(repr=False)
    posterior: DeviationPosterior = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CombinedDeviation:
    """The fields of `Deviation` that combine its events. With no event, the numbers are None."""

    conclusion: str
    delta_f: list[float] | None = None
    delta_tau: list[float] | None = None
    gr_level: float | None = None
    sigma: float | None = None
    sigma_is_lower_bound: bool = False
    hierarchical: Hierarchical | None = None
    posterior: DeviationPosterior | None = None

    @classmethod
    def from_posterior(
        cls, shared: DeviationPosterior, population: Hierarchical | None
    ) -> "CombinedDeviation":
        """Return the summary of the shared deviation's posterior, and of the population's."""
        delta_f, delta_tau = shared.marginals
        return cls(
            conclusion=_format_conclusion(shared, population),
            delta_f=delta_f.quantile().tolist(),
            delta_tau=delta_tau.quantile().tolist(),
            gr_level=shared.gr_level,
            sigma=shared.sigma,
            sigma_is_lower_bound=shared.is_lower_bound,
            hierarchical=population,
            posterior=shared,
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Deviation(CombinedDeviation):
    """What `deviation` returns. Each key of ``ringspec deviation --json`` is also an attribute.

    Attributes:
        data: The labels of the events that were used.
        model: What was fitted to the strain.
        mode: The lmn of the mode whose deviations these are.
        prior: The name of the prior on each remnant.
        conclusion: Whether general relativity is inside, and at what level, in words.
        delta_f: The 5%, 50% and 95% points of a δf that all events share.
        delta_tau: Those of a shared δτ.
        gr_level: The probability of the smallest region of those two that holds zero.
        sigma: That level as a Gaussian significance.
        sigma_is_lower_bound: Whether zero lies beyond the known tails, where both are capped.
        systematic: The model's standard error in δf and in δτ, which the shared value and the
            hierarchical means include. It is None for a model whose error has not been measured.
        hierarchical: With several events, the mean and the spread of each deviation.
        events: Each event's own deviations.
        left_out: Each event that adds nothing, with the reason.
        without_flagged: If some events are fitted poorly, the conclusion, shared value and
            hierarchical result of the others.
        posterior: Of the shared δf and δτ, on a grid.
    """

    data: str
    model: str
    mode: str
    prior: str
    systematic: list[float] | None
    events: list[EventDeviation]
    left_out: dict[str, str]
    without_flagged: dict[str, Any] | None

    @property
    def summary(self) -> dict[str, Any]:
        """The dictionary that ``ringspec deviation --json`` prints."""
        return dict(_to_json_types(self))

    def to_dataframe(self) -> "pd.DataFrame":
        """Return the printed table's rows as numbers: each event's, then the combined ones."""
        import pandas as pd  # slow to import

        rows = [
            {"data": row.name}
            | name_interval_points("delta_f", row.delta_f)
            | name_interval_points("delta_tau", row.delta_tau)
            | {"gr_level": row.gr_level, "gr_level_is_lower_bound": row.is_lower_bound}
            for row in self._build_rows()
        ]
        return pd.DataFrame(rows, columns=None if rows else ["data"]).set_index("data")

    def _build_rows(self) -> list[_Row]:
        """Return the table's rows."""
        rows = []
        for event in self.events:
            name = f"{event.data} (poorly fitted)" if event.flagged else event.data
            level = event.gr_level, event.sigma_is_lower_bound
            rows.append(_Row(name, event.delta_f, event.delta_tau, *level))
        combinations: dict[str, CombinedDeviation] = {"": self}
        if self.without_flagged:
            combinations[", without the poorly fitted"] = CombinedDeviation(**self.without_flagged)
        for suffix, combined in combinations.items():
            if combined.gr_level is not None:
                level = combined.gr_level, combined.sigma_is_lower_bound
                rows.append(_Row(f"shared{suffix}", combined.delta_f, combined.delta_tau, *level))
            population = combined.hierarchical
            if population:
                means = population.mean_delta_f, population.mean_delta_tau
                spreads = population.spread_delta_f, population.spread_delta_tau
                level = population.gr_level, population.gr_level_is_lower_bound
                rows.append(_Row(f"mean{suffix}", *means, *level))
                rows.append(_Row(f"spread{suffix}", *spreads))
        return rows

    def _build_notes(self) -> list[str]:
        """Return the lines that go under the table."""
        lines = [f"Mode: {self.mode}. Model: {self.model}. Remnant prior: {self.prior}."]
        if self.systematic:
            delta_f, delta_tau = self.systematic
            errors = f"{delta_f:.1%} in f and {delta_tau:.1%} in τ"
            lines.append(f"The shared value and the mean include the model's own error: {errors}.")
        else:
            lines.append("This model's own error has not been measured, and is not included.")
        if self.without_flagged:
            lines.append(f"Without the poorly fitted: {self.without_flagged['conclusion']}")
        labels = defaultdict(list)
        for label, reason in self.left_out.items():
            labels[f"An event is left out if {reason}."].append(label)
        for event in self.events:
            for warning in event.warnings:
                labels[f"Warning: {warning}"].append(event.data)
        return lines + [f"{line} That holds for {'; '.join(x)}." for line, x in labels.items()]

    def _format_table(self, style: str) -> str:
        """Return the rows as a table in this style of `tabulate`."""
        cells = [
            (
                row.name,
                format_value(row.delta_f, "+.3f"),
                format_value(row.delta_tau, "+.2f"),
                row.level_text,
            )
            for row in self._build_rows()
        ]
        headings = "", "δf (5%, 50%, 95%)", "δτ (5%, 50%, 95%)", "GR's level"
        return tabulate(cells, headings, style, disable_numparse=True) if cells else ""

    def __repr__(self) -> str:
        return "\n".join([self.conclusion, self._format_table("simple"), *self._build_notes()])

    def _repr_html_(self) -> str:
        notes = "<br>".join(map(html.escape, self._build_notes()))
        return f"<p>{html.escape(self.conclusion)}</p>{self._format_table('html')}<p>{notes}</p>"

    def save_table(self, path: Path | str) -> None:
        """Write the table as CSV (.csv), LaTeX (.tex) or Markdown (.md)."""
        from ringspec.io import table_writer  # pandas is slow to import

        rows = [
            {
                "event": row.name,
                "δf": table_writer.CredibleInterval(row.delta_f, 3),
                "δτ": table_writer.CredibleInterval(row.delta_tau),
                "GR's level": row.level_text,
            }
            for row in self._build_rows()
        ]
        data = f"{self.model}; remnant prior {self.prior}"
        table_writer.write_table(
            rows,
            Path(path),
            CAPTION.format(self.mode),
            data,
            [self.conclusion, *self._build_notes()],
        )

    def plot(self, path: Path | str | None = None) -> "Figure":
        """Draw each event's 90% region and the shared one. Return the figure; save it to `path`."""
        from ringspec.inference.deviation import plot  # Matplotlib is slow to import

        if self.posterior is None:
            raise InputError(f"there is nothing to plot: {self.conclusion}")
        regions = [(event.data, event.posterior) for event in self.events]
        data = f"{self.model}; remnant prior {self.prior}"
        return plot.plot_deviations(regions, self.posterior, self.mode, data, path)


def _format_conclusion(shared: DeviationPosterior, population: Hierarchical | None) -> str:
    """Return whether general relativity is inside the shared value's 90% region, in words."""
    side = "inside" if shared.gr_level <= CREDIBLE_LEVEL else "outside"
    if shared.is_lower_bound:
        position = f"it is excluded at over {shared.sigma:.1f}σ, beyond which the tails are unknown"
    elif shared.gr_level > MAX_PRINTED_LEVEL:
        position = f"it is excluded at {shared.sigma:.1f}σ"
    else:
        position = f"it lies on the {_format_level(shared.gr_level)} contour ({shared.sigma:.1f}σ)"
    sentences = [f"General relativity is {side} the 90% region of δf and δτ: {position}."]
    sentences += shared.railing_warnings
    if population and population.spread_found:
        sentences += ["But the events disagree with each other, so read the mean and the spread."]
    elif population:
        sentences += ["The events show no spread."]
    return " ".join(sentences)


def _format_level(level: float, is_lower_bound: bool = False) -> str:
    """Return a credible level as a percentage, with more digits where it is near 100%."""
    prefix = "over " if is_lower_bound or level > MAX_PRINTED_LEVEL else ""
    digits = 2 if level > 0.99 else 0
    return f"{prefix}{min(level, MAX_PRINTED_LEVEL):.{digits}%}"


def _to_json_types(value: Any) -> Any:
    """Return nested dataclasses as dictionaries and lists, without their GRID_FIELDS."""
    if is_dataclass(value):
        value = {column.name: getattr(value, column.name) for column in fields(value)}
    if isinstance(value, dict):
        return {key: _to_json_types(item) for key, item in value.items() if key not in GRID_FIELDS}
    return [_to_json_types(item) for item in value] if isinstance(value, list) else value
