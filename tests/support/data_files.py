"""Paths of the test files, and skips for strain that is not on disk."""

import pytest

from ringspec.config import load_analysis
from ringspec.io.files import DATA, ROOT, get_strain_directory

FILES_DIRECTORY = ROOT / "tests" / "files"
PYRING_SAMPLES = DATA / "validation" / "gw250114-seed1" / "posterior.dat"
NOT_DOWNLOADED = "no command downloads"  # `--no-skips` allows a skip whose reason contains this


def require_strain(name):
    """Return the named analysis. Skip the test if its strain is not on disk."""
    analysis = load_analysis(name)
    if not analysis.has_strain:
        pytest.skip(f"needs the strain: run `make data ANALYSIS={name}`")
    return analysis


def require_optional_file(name):
    """Return a path in the strain directory that no command downloads. Skip if it is absent."""
    path = get_strain_directory() / name
    if not path.exists():
        pytest.skip(f"needs {name}, which {NOT_DOWNLOADED}: see docs/sources.md")
    return path


def require_event_strain(name):
    """Return a catalogue event's analysis. Its strain is optional if it has no `download` key."""
    if not load_analysis(name).download:
        require_optional_file(name.upper())
    return require_strain(name)
