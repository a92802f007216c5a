"""Writing CSV, Markdown and LaTeX tables."""

import pandas as pd

from ringspec import plotting
from ringspec.io import table_writer


def test_special_characters_are_escaped(tmp_path):
    name = r"=1+1 $\bad{ <b>|x_1 50% [a](b)"
    frame = pd.DataFrame({"ζ_90": ["0.27"], "M": [table_writer.CredibleInterval([1, 2, 4])]})
    table_writer.write_all_formats(frame, tmp_path / "t", "Caption.", name)
    assert pd.read_csv(tmp_path / "t.csv").iloc[0].tolist() == [0.27, 1, 2, 4, "'" + name]
    assert r"\$\\bad{ \<b\>\|x_1 50% [a\](b)" in (tmp_path / "t.md").read_text()
    latex = (tmp_path / "t.tex").read_text()
    assert r"\$\textbackslash{}bad\{ $<$b$>$$|$x\_1 50\%" in latex
    assert "$2.00^{+2.00}_{-1.00}$" in latex
    # This would raise if it were parsed as mathtext.
    plotting.save_figure(plotting.Figure(), name + "$", tmp_path / "f.png")
