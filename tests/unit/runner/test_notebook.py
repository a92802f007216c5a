"""Notebook groups and parameters."""

from ringspec.runner.notebook import EXTRAS, NOTEBOOKS, PAPER, collect_parameters


def test_parameters_include_those_of_dependencies():
    by_number = {notebook.number: collect_parameters(notebook, PAPER) for notebook in PAPER}
    assert {"snr", "engine", "sigma"} <= by_number[9]
    assert not {"snr", "sigma", "alpha"} & by_number[7]


def test_notebook_00_is_in_no_run():
    assert NOTEBOOKS[0].number == 0
    assert [notebook.number for notebook in PAPER] == list(range(1, 11))
    assert EXTRAS[0].number == 11
