"""The shipped spectra, against new scans of their strain."""

import pytest
from support.assertions import assert_fit_close
from support.data_files import (
    require_event_strain,
)

import ringspec as rs
from ringspec.spectra.loading import list_catalogue


def test_paper_spectra_match_new_scan(event, one_mode_spectrum):
    rebuilt = [*rs.scan(event).fits, *rs.scan(event, start_times=[14, 14.5], sinusoids=2).fits]
    shipped = [*one_mode_spectrum.fits, *rs.load("two_modes").fits]
    assert one_mode_spectrum.provenance["settings"] == event.settings.fit_settings
    for new, old in zip(rebuilt, shipped, strict=True):
        tolerances = (1e-3,) * 3
        sampled = 4 * old.log_bayes_error
        assert new.log_bayes == pytest.approx(old.log_bayes, abs=tolerances[2] + sampled)
        if len(old.boxes) == 1:
            assert_fit_close(
                new, old.f_hz.quantile(), old.tau_ms.quantile(), old.log_bayes, tolerances
            )


@pytest.mark.parametrize("name", list_catalogue())
def test_catalogue_spectrum_matches_new_scan(name):
    analysis = require_event_strain(name)
    shipped = rs.load(name)
    (old,) = shipped.adopted
    new = rs.scan(analysis, start_times=[old.t0]).fits[0]
    tolerances = 0.05, 0.01, 0.02
    assert_fit_close(new, old.f_hz.quantile(), old.tau_ms.quantile(), old.log_bayes, tolerances)
