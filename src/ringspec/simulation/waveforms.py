"""Simulated signals: damped sinusoids (App. H.1), and whole mergers from LAL."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import lal
import lalsimulation
import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline
from scipy.signal import windows

from ringspec import kerr
from ringspec.errors import InputError
from ringspec.likelihood.observation import Detector, Observation, compute_exponent
from ringspec.units import MAX_SPIN, SOLAR_MASS_S, Array

# A merger's times and frequencies, in units of its total mass M.
SAMPLE_STEP = 0.25  # between samples, at which a cubic spline follows even the 550 mode
LOW_FREQUENCY = 0.007  # where the 22 mode starts by default, some 2,000 M before the peak
TAPER_DURATION = 400  # over which the wave is switched on
LATE_TIME_RANGE = (70, 80.5)  # after the peak, when only the 220 mode should be left
MAX_DRIFT = 0.02  # of the complex frequency over that time, for it to count as one mode


class Signal:
    """Anything with a strain in a detector. Its time counts from the peak, or the start time."""

    def strain(self, detector: Detector, times: Array) -> Array:
        """Return the strain in this detector at these times, in seconds."""
        raise NotImplementedError

    def samples(self, observed: Observation, t0_s: float = 0) -> Array:
        """Return each detector's strain in an observation that starts `t0_s` seconds in."""
        pairs = zip(observed.detectors, observed.times + t0_s)
        return np.array([self.strain(detector, times) for detector, times in pairs])


@dataclass(frozen=True, eq=False)
class Ringdown(Signal):
    """Damped sinusoids that switch on at `onset` seconds."""

    f_hz: ArrayLike  # one for each mode
    tau_ms: ArrayLike
    amplitude: ArrayLike = 1.0  # complex a, when it switches on
    onset: float = 0.0

    def strain(self, detector: Detector, times: Array) -> Array:
        elapsed = times[:, None] - self.onset
        amplitude = np.multiply(self.amplitude, detector.response)
        s = compute_exponent(np.atleast_1d(self.f_hz), np.atleast_1d(self.tau_ms))
        modes = np.where(elapsed >= 0, amplitude * np.exp(s * np.maximum(elapsed, 0)), 0)
        return modes.real.sum(axis=1)

    def with_snr(self, snr: float, observed: Observation, t0_s: float = 0) -> "Ringdown":
        """Return it rescaled to this optimal SNR from the start time, under the fit's noise."""
        factor = snr / observed.norm(self.samples(observed, t0_s))
        return replace(self, amplitude=np.multiply(factor, self.amplitude))


@dataclass(frozen=True, eq=False)
class Merger(Signal):
    """A whole waveform, h₊ − ih×, against seconds from its peak, and the remnant that it leaves."""

    name: str
    times: Array
    wave: Array
    mass_detector: float
    spin: float

    def strain(self, detector: Detector, times: Array) -> Array:
        inside = (times >= self.times[0]) & (times <= self.times[-1])
        wave = np.zeros(times.shape, complex)
        wave[inside] = CubicSpline(self.times, self.wave)(times[inside])
        return (wave * detector.response).real

    @property
    def frequencies(self) -> tuple[Array, Array]:
        """The true f in Hz and τ in ms of the remnant's 220 mode, in GR."""
        return kerr.compute_frequencies(self.mass_detector, self.spin)

    def scaled(self, factor: complex) -> "Merger":
        """Return the same merger with its wave multiplied by `factor`."""
        return replace(self, wave=factor * self.wave)


def merger(
    total_mass: float = 72.0,
    mass_ratio: float = 1.0,
    spins: Sequence[float | Sequence[float]] = (0.0, 0.0),
    inclination: float = 0.0,
    *,
    phase: float = 0.0,
    psi: float = 0.0,
    distance_mpc: float = 440.0,
    approximant: str = "IMRPhenomTHM",
    options: Mapping[str, float] | None = None,
    low_hz: float | None = None,
) -> Merger:
    """A binary black hole's whole waveform, from LAL, for `inject`.

    Args:
        total_mass: In solar masses, in the detector frame.
        mass_ratio: The heavier mass over the lighter.
        spins: Each black hole's aligned spin, or its (x, y, z) for IMRPhenomTPHM.
        inclination: In radians; 0 is face-on.
        phase: The orbital phase, in radians.
        psi: The polarisation angle, in radians, with the sign of LAL's antenna patterns.
        distance_mpc: The luminosity distance.
        approximant: A time-domain model of LAL's, such as IMRPhenomTPHM or SEOBNRv4HM.
        options: Real numbers for LAL, such as ``{"domega220": 0.04}`` for pSEOBNRv4HM_PA.
        low_hz: Where the 22 mode starts; by default some 2,000 M before the peak.

    Returns:
        The waveform, with its remnant's ``mass_detector``, ``spin`` and 220 ``frequencies``.
    """
    if not (total_mass > 0 and mass_ratio >= 1 and distance_mpc > 0):
        raise InputError(
            "total_mass and distance_mpc must be positive, and mass_ratio at least 1; "
            f"got {total_mass=}, {distance_mpc=}, {mass_ratio=}"
        )
    mass_s = total_mass * SOLAR_MASS_S
    binary = _Binary(
        approximant=approximant,
        masses_kg=total_mass * lal.MSUN_SI * np.array([mass_ratio, 1]) / (1 + mass_ratio),
        spins=_parse_spins(spins),
        distance_m=1e6 * distance_mpc * lal.PC_SI,
        phase=phase,
        step_s=SAMPLE_STEP * mass_s,
        low_hz=low_hz or LOW_FREQUENCY / mass_s,
    )
    options = options or {}
    times, wave = binary.generate_waveform(inclination, options)
    if any(options.values()):
        _, without_options = binary.generate_waveform(inclination, {})
        if np.array_equal(wave, without_options):
            raise InputError(f"{approximant} ignores the options {', '.join(options)}")
    peak_time, after_peak = binary.generate_22_mode()
    mass, spin = _estimate_remnant(after_peak, binary)
    taper_length = round(TAPER_DURATION / SAMPLE_STEP)
    wave[:taper_length] *= windows.hann(2 * taper_length)[:taper_length]
    return Merger(approximant, times - peak_time, wave * np.exp(-2j * psi), mass, spin)


