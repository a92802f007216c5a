"""Frozen spectrum files of formats 1 to 3, against the inferences of released versions."""

import json

import h5py
import numpy as np
import pytest
from support.data_files import (
    FILES_DIRECTORY,
)

import ringspec as rs

RELEASED = json.loads((FILES_DIRECTORY / "released_inferences.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", RELEASED)
def test_old_format_gives_released_inference(tmp_path, name, saved_again):
    path = FILES_DIRECTORY / f"{name}.h5"
    if saved_again:
        rs.load(path).save(tmp_path / "again.h5")
        path = tmp_path / "again.h5"
    summary = rs.infer(path, "cubic", prior="imr-posterior").summary
    for key, value in RELEASED[name].items():
        numeric = np.asarray(value).dtype.kind == "f"
        assert summary[key] == (pytest.approx(value, rel=1e-4) if numeric else value), key


@pytest.mark.parametrize("name", RELEASED)
def test_old_format_loads_every_field(name):
    spectrum = rs.load(FILES_DIRECTORY / f"{name}.h5")
    with h5py.File(FILES_DIRECTORY / f"{name}.h5") as file:
        assert spectrum.provenance == json.loads(file.attrs["provenance"])
        for fit, group in zip(spectrum.fits, file["fits"].values(), strict=True):
            assert (fit.t0, fit.log_bayes) == (group.attrs["t0"], group.attrs["log_bayes"])
            assert fit.mode_sets == json.loads(group.attrs.get("mode_sets", "{}"))
            for column, values in group["samples"].items():
                np.testing.assert_array_equal(getattr(fit.samples, column), values)
    assert spectrum.peak_gps and spectrum.has_redshift
    assert spectrum.model in repr(spectrum)


def test_format_1_loads_every_field():
    """The file is a frozen fixture, and must not be regenerated."""
    old = rs.load(FILES_DIRECTORY / "format1.h5")
    one, two = old.fits
    assert (old.label, old.adopted_times) == ("GW250114, H1 only", (14,))
    assert one.f_hz.quantile() == pytest.approx([235.6, 246.9, 257.2], abs=0.06)
    assert [one.log_bayes, two.log_bayes, one.snr] == pytest.approx([43.33, 43.03, 10.3], abs=0.06)
    assert two.f_hz.median == pytest.approx(240, abs=2)
    assert old.remnant.imr.quantiles[0, 1] == pytest.approx(62.7, abs=0.01)
    assert {"settings", "sha256", "versions"} <= old.provenance.keys()
