"""Marks for parametrised tests."""

import pytest


def mark_known_misses(cases, reasons):
    """Return the cases as parameters. Each that is a key of `reasons` is a strict xfail."""
    parameters = []
    for case in cases:
        marks = []
        if case in reasons:
            marks.append(pytest.mark.xfail(raises=AssertionError, reason=reasons[case]))
        parameters.append(pytest.param(case, marks=marks, id=str(case)))
    return parameters
