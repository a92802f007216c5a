"""A theory from a user's file: a table of shifts, or Python. docs/files.md describes both."""

import runpy
from itertools import product
from pathlib import Path

import numpy as np

from ringspec import kerr
from ringspec.errors import InputError
from ringspec.io.files import translate_read_errors
from ringspec.io.table_reader import find_column, read_columns
from ringspec.theories.theory import Theory, interpolate_branch_shifts
from ringspec.units import MAX_SPIN, Array

SPIN_NAMES = ("spin", "chi")
# Columns that hold one value for the whole theory, which need be in only one row.
CONSTANTS = ("coupling_max", "coupling_min", "max_spin", "length_power")
KERR_CONVENTIONS = {1: "Mω", 2: "2Mω"}  # frequencies are published in units of 1/M or of 1/2M
KERR_MATCH_TOLERANCE = 0.15  # rows within this share of Kerr's Mω are taken for Mω itself
COLUMNS = (*SPIN_NAMES, "re", "im", "mode", "branch", "power", *CONSTANTS)


def read_theory(path: Path) -> Theory:
    """Return the theory in a Python file, which is run, or in a table."""
    if path.suffix.lower() == ".py":
        return _read_python_theory(path)
    with translate_read_errors(path):
        return _read_table_theory(path)


def _read_python_theory(path: Path) -> Theory:
    """Run the file, and return the one `Theory` that it makes."""
    try:
        names = runpy.run_path(str(path))
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path} failed: {type(error).__name__}: {error}") from error
    theories = [value for value in names.values() if isinstance(value, Theory)]
    if len(theories) != 1:
        raise InputError(f"{path} must make exactly one Theory, and makes {len(theories)}")
    return theories[0]


def _read_table_theory(path: Path) -> Theory:
    """Return the theory whose shift sums coupling^power × (re + i im), interpolated in spin."""
    columns = read_columns(path, COLUMNS, sparse=("power", *CONSTANTS), text_columns=["branch"])
    constants = _extract_constants(columns)
    spin_name = find_column(columns, SPIN_NAMES) or "spin"
    for name in (spin_name, "re", "im", "power", "coupling_max"):
        if name not in (constants if name in CONSTANTS else columns):
            raise InputError(f"it needs a column {name!r}")
    spins = columns[spin_name]
    if np.any((spins < 0) | (spins > 1)):
        raise InputError(f"spins must lie in [0, 1], got {spins.min():g} to {spins.max():g}")
    powers = _extract_powers(columns["power"])

    modes = columns.get("mode", np.full(len(spins), 220)).astype(int).astype(str)
    branches = columns.get("branch", np.full(len(spins), ""))
    shifts = columns["re"] + 1j * columns["im"]
    _reject_unsubtracted_frequencies(modes, spins, shifts)
    last_spin = _find_max_common_spin(modes, branches, powers, spins)
    return Theory(
        name=path.stem,
        shift=interpolate_branch_shifts(branches, modes, spins, shifts, powers),
        coupling_range=(constants.get("coupling_min", 0), constants["coupling_max"]),
        max_spin=min(constants.get("max_spin", last_spin), last_spin),
        modes=tuple(sorted(set(modes.tolist()))),
        length_power=constants.get("length_power"),
    )


def _reject_unsubtracted_frequencies(modes: Array, spins: Array, shifts: Array) -> None:
    """Refuse a mode whose rows look like Mω itself, with either sign of its imaginary part."""
    for mode in set(modes) & set(kerr.MODES):
        is_mode = modes == mode
        expected = kerr.compute_omega(np.minimum(spins[is_mode], MAX_SPIN), mode)
        damped = shifts[is_mode].real - 1j * np.abs(shifts[is_mode].imag)
        for factor, name in KERR_CONVENTIONS.items():
            if np.median(np.abs(damped / (factor * expected) - 1)) < KERR_MATCH_TOLERANCE:
                raise InputError(
                    f"re and im of the mode {mode} are close to Kerr's own {name}, and must be the "
                    "change in Mω: subtract Kerr's; or, if that change is meant, divide them by 10 "
                    "and rescale the coupling"
                )


def _extract_powers(cells: Array) -> Array:
    """Return each row's power of the coupling. A single power need be in only one row."""
    values = np.unique(cells[~np.isnan(cells)])
    if len(values) == 0:
        raise InputError("it needs a column 'power'")
    if values.min() <= 0:
        raise InputError(f"power must be positive, got {values.min():g}")
    if len(values) > 1 and np.isnan(cells).any():
        raise InputError(f"it has several powers, {values.tolist()}, so every row needs its own")
    return np.nan_to_num(cells, nan=values[0])


def _extract_constants(columns: dict[str, Array]) -> dict[str, float]:
    """Return the value of each constant that the table gives."""
    constants = {}
    for name in CONSTANTS:
        cells = columns.get(name, np.empty(0))
        values = np.unique(cells[~np.isnan(cells)])
        if len(values) > 1:
            raise InputError(
                f"{name} must be the same in every row that gives it, got {values.tolist()}"
            )
        if len(values) == 1:
            constants[name] = values.item()
    return constants


def _find_max_common_spin(modes: Array, branches: Array, powers: Array, spins: Array) -> float:
    """Return the highest spin that the rows reach for every mode, branch and power."""
    names = sorted(set(branches.tolist()))
    last_spins = []
    for mode, branch in product(set(modes), names):
        rows = (modes == mode) & (branches == branch)
        if len(names) > 1 and rows.sum() < 2:
            listed = ", ".join(map(repr, names))
            raise InputError(f"each branch ({listed}) needs two or more rows for every mode")
        last_spins += [spins[rows & (powers == power)].max() for power in np.unique(powers[rows])]
    return min(last_spins)
