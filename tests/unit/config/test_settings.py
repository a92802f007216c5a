"""Resolving an analysis into settings."""

from ringspec.config import InferredSettings, parse_analysis, resolve_settings


def test_resolve_settings_fills_missing_keys():
    analysis = parse_analysis({"name": "x", "gps": 1e9, "strain": {"H1": "", "V1": "", "L1": ""}})
    inferred = InferredSettings(16384, 10, 1e9 + 0.02, 0.4, {"H1": 0, "L1": 7})
    settings = resolve_settings(analysis, inferred)
    assert (analysis.start_times, analysis.conditioning.rate, analysis.peak_gps) == (
        None,
        None,
        None,
    )
    assert settings.analysis is analysis
    assert (settings.conditioning.rate, settings.peak_gps) == (16384, 1e9 + 0.02)
    assert (list(settings.detectors), settings.polarisation) == (["H1", "L1"], "free")
    overridden = analysis.with_changes({"conditioning.rate": 8192, "remnant.mass_detector": 12})
    settings = resolve_settings(overridden, inferred)
    assert (settings.conditioning.rate, settings.mass_detector) == (8192, 12)


def test_inferred_values_are_in_fit_settings():
    analysis = parse_analysis({"name": "x", "gps": 1e9, "strain": {"H1": "", "L1": ""}})
    inferred = InferredSettings(16384, 60, 1e9 + 0.02, 0.4, {"H1": 0, "L1": 7})
    settings = resolve_settings(analysis, inferred).fit_settings
    assert (settings["peak_gps"], settings["mass_detector"]) == (1e9 + 0.02, 60)
    assert (settings["delays_ms"]["L1"], settings["polarisation"]) == (7, "free")
