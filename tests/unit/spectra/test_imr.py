"""Reading an IMR posterior from quantiles or samples."""

import h5py
import numpy as np
import pytest
from support.data_files import require_optional_file
from support.simulated_strain import write_analysis

import ringspec as rs
from ringspec import kerr
from ringspec.config import load_analysis
from ringspec.spectra.imr import read_remnant


def test_gaussian_approximates_lvk_samples(analysis):
    path = require_optional_file("GW250114/remnant_NRSur7dq4.txt")
    real, actual = (
        np.loadtxt(path, skiprows=1).T,
        np.array(read_remnant(analysis).imr.draw(100_000)),
    )
    assert np.corrcoef(actual)[0, 1] == pytest.approx(np.corrcoef(real)[0, 1], abs=0.003)
    for a, b in zip(
        [*actual, *kerr.compute_frequencies(*actual)], [*real, *kerr.compute_frequencies(*real)]
    ):
        expected = np.quantile(b, [0.05, 0.5, 0.95])
        assert np.quantile(a, [0.05, 0.5, 0.95]) == pytest.approx(
            expected, abs=0.1 * np.ptp(expected)
        )


def test_redshift_that_contradicts_masses_raises():
    with pytest.raises(rs.InputError, match=r"redshift = 0\.856, .* imply 0\.0856"):
        read_remnant(load_analysis("gw250114", {"remnant.redshift": 0.856}))
    assert read_remnant(load_analysis("gw250114", {"remnant.redshift": 0.09})).redshift == 0.09


def test_imr_samples_require_label_and_frame(run_scan, tmp_path):
    mass, spin = np.random.default_rng(0).normal([68, 0.7], [1, 0.02], (2000, 2)).T
    with h5py.File(tmp_path / "pe.h5", "w") as file:
        file["version/pesummary"] = ["1.0"]
        for label, shift in (("C00:A", 0), ("C00:B", 5)):
            columns = [mass + shift, (mass + shift) / 1.1, spin]
            file[f"{label}/posterior_samples"] = np.rec.fromarrays(
                columns, names="final_mass,final_mass_source,final_spin"
            )
    np.savetxt(tmp_path / "pe.txt", np.column_stack([mass, spin]), header="Mf af")
    assert "C00:A, C00:B" in run_scan(fails=True, end='samples = "pe.h5"')
    assert "frame of the mass" in run_scan(fails=True, end='samples = "pe.txt"')
    cases = {
        '"pe.h5"\nlabel = "C00:B"': 73 / 1.1,
        '"pe.txt"\nframe = "detector"': 68 / 1.1,
        '"pe.txt"\nframe = "source"': 68,
    }
    for keys, source in cases.items():
        imr = read_remnant(
            load_analysis(
                write_analysis(tmp_path, {"H1": "x"}, 1.1 * source, end=f"samples = {keys}")
            )
        ).imr
        assert imr.quantiles[:, 1] == pytest.approx([source, 0.7], rel=0.003)
        assert imr.detector.weights @ imr.detector.means[:, 0] == pytest.approx(
            1.1 * source, rel=0.003
        )
