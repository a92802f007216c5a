"""Resolving an event's name on a loopback GWOSC server."""

import tomllib

import pytest

import ringspec as rs
from ringspec.strain.download import build_analysis_text
from ringspec.strain.gwosc_catalogue import select_version


@pytest.mark.parametrize(
    ("name", "expected_version"),
    [
        ("GW150914", "GW150914-v3 (GWTC-1-confident)"),
        ("gw150914-v4", "GW150914-v4 (GWTC-2.1-confident)"),
        ("GW190521_074359", "GW190521_074359-v2 (GWTC-2.1-confident)"),
        ("GW190521_074359-v3", "GW190521_074359-v3 (IAS-O3a)"),
        ("GW190521", "GW190521-v4 (GWTC-2.1-confident)"),
        ("GW190521_030229", "GW190521-v4 (GWTC-2.1-confident)"),
        ("GW200311", "GW200311_115853-v1 (GWTC-3-confident)"),
        ("GW250114", "GW250114_082203-v2 (GWTC-5.0)"),
        ("GW250114-v1", "GW250114_082203-v1 (O4_Discovery_Papers)"),
    ],
)
def test_event_name_resolves_to_lvk_version(gwosc_server, name, expected_version):
    assert str(select_version(name)) == expected_version
    download = tomllib.loads(build_analysis_text(name))["download"]
    assert download["event"] == expected_version.split()[0]
    assert ("span_gps" in download) == (name.startswith("GW25") or name.endswith("v4"))


@pytest.mark.parametrize(
    ("name", "expected_message"),
    [
        ("GW200302", "choose from GW200302_000001, GW200302_000002"),
        ("GW200301", "name one of GW200301_000001-v1"),
        ("GW150914-v9", "no such version; there are GW150914-v1"),
        ("GW150915", "did you mean 'GW150914'"),
    ],
)
def test_ambiguous_or_unknown_name_lists_candidates(gwosc_server, name, expected_message):
    with pytest.raises(rs.InputError, match=expected_message):
        build_analysis_text(name)