@dataclass(frozen=True, eq=False)
class _Binary:
    """A binary in LAL's units, and how its waveform is to be sampled."""

    approximant: str
    masses_kg: Array
    spins: Array  # (black hole, xyz)
    distance_m: float
    phase: float
    step_s: float
    low_hz: float

    def generate_waveform(
        self, inclination: float, options: Mapping[str, float]
    ) -> tuple[Array, Array]:
        """Return LAL's times in seconds, and h₊ − ih× as seen from this inclination."""
        lal_options = lal.CreateDict()
        for key, value in options.items():
            lal.DictInsertREAL8Value(lal_options, key, value)
        try:
            plus, cross = lalsimulation.SimInspiralChooseTDWaveform(
                *self.masses_kg,
                *self.spins.ravel(),
                distance=self.distance_m,
                inclination=inclination,
                phiRef=self.phase,
                longAscNodes=0,
                eccentricity=0,
                meanPerAno=0,
                deltaT=self.step_s,
                f_min=self.low_hz,
                f_ref=self.low_hz,
                params=lal_options,
                approximant=lalsimulation.GetApproximantFromString(self.approximant),
            )
        except RuntimeError as error:
            raise InputError(
                f"LAL cannot make this {self.approximant} waveform: {error}"
            ) from error
        times = float(plus.epoch) + self.step_s * np.arange(plus.data.length)
        return times, plus.data.data - 1j * cross.data.data

    def generate_22_mode(self) -> tuple[float, Array]:
        """Return the time of the 22 mode's peak on LAL's time axis, and that mode from then on."""
        precesses = np.any(self.spins[:, :2])
        if not precesses:  # seen face-on, there is only the 22 mode
            times, mode = self.generate_waveform(0, {})
            peak = np.abs(mode).argmax()
            return times[peak], mode[peak:]
        if not self.approximant.startswith("IMRPhenomTP"):
            raise InputError("precessing spins need the approximant IMRPhenomTPHM")
        # The model tilts a wave that is simple about the orbit's axis, and peaks at time 0, by
        # Euler angles α, β and γ. About the remnant's axis, that 22 mode gains a phase 2 (α + γ).
        modes, alpha, _, gamma, _ = lalsimulation.SimIMRPhenomTPHM_CoprecModes(
            *self.masses_kg,
            *self.spins.ravel(),
            distance=self.distance_m,
            inclination=0,
            deltaT=self.step_s,
            fmin=self.low_hz,
            fRef=self.low_hz,
            phiRef=0,
            lalParams=None,
            only22=1,
        )
        about_orbit = lalsimulation.SphHarmTimeSeriesGetMode(modes, 2, 2)
        mode = about_orbit.data.data * np.exp(-2j * (alpha.data.data + gamma.data.data))
        first = round(-float(about_orbit.epoch) / self.step_s)
        return 0.0, mode[first:]


def _parse_spins(spins: Sequence[float | Sequence[float]]) -> Array:
    """Return the two spins as rows of (x, y, z). A single number lies along z, the orbit's axis."""
    given = spins if np.iterable(spins) else ()
    vectors = [np.ravel(spin) if np.iterable(spin) else np.append([0, 0], spin) for spin in given]
    two_vectors = [len(vector) for vector in vectors] == [3, 3]
    if not two_vectors or np.linalg.norm(vectors, axis=1).max() > 1:
        raise InputError(f"spins must be two values or vectors of magnitude at most 1, got {spins}")
    return np.array(vectors, float)


def _estimate_remnant(after_peak: Array, binary: _Binary) -> tuple[float, float]:
    """Return the Kerr mass and spin that match the 22 mode's frequency over LATE_TIME_RANGE."""
    first, last = (round(time / SAMPLE_STEP) for time in LATE_TIME_RANGE)
    late = after_peak[first:last]
    omegas = 1j * np.log(late[1:] / late[:-1]) / binary.step_s
    if len(after_peak) < last or not np.abs(omegas / omegas[-1] - 1).max() < MAX_DRIFT:
        raise InputError(
            f"{binary.approximant} does not end in a clean ringdown for this binary, so its "
            "remnant is unknown: try another of IMRPhenomTHM, IMRPhenomTPHM and SEOBNRv4HM"
        )
    omega = omegas[-1]
    spin = kerr.invert_quality_factor(abs(kerr.compute_quality_factor(omega)), min_spin=-MAX_SPIN)
    mass = kerr.compute_omega(spin).real / abs(omega.real) / SOLAR_MASS_S
    return float(mass), float(spin)
