"""Saving a spectrum, unless it is invalid or would replace a measurement."""

from pathlib import Path

from ringspec.spectra import spectrum_file
from ringspec.spectra.loading import read_spectrum
from ringspec.spectra.spectrum import Spectrum


def save_if_valid(spectrum: Spectrum, path: Path) -> str | None:
    """Save the spectrum if it is valid. Return why it was not saved, or None if it was.

    A faint event is kept, as its likelihood counts in a combination, but never in place of a
    measurement. A loud one with no measurement rails against its prior, and is invalid.
    """
    spectrum_file.validate_output_path(path)
    if not spectrum.measured:
        first = spectrum.fits[0]
        if not first.is_faint or (path.exists() and read_spectrum(path).measured):
            return (
                f"no start time gave a measurement, so {path} was not written; at the first, "
                f"{first.problem}. Check the event's time and the ranges."
            )
    spectrum.save(path)
    return None
