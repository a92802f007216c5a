"""The simulated mergers from which learn_prior.py learns, as one detector would see each."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.signal import hilbert

import ringspec as rs
from ringspec import kerr
from ringspec.models.merger.prior import (
    ONSET,
    ONSET_WIDTH,
    PEAK_JITTER,
    REFERENCE,
    SCALE_JITTER,
    TIMES,
    compute_ramp,
)
from ringspec.units import SOLAR_MASS_S, Array

MAX_MASS_RATIO = 6
MAX_SPIN = 0.95
TOTAL_MASS = 72.0  # any mass gives the same waveforms, in units of the mass
START_HZ = 25.0  # about 1,000 M before the peak

# The standard deviations of the random changes to ln f and to ln τ.
F_JITTER = 0.05
TAU_JITTER = 0.3
MAX_ONSET_OFFSET = 4.0  # a change sets in up to this long before or after ONSET
ONLY_220_FRACTION = 0.5  # in this fraction of the examples, only the 220 mode is changed

SIMULATION_TIMES = np.arange(-140, 190, 0.5)  # the values of u at which each simulation is kept
FADE_IN = np.sin(np.pi / 2 * np.clip((SIMULATION_TIMES - SIMULATION_TIMES[0]) / 90, 0, 1)) ** 2
IS_LATE = (SIMULATION_TIMES > 30) & (
    SIMULATION_TIMES < 100
)  # where a signal is a sum of damped sinusoids
IS_NEAR_PEAK = (TIMES >= -15) & (TIMES <= 25)  # where a signal's amplitude and phase are defined
IS_RINGDOWN = TIMES > 5  # where its irregularity is judged
IS_SINGLE_MODE = TIMES > 50  # where the typical merger is a damped sinusoid
LATE_MODES = ("220", "210", "221", "320", "330", "440", "550")
HILBERT_LENGTH = 2048  # three times the signal's, so that its ends do not meet


@dataclass(frozen=True)
class Simulation:
    """One merger.

    Attributes:
        wave: h₊ − ih× at `SIMULATION_TIMES`.
        modes: Each of its remnant's modes as s t_m, the 220 first.
        uses: How many examples it gives.
    """

    wave: Array
    modes: Array
    uses: int


@dataclass(frozen=True)
class Example:
    """Two views of one merger, with one random change of its ringdown and of its timing.

    Attributes:
        views: For each, the row that `decompose_signal` gives.
        time_offset: The error that was put in the peak's time.
        irregularity: The unchanged ringdown's larger distance from the mean waveform.
    """

    views: list[Array]
    time_offset: float
    irregularity: float


def draw_binary(rng: np.random.Generator, precessing: bool) -> dict[str, object]:
    """Return the arguments of `rs.merger` for a random binary.

    Half of the binaries are like those observed: similar masses, modest spins, and orientations
    that are weighted by their signal power. The other half fill the whole range evenly.
    """
    cosines = np.linspace(-1, 1, 2001)
    if rng.random() < 0.5:
        mass_ratio = rng.uniform(MAX_MASS_RATIO**-2.2, 1) ** (-1 / 2.2)
        spin_magnitudes = MAX_SPIN * rng.beta(1.4, 3, 2)
        power = (1 + cosines**2) ** 2 / 4 + cosines**2
    else:
        mass_ratio = MAX_MASS_RATIO ** rng.random()
        spin_magnitudes = MAX_SPIN * rng.random(2)
        power = np.ones(len(cosines))
    directions = rng.standard_normal((2, 3))
    spins = directions * (spin_magnitudes / np.linalg.norm(directions, axis=1))[:, None]
    return {
        "mass_ratio": mass_ratio,
        "spins": spins if precessing else spins[:, 2],
        "inclination": np.arccos(rng.choice(cosines, p=power / power.sum())),
        "phase": rng.uniform(0, 2 * np.pi),
    }


def simulate_merger(seed: int, index: int, family: str, uses: int) -> Simulation | None:
    """Return the merger with this index, or None if LAL cannot make it or give its remnant."""
    binary = draw_binary(np.random.default_rng([seed, index]), family == "IMRPhenomTPHM")
    try:
        signal = rs.merger(TOTAL_MASS, approximant=family, low_hz=START_HZ, **binary)
    except rs.InputError:
        return None
    omegas = np.array([kerr.compute_omega(signal.spin, name) for name in LATE_MODES])
    # Precession also gives a mode with m = 0, about as far below the 210 as that is below the 220.
    omegas = np.append(omegas, 2 * omegas[1] - omegas[0])
    scale = REFERENCE.imag / omegas[0].real
    t_m = scale * signal.mass_detector * SOLAR_MASS_S
    wave = make_interp_spline(signal.times / t_m, signal.wave)(SIMULATION_TIMES, extrapolate=False)
    wave = 1e21 * FADE_IN * np.nan_to_num(wave)
    return Simulation(wave, scale * 1j * omegas.conj(), uses)


def project_on_detector(simulation: Simulation, rng: np.random.Generator) -> tuple[Array, complex]:
    """Return what a detector at a random angle sees, as a complex signal, and its 220 amplitude."""
    strain = (simulation.wave * np.exp(2j * np.pi * rng.random())).real
    sinusoids = np.exp(SIMULATION_TIMES[IS_LATE, None] * simulation.modes)
    weights = 1 / np.abs(sinusoids[:, :1])  # so that early and late times count alike
    columns = (weights * sinusoids).conj().view(float)
    amplitudes = np.linalg.lstsq(columns, weights[:, 0] * strain[IS_LATE], rcond=1e-3)[0]
    return hilbert(strain, HILBERT_LENGTH)[: len(SIMULATION_TIMES)], complex(*amplitudes[:2])


def estimate_mean_waveform(simulations: list[Simulation], rng: np.random.Generator) -> Array:
    """Return the median merger at `TIMES`, over exp(REFERENCE u). At late times it is 1."""
    ratios = []
    for simulation in simulations:
        observed, amplitude = project_on_detector(simulation, rng)
        corrected = observed * np.exp(
            (REFERENCE - simulation.modes[0]) * (compute_ramp(SIMULATION_TIMES) + ONSET)
        )
        ratios.append(
            np.interp(
                TIMES,
                SIMULATION_TIMES,
                corrected / amplitude / np.exp(REFERENCE * SIMULATION_TIMES),
            )
        )
    median = np.median(np.real(ratios), axis=0) + 1j * np.median(np.imag(ratios), axis=0)
    logarithm = np.log(np.abs(median)) + 1j * np.unwrap(np.angle(median[::-1]))[::-1]
    logarithm[IS_SINGLE_MODE] = 0
    # A median is slightly rough, so it is fitted by smooth curves that all vanish at late times.
    early = np.exp(-compute_ramp(TIMES, onset=0, width=10) / 10)
    curves = [early**power for power in range(2, 12)] + [early**8 * TIMES, early**8 * TIMES**2]
    columns = np.transpose(curves)
    return np.exp(columns @ np.linalg.lstsq(columns, logarithm)[0])


def decompose_signal(
    observed: Array, amplitude: complex, mode: complex, mean_waveform: Array
) -> Array:
    """Return z_0, and then the sum of the other z_k e_k at `TIMES`.

    The signal `observed` is given at `TIMES`, and its 220 mode is `amplitude` × exp(`mode` u).
    """
    mode_correction = np.exp((mode - REFERENCE) * compute_ramp(TIMES))
    template = mean_waveform * np.exp(REFERENCE * TIMES) * mode_correction
    amplitude *= np.exp((mode - REFERENCE) * ONSET)
    residual = (observed - amplitude * template) / np.sign(
        mode_correction
    )  # the basis follows f but not τ
    norm_ratio = np.linalg.norm(observed[IS_NEAR_PEAK]) / np.linalg.norm(template[IS_NEAR_PEAK])
    phase = np.sign(np.vdot(template[IS_NEAR_PEAK], observed[IS_NEAR_PEAK]))
    return np.append(amplitude, residual) / (norm_ratio * phase)


def make_examples(
    simulation: Simulation, mean_waveform: Array, rng: np.random.Generator
) -> list[Example]:
    """Return each of this merger's examples."""
    return [_make_example(simulation, mean_waveform, rng) for _ in range(simulation.uses)]


