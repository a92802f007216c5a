"""The likelihood, conditioning and posterior, against pyRing's."""

import json
from dataclasses import replace

import numpy as np
import pytest

import ringspec as rs
from ringspec import event as events
from ringspec.config import resolve_settings
from ringspec.io.files import DATA
from ringspec.models import pyring_engine
from ringspec.models.sinusoids import fit_sinusoids
from ringspec.strain.loading import read_raw_strain

noise = pytest.importorskip("pyRing.noise", reason="needs pyRing: run `make pyring`")


def round_delays_as_pyring(event, t0):
    """pyRing holds each arrival as one GPS float, and so rounds a delay by up to 0.12 µs."""
    peak = event.settings.peak_gps
    detectors = tuple(replace(d, delay=(peak + d.delay) - peak) for d in event.detectors)
    return replace(event, detectors=detectors).at(t0)


def assert_same_likelihood(observed, run):
    pyring_result = run.posterior["logL"] - run.log_noise
    assert np.abs(observed.log_likelihood(*run.parameters) - pyring_result).max() < 1e-4


@pytest.mark.parametrize(
    ("case", "sinusoids"), [("gw250114", 1), ("gw150914", 1), ("gw250114-two-modes", 2)]
)
def test_likelihood_and_posterior_match_stored_runs(raw_strain, gw150914_analysis, case, sinusoids):
    event = rs.prepare(DATA / "validation" / f"{case}.toml")
    runs = [
        pyring_engine.PyRingRun.load(DATA / "validation" / f"{case}-seed{k}") for k in range(1, 6)
    ]
    (t0,) = event.settings.start_times
    for run in runs:
        assert_same_likelihood(round_delays_as_pyring(event, t0), run)
    fit = fit_sinusoids(event.at(t0), [event.settings.box] * sinusoids, (-23, -19), size=20_000)

    def summarise(f, tau, log_bayes):
        return [*np.quantile([f[:, 0], tau[:, 0]], [0.05, 0.5, 0.95], axis=1).ravel(), log_bayes]

    pyring_result = np.array([summarise(*run.parameters[:2], run.log_bayes) for run in runs])
    differences = summarise(
        fit.samples.f_hz, fit.samples.tau_ms, fit.log_bayes
    ) - pyring_result.mean(axis=0)
    assert np.all(np.abs(differences) < 3 * pyring_result.std(axis=0, ddof=1))


@pytest.mark.parametrize("source", ["raw_strain", "gw200311_analysis"])
def test_conditioning_matches_pyring(request, analysis, source):
    fixture_value = request.getfixturevalue(source)
    analysis = analysis if source == "raw_strain" else fixture_value
    analysis = analysis.with_changes({"conditioning.method": "pyring", "remnant.mass_detector": 68})
    raw_strain = read_raw_strain(analysis)
    event, series = events.build_event(resolve_settings(analysis), raw_strain), raw_strain["H1"]
    strain = noise.bandpass_data(series.samples, 20, 2043, series.rate, True)
    strain, _ = noise.downsample_data(strain, 4096, series.rate)
    times = np.append(event.strain[0].times, np.inf)
    chunks = noise.chunks_iterator(times, strain, 8192, avoid=0.0, window=True)
    lags = np.mean([noise.acf(x) for x in chunks], axis=0) / np.mean(noise.tukey(8192, 0.1) ** 2)
    # pyRing's filter is one polynomial ratio, which loses digits at 16 kHz; ours is in sections.
    tolerance = 1e-5 if series.rate == 4096 else 1e-2
    assert np.abs(event.strain[0].samples - strain)[8192:-8192].max() < tolerance * strain.std()
    assert np.abs(event.detectors[0].noise_psd.autocovariance - lags).max() < tolerance * lags[0]


def test_run_is_cached_and_reused(cli, tmp_path, gw150914_analysis, monkeypatch):
    keys = {"conditioning.duration": 0.05, "start_times": [0], "adopted_times": [0]}
    output_path = tmp_path / "a b=c.h5"
    command = [
        "scan",
        "gw150914-paper",
        "--engine=pyring",
        "--live-points=48",
        "--out",
        output_path,
        "--json",
    ]
    command += [f"--set={key}={value}" for key, value in keys.items()]
    (row,) = json.loads(cli.run(*command))
    event = rs.prepare(gw150914_analysis.with_changes(keys))
    fit = fit_sinusoids(event.at(0), [event.settings.box], (-23, -19))
    assert row["f_hz"][1] == pytest.approx(fit.f_hz.median, abs=fit.f_hz.scale)
    assert row["log_bayes"] == pytest.approx(fit.log_bayes, abs=2)
    assert row["snr"] == pytest.approx(fit.snr, abs=0.5)
    assert rs.load(output_path).label.endswith("fitted by pyRing")
    assert "monte_carlo_error" in json.loads(cli.run("infer", output_path, "--json"))
    (run_directory,) = output_path.with_suffix(".pyring").iterdir()
    assert {path.name for path in run_directory.iterdir()} == {
        "config.ini",
        "posterior.dat",
        "run.json",
    }
    monkeypatch.setattr(pyring_engine, "run_pyring", None)
    assert json.loads(cli.run(*command)) == [row]


def test_named_modes_need_no_frequency_order(gw150914_analysis, tmp_path):
    """The first mode's range lies above the second's, which pyRing's own ordering would forbid."""
    modes = {
        "220": {"f_hz": [200, 300], "tau_ms": [2, 9]},
        "210": {"f_hz": [100, 190], "tau_ms": [2, 9]},
    }
    event = rs.prepare(
        gw150914_analysis,
        modes=modes,
        start_times=[6],
        adopted_times=[6],
        conditioning={"duration": 0.04},
    )
    pyring_result = rs.scan(event, engine="pyring", keep=tmp_path, live_points=48).fits[0]
    actual = rs.scan(event).fits[0]
    assert pyring_result.samples.f_hz[:, 0].min() > pyring_result.samples.f_hz[:, 1].max()
    assert pyring_result.f_hz.median == pytest.approx(actual.f_hz.median, abs=actual.f_hz.scale)
    assert pyring_result.log_bayes == pytest.approx(actual.log_bayes, abs=2)
