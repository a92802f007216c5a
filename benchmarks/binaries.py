"""Random mergers for testing the merger model. None of them was used to learn its prior.

The population differs from the training's on purpose: mass ratios are log-uniform from 1 to 5,
spins uniform in size to 0.9 in any direction, and orientations isotropic. Three of the families are
ones that the prior never saw.
"""

import h5py
import lal
import lalsimulation
import numpy as np
from scipy.signal import windows

import ringspec as rs
from ringspec import kerr
from ringspec.io.files import get_strain_directory
from ringspec.simulation.waveforms import Merger
from ringspec.units import SOLAR_MASS_S

SXS_PATH = get_strain_directory() / "NR" / "SXS_BBH_0305.h5"
SXS_NAME = "SXS:BBH:0305"
SXS_PEAK = 3692.748  # in units of the total mass
SXS_BINARY = {"mass_ratio": 1.221, "spins": (0.33, -0.44)}
SXS_REMNANT = 0.952033, 0.692085  # its share of the total mass, and its spin

PRECESSING_FAMILIES = ("IMRPhenomTPHM", "SEOBNRv4PHM")
HELD_OUT_FAMILIES = ("SEOBNRv4PHM", "TEOBResumS", SXS_NAME)
FAMILIES = ["IMRPhenomTPHM", "SEOBNRv4HM_PA"] * 2 + ["IMRPhenomTPHM", "IMRPhenomTHM"]
FAMILIES += ["IMRPhenomTPHM", *HELD_OUT_FAMILIES]
TOTAL_MASSES = (40, 250)
START_FREQUENCY = 0.009  # M f at which each waveform starts, some 1,000 M before its peak
SAMPLE_STEP = 0.5  # between SEOBNRv4PHM's samples, in M


def draw_merger(rng: np.random.Generator, family: str, **options: float) -> Merger:
    """Return a random merger of this family. A binary that LAL cannot make is drawn again."""
    while True:
        total_mass = np.exp(rng.uniform(*np.log(TOTAL_MASSES)))
        directions = rng.standard_normal((2, 3))
        spins = 0.9 * rng.random((2, 1)) * directions / np.linalg.norm(directions, axis=1)[:, None]
        binary = {"mass_ratio": 5 ** rng.random()}
        binary["spins"] = spins if family in PRECESSING_FAMILIES else spins[:, 2]
        orientation = {
            "inclination": np.arccos(rng.uniform(-1, 1)),
            "phase": rng.uniform(0, 2 * np.pi),
        }
        polarisation_factor = np.exp(2j * np.pi * rng.random())
        try:
            if family == SXS_NAME:
                return load_sxs_merger(total_mass, **orientation).scaled(polarisation_factor)
            if family == "SEOBNRv4PHM":
                return simulate_precessing_eob(total_mass, **binary, **orientation).scaled(
                    polarisation_factor
                )
            low_hz = START_FREQUENCY / (total_mass * SOLAR_MASS_S)
            arguments = {"approximant": family, "low_hz": low_hz, "options": options}
            signal = rs.merger(total_mass, **binary, **orientation, **arguments)
            if signal.spin >= 0:  # the campaigns are of prograde remnants, as the model's prior is
                return signal.scaled(polarisation_factor)
        except (rs.InputError, RuntimeError):
            continue


