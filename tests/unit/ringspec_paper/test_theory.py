"""The EdGB theory as the notebooks configure it."""

import numpy as np
import pytest

import ringspec as rs
from ringspec_paper.theory import build_edgb


@pytest.mark.parametrize("zeta_max", [0, -0.1, 0.31, np.nan])
def test_zeta_max_outside_fit_range_raises(zeta_max):
    with pytest.raises(rs.InputError, match="zeta_max must be in"):
        build_edgb(zeta_max)
