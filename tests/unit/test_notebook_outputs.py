"""The tolerance with which nbval compares a notebook's outputs."""

import pytest
from support.notebook_outputs import ApproximateText


@pytest.mark.parametrize(
    ("stored", "computed"),
    [
        ("f = 251.0 Hz", "f = 250.9 Hz"),
        ("| −0.00 |", "|  0.00 |"),
        ("1.24e-21", "1.25e-21"),
        ("0.27", "0.271"),
        ("0.1234567890123", "0.1234567890987"),
    ],
)
def test_last_digit_differences_are_accepted(stored, computed):
    assert ApproximateText(stored) == computed
    assert not ApproximateText(stored).__ne__(computed)


@pytest.mark.parametrize(
    ("stored", "computed"),
    [
        ("f = 251.0 Hz", "f = 250.8 Hz"),
        ("f = 251.0 Hz", "f = 251.0 kHz"),
        ("0.3", "0.35"),
        ("−0.25", "0.25"),
        ("1.24e-21", "1.24e-22"),
        ("mode 220", "mode 221"),
        ("GPS 1420878141.219", "GPS 1420878141.229"),
        ("1.0 2.0", "1.0"),
        ("1.0", "nan"),
    ],
)
def test_other_differences_are_detected(stored, computed):
    assert ApproximateText(stored) != computed
