"""Loading an analysis file."""

import pytest
from support.simulated_strain import write_analysis

from ringspec.config import load_analysis


@pytest.mark.parametrize(
    ("name", "encoding"), [("Tiba 👩‍🔧 ✅", "utf-8"), ("Zoë", "cp1252"), ("τ", "utf-16")]
)
def test_analysis_loads_in_common_encodings(tmp_path, name, encoding):
    path = write_analysis(tmp_path, {"H1": "x"})
    path.write_text(path.read_text().replace("Simulated", name), encoding)
    assert load_analysis(path).name == name
