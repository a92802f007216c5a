"""True violations of general relativity are reported, and false ones are not."""

from dataclasses import replace

import numpy as np
import pytest
from support.data_files import PYRING_SAMPLES

import ringspec as rs
from ringspec.report import conclusion
from ringspec.stats.mixture import GaussianMixture
from ringspec.testing.raw_event import LIGO, PEAK, RawEvent, build_remnant_keys


@pytest.mark.parametrize("shift", [-0.08, 0.08])
def test_violation_as_large_as_frame_error_is_reported(shift):
    options = {"approximant": "pSEOBNRv4HM_PA", "low_hz": 18, "options": {"domega220": shift}}
    merger = rs.merger(**options)
    raw_event = RawEvent(LIGO, np.random.default_rng(1)).add_merger(merger, 150)
    event = raw_event.prepare(gps=PEAK, remnant=build_remnant_keys(merger), start_times=[-15])
    result = rs.deviation(rs.scan(event))
    assert result.delta_f[1] == pytest.approx(shift, abs=0.03) and "outside" in result.conclusion


def scan_retrograde_merger(spin_sign):
    """Scan a merger whose remnant is retrograde, with its IMR spin multiplied by `spin_sign`."""
    merger = rs.merger(70, 5, (-0.9, -0.9), inclination=0.2, low_hz=18)
    assert merger.spin == pytest.approx(-0.143, abs=0.002)  # LAL's SimIMRPhenomXFinalSpin2017
    raw_event = RawEvent(LIGO, np.random.default_rng(0)).add_merger(merger, 600)
    remnant = build_remnant_keys(replace(merger, spin=spin_sign * merger.spin))
    return rs.scan(raw_event.prepare(gps=PEAK, remnant=remnant, start_times=[-15]))


@pytest.fixture(scope="module")
def retrograde_spectrum():
    return scan_retrograde_merger(spin_sign=1)


def test_retrograde_remnant_warns_and_tests_no_theory(retrograde_spectrum):
    assert "retrograde" in " ".join(retrograde_spectrum.warnings)
    result = rs.infer(retrograde_spectrum, "cubic", prior="inspiral")
    assert result.constraint == "no event can test the theory"


@pytest.mark.xfail(
    raises=AssertionError, reason="the merger model is biased on retrograde remnants"
)
def test_retrograde_remnant_agrees_with_gr(retrograde_spectrum):
    assert "inside" in rs.deviation(retrograde_spectrum).conclusion


def test_unsigned_spin_of_retrograde_remnant_raises():
    with pytest.raises(rs.InputError, match=r"fits a spin of -0\.14"):
        rs.deviation(scan_retrograde_merger(spin_sign=-1))


def test_large_frequency_shift_is_measured_from_raw_strain():
    options = {"approximant": "pSEOBNRv4HM_PA", "low_hz": 18, "options": {"domega220": -0.2}}
    signal = rs.merger(**options)
    raw_event = RawEvent(LIGO, np.random.default_rng(0)).add_merger(signal, 80)
    spectrum = rs.scan(raw_event.prepare(gps=PEAK, remnant=build_remnant_keys(signal)))
    result = rs.deviation(spectrum)
    assert result.delta_f[1] == pytest.approx(-0.2, abs=0.03) and "outside" in result.conclusion
    assert "does not agree" in conclusion.describe_gr_test(spectrum)
    assert "neither Kerr nor" in rs.infer(spectrum, prior="inspiral").constraint


@pytest.mark.parametrize("factor", [1.2, 700 / 245])
def test_shifted_pyring_samples_exclude_gr(tmp_path, factor):
    samples = rs.load(PYRING_SAMPLES).fits[0].samples
    np.savez(tmp_path / "s.npz", f_hz=factor * samples.f_hz, tau_ms=samples.tau_ms)
    spectrum = rs.load(tmp_path / "s.npz", analysis="gw250114")
    result = rs.deviation(spectrum)
    assert "outside" in result.conclusion and result.sigma_is_lower_bound
    assert rs.infer(spectrum, prior="inspiral").sigma_is_lower_bound


def test_loud_violation_dominates_catalogue():
    signal = rs.merger(approximant="pSEOBNRv4HM_PA", options={"domega220": 0.1})
    event = rs.inject(signal, {"H1": "O4", "L1": "O4"}, snr=300, start_times=[-15])
    result = rs.deviation(["catalogue", rs.scan(event)])
    assert result.delta_f[1] == pytest.approx(0.09, abs=0.012)
    assert "outside" in result.conclusion and result.sigma_is_lower_bound


@pytest.mark.parametrize("factor", [0.4, 2.5])
def test_grossly_wrong_imr_mass_excludes_gr(merger_spectrum, factor):
    shape = merger_spectrum.remnant.imr.detector
    scale = np.array([factor, 1])
    scaled = GaussianMixture(
        shape.weights, shape.means * scale, shape.covariances * np.outer(scale, scale)
    )
    imr = replace(merger_spectrum.remnant.imr, detector=scaled)
    result = rs.deviation(
        replace(merger_spectrum, remnant=replace(merger_spectrum.remnant, imr=imr))
    )
    assert "outside" in result.conclusion and result.sigma_is_lower_bound


def test_single_sinusoid_gives_false_detection_and_merger_model_does_not():
    event = rs.inject(rs.merger(71.5, 1.1, inclination=0.2), LIGO, snr=100)
    one_sinusoid = replace(rs.scan(event, sinusoids=1, start_times=[14]), allow_bias=True)
    biased = rs.infer(one_sinusoid, prior="imr-fixed")
    unbiased = rs.infer(rs.scan(event, start_times=[-15]), prior="imr-fixed")
    assert np.log(biased.bayes_factor) == pytest.approx(10.4, abs=0.5)
    assert np.log(unbiased.bayes_factor) == pytest.approx(-0.2, abs=0.05)
