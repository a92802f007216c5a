"""The merger waveforms that the peak is sought with.

Each is IMRPhenomT's 22 mode, whose time is zero at its peak, for a total mass M and a "shape": a
mass ratio, and one spin along the orbit for both black holes. After the peak, the ringdown's
frequency and damping time may differ from GR's. Inside this file, times are in units of M.
"""

from dataclasses import dataclass
from functools import cache

import lal
import lalsimulation
import numpy as np
from scipy import fft
from scipy.signal import windows

from ringspec.search.matched_filter import DURATION_S, FREQUENCIES
from ringspec.units import SOLAR_MASS_S, Array

MASS_RATIOS = np.geomspace(1, 10, 7)
SPINS = np.linspace(-0.8, 0.8, 17)
# The ringdown's f may differ from GR's by up to ±30%, and its τ by up to a factor of 2. These are
# the middles of 9 and of 3 equal parts of those ranges.
F_SHIFTS = np.arange(-4, 5) * 0.6 / 9
LOG_TAU_SHIFTS = np.arange(-1, 2) * 2 * np.log(2) / 3

LONGEST_S = 0.8  # of inspiral, so that a template lies in the untapered part of the segment
LONGEST = 11_000  # the same, for a total mass of 15 solar masses
TOP_FREQUENCY = 0.2  # M f; the fastest ringdown here has 0.18
STEP = 3  # between samples, which holds complex waves up to M f = 1/3
TAPER = 750  # at a template's start
SETTLING_TIME = 60  # by this time after the peak, only the 220 mode is left
RINGDOWN_DURATION = 300  # and by this time, nothing
# Fourier transforms are read at the nearest bin, so each waveform is heavily zero-padded.
PADDED_SIZE = 2**16
PADDED_RINGDOWN_SIZE = 2**10
REFERENCE_MASS = 100  # solar masses; any would do


@dataclass(frozen=True, eq=False)
class TemplateBank:
    """One row for each shape."""

    mass_ratio: Array
    mass_fraction: Array  # the remnant's mass over the total
    final_spin: Array
    spectra: Array  # (shape, M f)
    changes: Array  # (shape, f shift, τ shift, M f): what each other ringdown adds to GR's


@cache
def build_bank() -> TemplateBank:
    """Return the bank. A remnant that spins against the orbit has a negative final spin."""
    rows = []
    for ratio in MASS_RATIOS:
        for spin in SPINS:
            binary = (_compute_symmetric_mass_ratio(ratio), spin, spin)
            final_spin = lalsimulation.SimIMRPhenomXFinalSpin2017(*binary)
            mass_fraction = lalsimulation.SimIMRPhenomXFinalMass2017(*binary)
            rows.append((ratio, mass_fraction, final_spin, *_compute_transforms(ratio, spin)))
    return TemplateBank(*(np.array(column) for column in zip(*rows)))


def generate_templates(
    shape: Array, mass: Array, f_shift: Array, tau_shift: Array, top_hz: float
) -> Array:
    """Return one template a row, on those FREQUENCIES under `top_hz` at which any has power.

    `mass` is the total, in solar masses. The other arrays are indices: into the bank, F_SHIFTS
    and LOG_TAU_SHIFTS.
    """
    bank = build_bank()
    mass_s = mass * SOLAR_MASS_S
    count = int(DURATION_S * min(top_hz, TOP_FREQUENCY / mass_s.min()))
    scaled = np.outer(mass_s.astype(np.float32), FREQUENCIES[:count].astype(np.float32))
    result = _look_up_nearest(bank.spectra, shape, scaled * (STEP * PADDED_SIZE))
    row = np.ravel_multi_index((shape, f_shift, tau_shift), bank.changes.shape[:-1])
    if np.any(F_SHIFTS[f_shift]) or np.any(LOG_TAU_SHIFTS[tau_shift]):
        result += _look_up_nearest(bank.changes, row, scaled * (STEP * PADDED_RINGDOWN_SIZE))
    lowest = _compute_inspiral_frequency(LONGEST_S / mass_s, bank.mass_ratio[shape])
    result[scaled < lowest.astype(np.float32)[:, None]] = 0
    return result


