"""The columns, deviations and priors that other codes write."""

import gzip
import json

import h5py
import numpy as np
import pytest
from support.data_files import (
    FILES_DIRECTORY,
)

import ringspec as rs
from ringspec import kerr
from ringspec.io import files
from ringspec.spectra import from_samples as loading

SAMPLE_COUNT = 400
RNG = np.random.default_rng(0)
F_HZ = RNG.normal([250, 400], 5, (SAMPLE_COUNT, 2))
TAU_MS = RNG.lognormal(np.log(4), 0.1, (SAMPLE_COUNT, 2))
MASS = RNG.normal(68, 1, SAMPLE_COUNT)
SPIN = RNG.normal(0.68, 0.02, SAMPLE_COUNT)
DELTA = RNG.normal(0.1, 0.01, SAMPLE_COUNT)
KERR_F, KERR_TAU_MS = kerr.compute_frequencies(MASS, SPIN)


def write_table(path, **columns):
    np.savetxt(path, np.column_stack(list(columns.values())), header=" ".join(columns))
    return path


def assert_reads(path, f_hz, tau_ms, flat_in, declared=None):
    samples, actual, _ = loading.read_ringdown_samples(path, declared)
    np.testing.assert_allclose(samples.f_hz.squeeze(), f_hz.squeeze())
    np.testing.assert_allclose(samples.tau_ms.squeeze(), tau_ms.squeeze())
    assert actual == flat_in


def write_ringdown_result(path, labels=(0, 1), **variables):
    with h5py.File(path, "w") as file:
        posterior = file.create_group("posterior")
        posterior.update(draw=np.arange(SAMPLE_COUNT), mode=list(labels))
        posterior.update({name: values[None] for name, values in variables.items()})
    return path


def write_bilby_result(path, columns, priors):
    content = {name: values.tolist() for name, values in columns.items()}
    path.write_text(json.dumps({"posterior": {"content": content}, "priors": priors}))
    return path


@pytest.mark.parametrize("column", ["ell", "Q", "beta", "alpha"])
def test_pyring_samples_of_another_theory_raise(tmp_path, column):
    samples = np.random.default_rng(0).normal([68, 0.68, 0.3], [2, 0.03, 0.05], (500, 3))
    np.savetxt(tmp_path / "posterior.dat", samples, header=f"Mf af {column}")
    with pytest.raises(rs.InputError, match=column.lower()):
        rs.load(tmp_path / "posterior.dat", flat_in="mass-spin")


@pytest.mark.parametrize("file", ["s.dat", "s.dat.gz"])
@pytest.mark.parametrize(
    "names",
    ["f0 tau0", "freq_modGR tau_modGR", "f_220 tau_220", "f_hz_1 tau_s_1", "f_s_0 tau_s_0"],
)
def test_common_column_names_are_recognised(tmp_path, file, names):
    f_name, tau_name = names.split()
    columns = {"freq_GR": F_HZ[:, 1], f_name: F_HZ[:, 0], tau_name: TAU_MS[:, 0] / 1e3}
    assert_reads(write_table(tmp_path / file, **columns), F_HZ[:, 0], TAU_MS[:, 0], "tau")


@pytest.mark.parametrize("modes", [1, 2])
def test_arrays_of_samples_by_modes_load(tmp_path, modes):
    f_hz, tau_ms = F_HZ[:, :modes], TAU_MS[:, :modes]
    np.savez(tmp_path / "s.npz", f=f_hz, g=1e3 / tau_ms)
    assert_reads(tmp_path / "s.npz", f_hz, tau_ms, "gamma")
    np.savez(tmp_path / "chains.npz", f=f_hz.reshape(4, 100, -1), tau=tau_ms.reshape(4, 100, -1))
    assert_reads(tmp_path / "chains.npz", f_hz, tau_ms, "tau")
    with h5py.File(tmp_path / "s.h5", "w") as file:
        file.update(f_hz=f_hz, tau_ms=tau_ms)
    assert_reads(tmp_path / "s.h5", f_hz, tau_ms, "tau")


def test_ambiguous_array_shape_raises(tmp_path):
    np.savez(tmp_path / "s.npz", f=F_HZ.T, tau=TAU_MS.T)
    with pytest.raises(rs.InputError, match=r"shape \(2, 400\)"):
        rs.load(tmp_path / "s.npz")


