"""`load`: a spectrum from its file, from a shipped one's name, or from another code's samples."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ringspec.errors import InputError, prefix_errors
from ringspec.spectra import spectrum_file
from ringspec.spectra.from_samples import load_samples_as_spectrum
from ringspec.spectra.migration import migrate
from ringspec.spectra.spectrum import Arrival, Spectrum

CATALOGUE = "catalogue"  # the name that stands for every shipped event


def list_catalogue() -> list[str]:
    """List the shipped events.

    Returns:
        Their names, in order of time.
    """
    return sorted(path.stem for path in spectrum_file.SHIPPED_DIRECTORY.glob("gw*.h5"))


def expand_catalogue(given: Any) -> list[Any]:
    """Return the shipped events' names if `given` is "catalogue", and else `given` alone."""
    is_name = isinstance(given, str | Path) and not Path(given).is_file()
    return list_catalogue() if is_name and str(given).lower() == CATALOGUE else [given]


def find_spectrum(name: str | Path) -> Path:
    """Return the file of this name, or else the shipped spectrum's."""
    path = Path(name)
    if path.suffix.lower() == ".toml":
        raise InputError(f"{path} is an analysis: `scan` turns it into a spectrum")
    for candidate in (path, spectrum_file.SHIPPED_DIRECTORY / f"{str(name).lower()}.h5"):
        if candidate.is_file():
            return candidate
    raise InputError(f"{path} is neither a file nor a shipped spectrum, such as gw250114")


def load(
    path: str | Path,
    *,
    redshift: float | None = None,
    analysis: str | Path | None = None,
    flat_in: str | None = None,
    modes: Sequence[str] | None = None,
    label: str | None = None,
) -> Spectrum:
    """Read a saved spectrum, or make one from another code's posterior samples.

    Args:
        path: A spectrum's file, a shipped spectrum's name such as ``"gw250114"``, or samples.
            The other arguments are for samples alone.
        redshift: Without one, masses are in the detector frame and no length is given.
        analysis: An analysis from which to take the redshift and the remnant priors instead.
        flat_in: Their prior, if the file does not show it: tau, gamma or log-tau, with
            ``log-f,`` before it if it was log-uniform in f; or mass-spin.
        modes: Each sinusoid's lmn, as in ``["220", "330"]``.
        label: Which analysis of a PESummary file.

    Returns:
        The spectrum.
    """
    path = find_spectrum(path)
    options = redshift, analysis, flat_in, modes, label
    if not spectrum_file.is_spectrum(path):
        return load_samples_as_spectrum(path, *options)
    if any(option is not None for option in options):
        with prefix_errors(path):
            raise InputError("it is a spectrum; a redshift, prior, label or modes are for samples")
    return read_spectrum(path)


def read_spectrum(path: Path) -> Spectrum:
    """Return the spectrum in a file of this version of the format, or of any earlier one."""
    fields, version = spectrum_file.read_fields(path)
    if fields.get("arrival"):
        fields["arrival"] = Arrival(**fields["arrival"])
    return migrate(Spectrum(**fields), version)
