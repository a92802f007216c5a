"""Errors that stop a run before any notebook starts."""

import filelock


def test_unknown_parameter_fails(cli, tmp_path):
    assert "unknown notebook parameter 'sigam'" in cli.run_expecting_error(
        "reproduce", "--out", tmp_path, "-p", "sigam=0.1"
    )
    assert not list(tmp_path.iterdir())


def test_concurrent_run_in_same_directory_fails(cli, tmp_path):
    with filelock.FileLock(tmp_path / ".lock"):
        assert "another run" in cli.run_expecting_error("reproduce", "--out", tmp_path)
