"""Values as text and as JSON."""

import json
from collections.abc import Sequence
from typing import Any


def format_json(value: Any) -> str:
    """Return strict JSON, in which a number that is not finite is null."""
    lenient = json.dumps(value)  # it may hold NaN and Infinity
    finite = json.loads(lenient, parse_constant=lambda _: None)
    return json.dumps(finite, indent=1)


def format_value(value: Any, digits: str = ".4g", gap: str = "  ") -> str:
    """Return a value as a table's cell.

    A number has the format `digits`, and a list's items are set apart by `gap`. A dictionary is
    taken to hold errors, each shown to one digit.
    """
    if isinstance(value, dict):
        return ", ".join(f"{key} ±{item:.1g}" for key, item in value.items())
    if isinstance(value, list):
        return gap.join(format_value(item, digits) for item in value)
    if isinstance(value, float):
        return format(value, digits)
    return "none" if value is None else str(value)


def name_interval_points(name: str, points: Sequence[float]) -> dict[str, float]:
    """Return an interval's two ends, and any median between them, as named columns."""
    suffixes = ("_low", "_high") if len(points) == 2 else ("_low", "", "_high")
    return {name + suffix: point for suffix, point in zip(suffixes, points)}