def _look_up_nearest(table: Array, rows: Array, columns: Array) -> Array:
    """Return each row's values at the nearest columns. Past the table's end, its last serves."""
    width = table.shape[-1]
    index = np.minimum(columns + 0.5, width - 1).astype(np.intp)
    index += width * rows[:, None]
    return table.take(index)


def _compute_symmetric_mass_ratio(ratio: Array | float) -> Array | float:
    """Return the symmetric mass ratio, m₁ m₂ / M²."""
    return ratio / (1 + ratio) ** 2


def _compute_inspiral_frequency(time: Array | float, ratio: Array | float) -> Array:
    """Return M f at this time before the peak, by the quadrupole formula."""
    return np.power(256 / 5 * _compute_symmetric_mass_ratio(ratio) * time, -3 / 8) / np.pi


def _compute_transforms(ratio: float, spin: float) -> tuple[Array, Array]:
    """Return one binary's Fourier transform in GR, and its correction for each ringdown shift."""
    unit_s = REFERENCE_MASS * SOLAR_MASS_S
    masses = REFERENCE_MASS * lal.MSUN_SI * np.array([ratio, 1]) / (1 + ratio)
    low_hz = float(_compute_inspiral_frequency(LONGEST, ratio)) / unit_s
    distance = REFERENCE_MASS * lal.MRSUN_SI  # which makes the amplitude of order one
    plus, cross = lalsimulation.SimIMRPhenomT(
        *masses, spin, spin, distance, 0, STEP * unit_s, low_hz, low_hz, 0, None
    )
    wave = plus.data.data + 1j * cross.data.data
    rise = TAPER // STEP
    wave[:rise] *= windows.hann(2 * rise)[:rise]

    peak = round(-float(plus.epoch) / unit_s / STEP)
    peak_time = float(plus.epoch) / unit_s + STEP * peak  # of the sample nearest to the peak
    padded = np.roll(np.pad(wave, (0, PADDED_SIZE - len(wave))), -peak)
    changes = _compute_ringdown_corrections(wave[peak : peak + RINGDOWN_DURATION // STEP])
    return _compute_transform(padded, PADDED_SIZE, peak_time), _compute_transform(
        changes, PADDED_RINGDOWN_SIZE, peak_time
    )


def _compute_ringdown_corrections(ringdown: Array) -> Array:
    """Return what each shift of f and τ adds to a wave that is sampled from its peak on.

    In GR the frequency climbs from its value at the peak to the 220 mode's. A shift switches on
    in step with that climb, so that the wave and its frequency have no jump.
    """
    log_steps = np.log(ringdown[1:] / ringdown[:-1])  # −damping + i × phase, from each sample
    settled = log_steps[SETTLING_TIME // STEP]
    ramp = (log_steps.imag - log_steps[0].imag) / (settled.imag - log_steps[0].imag)
    effective_samples = np.append(0, np.cumsum(ramp))
    extra_phase = settled.imag * F_SHIFTS[:, None, None]
    extra_growth = settled.real * np.expm1(-LOG_TAU_SHIFTS)[:, None]
    return ringdown * np.expm1((extra_growth + 1j * extra_phase) * effective_samples)


def _compute_transform(samples: Array, size: int, first_time: float) -> Array:
    """Return the transform of samples that begin at `first_time`, up to TOP_FREQUENCY, then 0."""
    count = int(TOP_FREQUENCY * STEP * size)
    angle = (-2 * np.pi * first_time / (STEP * size) * np.arange(count)).astype(np.float32)
    transform = fft.fft(samples.astype(np.complex64), size)[..., :count]
    transform = transform * (np.cos(angle) + 1j * np.sin(angle))
    transform[..., -1] = 0
    return transform
