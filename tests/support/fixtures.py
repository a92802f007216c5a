"""Fixtures that tests in several directories use."""

import shutil
import threading
from dataclasses import dataclass

import pytest

import ringspec as rs
from ringspec.cli import main
from ringspec.config import DEFAULT_ANALYSIS, load_analysis
from ringspec.strain import gwosc_catalogue
from ringspec.strain.loading import read_raw_strain
from support.data_files import require_strain
from support.gwosc_server import Server
from support.observations import make_zero_observation


@pytest.fixture(scope="session")
def analysis():
    return load_analysis()


@pytest.fixture(scope="session")
def raw_strain():
    return read_raw_strain(require_strain(DEFAULT_ANALYSIS))


@pytest.fixture(scope="session")
def event(analysis, raw_strain):
    return rs.prepare(analysis)


@pytest.fixture(scope="session")
def hanford_analysis():
    return require_strain("gw250114-h1")


@pytest.fixture(scope="session")
def gw150914_analysis():
    return require_strain("gw150914-paper")


@pytest.fixture(scope="session")
def gw200311_analysis():
    return require_strain("gw200311")


@pytest.fixture(scope="session")
def one_mode_spectrum():
    return rs.load("one_mode")


@pytest.fixture(scope="session")
def merger_spectrum():
    """The shipped spectrum of GW250114 under the merger model."""
    return rs.load("gw250114")


@pytest.fixture(scope="session")
def zero_observation(analysis):
    return make_zero_observation(analysis, {"H1": "O4"})


@dataclass
class CommandRunner:
    capture: pytest.CaptureFixture

    def run(self, *arguments):
        """Run the command, assert that it succeeds, and return its standard output."""
        status = main(list(map(str, arguments)))
        captured = self.capture.readouterr()
        assert status == 0, captured.err
        return captured.out

    def run_expecting_error(self, *arguments):
        """Run the command, assert that it fails with a one-line error, and return that line."""
        status = main(list(map(str, arguments)))
        lines = self.capture.readouterr().err.splitlines()
        assert status == 1
        assert len(lines) == 1, lines
        return lines[0]


@pytest.fixture
def cli(capfd):
    return CommandRunner(capfd)


@pytest.fixture
def gwosc_server(tmp_path, monkeypatch):
    """A loopback server that replaces GWOSC."""
    http = Server(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(gwosc_catalogue, "HOST", http.url)
    monkeypatch.setattr(gwosc_catalogue.api, "JSON_CACHE", {})
    threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
    yield http
    http.shutdown()
    http.server_close()


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()
