"""The built site in offline Chromium, at phone and laptop widths."""

import re
import subprocess
import sys
from urllib.parse import urlparse

import pytest
from playwright.sync_api import expect

import ringspec as rs
from ringspec.io.files import ROOT

WIDTHS = (390, 1024, 1280, 1366)
HAS_HORIZONTAL_SCROLL = (
    "() => document.documentElement.scrollWidth > document.documentElement.clientWidth"
)
# What reaches past the window and cannot be scrolled to, or is clipped by a box of its own.
FIND_CLIPPED_ELEMENTS = """() => [...document.querySelectorAll('article *')].filter(e => {
    if (e.closest('math, .headerlink, svg') || !e.checkVisibility()) return false;
    for (let p = e.parentElement; p.tagName != 'ARTICLE'; p = p.parentElement)
        if (['auto', 'scroll'].includes(getComputedStyle(p).overflowX)) return false;
    const clips = getComputedStyle(e).overflowX == 'hidden' && e.scrollWidth > e.clientWidth + 1;
    return clips || e.getBoundingClientRect().right > innerWidth + 1;
}).map(e => e.outerHTML.slice(0, 100))"""
COUNT_SCROLLING_CODE = """() => [...document
    .querySelectorAll('.cell_input pre, .highlight-python pre')]
    .filter(e => e.scrollWidth > e.clientWidth + 1).length"""
FIND_RAW_TEX = r"""() => {
    const copy = document.body.cloneNode(true);
    copy.querySelectorAll('math, pre, code, script, style').forEach(e => e.remove());
    return copy.textContent.match(/\\[a-zA-Z(\[]+|\$[^$\s]+\$/g);
}"""
# The pixels between two symbols, where they first follow one another in a formula.
MEASURE_GAP = """([first, second]) => {
    const all = [...document.querySelectorAll('article mi')];
    const i = all.findIndex((e, i) => e.textContent == first && all[i + 1]?.textContent == second);
    return all[i + 1].getBoundingClientRect().left - all[i].getBoundingClientRect().right;
}"""
FIND_INVALID_IMAGES = """() => [...document.querySelectorAll('article img')]
    .filter(e => !e.naturalWidth || e.width < 280 || !e.alt.includes(' ')).map(e => e.src)"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("html")
    subprocess.run(
        [sys.executable, "-m", "sphinx", "-qW", "-c", "docs", ".", output_directory],
        cwd=ROOT,
        check=True,
    )
    return output_directory


@pytest.fixture
def page(browser):
    page = browser.new_page(offline=True, reduced_motion="reduce")
    yield page
    page.close()


def set_viewport_width(page, width):
    page.set_viewport_size({"width": width, "height": 800})


def search_site(site, page, query):
    """Return the results. Requests are routed to files, as a file: URL cannot fetch excerpts."""
    page.route(
        "**/*", lambda route: route.fulfill(path=site / urlparse(route.request.url).path[1:])
    )
    page.goto(f"http://localhost/search.html?q={query}")
    expect(page.locator(".search-summary")).to_contain_text("found", timeout=20_000)
    page.wait_for_load_state("networkidle")
    return page.locator("#search-results li")


def test_every_page_renders_without_overflow_or_raw_tex(site, page):
    pages = [site / "index.html", *site.glob("[dfn]*/*.html")]
    assert len(pages) > 25
    requests = []
    page.on("request", lambda analysis: requests.append(analysis.url))
    for path in pages:
        page.goto(path.as_uri())
        assert not page.evaluate(FIND_RAW_TEX), path.name
        assert not page.locator(".katex-error").count(), path.name
        for width in WIDTHS:
            set_viewport_width(page, width)
            for check in (
                HAS_HORIZONTAL_SCROLL,
                FIND_CLIPPED_ELEMENTS,
                COUNT_SCROLLING_CODE,
                FIND_INVALID_IMAGES,
            ):
                assert not page.evaluate(check), (path.name, width)
    assert not [url for url in requests if not url.startswith(("file:", "data:"))]


@pytest.mark.parametrize("pair", [["ln", "det"], ["L", "π"]])  # after a function name; after \,
def test_formulas_keep_thin_spaces(site, page, pair):
    page.goto((site / "notebooks" / "02_data_preparation.html").as_uri())
    assert page.evaluate(MEASURE_GAP, pair) > 2


def test_spectrum_table_has_column_borders(site, page):
    page.goto((site / "notebooks" / "03_start_time_scan.html").as_uri())
    output = page.locator(".cell_output .text_html").first
    output.evaluate("(e, html) => e.innerHTML = html", rs.load("one_mode")._repr_html_())
    cell = output.locator("td").first
    expect(cell).to_have_css("border-right-width", "1px")
    expect(cell).not_to_have_css("padding-right", "0px")


@pytest.mark.parametrize("width", [390, 1280])
def test_menu_links_to_figures(site, page, width):
    set_viewport_width(page, width)
    page.goto((site / "index.html").as_uri())
    link = page.locator(".sidebar-tree a", has_text="figures and tables")
    if width < 1000:
        assert link.bounding_box()["x"] < 0
        page.locator("label.nav-overlay-icon").click()
    link.click(timeout=5000)
    expect(page.locator("article img")).to_have_count(11)
    expect(page.locator("article table")).to_have_count(5)


def test_search_finds_argument_name(site, page):
    assert search_site(site, page, "coupling_prior").filter(has_text="Python reference").count()


@pytest.mark.parametrize("name", ["infer", "deviation", "merger_in", "Spectrum.adopting"])
def test_search_ranks_reference_entry_first(site, page, name):
    first = search_site(site, page, f"rs.{name}").first.locator("a")
    assert first.get_attribute("href").endswith(f"reference.html#ringspec.{name}")


def test_search_excerpts_have_no_raw_tex(site, page):
    excerpts = " ".join(search_site(site, page, "damping").all_inner_texts())
    assert "τ" in excerpts
    assert not re.findall(r"\\[a-zA-Z(\[]+", excerpts)
