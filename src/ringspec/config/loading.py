"""Reading an analysis from its TOML file."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ringspec.config.analysis import Analysis, parse_analysis
from ringspec.errors import InputError
from ringspec.io.files import DATA, read_text, translate_read_errors

DEFAULT_ANALYSIS = "gw250114-hl"  # the paper's settings, on the strain that `make data` downloads
SAME_EVENT_S = 1.0  # two GPS times that are this close are one event's


def list_shipped_analyses() -> dict[str, Path]:
    """Return each shipped analysis's file, by its name."""
    return {path.stem: path for path in sorted((DATA / "analyses").glob("*.toml"))}


def find_published_remnant(gps: float) -> dict[str, Any]:
    """Return the [remnant] keys of the shipped event at this time, or none if there is none."""
    for path in list_shipped_analyses().values():
        keys = tomllib.loads(read_text(path))
        if abs(keys.get("gps", 0) - gps) < SAME_EVENT_S:
            return keys["remnant"]
    return {}


def load_analysis(
    name: str | Path = DEFAULT_ANALYSIS, changes: Mapping[str, Any] | None = None
) -> Analysis:
    """Read an analysis.

    Args:
        name: A shipped analysis's name, or a TOML file.
        changes: Keys to replace, as in ``{"conditioning.duration": 0.1}``.

    Returns:
        The analysis, for `prepare` or `scan`.
    """
    path = list_shipped_analyses().get(str(name).lower(), Path(name))
    if not path.is_file():
        names = ", ".join(list_shipped_analyses())
        raise InputError(f"{name} is neither a file nor a shipped analysis ({names})")
    with translate_read_errors(path):
        try:
            keys = tomllib.loads(read_text(path))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"it is not valid TOML: {error}") from error
        return parse_analysis(keys, changes, base_directory=path.resolve().parent)
