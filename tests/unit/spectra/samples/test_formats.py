"""File formats of posterior samples."""

import json

import h5py
import numpy as np
import pytest
from support.data_files import (
    FILES_DIRECTORY,
    PYRING_SAMPLES,
)
from support.spectrum_factories import (
    draw_samples,
)

import ringspec as rs
from ringspec.config import parse_analysis
from ringspec.spectra import from_samples as loading
from ringspec.spectra.imr import read_imr


def load_imr(path, **keys):
    remnant = {"samples": str(path), "redshift": 0.1} | keys
    return read_imr(
        parse_analysis({"name": "x", "gps": 1, "strain": {"H1": ""}, "remnant": remnant})
    )


def test_pyring_posterior_loads(cli, one_mode_spectrum):
    result = json.loads(cli.run("infer", PYRING_SAMPLES, "--analysis", "gw250114-h1", "--json"))
    assert result["sampling_prior"] == "flat in tau"
    assert 0 < result["monte_carlo_error"]["density"] < 0.01
    raw_event = np.genfromtxt(PYRING_SAMPLES, names=True)
    expected = np.quantile(1e3 * raw_event["tau_t_0"], [0.05, 0.5, 0.95])
    assert rs.load(PYRING_SAMPLES).fits[0].tau_ms.quantile() == pytest.approx(expected, abs=0.08)


def test_ringdown_netcdf_loads(cli):
    """Made by benchmarks/ringdown_fit.py. With no redshift, no length is reported."""
    result = json.loads(cli.run("infer", FILES_DIRECTORY / "ringdown.nc", "--json"))
    assert result["sampling_prior"] == "flat in gamma"
    assert "mass_detector" in result
    assert not {"mass_source", "ell_gb_km"} & result.keys()
    fit = loading.load_samples_as_spectrum(FILES_DIRECTORY / "ringdown.nc").fits[0]
    assert fit.f_hz.median == pytest.approx(244, abs=2)
    assert fit.tau_ms.median > 1.03 * np.median(fit.samples.tau_ms)


@pytest.mark.parametrize(
    ("header", "separator", "unit", "encoding"),
    [
        ("f_hz,tau_ms", ",", 1, "utf-8"),
        ("My fit, 2027\n\nF [Hz];Tau (s)", ";", 1e-3, "utf-8-sig"),
        ("# f tau", " ", 1e-3, "ascii"),
        ('"f"\t"τ"', "\t", 1, "utf-16"),
    ],
)
def test_table_dialects_load(tmp_path, one_mode_spectrum, header, separator, unit, encoding):
    f, tau = draw_samples(one_mode_spectrum.at(14), 300)
    rows = [f"{a:.9f}{separator}{b * unit:.12f}" for a, b in zip(f[:, 0], tau[:, 0])]
    body = "\r\n".join([*rows[:9], "", *rows[9:]]).replace(".", "," if separator == ";" else ".")
    (tmp_path / "s.csv").write_text(f"{header}\n{body}", encoding)
    samples, flat_in, _ = loading.read_ringdown_samples(tmp_path / "s.csv")
    np.testing.assert_allclose([samples.f_hz, samples.tau_ms], [f, tau], rtol=1e-8)
    assert flat_in == "tau"


@pytest.mark.parametrize(
    "name", ["weight", "logW", "ln_weight", "importance_weight", "Log Weights"]
)
def test_weights_apply_to_ringdown_and_imr_samples(tmp_path, name):
    """Flat draws with Gaussian weights are Gaussian."""
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, 40_000))
    log_w = -(((x - 0.4) / 0.12) ** 2 + (y / 0.2) ** 2) / 2
    weights = log_w if name[0] in "lL" else np.exp(log_w)
    for file, header, columns in (
        ("s", "f,tau_ms", [250 + 50 * x, 4 + y]),
        ("i", "spin,mass_detector", [0.5 + x / 4, 68 + 9 * y]),
    ):
        np.savetxt(
            tmp_path / file,
            np.transpose([*columns, weights]),
            delimiter=",",
            header=f"{header},{name}",
        )
    assert rs.load(tmp_path / "s").fits[0].f_hz.quantile() == pytest.approx(
        [260.1, 270, 279.9], abs=0.7
    )
    assert load_imr(tmp_path / "i").quantiles[1] == pytest.approx([0.551, 0.6, 0.649], abs=0.004)


@pytest.mark.parametrize(
    "name", ["pesummary.h5", "pesummary_plain.h5", "pesummary.dat", "columns.h5", "columns.npz"]
)
def test_pesummary_layouts_load(tmp_path, name):
    """The files named pesummary are its own, of Gaussian draws; the others hold the same."""
    table = np.genfromtxt(FILES_DIRECTORY / "pesummary.dat", names=True)
    np.savez(tmp_path / "columns.npz", **{key: table[key] for key in table.dtype.names})
    with h5py.File(tmp_path / "columns.h5", "w") as file:
        file["A/posterior_samples/parameter_names"] = table.dtype.names
        file["A/posterior_samples/samples"] = table.tolist()
    imr = load_imr((FILES_DIRECTORY if name.startswith("pes") else tmp_path) / name)
    assert imr.mass_detector == pytest.approx(table["final_mass_non_evolved"].mean())
    assert imr.quantiles[1, 1] == pytest.approx(
        np.median(table["final_spin_non_evolved"]), abs=0.003
    )


@pytest.mark.parametrize("name", ["bilby.json", "bilby.h5"])
def test_bilby_prior_is_read(name):
    """bilby wrote them, from f = 250 ± 5 Hz and τ near 4 ms, with a log-uniform prior on τ."""
    (fit,) = rs.load(FILES_DIRECTORY / name).fits
    assert fit.sampled_flat_in == "log-tau"
    assert (fit.f_hz.median, fit.tau_ms.median) == pytest.approx((250, 4.06), rel=0.02)


@pytest.mark.parametrize("name", ["a.npz", "a.json", "a.h5", "a.csv", "a.npy", "a.pkl"])
@pytest.mark.parametrize(
    "content", [b"", b"[1, 2]", b'{"posterior": 3}', bytes(range(256)) * 9, "hdf5"]
)
def test_unrecognised_file_prints_one_line_error(cli, tmp_path, name, content):
    if content == "hdf5":
        with h5py.File(tmp_path / name, "w") as file:
            file["posterior"], file["x/y"] = 3, [[1, 2]]
    else:
        (tmp_path / name).write_bytes(content)
    assert name in cli.run_expecting_error("infer", tmp_path / name)
