"""The Kerr frequency table, against the `qnm` package."""

import numpy as np
import pytest

from ringspec import kerr


@pytest.mark.parametrize("mode", kerr.TABLE_MODES)
def test_kerr_table_matches_qnm_between_nodes(mode):
    spins = np.append(np.random.default_rng(0).uniform(0, 0.99, 6), 0.989)
    np.testing.assert_allclose(
        kerr.compute_omega(spins, mode), kerr.solve_modes(spins, mode), atol=2e-7
    )
