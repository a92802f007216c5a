"""Design PSDs, by name and from files."""

import numpy as np
import pytest

import ringspec as rs
from ringspec.config import Conditioning
from ringspec.simulation.design_psds import CURVES, list_lal_curves, load_design_psd

FIXED_CUTOFF = {"conditioning": {"low_hz": 20}}


@pytest.mark.parametrize("form", ["asd", "psd", "named"])
def test_psd_from_file_matches_named_psd(tmp_path, form):
    signal = rs.merger()
    by_name = rs.inject(signal, {"H1": "SimNoisePSDaLIGOZeroDetHighPower"}, **FIXED_CUTOFF)
    noise = by_name.detectors[0].noise_psd
    in_band = (noise.frequencies > 22) & (noise.frequencies < 1638)
    f = np.concatenate([[10], noise.frequencies[in_band], [2000]])
    psd = np.pad(noise.psd[in_band], 1, mode="edge")
    header = "Frequency,ASD" if form == "named" else ""
    np.savetxt(
        tmp_path / "c.txt",
        np.transpose([f, psd if form == "psd" else np.sqrt(psd)]),
        delimiter="," if header else " ",
        header=header,
    )
    a, b = (
        event.at(14)
        for event in (by_name, rs.inject(signal, {"H1": tmp_path / "c.txt"}, **FIXED_CUTOFF))
    )
    assert b.norm(b.samples) == pytest.approx(a.norm(a.samples), rel=1e-4)
    with pytest.raises(
        rs.InputError, match="neither a file nor a noise curve; did you mean 'Einstein"
    ):
        rs.inject(signal, {"H1": "Einstien Telescope"})


def test_every_listed_psd_loads():
    for name in [*CURVES, *list_lal_curves()]:
        assert load_design_psd(name, Conditioning()).psd.min() > 0
    for name in ("aLIGOZeroDetHighPowerPtr", "Quantum", "FromFile", "SimNoisePSD"):
        with pytest.raises(rs.InputError, match="neither a file nor a noise curve"):
            rs.inject(rs.merger(), {"H1": name})


@pytest.mark.parametrize(
    ("name", "asd"), [("O5", 1.7e-24), ("A+", 1.7e-24), ("ET", 3.5e-25), ("CE", 2e-25)]
)
def test_future_detector_asd_matches_published_value_at_200_hz(name, asd):
    noise = rs.inject(rs.merger(), {"H1": name}).detectors[0].noise_psd
    actual = np.sqrt(np.interp(200, noise.frequencies, noise.psd))
    assert actual / asd == pytest.approx(1, abs=0.3)


def test_psd_with_zeros_in_band_raises(tmp_path):
    f = np.geomspace(5, 5000, 300)
    psd = 1e-47 * (1 + (60 / f) ** 6 + (f / 300) ** 2)

    def inject(values):
        np.savetxt(tmp_path / "c.txt", np.transpose([f, values]))
        return (
            rs.inject(rs.merger(), {"H1": tmp_path / "c.txt"}, **FIXED_CUTOFF)
            .detectors[0]
            .noise_psd.psd
        )

    reference = inject(psd)
    assert np.array_equal(inject(psd * (f > 10)), reference)
    assert inject(np.sqrt(psd) * (f < 4000)) / reference == pytest.approx(1)
    for corrupted in (psd.astype(np.float32), psd * (f > 30), psd * (abs(f - 300) > 20), 0 * psd):
        with pytest.raises(rs.InputError, match=r"c\.txt: its noise is zero.*float32"):
            inject(corrupted)


@pytest.mark.parametrize(
    ("curves", "expected_hz"),
    [({"E1": "ET"}, 5), ({"H1": "CE"}, 10), ({"H1": "O4"}, 20), ({"E1": "ET", "H1": "O5"}, 20)],
)
def test_low_cutoff_follows_curves_and_is_stated(curves, expected_hz):
    settings = rs.inject(rs.merger(600), curves).settings
    assert settings.conditioning.low_hz == expected_hz
    assert settings.label.endswith(f"(ra 2.33, dec 0.19; above {expected_hz} Hz)")


def test_default_cutoff_keeps_heavy_merger_snr():
    snrs = []
    for keys in ({}, {"conditioning": {"low_hz": 20}}):
        observed = rs.inject(rs.merger(600), {"E1": "ET"}, **keys).at(-15)
        snrs.append(observed.norm(observed.samples))
    assert snrs[0] > 1.3 * snrs[1]
