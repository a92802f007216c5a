"""The report's conclusion."""

import ringspec as rs
from ringspec.report import conclusion


def test_two_mode_conclusion_matches_table():
    spectrum = rs.load("two_modes")
    low, median, high = spectrum.rows()[0]["f_hz"]
    assert f"{median:.1f} Hz ({low:.1f} to {high:.1f})" in conclusion.describe_measurement(spectrum)
    assert f"{low:.1f} {median:.1f} {high:.1f}" in repr(spectrum)


def test_missing_imr_remnant_refers_to_gwosc():
    spectrum = rs.load("gw250114")
    without_imr = rs.Spectrum(spectrum.label, type(spectrum.remnant).of_mass(68, 0), spectrum.fits)
    assert "gwosc.org" in conclusion.describe_gr_test(without_imr)
