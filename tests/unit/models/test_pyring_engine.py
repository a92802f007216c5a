"""The pyRing engine when pyRing is not installed."""

import importlib.util


def test_missing_pyring_error_gives_install_command(cli, tmp_path, raw_strain, monkeypatch):
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util,
        "find_spec",
        lambda name, *a: None if name == "pyRing" else find_spec(name, *a),
    )
    message = cli.run_expecting_error(
        "scan", "gw250114-hl", "--engine", "pyring", "--out", tmp_path / "s.h5"
    )
    assert "pip install pyRingGW==2.11.2" in message
