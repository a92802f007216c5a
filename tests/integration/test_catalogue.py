"""The shipped events, against the LVK's published values."""

import numpy as np
import pandas as pd
import pytest
from support.markers import mark_known_misses

import ringspec as rs
from ringspec.io.files import DATA
from ringspec.spectra.loading import list_catalogue

LVK = pd.read_csv(DATA / "published" / "lvk_catalogue.csv")
LVK["event"] = LVK.event.str.lower().str.replace("_115853|_082203", "", regex=True)
WITHOUT_REMNANT = {"gw170729", "gw170809"}
PSEOBNR = LVK[LVK.analysis == "pSEOBNR"].set_index(["quantity", "event"])[["low", "median", "high"]]


@pytest.mark.parametrize(
    "name", mark_known_misses(list_catalogue(), {"gw190512_180714": "its ln B is below 3"})
)
def test_event_is_measurement(name):
    assert rs.load(name).adopted[0].problem is None


def test_event_without_remnant_is_named_and_left_out():
    for result in (rs.deviation("catalogue"), rs.infer("catalogue", "cubic", prior="inspiral")):
        reasons = {label[:8].lower(): reason for label, reason in result.left_out.items()}
        assert all("needs IMR" in reasons[name] for name in WITHOUT_REMNANT)


@pytest.mark.parametrize("name", sorted(set(list_catalogue()) - WITHOUT_REMNANT))
def test_intervals_overlap_imr_prediction(name):
    spectrum = rs.load(name)
    predicted = np.quantile(spectrum.remnant.imr.draw_frequencies(20_000), [0.05, 0.95], axis=1).T
    for density, (low, high) in zip(spectrum.adopted[0].likelihood.marginals, predicted):
        assert density.quantile(0.05) < high and low < density.quantile(0.95)


def test_frequency_interval_contains_pseobnr_median():
    for name, (_, median, _) in PSEOBNR.loc["f_hz"].iterrows():
        low, _, high = rs.load(name).adopted[0].f_hz.quantile()
        assert low < median < high
    assert np.ptp(rs.load("gw250114").adopted[0].f_hz.quantile()) < 2 * 8.5


def test_deviation_interval_contains_pseobnr_median():
    for name, (_, median, _) in PSEOBNR.loc["delta_f"].iterrows():
        low, _, high = rs.deviation(name).events[0].delta_f
        assert low < median < high
    assert np.ptp(rs.deviation("gw250114").delta_f) < 2 * 0.036
    assert np.ptp(rs.deviation("catalogue").delta_f) < 2 * 0.03


def test_frequency_interval_is_narrower_than_prior():
    for name in list_catalogue():
        fit = rs.load(name).adopted[0]
        assert np.ptp(fit.f_hz.quantile()) < 0.5 * 0.9 * np.ptp(fit.boxes[0].f_hz)


@pytest.mark.parametrize(
    "name",
    mark_known_misses(
        ["gw190521_074359", "gw190910_112807", "gw150914", "gw200311"],
        {"gw150914": "the ratio is 1.29", "gw200311": "the ratio is 1.36"},
    ),
)
def test_frequency_interval_is_at_most_25_percent_wider_than_pseobnr(name):
    low, _, high = PSEOBNR.loc["f_hz", name]
    assert np.ptp(rs.load(name).adopted[0].f_hz.quantile()) <= 1.25 * (high - low)


@pytest.mark.parametrize(
    "name",
    mark_known_misses(
        PSEOBNR.loc["delta_f"].index, {"gw190521_074359": "its f interval is 0.63 of pSEOBNR's"}
    ),
)
def test_deviation_interval_is_at_most_30_percent_narrower_than_pseobnr(name):
    low, _, high = PSEOBNR.loc["delta_f", name]
    assert np.ptp(rs.deviation(name).events[0].delta_f) >= 0.7 * (high - low)


def test_cubic_length_limit():
    result = rs.infer("catalogue", "cubic", prior="inspiral")
    assert (result.length_km, result.prior_length_km) == pytest.approx((41, 60), abs=0.5)


def test_combined_deviation():
    result = rs.deviation("catalogue")
    assert result.delta_f[::2] == pytest.approx([-0.0054, 0.0396], abs=0.0005)
    assert result.delta_tau[::2] == pytest.approx([-0.076, 0.157], abs=0.005)
    assert len(result.events) == 9
