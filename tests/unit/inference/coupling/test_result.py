"""The attributes, text and tables of an inference result."""

import copy
import json
from dataclasses import replace

import pytest
from support.spectrum_factories import (
    FREQUENCY_THEORY,
    LOG_SHIFT,
    make_spectrum_with_snr,
)

import ringspec as rs


def test_output_lists_assumptions(cli):
    for events in (["gw250114"], ["gw250114", "gw150914"]):
        command = "infer", *events, "--theory=cubic", "--prior=imr-posterior"
        result, table = json.loads(cli.run(*command, "--json")), cli.run(*command)
        for key in ("model", "prior", "coupling_prior", "validity", "start_time_rule", "branches"):
            assert result[key] in table
        assert all(event["start_times"] for event in result.get("events", [result]))


def test_output_includes_prior_limit(cli, tmp_path):
    files = [tmp_path / name for name in ("t.csv", "t.tex")]
    command = "infer", "gw250114", "gw150914", "--theory=cubic", "--prior=inspiral"
    result = json.loads(cli.run(*command, "--json", *(f"--table={file}" for file in files)))
    assert result["length_km"] < result["prior_length_km"]
    assert f"{result['prior_length_km']:.3g}" in cli.run(*command)
    assert all("GW150914" in file.read_text() for file in files)


def test_output_lists_unobserved_modes(merger_spectrum):
    with_overtone = replace(FREQUENCY_THEORY, modes=("220", "221"))
    assert "221 cannot be seen" in repr(rs.infer(merger_spectrum, with_overtone))
    assert rs.infer(merger_spectrum, FREQUENCY_THEORY).unseen_modes is None


@pytest.mark.parametrize("events", [["gw250114"], ["gw250114", "gw150914"]])
def test_summary_keys_are_attributes(events):
    result = rs.infer(events, "sgb", prior="imr-fixed")
    assert {"upper90", "ell_gb_km", "length_ci90_km", "model"} <= result.summary.keys()
    for key, value in result.summary.items():
        assert getattr(result, key) == value
    with pytest.raises(AttributeError, match="uper90"):
        _ = result.uper90
    assert copy.copy(result).summary == result.summary


def test_discrepant_event_keeps_results_of_others(tmp_path):
    discrepant, _ = make_spectrum_with_snr(0.45, 100, mass_error=0.001)
    result = rs.infer(["gw250114", discrepant, "gw150914"], "cubic", prior="inspiral")
    others = rs.infer(["gw250114", "gw150914"], "cubic", prior="inspiral")
    assert result.constraint == "the ringdown fits neither Kerr nor this theory"
    assert result.events == others.events and result.length_km == others.length_km
    assert list(result.left_out) == [discrepant.label]
    for name in ("t.csv", "t.md", "t.tex"):
        result.save_table(tmp_path / name)
        text = (tmp_path / name).read_text()
        assert "Left out: event 0" in text and "from every Kerr black hole" in text


def test_upper_limit_is_not_printed_as_interval():
    theory = replace(LOG_SHIFT, coupling_range=(0, 0.3), length_power=2)
    result = rs.infer(make_spectrum_with_snr(0, 30)[0], theory, prior="imr-fixed")
    assert result.constraint == "upper limit"
    assert result.length_ci90_km == [0, result.length_km]
    assert "equal tails" not in repr(result) and "interval of the length" not in repr(result)
