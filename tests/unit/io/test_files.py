"""Atomic writes and read errors."""

import pytest

from ringspec.io import files


@pytest.mark.parametrize("error_type", [TypeError, KeyError, AttributeError])
def test_programming_error_is_not_reported_as_damaged_file(tmp_path, error_type):
    with pytest.raises(error_type), files.translate_read_errors(tmp_path):
        raise error_type("a bug")


def test_file_being_written_is_not_stale(tmp_path):
    with files.write_atomically(tmp_path / "a.txt") as temporary_path:
        temporary_path.write_text("whole")
        files.remove_stale_directories(tmp_path)
    assert (tmp_path / "a.txt").read_text() == "whole"
