"""Preparing an event from strain in memory."""

import numpy as np
import pytest
from gwpy.timeseries import TimeSeries

import ringspec as rs


def test_time_series_gives_same_spectrum_as_file(time_series, one_mode_spectrum):
    fit = rs.scan("gw250114-hl", strain=time_series, start_times=[14, 14.5]).fits[0]
    assert fit.log_bayes == pytest.approx(one_mode_spectrum.at(14).log_bayes, abs=1e-6)


def test_time_series_with_rounded_times_gives_same_segments(time_series):
    def prepare(digits):
        strain = {
            name: TimeSeries(x.value, times=np.round(x.times.value, digits))
            for name, x in time_series.items()
        }
        return rs.prepare("gw250114-hl", strain=strain)

    exact = rs.prepare("gw250114-hl", strain=time_series)
    assert np.array_equal(prepare(6).at(14).samples, exact.at(14).samples)
    with pytest.raises(rs.InputError, match="H1: its times are not evenly spaced"):
        prepare(4)


def test_wrong_sky_position_and_duplicate_strain_raise(time_series):
    with pytest.raises(rs.InputError, match="the sky position"):
        rs.prepare("gw250114-hl", ra=0.5)
    with pytest.raises(rs.InputError, match="the same strain"):
        rs.prepare("gw250114-hl", strain=dict.fromkeys(time_series, time_series["H1"]))
