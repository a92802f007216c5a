"""Consistency of each notebook's .py file, .ipynb file and header."""

import re
from fnmatch import fnmatch

import jupytext
import pytest

from ringspec.runner.notebook import NOTEBOOKS


@pytest.mark.parametrize(
    "path", [notebook.path for notebook in NOTEBOOKS], ids=lambda path: path.stem
)
def test_ipynb_matches_py_and_is_fully_executed(path):
    source, stored = jupytext.read(path), jupytext.read(path.with_suffix(".ipynb"))
    actual, reference = (
        [(c.cell_type, c.source, c.metadata.get("tags")) for c in n.cells] for n in (source, stored)
    )
    assert actual == reference, "run `make baseline`"
    code = [cell for cell in stored.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not [
        output for cell in code for output in cell.outputs if output.get("name") == "stderr"
    ]


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda notebook: notebook.path.stem)
def test_notebook_declares_outputs_and_has_alt_text(notebook):
    code = "\n".join(cell.source for cell in notebook.source.cells if cell.cell_type == "code")
    for name in re.findall(r'"((?:fig\d\d|table\d|extra)_\w+)"', code):
        assert name in notebook.writes
    for name in re.findall(r'run\.(?:save_spectrum|save_values)\(\s*f?"(\w+)', code):
        assert any(fnmatch(f"spectra/{name}", pattern) for pattern in notebook.writes)
    assert ("strain" in notebook.reads) == ("rs.prepare(" in code)
    for cell in jupytext.read(notebook.path.with_suffix(".ipynb")).cells:
        if any("image/png" in output.get("data", {}) for output in cell.get("outputs", ())):
            assert cell.metadata.mystnb.image.alt