def load_sxs_merger(total_mass: float, inclination: float, phase: float = 0) -> Merger:
    """Return the simulation's l = 2 modes and its (3, 2) and (4, 2), with their mirror images.

    The file starts only 10.7 M before the peak. Before that, each mode follows the amplitude and
    the orbital phase of IMRPhenomT's waveform for the same binary.
    """
    with h5py.File(SXS_PATH) as file:
        tables = {name: table[()] for name, table in file["Extrapolated_N2.dir"].items()}
    mass_s = total_mass * SOLAR_MASS_S
    times = (tables["Y_l2_m2.dat"][:, 0] - SXS_PEAK) * mass_s
    inspiral = rs.merger(total_mass, **SXS_BINARY, approximant="IMRPhenomT")
    early = inspiral.times < times[0]
    amplitude = np.abs(inspiral.wave)
    angle = np.unwrap(np.angle(inspiral.wave))
    growth = amplitude[early] / np.interp(times[0], inspiral.times, amplitude)
    orbit = (angle[early] - np.interp(times[0], inspiral.times, angle)) / 2

    wave = 0
    for name, table in tables.items():
        ell, m = int(name[3]), int(name[6:-4])
        if m == 0:  # it holds the simulation's offset, which a detector does not see
            continue
        mode = table[:, 1] + 1j * table[:, 2]
        mode = np.append(mode[0] * growth * np.exp(1j * m * orbit), mode)
        wave += mode * lal.SpinWeightedSphericalHarmonic(inclination, phase, -2, ell, m)
        if ell > 2:
            mirror = (-1) ** ell * mode.conj()
            wave += mirror * lal.SpinWeightedSphericalHarmonic(inclination, phase, -2, ell, -m)
    wave[-300:] *= np.linspace(1, 0, 300)
    mass_fraction, spin = SXS_REMNANT
    times = np.append(inspiral.times[early], times)
    return Merger(SXS_NAME, times, 1e-20 * wave, mass_fraction * total_mass, spin)


def simulate_precessing_eob(
    total_mass: float, mass_ratio: float, spins: np.ndarray, inclination: float, phase: float
) -> Merger:
    """Return an SEOBNRv4PHM waveform, whose remnant is the Kerr black hole that rings as it does.

    That is read from the 22 mode about the remnant's axis, 70 M after the peak. It can differ by
    a few per cent from the remnant that the model itself reports.
    """
    mass_s = total_mass * SOLAR_MASS_S
    masses = total_mass * lal.MSUN_SI * np.array([mass_ratio, 1]) / (1 + mass_ratio)
    low_hz = START_FREQUENCY / mass_s
    model = lalsimulation.SEOBNRv4PHM
    extrinsic = 1e25, inclination, phase, 0, 0, 0
    plus, cross = lalsimulation.SimInspiralChooseTDWaveform(
        *masses,
        *spins.ravel(),
        *extrinsic,
        SAMPLE_STEP * mass_s,
        low_hz,
        low_hz,
        lal.CreateDict(),
        model,
    )
    flags = lal.CreateDict()
    lal.DictInsertINT4Value(flags, "SEOBNRv4P_SpinAlignedEOBversion", 4)
    only_22 = lalsimulation.SimInspiralCreateModeArray()
    lalsimulation.SimInspiralModeArrayActivateMode(only_22, 2, 2)
    outputs = lalsimulation.SimIMRSpinPrecEOBWaveformAll(
        phase,
        SAMPLE_STEP * mass_s,
        *masses,
        low_hz,
        1e25,
        inclination,
        *spins.ravel(),
        only_22,
        flags,
    )
    mode = lalsimulation.SphHarmTimeSeriesGetMode(outputs[3], 2, 2).data.data
    peak = round(-float(outputs[0].epoch) / (SAMPLE_STEP * mass_s))
    late = mode[peak + round(50 / SAMPLE_STEP) : peak + round(90 / SAMPLE_STEP)]
    omegas = 1j * np.log(late[1:] / late[:-1]) / SAMPLE_STEP
    if np.abs(omegas / omegas.mean() - 1).max() > 0.02 or omegas.mean().real < 0:
        raise rs.InputError("it does not end in a clean ringdown")
    spin = float(kerr.invert_quality_factor(kerr.compute_quality_factor(omegas.mean())))
    mass = total_mass * kerr.compute_omega(spin).real / omegas.mean().real
    wave = plus.data.data - 1j * cross.data.data
    wave[:600] *= windows.hann(1200)[:600]
    times = float(plus.epoch) + SAMPLE_STEP * mass_s * np.arange(len(wave))
    return Merger("SEOBNRv4PHM", times, wave, float(mass), spin)
