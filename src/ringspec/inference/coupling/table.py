"""The table of a result, for a terminal or for Jupyter."""

from typing import Any

from tabulate import tabulate

from ringspec.inference.coupling.constraint import Constraint
from ringspec.io.formatting import format_value, name_interval_points

_ROW_HEADINGS = {
    "prior": "remnant prior",
    "map": "MAP",
    "ci90": "90% interval, equal tails",
    "hdi90": "90% interval, highest density",
    "upper90": "90% of the posterior is below",
    "prior_upper90": "90% of the prior alone is below",
    "prior_length_km": "90% limit from the prior alone [km]",
    "bayes_factor": "Bayes factor against Kerr",
    "sigma": "significance of a coupling [σ]",
    "kl": "information gained [nats]",
    "constraint": "kind of result",
    "sqrt_alpha_km": "90% limit on √α_GB [km]",
    "ell_gb_km": "90% limit on ℓ_GB [km]",
    "length_km": "90% limit on |length| [km]",
    "length_ci90_km": "90% interval of the length [km]",
    "mass_source": "source-frame mass in GR (5%, 50%, 95%)",
    "mass_detector": "detector-frame mass in GR (5%, 50%, 95%)",
    "spin": "spin in GR, uncut (5%, 50%, 95%)",
    "outside_validity": "share of that past the theory's limit",
    "start_times": "start times [t_M]",
    "monte_carlo_error": "Monte Carlo error",
}
BOUNDED_KEYS = ("bayes_factor", "sigma")  # each may be only a lower bound
SEPARATELY_FORMATTED_KEYS = (
    "events",
    "warnings",
    "left_out",
    *(f"{x}_is_lower_bound" for x in BOUNDED_KEYS),
)
INTERVAL_KEYS = ("ci90", "hdi90", "length_ci90_km", "mass_detector", "mass_source", "spin")
TWO_SIDED_KEYS = ("ci90", "length_ci90_km")


def format_result(summary: dict[str, Any], style: str) -> str:
    """Return a result's summary as a table in a `tabulate` style, and a line for each event."""
    lines = []
    for key, value in summary.items():
        is_misleading = key in TWO_SIDED_KEYS and _is_one_sided(summary)
        if key not in SEPARATELY_FORMATTED_KEYS and not is_misleading:
            text = _format_bound(summary, key) if key in BOUNDED_KEYS else format_value(value)
            lines.append((_ROW_HEADINGS.get(key, key.replace("_", " ")), text))
    lines += [
        ("left out", f"{name}: {reason}") for name, reason in summary.get("left_out", {}).items()
    ]
    lines += [("warning", warning) for warning in summary["warnings"]]
    tables = [tabulate(lines, tablefmt=style, disable_numparse=True)]
    if summary.get("events"):
        rows = [_format_row(event["data"], event) for event in summary["events"]]
        tables.append(tabulate(rows, "keys", style, disable_numparse=True))
    return "\n\n".join(tables)


def build_summary_rows(summary: dict[str, Any], length_km: float | None) -> list[dict[str, str]]:
    """Return a row for each event alone, and one for the whole result with its lengths."""
    events = summary.get("events", ())
    rows = [_format_row(event["data"], event) for event in events]
    total_row = _format_row(
        f"all, as {summary['coupling']}" if events else summary["data"], summary
    )
    if "prior_length_km" in summary:
        total_row["90% limit [km]"] = format_value(length_km, ".3g")
        total_row["prior alone [km]"] = format_value(summary["prior_length_km"], ".3g")
    return [dict.fromkeys(total_row, "") | row for row in (*rows, total_row)]


def flatten_summary(summary: dict[str, Any]) -> dict[str, Any]:
    """Return the summary's scalars, with a column for each point of each interval."""
    row: dict[str, Any] = {}
    for key, value in summary.items():
        if key in INTERVAL_KEYS:
            row |= name_interval_points(key, value) if value else {}
        elif not isinstance(value, list | dict):
            row[key] = str(value) if isinstance(value, Constraint) else value
    return row


def _is_one_sided(summary: dict[str, Any]) -> bool:
    """Return whether the coupling has one sign and may be zero, so equal tails would mislead."""
    if summary["ci90"] is None:
        return False
    is_positive = summary["hdi90"][0] >= 0 and summary["ci90"][0] >= 0
    is_limit = summary["constraint"] in (Constraint.UPPER_LIMIT, Constraint.PRIOR_DOMINATED)
    return is_positive and is_limit


def _format_row(name: str, summary: dict[str, Any]) -> dict[str, str]:
    """Return the cells that summarise one posterior. An upper limit's interval starts at 0."""
    low, high = summary["ci90"] or (None, None)
    if _is_one_sided(summary):
        low, high = 0.0, summary["upper90"]
    return {
        "event": name,
        "90% interval, from": format_value(low, ".3g"),
        "to": format_value(high, ".3g"),
        "Bayes factor": _format_bound(summary, "bayes_factor"),
        "kind of result": str(summary["constraint"]),
    }


def _format_bound(summary: dict[str, Any], key: str) -> str:
    """Return one of BOUNDED_KEYS as text, which says if it is only a lower bound."""
    text = format_value(summary[key])
    return f"over {text}" if summary[f"{key}_is_lower_bound"] else text
