"""Reading delimited text."""

import pytest

import ringspec as rs
from ringspec.io.table_reader import read_columns


@pytest.mark.parametrize("rows", [200, 150_000, 262_144])
def test_row_with_extra_value_raises(tmp_path, rows):
    (tmp_path / "t.csv").write_text("f_hz,tau_ms\n" + "250.1,4.25\n" * rows + "250,1,4.2\n")
    with pytest.raises(rs.InputError, match="more values"):
        rs.load(tmp_path / "t.csv")


def test_text_columns_are_unicode_normalised(tmp_path):
    (tmp_path / "t.csv").write_text("spin,branch\n0,n\u00e9\n1,ne\u0301\n2,\uff4e\u00e9", "utf-8")
    columns = read_columns(tmp_path / "t.csv", ("spin", "branch"), text_columns=("branch",))
    assert set(columns["branch"]) == {"n\u00e9"}
