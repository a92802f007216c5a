"""A run's output directory."""

from ringspec.config import DEFAULT_ANALYSIS
from ringspec.runner.outputs import get_output_directory


def test_changed_settings_get_separate_output_directory():
    runs = [
        ({}, {}),
        ({"ra": 1}, {}),
        ({}, {"sigma": 0.2}),
        ({}, {"sigma": -0.2}),
        ({"name": "../.."}, {}),
    ]
    directories = [get_output_directory(DEFAULT_ANALYSIS, *run) for run in runs]
    assert len(set(directories)) == 5 and {directory.parent for directory in directories[1:]} == {
        directories[0]
    }
