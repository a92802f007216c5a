"""The shipped theories. docs/sources.md gives each table's origin."""

import csv
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.polynomial.polynomial import polyval, polyval2d

from ringspec import kerr
from ringspec.errors import InputError
from ringspec.io.files import DATA
from ringspec.theories.theory import Shift, Theory, interpolate_branch_shifts, interpolate_shift
from ringspec.theories.theory_file import read_theory
from ringspec.units import Array

ORDERS = ("0", "1", "2a", "2b")  # the terms of the EdGB series in spin (Eq. A.1)
EDGB_POWERS = 7  # each term is a polynomial in ζ, from ζ⁰ to ζ⁶ (Eq. A.2)
KERR_NEWMAN_POWERS = 4  # the fits are ratios of cubics in spin and in charge
MAX_ZETA = 0.3  # where the EdGB fits end
SERIES_MAX_SPIN = 0.7  # how far the series in spin are trusted; the paper's χ₀
METRICS_MAX_SPIN = 0.849  # the last row of the METRICS table
METRICS_SCALE = 16  # the paper's ζ² is 16 times the coupling of the METRICS table

Row = dict[str, str]


def read_theory_table(name: str) -> list[Row]:
    """Return the rows of one of the tables in data/theory/."""
    with (DATA / "theory" / f"{name}.csv").open() as stream:
        return list(csv.DictReader(stream))


def _parse_mode(row: Row) -> str:
    return row["l"] + row["m"] + row["n"]


def _parse_complex(row: Row) -> complex:
    return complex(float(row["re"]), float(row["im"]))


def load_edgb_coefficients(ell: int, printed_zeta2: bool = False) -> Array:
    """C_{r,i} of Eq. A.2, with one column for each of r = 0, 1, 2a, 2b."""
    rows = read_theory_table("edgb_polar_fits")
    if printed_zeta2:
        rows += [
            row
            for row in read_theory_table("edgb_published_zeta2")
            if row["kind"] == "fit_tables_I-IV"
        ]
    coefficients = np.zeros((EDGB_POWERS, len(ORDERS)), complex)
    for row in rows:
        if int(row["l"]) == ell:
            coefficients[int(row["i"]), ORDERS.index(row["r"])] = _parse_complex(row)
    return coefficients


def build_edgb(pade: bool = True, printed_zeta2: bool = False) -> Theory:
    """Einstein-dilaton-Gauss-Bonnet gravity to second order in spin (App. A).

    `printed_zeta2` swaps in the ζ² row as Pierini and Gualtieri print it.
    """
    coefficients = {ell: load_edgb_coefficients(ell, printed_zeta2) for ell in (2, 3)}

    def evaluate_series(zeta: Array | float, spin: Array, mode: str) -> Array:
        ell, m, _ = map(int, mode)
        w0, w1, w2a, w2b = polyval(zeta, coefficients[ell])  # Eq. A.2
        first = m * w1
        second = w2a + m**2 * w2b
        if pade:  # Eq. A.3
            return (w0 * first + (first**2 - w0 * second) * spin) / (first - second * spin)
        return w0 + first * spin + second * spin**2  # Eq. A.1

    def shift(zeta: Array, spin: Array, mode: str) -> Array:
        return evaluate_series(zeta, spin, mode) - evaluate_series(0.0, spin, mode)  # Eq. A.5

    return _build_gauss_bonnet("EdGB", shift, SERIES_MAX_SPIN, ("220", "210", "330", "320"))


def build_sgb() -> Theory:
    """Scalar-Gauss-Bonnet gravity at leading order in the coupling (METRICS), polar sector."""
    rows = [row for row in read_theory_table("sgb_metrics") if row["sector"] == "polar"]
    modes = np.array([_parse_mode(row) for row in rows])
    spins = np.array([float(row["chi"]) for row in rows])
    shifts = np.array([_parse_complex(row) / METRICS_SCALE for row in rows])
    shift = interpolate_shift(modes, spins, shifts, power=2)
    return _build_gauss_bonnet("sGB (METRICS)", shift, METRICS_MAX_SPIN, ("220", "210", "330"))


