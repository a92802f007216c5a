"""Putting a simulated signal into Gaussian noise, or into real off-source strain."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ringspec.config import (
    Analysis,
    InferredSettings,
    Settings,
    flatten_overrides,
    parse_analysis,
    resolve_settings,
)
from ringspec.errors import InputError
from ringspec.event import Event, build_event, estimate_event_psds, get_signal_span
from ringspec.likelihood.network import build_network
from ringspec.simulation.design_psds import load_design_psd, select_low_cutoff
from ringspec.simulation.waveforms import Merger, Signal
from ringspec.strain.conditioning import (
    SETTLING_CYCLES,
    Strain,
    apply_filters,
    condition_strain,
    hash_samples,
)
from ringspec.strain.psd import PSD

Curves = Mapping[str, str | Path | PSD]

SNR_START_TIME = 14  # t_M after the peak: the paper's start time
DEFAULT_TIME_AND_SKY = {"peak_gps": 1420878141.25, "ra": 2.333, "dec": 0.19}  # as GW250114
REAL_NOISE_KEYS = {"peak_gps", "ra", "dec", "delays_ms", "conditioning", "strain", "note"}
TRUE_QUANTILE_FACTORS = np.array(
    [0.999, 1, 1.001]
)  # the true remnant's quantiles, which must differ
# Seconds, beyond what is analysed, on each side of the peak. They give the filters room to settle.
DRAWN_MARGIN_S = 3
REFILTERED_MARGIN_S = 6
# Off-source segments.
MAX_SEGMENTS = 48
CANDIDATES_PER_SEGMENT = 4  # tried on each side of the event, as some lie in gaps
GRID_PER_S = 8  # they start on eighths of a second, which are whole numbers of samples
AFTER_EVENT_S = 3  # between the end of the real signal and the first of them
PADDING_S = 0.1  # on each side of one, for the delays and for start times before the peak


def inject(
    signal: Merger,
    noise: Curves | Event,
    *,
    snr: float | None = None,
    seed: int | None = None,
    **keys: Any,
) -> Event:
    """Put a merger into a network's noise, and return an event for `scan`.

    Args:
        signal: A waveform from `merger`.
        noise: For Gaussian noise, each site's (H1, L1, V1, K1, E1…) curve: O4, O5 or A+, Virgo,
            Einstein Telescope or ET, Cosmic Explorer or CE, one of LAL's ``SimNoisePSD`` names, or
            a table of frequency and ASD or PSD. For real noise, an event from `prepare`.
        snr: The network's optimal SNR from 14 t_M after the peak. By default the distance sets it.
        seed: Which Gaussian draw, or which real segment; a 32 s file has a few dozen, which then
            repeat. With None, no noise is added.
        **keys: Keys of an analysis, such as ``start_times`` or ``ra``. A length in km needs
            ``remnant={"redshift": z}``. The sky position is GW250114's by default. The
            low-frequency cutoff follows the curves: 5 Hz for ET, 10 Hz for CE, and else 20 Hz.

    Returns:
        The event. The true remnant is its IMR reference, so ``prior="imr-fixed"`` knows it.
    """
    if not isinstance(noise, Mapping | Event):
        raise InputError(
            'noise must be a mapping such as {"H1": "O4"} or an event from prepare, '
            f"got {type(noise).__name__}"
        )
    if isinstance(noise, Event) and noise.synthetic:
        raise InputError("noise must be an event from prepare, not an injection or off-source data")
    if "strain" in keys:
        raise InputError("an injection takes no strain: its noise names the detectors")
    if seed is not None and seed < 0:
        raise InputError(f"seed must not be negative, got {seed}")
    has_noise = seed is not None
    noise_index = seed or 0  # without noise, one is still made, as the noise's model comes with it
    settings = _build_settings(signal, noise, has_noise, keys)
    if isinstance(noise, Event):
        real = build_event(settings, noise.raw)
        offsets = find_off_source_offsets(real)
        background = shift_off_source(real, offsets[noise_index % len(offsets)])
    else:
        background = simulate_gaussian_noise(settings, noise, np.random.default_rng(noise_index))
    injection_hash = _hash_injection(signal, snr, has_noise, background)
    if snr is not None:
        observation = background.at(SNR_START_TIME)
        signal = signal.scaled(
            snr / observation.norm(signal.samples(observation, SNR_START_TIME * settings.t_m))
        )
    return replace(add_signal(background, signal, has_noise), simulation=injection_hash)


def _build_settings(
    signal: Merger, noise: Curves | Event, has_noise: bool, changes: Mapping[str, Any]
) -> Settings:
    """Return an injection's settings: the true remnant, the noise's own keys, and the user's."""
    name = f"Simulated {signal.name} merger, {'in' if has_noise else 'without'} noise"
    remnant = {
        "mass_detector": signal.mass_detector,
        "mass_detector_quantiles": TRUE_QUANTILE_FACTORS * signal.mass_detector,
        "spin_quantiles": signal.spin + (TRUE_QUANTILE_FACTORS - 1) * abs(signal.spin),
        "correlation": 0,
    }
    keys: dict[str, Any]
    if isinstance(noise, Event):
        name += f" of {noise.settings.name}"
        real = noise.settings.completed_analysis
        keys = real.model_dump(include=REAL_NOISE_KEYS, exclude_defaults=True)
        rates = [strain.rate for strain in noise.raw.values()]
    else:
        keys = {**DEFAULT_TIME_AND_SKY, "strain": dict.fromkeys(noise, "")}
        rates = [curve.rate for curve in noise.values() if isinstance(curve, PSD)]
        if noise and not rates:
            keys["conditioning"] = {"low_hz": max(map(select_low_cutoff, map(str, noise.values())))}
    # A sky position and delays exclude each other, and the user's takes precedence.
    if "delays_ms" in changes:
        keys |= {"ra": None, "dec": None}
    if "ra" in changes:
        keys["delays_ms"] = {}
    analysis = parse_analysis(keys | {"name": name, "remnant": remnant}, flatten_overrides(changes))
    analysis = analysis.with_changes({"note": _describe_geometry(analysis)})
    return resolve_settings(
        analysis, InferredSettings(strain_rate=min(rates)) if rates else InferredSettings()
    )


