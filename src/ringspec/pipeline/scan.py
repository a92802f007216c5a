"""The start-time scan: from an event's strain to its spectrum (Sec. III.2)."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ringspec.concurrency import show_progress
from ringspec.config import Analysis, Settings, get_start_times
from ringspec.errors import InputError, validate_choice
from ringspec.event import Event
from ringspec.models import pyring_engine
from ringspec.models.kerr_fit.bounds import compute_max_ratios
from ringspec.models.kerr_fit.fitting import fit_kerr_modes
from ringspec.models.sinusoids import fit_sinusoids
from ringspec.pipeline.prepare import fit_merger_model, prepare
from ringspec.pipeline.provenance import build_provenance
from ringspec.spectra import stability
from ringspec.spectra.fit import Fit
from ringspec.spectra.imr import read_remnant
from ringspec.spectra.spectrum import Arrival, Spectrum
from ringspec.stats.box import Box

Fitter = Callable[[float], Fit]  # from a start time in t_M


def scan(
    source: str | Path | Analysis | Mapping[str, Any] | Event,
    /,
    *,
    sinusoids: int | None = None,
    engine: str = "exact",
    keep: str | Path = "scan.pyring",
    live_points: int = 256,
    size: int = 400,
    **keys: Any,
) -> Spectrum:
    """Fit the ringdown at each start time.

    Args:
        source: As for `prepare`, or an event from `prepare` or `inject`.
        sinusoids: Fit this many free damped sinusoids (1 to 3), in place of the merger model.
        engine: ``"exact"``, or ``"pyring"`` for pyRing's sampler, at minutes a start time.
        keep: The directory in which pyRing's finished runs are cached.
        live_points: For pyRing.
        size: How many posterior samples each fit of the merger model, or of Kerr's modes, keeps.
        **keys: As for `prepare`, such as ``start_times=[10, 14]`` in units of t_M. An event takes
            only that one, and keeps its ``adopted_times`` if they are all among them.

    Returns:
        The spectrum, which is the likelihood of f in Hz and τ in ms at each start time.
    """
    validate_choice("engine", engine, ("exact", "pyring"))
    if sinusoids not in (None, 1, 2, 3):
        raise InputError(f"sinusoids must be 1, 2 or 3, not {sinusoids!r}")
    if size < 1:
        raise InputError(f"size must be at least 1, not {size}")
    event = _resolve_event(source, keys)
    settings = event.settings
    named_boxes = {} if sinusoids else settings.mode_boxes
    boxes = list(named_boxes.values()) or [settings.box] * (sinusoids or 1)
    is_free_fit = bool(sinusoids or named_boxes or engine == "pyring" or settings.kerr_modes == ())
    if is_free_fit and settings.kerr_modes:
        raise InputError("kerr_modes cannot go with [modes], --sinusoids or --engine pyring")
    remnant = read_remnant(settings.completed_analysis)

    sampler = pyring_engine.SamplerSettings(live_points) if engine == "pyring" else None
    fitter = (
        _make_sinusoid_fitter(event, boxes, sampler, Path(keep))
        if is_free_fit
        else _make_model_fitter(event, size)
    )
    start_times = get_start_times(settings.analysis, is_free_fit)
    is_other_signal = "merger" in settings.analysis.skip_checks
    spectrum = Spectrum(
        label=settings.label + (", fitted by pyRing" if sampler else ""),
        remnant=remnant,
        fits=tuple(
            _set_start_time(fitter(t0), t0, event)
            for t0 in show_progress(start_times, "start times")
        ),
        modes=tuple(named_boxes) or (("220",) if len(boxes) == 1 else ()),
        adopted_times=settings.adopted_times,
        provenance=build_provenance(event, sampler),
        peak_gps=settings.time,
        has_redshift=settings.remnant.redshift is not None,
        simulation=event.simulation,
        arrival=_build_arrival(event),
        strain_warnings=event.warnings,
        is_merger=not is_other_signal and bool(event.peak or event.simulation),
        allow_bias="bias" in settings.analysis.skip_checks,
    )
    # A signal that is declared to be no merger has no merger to bias its early fits.
    if not spectrum.adopted and is_other_signal:
        return spectrum.adopting(*stability.select_stable_times(spectrum))
    return spectrum


def _resolve_event(source: Any, keys: dict[str, Any]) -> Event:
    """Return the event that `source` is or describes, with a user's `keys`."""
    if not isinstance(source, Event):
        return prepare(source, **keys)
    unsupported = keys.keys() - {"start_times"}
    if unsupported:
        raise InputError(
            f"an event takes only start_times: give {min(unsupported)} to prepare or inject"
        )
    if keys:
        return replace(source, settings=source.settings.with_start_times(keys["start_times"]))
    return source


def _make_model_fitter(event: Event, size: int) -> Fitter:
    """Return the function that fits the analysis's Kerr modes, or else the merger model."""
    settings = event.settings
    analysis = settings.analysis
    amplitudes = settings.ranges.loud_log10_amplitude
    peak_error = 1e-3 * settings.peak_error_ms / settings.t_m

    def fit(t0: float) -> Fit:
        if not settings.kerr_modes:
            return fit_merger_model(event, t0, size)
        given_ratios = analysis.max_amplitude_ratios
        max_ratios = compute_max_ratios(settings.kerr_modes, given_ratios, t0, peak_error)
        return fit_kerr_modes(
            event.at(t0), max_ratios, settings.box, amplitudes, size, analysis.deviation_mode
        )

    return fit


def _make_sinusoid_fitter(
    event: Event,
    boxes: list[Box],
    sampler: pyring_engine.SamplerSettings | None,
    cache_directory: Path,
) -> Fitter:
    """Return the function that fits one free sinusoid in each box: pyRing's, given a `sampler`."""

    def fit(t0: float) -> Fit:
        if sampler:
            return pyring_engine.fit_with_pyring(event, t0, boxes, cache_directory, sampler)
        return fit_sinusoids(event.at(t0), boxes, event.settings.ranges.log10_amplitude)

    return fit


def _set_start_time(fit: Fit, t0: float, event: Event) -> Fit:
    """Return the fit with its start time, and with that of its first sample."""
    settings: Settings = event.settings
    offset = float(np.mean(event.at(t0).offsets))
    return replace(fit, t0=t0, first_sample=t0 + offset / settings.t_m)


def _build_arrival(event: Event) -> Arrival:
    """Return when the peak reached each detector, and the merger's SNR there."""
    delays_ms = {name: 1e3 * delay for name, delay in event.delays.items()}
    return Arrival(delays_ms, event.settings.peak_error_ms, event.peak.snrs if event.peak else {})
