"""Arguments of the functions in `import ringspec as rs`."""

import inspect

import numpy as np
import pytest
from support.data_files import (
    PYRING_SAMPLES,
)
from support.scan_command import CLEAN_STRAIN
from support.simulated_strain import write_analysis, write_gwosc

import ringspec as rs
from ringspec import kerr

H1 = {"H1": "O4"}


def compute_shift(coupling, spin, mode):
    return coupling * kerr.compute_omega(spin).real


INVALID_CALLS = {
    "unknown detector": lambda: rs.inject(rs.merger(), {"ET": "O4"}),
    "noise must be a mapping": lambda: rs.inject(rs.merger(), "O4"),
    "takes no strain": lambda: rs.inject(rs.merger(), H1, strain={"L1": ""}),
    "seed": lambda: rs.inject(rs.merger(), H1, seed=-1),
    "gps and peak_gps": lambda: rs.inject(rs.merger(), H1, gps=1126259462.4),
    "ignores the options domega220": lambda: rs.merger(options={"domega220": 0.1}),
    "this is a Merger": lambda: rs.scan(rs.merger()),
    "only start_times": lambda: rs.scan(rs.inject(rs.merger(), H1), times=[14]),
    "sinusoids must be": lambda: rs.scan("gw250114-hl", sinusoids=0),
    "by detector": lambda: rs.prepare("gw250114-hl", strain="file"),
    "strain once": lambda: rs.prepare({"H1": "a"}, strain={"H1": "b"}),
    "another event": lambda: rs.load(PYRING_SAMPLES, analysis="gw190521"),
    "not both": lambda: rs.load(PYRING_SAMPLES, analysis="gw250114-hl", redshift=0.1),
    "unknown sampling prior": lambda: rs.load(PYRING_SAMPLES, flat_in="f"),
    "come from scan or load": lambda: rs.infer(rs.inject(rs.merger(), H1)),
    "at least one start time": lambda: rs.infer("gw250114", times=[]),
    "it has none": lambda: rs.infer(PYRING_SAMPLES, times=14),
    "nor a shipped theory": lambda: rs.infer("gw250114", compute_shift),
    "increasing pair": lambda: rs.Theory("t", compute_shift, 1),
    "list of strings": lambda: rs.Theory("t", compute_shift, (0, 1), modes=[220]),
}


@pytest.mark.parametrize("expected_message", INVALID_CALLS)
def test_invalid_argument_raises(expected_message):
    with pytest.raises(rs.InputError, match=expected_message):
        INVALID_CALLS[expected_message]()


def test_times_accepts_any_iterable_or_scalar(merger_spectrum):
    for times in ({10}, (t for t in [10]), 10):
        assert rs.infer(merger_spectrum, times=times).start_times == [10]


def test_adopted_times_are_preserved_when_scanned(event):
    assert rs.scan(event, start_times=[12, 14, 14.5, 16, 18]).adoption == ((14, 14.5), "as given")
    assert rs.scan(event, start_times=[12]).adoption[0] == (12,)


def test_keyword_override_is_partial_and_case_insensitive(raw_strain):
    remnant = rs.prepare("gw250114-hl", Remnant={"Redshift": 0.09}).settings.remnant
    assert (remnant.redshift, remnant.redshift_error) == (0.09, 0.007)


def test_length_km_aliases_theory_length(merger_spectrum):
    theory = rs.Theory("t", compute_shift, (-0.2, 0.2), length_power=4, lengths={"ell_km": 1})
    result = rs.infer(merger_spectrum, theory, prior="imr-posterior")
    assert result.length_km == result.ell_km > 0


def test_file_keys_accept_path_objects(tmp_path):
    strain = write_gwosc(tmp_path / "h.hdf5", CLEAN_STRAIN, "H1")
    draws = np.random.default_rng(0).normal([68, 0.7], [1, 0.02], (500, 2))
    np.savetxt(samples := tmp_path / "pe.txt", draws, header="mass_detector spin")
    analysis_path = write_analysis(tmp_path, {"H1": "none"})
    spectrum = rs.scan(analysis_path, strain={"H1": strain}, remnant={"samples": samples})
    assert spectrum.provenance["sha256"].keys() == {"h.hdf5", "pe.txt"}


@pytest.mark.parametrize("name", rs.__all__)
def test_public_name_documents_its_arguments(name):
    item = getattr(rs, name)
    assert item.__doc__
    if inspect.isfunction(item):
        assert "Returns:" in item.__doc__
        assert [x for x in inspect.signature(item).parameters if f"{x}:" not in item.__doc__] == []
