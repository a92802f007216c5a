"""`ringspec reproduce`, end to end."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from support import simulated_strain

import ringspec as rs
from ringspec.io.files import ROOT
from ringspec.runner.notebook import NOTEBOOKS, PAPER
from ringspec.testing.raw_event import PEAK, RawEvent


def test_output_directory_holds_only_latest_run(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("RINGSPEC_DATA", str(tmp_path))
    output_path = shutil.copytree(
        ROOT / "figures",
        tmp_path / "out",
        ignore=lambda _, names: [x for x in names if "." not in x],
    )
    (output_path / "fig03_injections.mine").write_text("not ours")
    output = cli.run(
        "reproduce", "--out", output_path, "--set", "adopted_times=[12,12.5]", "-p", "sigma=0.2"
    )
    assert all(
        name in output.split("Not made")[1] for name in ("fig03", "fig08", "table3", "scorecard")
    )
    assert [
        x.name
        for x in output_path.iterdir()
        if x.name.startswith(("fig03", "fig08", "table3", "score"))
    ] == ["fig03_injections.mine"]
    for path in [*output_path.glob("*.csv"), *output_path.glob("*.md")]:
        assert "set: adopted_times = [12, 12.5]" in path.read_text()
        uses_sigma = path.name.startswith(("table1", "table2", "extra_true"))
        assert ("sigma = 0.2" in path.read_text()) == uses_sigma
    assert '"sigma": 0.2' in (output_path / "run.json").read_text()


def test_parameters_change_results_and_footers(cli, tmp_path, monkeypatch):
    """This runs the matched analysis, and so also shows that it needs no strain."""
    monkeypatch.setenv("RINGSPEC_DATA", str(tmp_path))
    overrides = ["-p", "sigma=0.001", "-p", "zeta_max=0.28", "-p", "eta=2.5"]
    cli.run("reproduce", "gw250114-matched", "--out", tmp_path, *overrides)
    limits = pd.read_csv(tmp_path / "table1_coupling.csv")["ζ_90"]
    assert limits.tolist() == pytest.approx([0.9 * 0.28] * 3, abs=0.003)
    footers = {path.stem: pd.read_csv(path).data[0] for path in tmp_path.glob("*.csv")}
    assert all("was fitted to the paper" in footer for footer in footers.values())
    assert {name: footer.partition("; set: ")[2] for name, footer in footers.items()} == {
        "table1_coupling": "sigma = 0.001, zeta_max = 0.28",
        "table2_remnant": "sigma = 0.001, zeta_max = 0.28",
        "table3_second_mode": "",
        "table4_truncation": "zeta_max = 0.28",
        "table5_priors": "",
        "extra_true_likelihood": "sigma = 0.001, zeta_max = 0.28",
        "scorecard": "sigma = 0.001, zeta_max = 0.28, eta = 2.5",
    }
    control = json.loads((tmp_path / "spectra" / "scores_09.json").read_text())["values"]["no_data"]
    assert control["Sec. IV.2: MAP for a true ζ of 0"] == pytest.approx(0.28)


def test_sigma_reaches_figure_11(tmp_path, monkeypatch):
    monkeypatch.setenv("RINGSPEC_DATA", str(tmp_path))
    (notebook,) = (each for each in PAPER if "fig11_remnant_priors" in each.writes)
    summaries = []
    for sigma in (0.03, 0):
        executed = notebook.execute({"sigma": sigma, "out": str(tmp_path)})
        last_cell = [cell for cell in executed.cells if cell.cell_type == "code"][-1]
        summaries.append(last_cell.outputs[0].text)
    assert summaries[0] != summaries[1]


def test_failed_run_leaves_output_directory_unchanged(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("RINGSPEC_DATA", str(tmp_path))
    (tmp_path / "fig05_stability_scores.png").write_text("earlier")
    message = cli.run_expecting_error("reproduce", "--out", tmp_path, "-p", "sigma=-1")
    assert "06_coupling_inference: " in message and "truncation width" in message
    assert [x.read_text() for x in tmp_path.iterdir() if x.name != ".lock"] == ["earlier"]


def test_minimal_analysis_runs_and_lists_skipped_outputs(cli, tmp_path, monkeypatch):
    """Also with no usable home, and with another `python3` kernel registered."""
    directory = tmp_path / "a b=c"
    (directory / "kernels" / "python3").mkdir(parents=True)
    (directory / "kernels" / "python3" / "kernel.json").write_text(
        '{"argv": ["false"], "language": "python"}'
    )
    raw_event = RawEvent({"H1": "O4"}, np.random.default_rng(0)).add_merger(rs.merger(), 90)
    simulated_strain.write_gwosc(directory / "h.hdf5", raw_event.samples["H1"], "H1")
    analysis_path = directory / "e.toml"
    analysis_path.write_text(
        f'name = "重力波 $x^$"\ngps = {PEAK}\n[strain]\nH1 = "h.hdf5"', "utf-8"
    )
    monkeypatch.setenv("JUPYTER_PATH", str(directory))
    monkeypatch.setenv("HOME", str(directory / "h.hdf5"))
    output = cli.run(
        "reproduce",
        analysis_path,
        "--out",
        directory / "out",
        "--set",
        "conditioning.duration=0.05",
        "--set",
        "adopted_times=[14]",
    )
    written = {path.name[:5] for path in (directory / "out").glob("fig*.pdf")}
    assert written == {f"fig{number:02}" for number in range(1, 12)} - {"fig05", "fig10"}
    assert len(list((directory / "out").glob("table[1-5]_*"))) == 15
    assert "Not made in this run: fig05_stability_scores, " in output
    assert "10_scorecard: skipped" in output


@pytest.mark.parametrize("simulated", [True, False])
def test_notebook_00_matches_library(tmp_path, monkeypatch, request, simulated):
    if simulated:
        monkeypatch.setenv("RINGSPEC_DATA", str(tmp_path))
    else:
        request.getfixturevalue("raw_strain")  # which skips the test if the strain is missing
    executed = NOTEBOOKS[0].execute({}, RINGSPEC_OUT=str(tmp_path))
    outputs = [output for cell in executed.cells for output in cell.get("outputs", ())]
    text = "".join(output.get("text", "") for output in outputs)
    assert ("from a simulated signal" in text) == simulated
    assert not list(tmp_path.iterdir())

    # A tenth of GW250114's standard deviations, which are about 4.5 Hz and 0.6 ms.
    for name, tolerance in (("f_hz", 0.45), ("tau_ms", 0.06)):
        notebook_value, library_value = re.search(rf"{name}: (\S+) here, (\S+) from", text).groups()
        assert float(notebook_value) == pytest.approx(float(library_value), abs=tolerance)
    # The largest ζ moves f by about 0.7σ, so an error of 0.1σ could tilt P(ζ) by about 5%.
    differences = [float(difference) for difference in re.findall(r"at most (\S+)%", text)]
    assert len(differences) == 2
    assert max(differences) < 5
