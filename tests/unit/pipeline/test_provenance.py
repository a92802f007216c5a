"""The provenance that a spectrum records."""

import pytest

import ringspec as rs


@pytest.mark.parametrize(("sinusoids", "expected"), [(None, [-23, -17]), (1, [-23, -19])])
def test_provenance_has_resolved_settings(tmp_path, sinusoids, expected):
    event = rs.inject(rs.merger(20), {"H1": "O4"}, snr=20, conditioning={"duration": 0.05})
    rs.scan(event, start_times=[10], sinusoids=sinusoids, size=20).save(tmp_path / "scan.h5")
    spectrum = rs.load(tmp_path / "scan.h5")
    (fit,) = spectrum.fits
    settings = spectrum.provenance["settings"]
    assert settings == event.settings.fit_settings
    assert settings["conditioning"]["rate"] == event.strain[0].rate == 8192
    assert settings["ranges"]["log10_amplitude"][fit.kind] == list(fit.log10_amplitude) == expected
    assert settings["ranges"]["f_hz"] == list(fit.boxes[0].f_hz)
    assert spectrum.provenance["request"]["conditioning"]["rate"] is None
