"""Kerr quasinormal frequencies, from a table made with `qnm`, which is slow to import.

A negative spin is opposite to the binary's orbit. Its mode lmn is the retrograde one, which
continues the prograde mode smoothly through zero spin.

`python -m ringspec.kerr` remakes the table.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from ringspec.errors import validate_choice
from ringspec.io.files import DATA, write_text
from ringspec.units import MAX_SPIN, SOLAR_MASS_S, Array

TABLE = DATA / "theory" / "kerr.csv"
TABLE_MODES = ("220", "221", "222", "210", "320", "330", "331", "440", "550", "200")  # lmn
OVERTONES = ("221", "222")  # of the 220
RETROGRADE_MODE = "220r"  # the 220's counterpart that rotates against the spin
MODES = (*TABLE_MODES, RETROGRADE_MODE)
TABLE_SPINS = 100  # rows for each mode and each sign of spin
INVERSE_SPINS = 2000  # between these, the spin is taken to be linear in πfτ


def compute_omega(spin: ArrayLike, mode: str = "220") -> Array:
    """Return Mω, with Im ω < 0. It is NaN for a spin outside [−0.99, 0.99]."""
    if mode == RETROGRADE_MODE:
        return _build_spline("220")(np.negative(spin))
    return _build_spline(mode)(spin)


def to_frequencies(m_omega: Array, mass_detector: ArrayLike) -> tuple[Array, Array]:
    """Return f in Hz and τ in ms, from Mω and a detector-frame mass in solar masses (Eq. A.6)."""
    t_m = np.asarray(mass_detector) * SOLAR_MASS_S
    f_hz = m_omega.real / (2 * np.pi * t_m)
    tau_ms = -1e3 * t_m / m_omega.imag
    return f_hz, tau_ms


def compute_frequencies(
    mass_detector: ArrayLike, spin: ArrayLike, mode: str = "220"
) -> tuple[Array, Array]:
    """Return a Kerr black hole's f in Hz and τ in ms."""
    return to_frequencies(compute_omega(spin, mode), mass_detector)


def compute_quality_factor(m_omega: Array) -> Array:
    """Return the quality factor πfτ of a mode with this Mω. It does not depend on the mass."""
    return -m_omega.real / (2 * m_omega.imag)


def to_quality_factor(f_hz: Array, tau_ms: Array) -> Array:
    """Return πfτ for a frequency in Hz and a damping time in ms."""
    return np.pi * 1e-3 * (f_hz * tau_ms)


def invert_quality_factor(value: ArrayLike, min_spin: float = 0) -> Array:
    """Return the spin whose 220 mode has this πfτ, clipped to [`min_spin`, 0.99]."""
    return np.interp(np.asarray(value), *_tabulate_quality_factors(min_spin))


@cache
def _tabulate_quality_factors(min_spin: float) -> tuple[Array, Array]:
    """Return the 220's πfτ at spins from `min_spin` up, and those spins."""
    spins = np.linspace(min_spin, MAX_SPIN, INVERSE_SPINS)
    return compute_quality_factor(compute_omega(spins)), spins


def compute_tied_modes(f_hz: Array, tau_ms: Array, modes: Sequence[str]) -> tuple[Array, Array]:
    """Return each mode's f and τ on a new last axis, for the black hole with this 220 mode."""
    spin = invert_quality_factor(to_quality_factor(f_hz, tau_ms))
    main = compute_omega(spin)[..., None]
    omegas = np.stack([compute_omega(spin, mode) for mode in modes], axis=-1)
    return f_hz[..., None] * omegas.real / main.real, tau_ms[..., None] * main.imag / omegas.imag


@cache
def _load_table() -> Array:
    return np.loadtxt(TABLE, delimiter=",", skiprows=1)


@cache
def _build_spline(mode: str) -> CubicSpline:
    validate_choice("mode", mode, MODES)
    table = _load_table()
    _, spin, re, im = table[table[:, 0] == int(mode)].T
    return CubicSpline(spin, re + 1j * im, extrapolate=False)


def solve_modes(spins: Array, mode: str) -> Array:
    """Return Mω at each spin from `qnm` itself."""
    from qnm.spinsequence import KerrSpinSeq

    ell, m, n = map(int, mode)
    omegas = np.empty(len(spins), complex)
    for sign, selected in ((1, spins >= 0), (-1, spins < 0)):
        if selected.any():
            sequence = KerrSpinSeq(a_max=MAX_SPIN, delta_a=0.005, s=-2, l=ell, m=sign * m, n=n)
            sequence.do_find_sequence()
            omegas[selected] = [sequence(a=abs(float(spin)))[0] for spin in spins[selected]]
    return omegas


def write_table() -> None:
    """Remake the table. Its spins crowd towards 1, where the modes change fastest."""
    cube_roots = np.linspace(1, (1 - MAX_SPIN) ** (1 / 3), TABLE_SPINS)  # of 1 − spin
    prograde_spins = np.round(1 - cube_roots**3, 6)
    spins = np.append(-prograde_spins[:0:-1], prograde_spins)
    lines = ["mode,spin,re,im\n"]
    for mode in TABLE_MODES:
        for spin, value in zip(spins, solve_modes(spins, mode)):
            lines.append(f"{mode},{spin},{value.real:.10f},{value.imag:.10f}\n")
    write_text(TABLE, "".join(lines))


if __name__ == "__main__":
    write_table()