def _build_gauss_bonnet(name: str, shift: Shift, max_spin: float, modes: tuple[str, ...]) -> Theory:
    """Return a theory whose coupling is ζ = α_GB / M², with both of the usual names for √α_GB."""
    lengths = {"sqrt_alpha_km": 1.0, "ell_gb_km": 1 / (4 * np.pi**0.25)}  # Table 1's footnote
    return Theory(
        name, shift, (0, MAX_ZETA), max_spin, modes, symbol="ζ", length_power=2, lengths=lengths
    )


def build_kerr_newman() -> Theory:
    """A charged black hole; the coupling is its charge-to-mass ratio."""
    polynomials: dict[tuple[str, str, str], Array] = {}
    for row in read_theory_table("kerr_newman_fits"):
        key = _parse_mode(row), row["quantity"], row["part"]
        terms = polynomials.setdefault(key, np.zeros((KERR_NEWMAN_POWERS, KERR_NEWMAN_POWERS)))
        value = float(row["prefactor"]) * float(row["coeff"])
        terms[int(row["pow_chi"]), int(row["pow_Q"])] = value

    def evaluate_ratio(charge: Array | float, spin: Array, mode: str, quantity: str) -> Array:
        spins, charges = np.broadcast_arrays(spin, charge)
        numerator = polyval2d(spins, charges, polynomials[mode, quantity, "num"])
        denominator = polyval2d(spins, charges, polynomials[mode, quantity, "den"])
        return numerator / denominator

    def evaluate_fit(charge: Array | float, spin: Array, mode: str) -> Array:
        real = evaluate_ratio(charge, spin, mode, "omega_re")
        damping = evaluate_ratio(charge, spin, mode, "minus_omega_im")
        return real - 1j * damping

    def shift(charge: Array, spin: Array, mode: str) -> Array:
        difference = evaluate_fit(charge, spin, mode) - evaluate_fit(
            0.0, spin, mode
        )  # the fit is inexact at Q = 0
        return np.where(spin**2 + charge**2 < 1, difference, np.nan)

    return Theory("Kerr–Newman", shift, (0, 0.99), modes=("220", "221", "330"), symbol="Q")


def build_higher_derivative(key: str, name: str, max_coupling: float) -> Theory:
    """Cubic or quartic gravity, to first order in α = ±(ℓ/M)^p, with both polarisation branches.

    `max_coupling` is the largest |α|: there, some branch's damping has changed by about two thirds.
    """
    rows = [row for row in read_theory_table("higher_derivative_220") if row["theory"] == key]
    branches = np.array([row["branch"] for row in rows])
    modes = np.full(len(rows), "220")
    spins = np.array([float(row["spin"]) for row in rows])
    shifts = np.array([_parse_complex(row) for row in rows])
    return Theory(
        name,
        interpolate_branch_shifts(branches, modes, spins, shifts, power=1),
        coupling_range=(-max_coupling, max_coupling),
        max_spin=SERIES_MAX_SPIN,
        symbol="α",
        length_power=float(rows[0]["length_power"]),
    )


KERR = Theory("Kerr", lambda coupling, spin, mode: 0.0, (0, 1), modes=kerr.MODES)
BUILTIN_THEORIES: dict[str, Callable[[], Theory]] = {
    "edgb": build_edgb,
    "sgb": build_sgb,
    "kerr-newman": build_kerr_newman,
    "cubic": lambda: build_higher_derivative("cubic_even", "cubic gravity", 0.2),
    "quartic-1": lambda: build_higher_derivative("quartic_1", "quartic gravity 1", 0.05),
    "quartic-2": lambda: build_higher_derivative("quartic_2", "quartic gravity 2", 0.06),
}


def load_theory(name: str | Path) -> Theory:
    """Load a theory.

    Args:
        name: A shipped theory's name, or a .py or .csv file.

    Returns:
        The theory.
    """
    shipped = BUILTIN_THEORIES.get(str(name).lower())
    if shipped:
        return shipped()
    if not Path(name).is_file():
        raise InputError(
            f"{name} is neither a file nor a shipped theory ({', '.join(BUILTIN_THEORIES)})"
        )
    return read_theory(Path(name))
