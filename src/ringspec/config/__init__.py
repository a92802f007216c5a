"""One event's analysis: what a user asks for, and the settings that answer it.

An `Analysis` is the request, as written in a TOML file or given as keywords. It may leave out
much, and docs/files.md lists its keys. `resolve_settings` combines it with the
`InferredSettings` from the strain into `Settings`, in which every key has a value.
"""

from ringspec.config.analysis import Analysis, parse_analysis
from ringspec.config.conditioning import Conditioning, select_rate
from ringspec.config.loading import (
    DEFAULT_ANALYSIS,
    find_published_remnant,
    list_shipped_analyses,
    load_analysis,
)
from ringspec.config.overrides import flatten_overrides
from ringspec.config.sections import Download, normalise_detector_names
from ringspec.config.settings import InferredSettings, Settings, get_start_times, resolve_settings

__all__ = [
    "DEFAULT_ANALYSIS",
    "Analysis",
    "Conditioning",
    "Download",
    "InferredSettings",
    "Settings",
    "find_published_remnant",
    "flatten_overrides",
    "get_start_times",
    "list_shipped_analyses",
    "load_analysis",
    "normalise_detector_names",
    "parse_analysis",
    "resolve_settings",
    "select_rate",
]
