"""Posterior samples as tables and files."""

import h5netcdf
import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp

import ringspec as rs
from ringspec import kerr


def test_samples_follow_posterior_and_invert_to_kerr(merger_spectrum):
    fit = merger_spectrum.adopted[0]
    table = fit.to_dataframe(50_000)
    for name, density in (("f_hz", fit.f_hz), ("tau_ms", fit.tau_ms)):
        actual = table[name].quantile([0.05, 0.5, 0.95])
        assert actual.to_numpy() == pytest.approx(density.quantile(), abs=0.02 * density.scale)
    table = table.dropna()
    assert len(table) > 49_900
    f_hz, tau_ms = kerr.compute_frequencies(table.mass_detector, table.spin)
    assert f_hz == pytest.approx(table.f_hz.to_numpy(), rel=1e-6)
    assert tau_ms == pytest.approx(table.tau_ms.to_numpy(), rel=1e-4)
    assert ks_2samp(table.f_hz[:5000], table.f_hz[-5000:]).pvalue > 0.01  # rows are shuffled


def test_amplitudes_keep_their_correlation_with_tau(one_mode_spectrum):
    fit = one_mode_spectrum.at(14)
    stored = pd.DataFrame(fit.samples)
    table = fit.to_dataframe(20_000)
    expected = stored.amplitude.corr(stored.tau_ms)
    assert expected < -0.4
    assert table.amplitude.corr(table.tau_ms) == pytest.approx(expected, abs=0.05)
    assert table.amplitude.median() == pytest.approx(stored.amplitude.median(), rel=0.01, abs=0)


@pytest.mark.parametrize("name", ["gw250114", "gw170823", "overtone"])
@pytest.mark.parametrize("suffix", [".csv", ".nc"])
def test_exported_file_loads_as_same_posterior(cli, tmp_path, name, suffix):
    path = tmp_path / f"samples{suffix}"
    cli.run("export", name, "--out", path, "--samples", 5000)
    original = rs.load(name)
    expected = original.adopted[0].f_hz
    actual = rs.load(path, modes=original.modes).fits[0].f_hz
    assert actual.quantile() == pytest.approx(expected.quantile(), abs=0.15 * expected.scale)


def test_netcdf_has_arviz_layout(merger_spectrum, tmp_path):
    merger_spectrum.export(tmp_path / "samples.nc", 300)
    expected = merger_spectrum.adopted[0].to_dataframe(300)
    with h5netcdf.File(tmp_path / "samples.nc", "r") as file:
        variable = file["posterior"]["spin"]
        assert variable.dimensions == ("chain", "draw")
        assert np.array_equal(variable[0], expected.spin)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("gw250114", "--out", "a.txt"), ".csv or .nc"),
        (("gw250114", "--out", "a.csv", "--samples", 0), "sample_count"),
        (("gw250114", "--out", "a.csv", "--samples", 10**9), "sample_count"),
        (("gw250114", "--out", "a.csv", "--time", 3), "no start time 3"),
        (("one_mode", "--out", "a.csv"), "--time"),
    ],
)
def test_invalid_export_writes_nothing(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert message in cli.run_expecting_error("export", *arguments)
    assert list(tmp_path.iterdir()) == []


def test_results_convert_to_dataframes():
    events = ["gw250114", "gw150914"]
    deviation = rs.deviation(events)
    table = deviation.to_dataframe()
    assert list(table.index[2:]) == ["shared", "mean", "spread"]
    assert (
        list(table.loc["shared", ["delta_f_low", "delta_f", "delta_f_high"]]) == deviation.delta_f
    )
    result = rs.infer(events, "cubic", prior="inspiral")
    table = result.to_dataframe()
    expected = [event["bayes_factor"] for event in result.events] + [result.bayes_factor]
    assert list(table.bayes_factor) == expected
    assert table.loc["combined", "ci90_high"] == result.ci90[1]
