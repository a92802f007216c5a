"""Hooks for both the tests and the notebooks that nbval checks."""

import os
import tempfile
from functools import cache
from pathlib import Path

import pytest

os.environ["TQDM_DISABLE"] = "1"  # must be set before tqdm is imported
pytest.register_assert_rewrite("support")
pytest_plugins = [
    "support.fixtures",
    "support.gw250114",
    "support.scan_command",
    "support.scorecards",
    "support.spectrum_factories",
]


def pytest_addoption(parser):
    description = "fail a skipped test, unless it needs a file that no command downloads"
    parser.addoption("--no-skips", action="store_true", help=description)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Implement --no-skips."""
    from support.data_files import NOT_DOWNLOADED

    report = yield
    is_skip = report.skipped and not hasattr(report, "wasxfail")
    is_exempt = NOT_DOWNLOADED in str(report.longrepr)
    if is_skip and not is_exempt and item.config.getoption("--no-skips"):
        report.outcome = "failed"
        report.longrepr = f"skipped: {report.longrepr}"
    return report


def pytest_configure(config):
    """Make notebooks write to a temporary directory, and never to figures/."""
    output_directory = tempfile.TemporaryDirectory(prefix="ringspec-test-")
    config.add_cleanup(output_directory.cleanup)
    os.environ["RINGSPEC_OUT"] = output_directory.name


def pytest_collection_modifyitems(items):
    """Compare notebook outputs with a tolerance, and skip a notebook whose strain is missing."""
    from support.notebook_outputs import to_approximate

    for item in items:
        notebook = find_notebook(item)
        if notebook is None:
            continue
        item.sanitize = to_approximate  # nbval applies it to each output before comparing
        if "strain" in notebook.reads and not has_required_strain(notebook):
            item.add_marker(pytest.mark.skip(reason="needs the strain: run `make all-data`"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    """Give a notebook its input spectra. Its outputs are compared in every case.

    A notebook that reads no strain is isolated from it, and so uses the shipped spectra. One that
    reads strain can use them only with their own strain, and otherwise gets new ones.
    """
    notebook = find_notebook(item)
    with pytest.MonkeyPatch.context() as patch:
        if notebook and "strain" not in notebook.reads:
            isolated_directory = Path(os.environ["RINGSPEC_OUT"], notebook.path.stem)
            patch.setenv("RINGSPEC_DATA", str(isolated_directory))
            patch.setenv("RINGSPEC_OUT", str(isolated_directory))
        elif notebook and has_required_strain(notebook) and not can_use_shipped_spectra():
            run_dependencies(notebook)
        return (yield)


def find_notebook(item):
    """Return the notebook of which this test item is a cell, or None."""
    if item.path.suffix != ".ipynb":
        return None
    from ringspec.runner.notebook import NOTEBOOKS

    return next((each for each in NOTEBOOKS if each.path == item.path.with_suffix(".py")), None)


@cache
def has_required_strain(notebook):
    """Return whether the default analysis, and each that the notebook names, has its strain."""
    from ringspec.config import DEFAULT_ANALYSIS, load_analysis
    from ringspec.spectra.loading import list_catalogue

    source = notebook.path.read_text()
    names = [DEFAULT_ANALYSIS, *(name for name in list_catalogue() if f'"{name}"' in source)]
    return all(load_analysis(name).has_strain for name in names)


@cache
def can_use_shipped_spectra():
    """Return whether the default analysis's strain on disk is that of the shipped spectra."""
    import ringspec as rs
    from ringspec.config import load_analysis
    from ringspec.pipeline.cache import has_same_strain

    return has_same_strain(rs.load("one_mode"), load_analysis())


@cache
def run_dependencies(notebook):
    """Run the notebooks whose outputs this one reads."""
    from ringspec.runner.notebook import NOTEBOOKS, find_dependencies

    for dependency in find_dependencies(notebook, NOTEBOOKS):
        dependency.execute({})
