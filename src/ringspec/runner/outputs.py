"""Where a run of the notebooks writes, and the stored results that it can reuse."""

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ringspec.config import DEFAULT_ANALYSIS, Analysis, get_start_times
from ringspec.errors import UnavailableError
from ringspec.io.files import get_workspace
from ringspec.pipeline.cache import has_same_fits
from ringspec.spectra.loading import read_spectrum
from ringspec.spectra.spectrum import Spectrum
from ringspec.spectra.spectrum_file import SHIPPED_DIRECTORY

# The environment variable in which `reproduce` passes `Run.parameters` to a kernel, as JSON.
PARAMETERS_VARIABLE = "RINGSPEC_PARAMETERS"


def get_output_directory(name: str | Path, *settings: Mapping[str, Any]) -> Path:
    """Return figures/ for the default run, and a directory of its own in there for any other."""
    figures = Path(os.environ.get("RINGSPEC_OUT") or get_workspace() / "figures")
    if not any(settings):
        return figures if str(name).lower() == DEFAULT_ANALYSIS else figures / Path(name).stem
    settings_text = ",".join(
        f"{key}={value}" for each in settings for key, value in sorted(each.items())
    )
    digest = hashlib.sha256(settings_text.encode()).hexdigest()[:6]
    slug = re.sub("[^A-Za-z0-9.]+", "_", settings_text)[:50].strip("_")
    return figures / f"{Path(name).stem}_{slug}_{digest}"


def list_stored_files(output_directory: Path, file_name: str, shipped: bool = True) -> list[Path]:
    """Return a run's copy of the file and then, if `shipped`, each shipped analysis's."""
    paths = [output_directory / "spectra" / file_name]
    if shipped:
        paths += sorted(SHIPPED_DIRECTORY.rglob(file_name))
    return [path for path in paths if path.is_file()]


def get_model_start_times(analysis: Analysis, spectrum: Spectrum) -> tuple[float, ...]:
    """Return the analysis's start times for the model of this spectrum."""
    return get_start_times(analysis, free_sinusoids=spectrum.fits[0].kind == "free")


def find_stored_spectrum(
    analysis: Analysis, output_directory: Path, name: str, times: tuple[float, ...] | None = None
) -> Spectrum:
    """Return a run's spectrum of this name, or else the shipped one, as it is stored.

    It must come from the analysis's settings and strain, and have fits at `times`, which by default
    are the analysis's start times for that spectrum's model.
    """
    for path in list_stored_files(output_directory, f"{name}.h5"):
        stored = read_spectrum(path)
        required_times = set(times or get_model_start_times(analysis, stored))
        if required_times <= set(stored.start_times) and has_same_fits(stored, analysis):
            return stored
    remedy = "run the earlier notebooks" if analysis.has_strain else "`make data` gets the strain"
    raise UnavailableError(
        f"no stored spectrum {name!r} has these settings, times and strain; {remedy}"
    )
