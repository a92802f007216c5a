"""The peak search, input checks and fits on real strain."""

import numpy as np
import pytest
from support.assertions import assert_fit_close
from support.data_files import require_event_strain, require_strain
from support.gw250114 import GW250114_PEAK_GPS

import ringspec as rs
from ringspec.config import parse_analysis, resolve_settings
from ringspec.io.files import get_strain_directory

# The catalogue's time, and 5%, 50% and 95% of the IMR detector-frame mass and spin. They are from
# arXiv:2010.14529, GWOSC (GW200311, at z = 0.23) and the LVK's NRSur7dq4 samples (the last two).
CATALOGUE = {
    "GW150914": (1126259462.4, [65.7, 68.8, 72.4], [0.65, 0.69, 0.74]),
    "GW170104": (1167559936.6, [54.4, 58.5, 63.1], [0.55, 0.66, 0.74]),
    "GW170823": (1187529256.5, [78.6, 88.8, 100], [0.6, 0.72, 0.81]),
    "GW190512_180714": (1241719652.4, [40.7, 43.5, 47.5], [0.58, 0.65, 0.72]),
    "GW190513_205428": (1241816086.7, [63.9, 70.6, 82.1], [0.56, 0.68, 0.82]),
    "GW190519_153544": (1242315362.3, [131.4, 146.8, 161.5], [0.66, 0.79, 0.86]),
    "GW190521": (1242442967.4, [226.2, 256.6, 293.2], [0.55, 0.71, 0.83]),
    "GW190521_074359": (1242459857.4, [83.2, 88, 92.3], [0.65, 0.72, 0.77]),
    "GW190910_112807": (1252150105.3, [89.9, 97, 106.3], [0.63, 0.7, 0.78]),
    "GW200311": (1267963151.3, [67.8, 72.6, 78.5], [0.61, 0.69, 0.77]),
    "GW231123": (1384782888.6, [269, 296, 308], [0.67, 0.81, 0.87]),
    "GW250114": (1420878141.2, [67.165, 68.065, 68.864], [0.66464, 0.67613, 0.68622]),
}


def prepare_from_gps(name, gps):
    analysis = require_strain(name)
    files = {key: str(analysis.resolve_path(path)) for key, path in analysis.strain.items()}
    return rs.prepare(parse_analysis({"name": name, "gps": gps, "strain": files}))


def find_strain_files(name):
    """Return each detector's file in the event's directory, named as GWOSC does or as H1.hdf5."""
    directory = get_strain_directory() / name
    return {
        detector: path
        for detector in ("H1", "L1", "V1")
        for path in [*directory.glob(f"?-{detector}_*-32.*"), *directory.glob(f"{detector}.hdf5")]
        if path.suffix != ".json"
    }


@pytest.mark.parametrize(
    ("name", "gps", "published", "tolerance_ms", "mass"),
    [
        ("gw250114-hl", 1420878141.2, GW250114_PEAK_GPS, 0.3, 68.1),
        ("gw150914", 1126259462.4, 1126259462.4232266, 0.6, 67.9),
    ],
)
def test_peak_time_matches_published_value(name, gps, published, tolerance_ms, mass):
    actual = prepare_from_gps(name, gps).settings
    assert 1e3 * abs(actual.peak_gps - published) < tolerance_ms
    assert actual.mass_detector == pytest.approx(mass, rel=0.03)


def test_gw190521_matches_published_values():
    event = prepare_from_gps("gw190521", 1242442967.4)
    assert (
        1e3 * abs(event.settings.peak_gps - 1242442967.4306) < 1.645 * event.settings.peak_error_ms
    )
    spectrum = rs.scan(event)
    low, _, high = spectrum.adopted[0].f_hz.quantile()
    assert low < 66 < high
    assert "V1 is too faint to time" in repr(spectrum)
    assert {row["peak_gps"] for row in spectrum.rows()} == {event.settings.peak_gps}
    assert not {"mass_source", "sqrt_alpha_km"} & rs.infer(spectrum).summary.keys()


@pytest.mark.parametrize("early_ms", [1.2, 2.4])
def test_early_peak_time_does_not_bias_frequency(analysis, raw_strain, early_ms):
    spectrum = rs.scan(analysis.default_model, peak_gps=GW250114_PEAK_GPS - early_ms / 1e3)
    low, _, high = spectrum.adopted[0].f_hz.quantile()
    assert low < 248 < high


@pytest.mark.parametrize("name", CATALOGUE)
def test_catalogue_event_passes_checks(name):
    require_event_strain(name.lower())
    gps, mass, spin = CATALOGUE[name]
    without_remnant = rs.prepare(find_strain_files(name), gps=gps)
    assert without_remnant.warnings == ()
    assert without_remnant.settings.mass_detector == pytest.approx(mass[1], rel=0.1)
    remnant = {"mass_detector_quantiles": mass, "spin_quantiles": spin}
    assert (
        "agrees" in rs.prepare(find_strain_files(name), gps=gps, remnant=remnant).checks["merger"]
    )


def test_gw150914_with_pyring_conditioning_matches_reference_values(gw150914_analysis):
    analysis = gw150914_analysis.with_changes(
        {"conditioning.method": "pyring", "conditioning.duration": 0.1}
    )
    fit = rs.scan(
        rs.prepare(analysis), start_times=[3.35e-3 / resolve_settings(analysis).t_m]
    ).fits[0]
    assert_fit_close(fit, [229.9, 246.7, 261.4], [2.40, 4.48, 8.89], 14.476, (0.15, 0.03, 0.05))


def test_segments_start_at_first_sample_after_arrival(gw150914_analysis):
    event = rs.prepare(gw150914_analysis)
    assert event.detectors[1].delay == pytest.approx(-7e-3, abs=3e-4)  # it reached L1 first
    for t0 in np.linspace(0, 20, 23):
        observed = event.at(t0)
        assert observed.samples.shape == (2, 2457)
        assert np.all((observed.offsets > -1e-9) & (observed.offsets < 1 / 4096))
