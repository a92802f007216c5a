"""The shipped catalogue."""

import ringspec as rs
from ringspec.config import load_analysis
from ringspec.spectra.loading import list_catalogue


def test_catalogue_spectra_match_their_analyses():
    assert len(list_catalogue()) == 14
    for name in list_catalogue():
        spectrum = rs.load(name)
        assert spectrum.provenance["request"] == load_analysis(name).fit_keys
        assert spectrum.model == "merger model" and not spectrum.misfits