def test_gzipped_text_loads_within_size_limit(tmp_path, monkeypatch):
    path = tmp_path / "result.json.gz"
    compressed = gzip.compress((FILES_DIRECTORY / "bilby.json").read_bytes())
    path.write_bytes(compressed)
    plain, _, _ = loading.read_ringdown_samples(FILES_DIRECTORY / "bilby.json")
    assert_reads(path, plain.f_hz, plain.tau_ms, "log-tau")
    path.write_bytes(compressed[:-100])
    with pytest.raises(rs.InputError, match="truncated"):
        rs.load(path)
    path.write_bytes(compressed)
    monkeypatch.setattr(files, "MAX_TEXT_BYTES", len(compressed))
    with pytest.raises(rs.InputError, match="over the limit"):
        rs.load(path)


def test_pyring_deviations_are_applied(tmp_path):
    path = write_table(tmp_path / "s.dat", Mf=MASS, af=SPIN, domega_220=DELTA, dtau_220=-DELTA)
    assert_reads(path, KERR_F * (1 + DELTA), KERR_TAU_MS * (1 - DELTA), "tau", declared="tau")
    for flat_in in (None, "mass-spin"):
        with pytest.raises(rs.InputError, match="domega_220 and dtau_220"):
            rs.load(path, flat_in=flat_in)


def test_zero_or_other_mode_deviation_is_kerr(tmp_path):
    path = write_table(tmp_path / "s.dat", Mf=MASS, af=SPIN, domega_221=DELTA, dtau_220=0 * DELTA)
    assert_reads(path, KERR_F, KERR_TAU_MS, "mass-spin", declared="mass-spin")


@pytest.mark.parametrize("name", ["domega_220_0", "df", "delta_f", "Q", "alpha", "beta"])
def test_unknown_deviation_column_raises(tmp_path, name):
    path = write_table(tmp_path / "s.dat", Mf=MASS, af=SPIN, **{name: DELTA})
    with pytest.raises(rs.InputError, match=f"column {name.lower()} may move"):
        rs.load(path, flat_in="mass-spin")


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_ringdown_deviation_applies_only_to_220_mode(tmp_path, order):
    labels = np.array([b"1,-2,2,2,0", b"1,-2,2,2,1"])[order]

    def write_result(df):
        by_mode = {"df": df, "f": KERR_F[:, None] * np.exp(df), "g": 1e3 / TAU_MS}
        by_mode = {name: values[:, order] for name, values in by_mode.items()}
        return write_ringdown_result(tmp_path / "s.nc", labels, m=MASS, chi=SPIN, **by_mode)

    path = write_result(DELTA[:, None] * [1, 0])
    assert_reads(path, KERR_F * np.exp(DELTA), TAU_MS[:, 0], "tau", declared="tau")
    with pytest.raises(rs.InputError, match="departs from Kerr's by df"):
        rs.load(path, flat_in="mass-spin")
    path = write_result(DELTA[:, None] * [0, 1])
    assert_reads(path, KERR_F, KERR_TAU_MS, "mass-spin", declared="mass-spin")


def test_ringdown_derived_tau_is_not_another_mode(tmp_path):
    path = write_ringdown_result(tmp_path / "s.nc", f=F_HZ, g=1e3 / TAU_MS, tau=TAU_MS / 1e3)
    assert_reads(path, F_HZ, TAU_MS, "gamma")


@pytest.mark.parametrize("modes", [1, 2])
@pytest.mark.parametrize(
    "prior", [{"__name__": "LogUniform"}, "LogUniform(minimum=9, maximum=999)"]
)
def test_log_uniform_frequency_prior_is_divided_out(tmp_path, modes, prior):
    """ln f is Gaussian under a prior 1/f, so the likelihood's median is higher by exp σ²."""
    rng = np.random.default_rng(0)
    columns, priors = {}, {}
    for mode in range(modes):
        columns[f"f_{mode}"] = rng.lognormal(np.log(250), 0.15, 20_000)
        columns[f"tau_{mode}"] = rng.lognormal(np.log(4), 0.1, 20_000)
        priors |= {f"f_{mode}": prior, f"tau_{mode}": {"__name__": "Uniform"}}
    path = write_bilby_result(tmp_path / "s.json", columns, priors)
    (fit,) = rs.load(path, modes=["220", "330"][:modes]).fits
    assert fit.sampled_flat_in == "log-f,tau"
    assert fit.f_hz.median == pytest.approx(250 * np.exp(0.15**2), rel=0.005)


def test_unsupported_frequency_prior_raises(tmp_path):
    priors = {"f": {"__name__": "Gaussian"}, "tau": {"__name__": "Uniform"}}
    path = write_bilby_result(tmp_path / "s.json", {"f": F_HZ[:, 0], "tau": TAU_MS[:, 0]}, priors)
    with pytest.raises(rs.InputError, match="f: Gaussian"):
        rs.load(path)
