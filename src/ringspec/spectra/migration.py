"""Migrating a spectrum from an earlier version of the file format.

Versions 1 and 2 kept some facts only in the provenance, and chose the adopted start times each time
that a file was opened. Here the facts become fields, and that choice is made once, by the rule that
held when the file was written. A migration must not change once it is released.
"""

from dataclasses import replace

import numpy as np

from ringspec.spectra import stability
from ringspec.spectra.fit import Fit
from ringspec.spectra.remnant import FROM_QUANTILES
from ringspec.spectra.spectrum import Arrival, Spectrum

# Version 2 took a fit with tied modes to be safe if the SNR from each start time was at most this.
SAFE_SNR = {0: 7, 4: 12, 8: 21, 10: 36, 14: 110, 20: 160, 30: 400}
UNSAFE = "not safe at this SNR"
KERR_MODE_SET_COUNT = 2  # the 220 alone, and with the modes that were asked for


def migrate(spectrum: Spectrum, version: int) -> Spectrum:
    """Return a spectrum that was read from a file of this version, with all current fields."""
    if version <= 2:
        spectrum = _migrate_from_version_2(spectrum)
    if version <= 3:
        spectrum = _migrate_from_version_3(spectrum)
    return spectrum


def _migrate_from_version_3(old: Spectrum) -> Spectrum:
    """Add `is_merger` and `allow_bias`, and mark an IMR result that assumed no correlation."""
    has_found_merger = bool(old.arrival and old.arrival.snrs)
    is_merger = has_found_merger or old.simulation is not None
    is_papers_model = old.provenance.get("settings", {}).get("polarisation") == "circular"
    new = replace(old, is_merger=is_merger, allow_bias=is_papers_model)
    imr = old.remnant.imr
    if imr is None or imr.label != FROM_QUANTILES or old.simulation is not None:
        return new
    imr = replace(imr, has_correlation=bool(imr.detector.covariances[0, 0, 1]))
    return replace(new, remnant=replace(old.remnant, imr=imr))


def _migrate_from_version_2(old: Spectrum) -> Spectrum:
    """Add the fields of version 3. Version 1 is version 2 without tied modes."""
    record = old.provenance
    arrival = None
    if record.get("delays_ms"):
        snrs = record.get("merger", {}).get("snr", {})
        arrival = Arrival(record["delays_ms"], record["peak_error_ms"], snrs)
    new = replace(
        old,
        fits=tuple(_add_kind(fit) for fit in old.fits),
        peak_gps=record.get("peak_gps") or record.get("settings", {}).get("peak_gps"),
        has_redshift=not record.get("redshift_unknown"),
        simulation=record.get("simulated"),
        arrival=arrival,
    )
    if new.fits[0].mode_sets:
        return new.adopting(*_select_safe_times(new, record.get("peak_margin", 0)))
    return new if new.adopted_times else new.adopting(*stability.select_stable_times(new))


def _add_kind(fit: Fit) -> Fit:
    """Return the fit with its kind, which the number of its sets of modes shows."""
    if not fit.mode_sets:
        return fit
    return replace(fit, kind="kerr" if len(fit.mode_sets) == KERR_MODE_SET_COUNT else "tied")


def _select_safe_times(spectrum: Spectrum, margin: float) -> tuple[tuple[float, ...], str]:
    """Return version 2's start times for tied modes and its rule, for a peak `margin` t_M late."""
    usable = [fit for fit in spectrum.fits if fit.is_faint or not fit.problem] or spectrum.fits
    times = np.array([fit.t0 for fit in usable])
    log_limits = np.interp(times - margin, list(SAFE_SNR), np.log(list(SAFE_SNR.values())), -np.inf)
    safe = [fit.t0 for fit, limit in zip(usable, np.exp(log_limits)) if fit.snr <= limit]
    caveat = "" if usable[0].kind == "tied" else " (safety was simulated for the default model)"
    if spectrum.adopted_times:
        warning = "" if set(spectrum.adopted_times) <= set(safe) else f", but {UNSAFE}"
        return spectrum.adopted_times, f"as given{warning}{caveat}"
    if safe:
        return (safe[0],), f"the earliest that is safe at this SNR{caveat}"
    return (usable[-1].t0,), f"the latest, but {UNSAFE}: none is, so scan later start times"
