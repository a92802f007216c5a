"""The HTML report's content and layout."""

import re
from importlib.metadata import version

import numpy as np
import pytest
from support import simulated_strain
from support.data_files import (
    require_strain,
)

import ringspec as rs
from ringspec.report.page import write_report
from ringspec.testing.raw_event import PEAK, RawEvent

A4_TEXT_PX = 680  # its width, less margins of 15 mm


@pytest.fixture(scope="module")
def report_path(tmp_path_factory):
    require_strain("gw150914")
    return write_report("gw150914", tmp_path_factory.mktemp("report"), {"name": "<script>$x_"})


def test_report_is_self_contained_and_opens_with_conclusion(report_path):
    assert {path.name for path in report_path.parent.iterdir()} == {"report.html", "spectrum.h5"}
    text, spectrum = report_path.read_text(), rs.load(report_path.with_name("spectrum.h5"))
    assert "<script" not in text and not re.search(r'(src|href)="(?!data:)', text)
    opening = text[: text.index("<img")]
    assert f"{spectrum.adopted[0].f_hz.median:.1f} Hz" in opening
    assert "ringdown agrees" in opening and f"{rs.deviation(spectrum).delta_f[1]:+.1%}" in opening
    assert text.count("<img alt=") == 3
    assert all(word in text for word in ("glitch", version("ringspec"), "H-H1_LOSC"))


@pytest.mark.parametrize(
    ("media", "width"), [("screen", 390), ("screen", 1280), ("print", A4_TEXT_PX)]
)
def test_report_fits_phone_and_print_widths(browser, report_path, media, width):
    with browser.new_page(viewport={"width": width, "height": 800}) as tab:
        tab.emulate_media(media=media)
        tab.goto(report_path.as_uri())
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        assert min(x.bounding_box()["width"] for x in tab.locator("img").all()) > 400
        rows = tab.locator("table:not(.words) tbody tr").all()
        assert rows and max(row.bounding_box()["height"] for row in rows) < 60
        if media == "print":  # where nothing can scroll
            assert max(x.bounding_box()["width"] for x in tab.locator("table").all()) <= width


def test_report_without_measurement_has_no_posterior_plot(tmp_path):
    raw_event = RawEvent({"H1": "O4"}, np.random.default_rng(0)).add_merger(rs.merger(20), 11)
    simulated_strain.write_gwosc(tmp_path / "h.hdf5", raw_event.samples["H1"], "H1")
    (tmp_path / "e.toml").write_text(f'name = "Faint"\ngps = {PEAK}\n[strain]\nH1 = "h.hdf5"')
    text = write_report(str(tmp_path / "e.toml"), tmp_path, {}).read_text()
    assert "Nothing:" in text and text.count("<img alt=") == 1
    assert "With no measurement, this report cannot test it." in text
