"""The text and tables of a deviation result."""

from support.spectrum_factories import make_spectrum_with_snr

import ringspec as rs


def test_posterior_beyond_prior_range_reports_railing():
    result = rs.deviation(make_spectrum_with_snr(0.8, 30)[0], prior="imr-fixed")
    assert "δf rails against the end of its prior at +0.6" in result.conclusion
    assert "rails" not in repr(rs.deviation(make_spectrum_with_snr(0.3, 30)[0], prior="imr-fixed"))


def test_deviation_table_has_warnings_and_excluded_events(tmp_path):
    rs.deviation(["gw170104", "gw190521"]).save_table(tmp_path / "t.csv")
    text = (tmp_path / "t.csv").read_text()
    assert "GW190521" in text and "no lower limit" in text
