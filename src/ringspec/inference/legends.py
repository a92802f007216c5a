"""Line styles and legends for plots of several events."""

from collections.abc import Sequence
from itertools import cycle, product
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from ringspec.plotting import GREY

MAX_LEGEND_ENTRIES = 18  # events in a legend; with more, they are all drawn in grey


def make_event_styles(labels: Sequence[str]) -> list[dict[str, Any]]:
    """Return a colour, a line style and a label for each event."""
    if len(labels) > MAX_LEGEND_ENTRIES:
        names = [f"each of {len(labels)} events"] + [""] * (len(labels) - 1)
        return [{"color": GREY, "ls": "-", "label": name} for name in names]
    colours = plt.rcParams["axes.prop_cycle"].by_key()["color"]
    styles = cycle(product(("-", "--", ":"), colours))
    return [{"color": c, "ls": ls, "label": f" {label}"} for label, (ls, c) in zip(labels, styles)]


def add_legend(figure: Figure) -> None:
    """Put the legend beside the axes, with each label as plain text."""
    for text in figure.legend(loc="outside right center").get_texts():
        text.set_parse_math(False)
