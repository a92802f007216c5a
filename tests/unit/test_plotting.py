"""Figure footers and text rendering."""

import subprocess
import sys

import matplotlib.pyplot as plt
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib.text import Text

from ringspec import plotting

FOOTER_TEXT = r"my_t_M $x^$ in H1, one free sinusoid, from 14 t_M; " + "a changed setting; " * 6
CJK_NAME = "重力波 ブラックホール 중력파"


@pytest.mark.parametrize("legend", ["outside lower center", "outside right center"])
def test_footer_does_not_overlap_axes_or_legend(legend):
    with plt.style.context(plotting.STYLE):
        figure, ax = plt.subplots()
        ax.plot([0, 1], label="a curve")
        ax.set_xlabel(plotting.T0_LABEL)
        legend_artist = figure.legend(loc=legend)
        plotting.finalise_figure(figure, FOOTER_TEXT, None).draw_without_rendering()
    (footer,) = figure.artists
    boxes = [footer.get_window_extent(), legend_artist.get_window_extent(), ax.get_tightbbox()]
    assert [box.count_overlaps(boxes) for box in boxes] == [1, 1, 1]  # each only with itself
    assert boxes[0].x1 < figure.bbox.x1
    assert not figure.get_suptitle()


def test_footer_parses_only_time_unit_as_mathtext():
    (footer,) = plotting.save_figure(plotting.Figure(), FOOTER_TEXT).artists
    texts = footer.findobj(Text)
    assert [x.get_text() for x in texts if x.get_parse_math()] == ["$t_M$"]
    assert texts[0].get_text().startswith("my_t_M $x^$ in H1")


@pytest.mark.parametrize("name", [r"$\bad{$", "$5 or $6", r"\$a$ b$"])
def test_escaped_text_renders_literally(name):
    widths = []
    for text, parse_math in ((plotting.escape_mathtext(name), True), (name, False)):
        figure = plotting.Figure()
        artist = figure.text(0, 0, text, parse_math=parse_math)
        widths.append(artist.get_window_extent().width)
    assert widths[0] == widths[1]


@pytest.mark.filterwarnings("error::UserWarning")
def test_missing_glyph_emits_no_warning(tmp_path):
    with plt.style.context("default"):  # Matplotlib's own font alone
        plotting.save_figure(plotting.Figure(), CJK_NAME, tmp_path / "a.png", tmp_path / "a.pdf")


def test_cjk_text_uses_installed_font(tmp_path):
    """The font is made here. It has a triangle for each of the name's characters."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    pen.lineTo((500, 900))
    pen.lineTo((900, 0))
    pen.closePath()
    glyphs = dict.fromkeys([".notdef", "mark"], pen.glyph())
    font = FontBuilder(unitsPerEm=1000)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap(dict.fromkeys(map(ord, CJK_NAME), "mark"))
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    font.setupHorizontalHeader(ascent=900, descent=-100)
    font.setupNameTable({"familyName": plotting.CJK_FONTS[0], "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(tmp_path / "font.ttf")

    # Drawn without `save`, which would silence the warning about a box.
    program = f"""
import warnings
from matplotlib import font_manager, pyplot
font_manager.fontManager.addfont("font.ttf")
from ringspec import plotting as plots
warnings.filterwarnings("error", "Glyph")
pyplot.style.use(plots.STYLE)
pyplot.title({CJK_NAME!a})
pyplot.savefig("a.png")
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
