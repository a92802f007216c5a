"""Another code's ringdown posterior, as a spectrum. docs/files.md lists the columns."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ringspec.errors import InputError, validate_choice
from ringspec.io.files import hash_file, translate_read_errors
from ringspec.spectra.fit import Samples
from ringspec.spectra.posteriors import SAMPLING_PRIORS, from_samples, make_samples
from ringspec.spectra.remnant import Remnant
from ringspec.spectra.samples.columns import COLUMNS, extract_frequencies
from ringspec.spectra.samples.formats import read_sample_table
from ringspec.spectra.spectrum import Spectrum
from ringspec.units import SOLAR_MASS_S, TYPICAL_F_TM

MAX_REDSHIFT = 100  # earlier than any star
MAX_TIME_OFFSET_S = 1  # a run's start time is within this of its event's catalogue time
GPS_TIME_PATTERN = re.compile(
    r"\b(?:trigtime|t0)\W+(\d{9,10}(?:\.\d*)?)"
)  # pyRing's and ringdown's keys


def load_samples_as_spectrum(
    path: Path | str,
    redshift: float | None = None,
    analysis: str | Path | None = None,
    flat_in: str | None = None,
    modes: Sequence[str] | None = None,
    label: str | None = None,
) -> Spectrum:
    """Return a spectrum with one fit, made from a file of posterior samples.

    The arguments are those of `ringspec.load`. With no `analysis`, the range of mass follows from
    the lowest mode's frequency.
    """
    if redshift is not None and not 0 <= redshift <= MAX_REDSHIFT:
        raise InputError(f"redshift must lie between 0 and {MAX_REDSHIFT}, got {redshift}")
    if flat_in:
        validate_choice("sampling prior", flat_in, SAMPLING_PRIORS)
    path = Path(path)
    modes = tuple(map(str, modes or ["220"]))
    with translate_read_errors(path):
        samples, flat_in, notes = read_ringdown_samples(path, flat_in, label)
        mode_count = samples.f_hz.shape[1]
        if len(modes) != mode_count:
            raise InputError(
                f"it has {mode_count} sinusoid(s), but modes = {list(modes)}: "
                "name each mode, in order (--modes)"
            )

    lowest_f_hz = np.median(samples.f_hz, axis=0).min()
    estimated_mass = float(TYPICAL_F_TM / SOLAR_MASS_S / lowest_f_hz)
    time = _find_gps_time(path, notes)
    if analysis is None:
        remnant = Remnant.of_mass(estimated_mass, redshift or 0.0)
    else:
        # These bring in pydantic, which is slow to import.
        from ringspec.config import load_analysis
        from ringspec.spectra.imr import read_remnant

        if redshift is not None:
            raise InputError("give a redshift, or an analysis that has one, but not both")
        event = load_analysis(analysis)
        if time and abs(time - event.time) > MAX_TIME_OFFSET_S:
            raise InputError(f"{path} is of GPS {time:.0f}, so {event.name} is another event")
        remnant = read_remnant(event, estimated_mass)
        time = event.time
        redshift = event.remnant.redshift

    return Spectrum(
        label=path.name,
        remnant=remnant,
        fits=(from_samples(samples, flat_in=flat_in),),
        modes=modes,
        provenance={"sha256": {path.name: hash_file(path)}},
        peak_gps=time,
        has_redshift=redshift is not None,
    )


def read_ringdown_samples(
    path: Path, flat_in: str | None = None, label: str | None = None
) -> tuple[Samples, str, str]:
    """Return the samples, what their prior was flat in, and the file's notes on its settings.

    The prior is `flat_in` if that is given, and otherwise the one that the file shows.
    """
    table = read_sample_table(path, COLUMNS, label)
    f_hz, tau_ms, flat_in = extract_frequencies(table, flat_in)
    return make_samples(f_hz, tau_ms), flat_in, table.notes


def _find_gps_time(path: Path, notes: str) -> float | None:
    """Return the GPS time in the file's own notes, or in pyRing's configuration beside it."""
    configs = [*path.parent.glob("config*.ini"), *path.parent.glob("../config*.ini")]
    if configs and path.name.endswith((".dat", ".dat.gz")):
        notes += configs[0].read_text(errors="replace")
    match = GPS_TIME_PATTERN.search(notes)
    return float(match[1]) if match else None