def _describe_geometry(analysis: Analysis) -> str:
    """Return the analysis's note, extended by its sky position and its low-frequency cutoff."""
    parts = [analysis.note] if analysis.note else []
    if analysis.ra is not None:
        parts.append(f"ra {analysis.ra:.2f}, dec {analysis.dec:.2f}")
    parts.append(f"above {analysis.conditioning.low_hz:g} Hz")
    return "; ".join(parts)


def _hash_injection(signal: Merger, snr: float | None, has_noise: bool, background: Event) -> str:
    """Return a hash that identifies the signal and noise, so that no event counts twice."""
    responses = [detector.response for detector in background.detectors]
    noise = [np.append(raw.start, raw.crop_around(0, 1).samples) for raw in background.raw.values()]
    return hash_samples(np.hstack([signal.wave, snr or 0, not has_noise, *responses, *noise]))


def add_signal(
    background: Event, signal: Signal, noise: bool = True, filtered: bool = True
) -> Event:
    """Return the event with a signal added to its strain, or with no `noise`, in its place.

    If `filtered`, the signal is added to the raw strain and conditioned with it, as a real one is.
    Otherwise it is added after the band-pass and decimation, as pyRing does.
    """
    settings = background.settings.conditioning
    strain = []
    for raw, conditioned, detector in zip(
        background.raw.values(), background.strain, background.detectors
    ):
        if not filtered:
            excerpt = conditioned.crop_around(0, settings.duration + REFILTERED_MARGIN_S)
            added = signal.strain(detector, excerpt.times - detector.delay)
            strain.append(replace(excerpt, samples=excerpt.samples + added if noise else added))
            continue
        excerpt = raw.crop_around(0, settings.duration + REFILTERED_MARGIN_S)
        added = signal.strain(detector, excerpt.times - detector.delay)
        if noise:
            strain.append(
                condition_strain(replace(excerpt, samples=excerpt.samples + added), settings)
            )
        else:  # `condition_strain` would take the signal's zeros for a gap
            samples = apply_filters(added, excerpt.rate, settings)
            strain.append(Strain(samples, excerpt.start, settings.rate))
    return replace(background, strain=tuple(strain), synthetic=True)


def simulate_gaussian_noise(analysis: Settings, noise: Curves, rng: np.random.Generator) -> Event:
    """Return an event of Gaussian noise alone. The curves that it is drawn from are its model."""
    settings = analysis.conditioning
    half_duration_s = int(settings.duration + SETTLING_CYCLES / settings.low_hz) + DRAWN_MARGIN_S
    raw = {}
    models = {}
    for name, curve in zip(analysis.detectors, noise.values()):
        model = curve if isinstance(curve, PSD) else load_design_psd(curve, settings)
        raw[name] = Strain(
            model.draw(2 * half_duration_s * settings.rate, rng), -half_duration_s, settings.rate
        )
        scaled = model.scale_psd(settings.psd_scale.get(name, 1))
        models[name] = scaled.with_raised_edges(settings.trusted_hz)
    strain = tuple(condition_strain(series, settings) for series in raw.values())
    return Event(analysis, strain, build_network(analysis, models), raw, synthetic=True)


def find_off_source_offsets(event: Event, max_count: int = MAX_SEGMENTS) -> list[float]:
    """Return the seconds from the peak to separate off-source segments without gaps.

    The order is fixed beforehand: forwards from 4 s after the event, then backwards before it.
    """
    signal_start, signal_end = get_signal_span(event.settings)
    step = np.ceil(GRID_PER_S * event.settings.conditioning.duration) / GRID_PER_S
    distances = step * np.arange(CANDIDATES_PER_SEGMENT * max_count)
    forwards = np.ceil(signal_end) + AFTER_EVENT_S + distances
    backwards = np.floor(signal_start - signal_end) - distances

    def has_valid_data(strain: Strain, offset: float) -> bool:
        first = strain.index(offset - PADDING_S)
        last = strain.index(offset + signal_end + PADDING_S)
        in_file = first >= 0 and last <= len(strain.samples)
        return in_file and bool(np.isfinite(strain.samples[first:last]).all())

    offsets = [
        float(offset)
        for offset in (*forwards, *backwards)
        if all(has_valid_data(strain, offset) for strain in event.strain)
    ]
    if not offsets:
        raise InputError("there is no off-source segment to inject into")
    return offsets[:max_count]


def shift_off_source(event: Event, offset: float) -> Event:
    """Return the event as if its peak were `offset` seconds later. Its PSDs omit both times."""
    signal_start, signal_end = get_signal_span(event.settings)
    avoid = [(signal_start, signal_end), (offset - PADDING_S, offset + signal_end)]
    return replace(
        estimate_event_psds(event, avoid),
        strain=tuple(strain.shift_times(offset) for strain in event.strain),
        raw={name: strain.shift_times(offset) for name, strain in event.raw.items()},
        peak=None,
        warnings=(),  # they were about the real merger
        synthetic=True,
    )