def _make_example(
    simulation: Simulation, mean_waveform: Array, rng: np.random.Generator
) -> Example:
    """Return one example. In half of them only the 220 mode is changed, and in half every mode."""
    kerr_mode = simulation.modes[0]
    modified_mode = complex(
        kerr_mode.real * rng.lognormal(0, TAU_JITTER), kerr_mode.imag * rng.lognormal(0, F_JITTER)
    )
    onset = ONSET + rng.uniform(-MAX_ONSET_OFFSET, MAX_ONSET_OFFSET)
    mode_correction = np.exp(
        (modified_mode - kerr_mode)
        * compute_ramp(SIMULATION_TIMES, onset, ONSET_WIDTH * rng.uniform(0.5, 1.5))
    )
    every_mode_changes = rng.random() > ONLY_220_FRACTION
    time_offset = rng.normal(0, PEAK_JITTER)
    time_scale = rng.lognormal(0, SCALE_JITTER)
    signal_220 = make_interp_spline(TIMES, mean_waveform)(
        np.clip(SIMULATION_TIMES, TIMES[0], TIMES[-1])
    )
    signal_220 *= np.exp(
        REFERENCE * SIMULATION_TIMES
        + (kerr_mode - REFERENCE) * (compute_ramp(SIMULATION_TIMES) + ONSET)
    )

    views = []
    irregularities = []
    for _ in range(2):
        observed, amplitude = project_on_detector(simulation, rng)
        unmodified = decompose_signal(
            observed[np.isin(SIMULATION_TIMES, TIMES)], amplitude, kerr_mode, mean_waveform
        )
        residual = unmodified[1:] + (unmodified[0] - 1) * mean_waveform * np.exp(REFERENCE * TIMES)
        irregularities.append(np.linalg.norm(residual[IS_RINGDOWN]))

        observed = observed + (mode_correction - 1) * (
            observed if every_mode_changes else amplitude * signal_220
        )
        observed = make_interp_spline(SIMULATION_TIMES, observed)(time_scale * TIMES - time_offset)
        amplitude *= np.exp(-(modified_mode - kerr_mode) * onset - modified_mode * time_offset)
        views.append(
            decompose_signal(observed, amplitude, time_scale * modified_mode, mean_waveform)
        )
    return Example(views, time_offset, max(irregularities))
