"""`prepare`: from an analysis to an event, with its strain checked and its peak found."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ringspec.concurrency import limit_blas_threads
from ringspec.config import (
    Analysis,
    flatten_overrides,
    load_analysis,
    normalise_detector_names,
    parse_analysis,
    resolve_settings,
)
from ringspec.config.settings import MERGER_START_TIMES
from ringspec.errors import InputError
from ringspec.event import Event, build_event
from ringspec.models.merger.fitting import fit_merger
from ringspec.search import checks, screening
from ringspec.spectra.fit import Fit
from ringspec.spectra.imr import read_imr
from ringspec.stats.density import Density
from ringspec.strain.loading import read_raw_strain


@limit_blas_threads()
def prepare(source: str | Path | Analysis | Mapping[str, Any], /, **keys: Any) -> Event:
    """Read and check an event's strain, find its peak, and estimate its noise.

    Args:
        source: A TOML file, a shipped analysis's name, or each detector's gwpy ``TimeSeries``.
        **keys: Keys of the analysis to set or replace, as in ``gps=1126259462.4`` or
            ``remnant={"redshift": 0.09}``. ``strain`` may hold ``TimeSeries`` too.

    Returns:
        An event, for `scan` or as real noise for `inject`.
    """
    analysis, series = _parse_source(source, flatten_overrides(keys))
    raw = read_raw_strain(analysis, series)
    check_runner = screening.CheckRunner(analysis.skip_checks)
    peak = screening.screen_strain(analysis, raw, check_runner)
    imr = read_imr(analysis)
    settings = resolve_settings(
        analysis, screening.infer_settings(analysis, screening.get_lowest_rate(raw), peak, imr)
    )

    # The strain's times have counted from the given time. From here on they count from the peak.
    shift = settings.time - analysis.time
    event = build_event(
        settings, {name: raw[name].shift_times(shift) for name in settings.detectors}
    )
    peak = peak.shift_times(shift) if peak else None
    event = replace(event, peak=peak)
    covered = not check_runner.warnings

    def fit_frequency() -> Density:
        return fit_merger_model(event, MERGER_START_TIMES[0], size=1).f_hz

    check_runner.run(checks.check_merger, peak, settings, event.delays, imr, covered, fit_frequency)
    return replace(event, checks=check_runner.outcomes, warnings=tuple(check_runner.warnings))


def _parse_source(source: object, changes: dict[str, Any]) -> tuple[Analysis, dict[str, Any]]:
    """Return the analysis that `prepare` was given, and any detector's strain that is in memory."""
    strain = source if isinstance(source, Mapping) else changes.get("strain", {})
    given_twice = isinstance(source, Mapping) and "strain" in changes
    if given_twice or not isinstance(strain, Mapping):
        raise InputError('give the strain once, by detector, as in {"H1": …}')
    series = {}
    if not all(isinstance(value, str | Path) for value in strain.values()):
        if not all(hasattr(value, "times") for value in strain.values()):
            raise InputError(
                "give each detector's strain as a gwpy TimeSeries, which knows its times"
            )
        series = normalise_detector_names(strain)
        strain = dict.fromkeys(series, "")  # they have no files
    if strain:
        changes = changes | {"strain": strain}

    if isinstance(source, Mapping):
        return parse_analysis({"name": "Strain in memory"}, changes), series
    if isinstance(source, Analysis):
        return source.with_changes(changes), series
    if isinstance(source, str | Path):
        return load_analysis(source, changes), series
    raise InputError(f"an analysis or strain is needed, and this is a {type(source).__name__}")


def fit_merger_model(event: Event, t0: float, size: int) -> Fit:
    """Fit the merger model to the event from `t0` t_M after its peak, and draw `size` samples."""
    settings = event.settings
    peak_error = _get_peak_error(event) / settings.t_m
    amplitudes = settings.ranges.loud_log10_amplitude
    return fit_merger(event.at(t0), t0, settings.t_m, peak_error, settings.box, amplitudes, size)


def _get_peak_error(event: Event) -> float:
    """Return the peak time's error in seconds: as stated, or its offset from the one found."""
    stated = event.settings.peak_error_ms / 1e3
    if event.peak is None:
        return stated
    loudest = event.peak.loudest_detector
    found, _ = event.peak.arrival(loudest)
    return max(stated, abs(found - event.delays[loudest]))
