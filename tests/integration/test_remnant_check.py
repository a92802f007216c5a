"""The IMR remnant is checked against the strain."""

import pytest
from support.data_files import require_strain
from support.gw250114 import GW250114_MASS

import ringspec as rs


@pytest.mark.parametrize(
    "factor",
    [1 / 1.0856, 1.0856, 1 / 0.952, 2.5],
    ids=["source frame", "redshifted twice", "total mass", "gross"],
)
def test_wrong_imr_mass_raises(factor):
    remnant = {"mass_detector_quantiles": factor * GW250114_MASS, "correlation": 0.929}
    with pytest.raises(rs.InputError, match="frame that its key"):
        rs.prepare(require_strain("gw250114"), remnant=remnant)


def test_wrong_sign_of_large_spin_raises():
    remnant = {"spin_quantiles": [-0.69, -0.68, -0.66], "correlation": 0}
    with pytest.raises(rs.InputError, match=r"spin is -0\.68"):
        rs.prepare(require_strain("gw250114"), remnant=remnant)
