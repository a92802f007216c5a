"""The style, colours and labels of every figure, and how one is saved."""

import re
import textwrap
import warnings
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.offsetbox import AnchoredOffsetbox, HPacker, TextArea, VPacker
from matplotlib.projections import register_projection
from numpy.typing import ArrayLike

from ringspec.io.files import write_atomically

# The captions' hues, in shades that differ in lightness too.
BLUE = "#0072B2"
LIGHT_BLUE = "#56B4E9"
CYAN = "#00A6B8"
VIOLET = "#5B2C98"
ROSE = "#E0568B"
ORANGE = "#E08A00"
YELLOW = "#CFAE00"
GREY = "#8C8C8C"

F_LABEL = "$f$ [Hz]"
TAU_LABEL = r"$\tau$ [ms]"
T0_LABEL = "start time $t_0$ [$t_M$]"
DETECTOR_LABEL = r"detector-frame mass [$M_\odot$]"
SPIN_LABEL = r"$\chi$"

POINTS_PER_INCH = 72
FOOTER_POINTS = 6
FOOTER_CHARACTERS_PER_INCH = 21  # that fit at that size
FOOTER_LINE_POINTS = 8.5  # the room that each line needs, with its subscripts
FOOTER_MARGIN_POINTS = 3
T_M = re.compile(r"(\bt_M\b)")

# Fonts for Chinese, Japanese and Korean, which Matplotlib's own lacks. Each character is drawn in
# the first that is installed and has it. Linux's come first, then those of macOS and of Windows.
CJK_FONTS = (
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Noto Sans SC",
    "Noto Sans JP",
    "Noto Sans KR",
    "Source Han Sans",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
    "Droid Sans Fallback",
    "IPAexGothic",
    "IPAGothic",
    "NanumGothic",
    "Arial Unicode MS",
    "Hiragino Sans",
    "Hiragino Sans GB",
    "Apple SD Gothic Neo",
    "Microsoft YaHei",
    "Yu Gothic",
    "Malgun Gothic",
)
# Matplotlib's warning, for each such character that no font has. The character's name is in it.
MISSING_CJK = r"Glyph \d+ .*(CJK|IDEOGRAPHIC|HIRAGANA|KATAKANA|HANGUL|FULLWIDTH|CORNER BRACKET)"
FONTS = ["sans-serif", *sorted(set(CJK_FONTS) & set(get_font_names()), key=CJK_FONTS.index)]
STYLE = ["default", Path(__file__).with_name("style.mplstyle"), {"font.family": FONTS}]


def use_style() -> None:
    """Use the project's style from now on. It undoes the style and axes that gwpy installs."""
    plt.style.use(STYLE)  # type: ignore[arg-type]
    register_projection(Axes)
    _allow_missing_cjk()


def escape_mathtext(text: str) -> str:
    """Return a user's text for a title or a legend, with no ``$…$`` in them read as mathematics."""
    return text.replace("$", r"\$")


def _allow_missing_cjk() -> None:
    """Suppress Matplotlib's missing-glyph warning for CJK characters."""
    warnings.filterwarnings("ignore", MISSING_CJK, UserWarning)


def save_figure(figure: Figure, data: str, *paths: Path | str | None) -> Figure:
    """Name the data under the figure, write it to each path that is not None, and return it."""
    _allow_missing_cjk()
    _reserve_bottom_margin(figure, _add_footer(figure, data))
    for path in map(Path, filter(None, paths)):
        with write_atomically(path) as temporary_path:
            metadata = {"CreationDate": None} if path.suffix == ".pdf" else None
            figure.savefig(temporary_path, metadata=metadata)
        figure.set_layout_engine("none")  # it is laid out now, and that is half the work
    return figure


def _add_footer(figure: Figure, data: str) -> float:
    """Draw the text in the lower left corner, and return the height it needs, in points."""
    lines = textwrap.wrap(data, round(figure.get_figwidth() * FOOTER_CHARACTERS_PER_INCH))
    footer = AnchoredOffsetbox(
        "lower left",
        child=VPacker(children=[_build_footer_line(line) for line in lines or [""]], sep=1),
        pad=0,
        borderpad=FOOTER_MARGIN_POINTS / FOOTER_POINTS,
        prop={"size": FOOTER_POINTS},  # type: ignore[arg-type]
        frameon=False,
        bbox_to_anchor=figure.bbox,
    )
    figure.add_artist(footer)
    return len(lines) * FOOTER_LINE_POINTS + FOOTER_MARGIN_POINTS


def _build_footer_line(line: str) -> HPacker:
    """Return the line in pieces, so that t_M is mathematics and the rest is drawn as typed."""
    pieces: list[Any] = []
    for text in filter(None, T_M.split(line)):
        is_symbol = text == "t_M"
        text_properties = {"size": FOOTER_POINTS, "color": "0.3", "parse_math": is_symbol}
        pieces.append(TextArea("$t_M$" if is_symbol else text, textprops=text_properties))
    return HPacker(children=pieces or [TextArea("")], align="baseline")


def _reserve_bottom_margin(figure: Figure, points: float) -> None:
    """Keep the axes and the figure's legends out of a strip of this height, at the bottom."""
    height_fraction = points / POINTS_PER_INCH / figure.get_figheight()
    engine = figure.get_layout_engine()
    if isinstance(engine, ConstrainedLayoutEngine):
        engine.set(rect=(0, height_fraction, 1, 1 - height_fraction))
    else:
        figure.subplots_adjust(bottom=figure.subplotpars.bottom + height_fraction)
    for legend in figure.legends:
        if legend.get_window_extent().y0 < height_fraction * figure.bbox.height:
            # A new anchor would lift it too, but the layout would then leave it no room.
            legend.borderaxespad += points / legend.prop.get_size_in_points()


def plot_intervals(ax: Axes, x: ArrayLike, quantiles: ArrayLike, **style: Any) -> None:
    """Draw at each x a median with its 90% interval, from a row of 5%, 50% and 95% points."""
    low, median, high = np.transpose(quantiles)
    ax.errorbar(x, median, [median - low, high - median], **style)


def finalise_figure(figure: Figure, data: str, path: Path | str | None) -> Figure:
    """Close and `save_figure` a figure that is to be returned to the user."""
    plt.close(figure)  # or Jupyter would show it twice: once as drawn, and once as returned
    return save_figure(figure, data, path)
