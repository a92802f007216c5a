"""Remake docs/report.png, which is the top of GW250114's report. It needs Chromium."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from ringspec.io.files import ROOT
from ringspec.report.page import write_report

with tempfile.TemporaryDirectory() as output_directory:
    html = write_report("gw250114", Path(output_directory), {})
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 860, "height": 1095})
        page.goto(html.as_uri())
        page.screenshot(path=ROOT / "docs" / "report.png")
