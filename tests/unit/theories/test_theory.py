"""Validation and spin truncation of a theory."""

import numpy as np
import pytest

from ringspec.errors import InputError
from ringspec.theories.builtin import (
    build_edgb,
)
from ringspec.theories.theory import Theory


def test_soft_truncation_weight():
    edgb, spins = build_edgb(), np.array([0.5, 0.7, 0.73])
    assert edgb.weight(spins, 0.03) == pytest.approx([1, 1, np.exp(-0.5)])
    assert edgb.weight(spins, 0).tolist() == [1, 1, 0]
    assert edgb.weight(spins, np.inf).tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("shift", "expected_message"),
    [
        (lambda c, spin, mode: 0.01 + c, "vanish at zero"),
        (lambda c, spin, mode: c if spin < 0.5 else 0, "must take arrays"),
        (lambda c, spin, mode: c * np.sum(0.01 * spin), "between arrays and single values"),
        (lambda c, spin, mode: -40 * c, "not in Hz"),
    ],
)
def test_invalid_shift_function_raises(shift, expected_message):
    with pytest.raises(InputError, match=expected_message):
        Theory("mine", shift, (0, 1))


@pytest.mark.parametrize("power", [1e-3, 500])
def test_length_power_out_of_range_raises(power):
    with pytest.raises(InputError, match="length_power must lie between"):
        Theory("t", lambda coupling, spin, mode: 0.04 * coupling, (0, 1), length_power=power)
