"""A user's changes to an analysis's keys, from `--set` or from Python's keywords.

A change names its key with dots between the sections, as in {"conditioning.duration": 0.1}.
"""

from collections.abc import Mapping
from typing import Any

from ringspec.errors import InputError

# A keyword for one of these sections replaces only the keys that it names.
MERGED_SECTIONS = ("remnant", "conditioning", "ranges")

# The [remnant] keys that describe one IMR result. Changing one removes those that it makes stale.
SAMPLE_KEYS = {"samples", "label", "frame"}
JOINT_KEYS = {"correlation", "f_hz_quantiles"}
MASS_KEYS = {"mass_source_quantiles", "mass_detector_quantiles"}
STALE_REMNANT_KEYS = {
    "samples": SAMPLE_KEYS | JOINT_KEYS | MASS_KEYS | {"spin_quantiles"},
    "spin_quantiles": SAMPLE_KEYS | JOINT_KEYS,
    **dict.fromkeys(MASS_KEYS, SAMPLE_KEYS | JOINT_KEYS | MASS_KEYS),
    **dict.fromkeys(JOINT_KEYS, JOINT_KEYS),
}


def flatten_overrides(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Return Python's keywords as changes, so that `remnant={"redshift": 1}` sets only that key."""
    changes = {key.lower(): value for key, value in keywords.items()}
    for section in MERGED_SECTIONS:
        if isinstance(changes.get(section), Mapping):
            for key, value in changes.pop(section).items():
                changes[f"{section}.{key}"] = value
    return changes


def apply_overrides(changes: Mapping[str, Any], keys: dict[str, Any]) -> None:
    """Write each change into the nested tables of `keys`, in whatever letter case they have."""
    _remove_stale_remnant_keys(changes, keys)
    for dotted_key, value in changes.items():
        *sections, key = dotted_key.split(".")
        table = keys
        for section in sections:
            table = table.setdefault(_match_key_case(section, table), {})
            if not isinstance(table, dict):
                raise InputError(f"cannot set {dotted_key}: {section} is not a section")
        table[_match_key_case(key, table)] = value


def _remove_stale_remnant_keys(changes: Mapping[str, Any], keys: dict[str, Any]) -> None:
    """Remove from `keys` the parts of an IMR result that `changes` replace by another."""
    remnant = keys.get(_match_key_case("remnant", keys))
    if not isinstance(remnant, dict):
        return
    for dotted_key, value in changes.items():
        section, _, key = dotted_key.lower().partition(".")
        if section == "remnant" and value is not None:
            for stale_key in STALE_REMNANT_KEYS.get(key, ()):
                remnant.pop(_match_key_case(stale_key, remnant), None)


def _match_key_case(key: str, table: Mapping[str, Any]) -> str:
    """Return the table's own spelling of `key`, or `key` itself if the table lacks it."""
    for existing_key in table:
        if existing_key.lower() == key.lower():
            return existing_key
    return key
