"""What the inference needs from a theory of gravity: its modes, and where they can be trusted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from ringspec import kerr
from ringspec.errors import InputError, prefix_errors, validate_choice
from ringspec.units import MAX_SPIN, SOLAR_MASS_KM, Array, Interval

Shift = Callable[[Array, Array, str], Any]

ZERO_TOLERANCE = 1e-9  # a shift in Mω below this counts as zero
MAX_SHIFT = 5  # times Kerr's |Mω|; a shift given in Hz is hundreds of times it
MAX_FIRST_SPIN = 0.01  # a table must reach down to where the remnant priors start
REFERENCE_MASS = 62.7  # in solar masses: GW250114's remnant, at which a shared length is a coupling
LENGTH_POWER_RANGE = (0.5, 20)  # beyond these, lengths or couplings underflow
MAX_LENGTH_KM = 1e6
# Of an end of the coupling's range. A black hole this close to Kerr's must exist.
SMALL_COUPLING_FRACTION = 1e-3


@dataclass(frozen=True, eq=False)
class Theory:
    """A theory of gravity, as Mω = Mω_Kerr + shift(coupling, spin, mode), with Im ω < 0.

    Args:
        name: For labels.
        shift: The change in Mω. It takes arrays that broadcast, is zero at zero coupling, and may
            return NaN where there is no black hole. For several polarisation branches, a
            dictionary of such functions: each event is then taken to ring in one, at equal odds.
        coupling_range: Where the dimensionless coupling is valid. It must hold 0.
        max_spin: χ₀ of Eq. 3.5, past which the soft truncation sets in.
        modes: The lmn that it predicts.
        symbol: The coupling's name.
        length_power: p, if the coupling is ±(length / M)^p. Events then share that length.
        lengths: Names for that length in km, each with its factor.
        max_length_km: Where the prior on that length ends, when events are combined. By default
            it is where `coupling_range` ends for a black hole of 62.7 solar masses.
    """

    name: str
    shift: Shift | Mapping[str, Shift]
    coupling_range: Interval
    max_spin: float = MAX_SPIN
    modes: tuple[str, ...] = ("220",)
    symbol: str = "coupling"
    length_power: float | None = None
    lengths: Mapping[str, float] = field(default_factory=lambda: {"length_km": 1.0})
    max_length_km: float | None = None

    def __post_init__(self) -> None:
        with prefix_errors(self.name):
            if not _is_valid_coupling_range(self.coupling_range):
                raise InputError(
                    "coupling_range must be a finite, increasing pair that contains 0, "
                    f"got {self.coupling_range}"
                )
            if not 0 < self.max_spin <= 1:
                raise InputError(f"max_spin must lie between 0 and 1, got {self.max_spin}")
            lowest, highest = LENGTH_POWER_RANGE
            if self.length_power is not None and not lowest <= self.length_power <= highest:
                raise InputError(
                    f"length_power must lie between {lowest:g} and {highest:g}, "
                    f"got {self.length_power}"
                )
            if self.max_length_km is not None and not 0 < self.max_length_km <= MAX_LENGTH_KM:
                raise InputError(
                    f"max_length_km must be positive, and at most {MAX_LENGTH_KM:g}, "
                    f"got {self.max_length_km}"
                )
            if isinstance(self.modes, str) or not all(isinstance(x, str) for x in self.modes):
                raise InputError(
                    f'modes must be a list of strings, as in ["220"], got {self.modes!r}'
                )
            for mode, shift in product(self.modes, self.branches.values()):
                validate_choice("mode", mode, kerr.MODES)
                self._validate_shift(shift, mode)

    def _validate_shift(self, shift: Shift, mode: str) -> None:
        """Raise an InputError unless `shift` is vectorised, dimensionless and zero for Kerr."""
        spins = np.linspace(0, min(self.max_spin, MAX_SPIN), 5)
        couplings = np.append(0, np.linspace(*self.coupling_range, 3))
        shape = len(couplings), len(spins)
        try:
            with np.errstate(invalid="ignore"):
                vector_shifts = shift(couplings[:, None], spins, mode) + np.zeros(shape)
                pairs = product(couplings, spins)
                scalar_shifts = [
                    shift(np.array(value), np.array(spin), mode) for value, spin in pairs
                ]
        except Exception as error:
            raise InputError(
                "its shift must take arrays (see numpy.where) and return numbers, "
                f"but gave {type(error).__name__}: {error}"
            ) from error
        if not np.allclose(
            vector_shifts, np.reshape(scalar_shifts, shape), atol=1e-12, equal_nan=True
        ):
            raise InputError("its shift differs between arrays and single values")
        if np.any(np.abs(vector_shifts[couplings == 0]) > ZERO_TOLERANCE):
            raise InputError("its shift must vanish at zero coupling")
        for end in self.coupling_range:
            with np.errstate(invalid="ignore"):
                nearly_kerr = shift(np.array(SMALL_COUPLING_FRACTION * end), spins, mode)
            if np.isnan(nearly_kerr).all():
                raise InputError(
                    f"its shift is NaN for every {'negative' if end < 0 else 'positive'} coupling: "
                    "for a fractional power, write sign(coupling) * abs(coupling)**power"
                )
        ratios = np.abs(vector_shifts / kerr.compute_omega(spins, mode))
        if np.any(ratios > MAX_SHIFT):
            raise InputError(
                f"shift is {np.nanmax(ratios):.3g} times Kerr's Mω for mode {mode} "
                f"(limit {MAX_SHIFT}); it must be dimensionless, not in Hz"
            )

    @property
    def branches(self) -> Mapping[str, Shift]:
        """Each polarisation branch's shift, by name. A single shift has the name ``""``."""
        return self.shift if isinstance(self.shift, Mapping) else {"": self.shift}

    @property
    def signed(self) -> bool:
        """Whether the coupling can be negative."""
        return self.coupling_range[0] < 0

    @property
    def length_range_km(self) -> Interval:
        """The range of the signed length that events share."""
        ends = self.length(np.array(self.coupling_range), REFERENCE_MASS * SOLAR_MASS_KM)
        if self.max_length_km is not None:
            ends = ends * self.max_length_km / np.abs(ends).max()
        return float(ends[0]), float(ends[1])

    def branch(self, name: str) -> "Theory":
        """Return the theory in which every event rings in this one branch."""
        validate_choice("branch", name, self.branches)
        return replace(self, name=f"{self.name}, {name} branch", shift=self.branches[name])

    def length(self, coupling: Array, mass: Array | float) -> Array:
        """Return the signed length that a coupling stands for, in the units of `mass`."""
        return np.sign(coupling) * np.abs(coupling) ** (1 / (self.length_power or 1)) * mass

    def coupling(self, length: Array, mass: ArrayLike) -> Array:
        """Return the coupling for a signed length and a mass in the same units."""
        return np.sign(length) * np.abs(length / mass) ** (self.length_power or 1)

    def in_length(self) -> "Theory":
        """Return the theory with length / M as its coupling, so that the prior is flat in that."""

        def reparametrise(shift: Shift) -> Shift:
            return lambda ratio, spin, mode: shift(self.coupling(ratio, 1), spin, mode)

        shifts = {name: reparametrise(shift) for name, shift in self.branches.items()}
        ends = tuple(self.length(np.array(self.coupling_range), 1).tolist())
        return replace(self, shift=shifts, coupling_range=ends, symbol="length/M", length_power=1)

    def by_branch(self, coupling: Array, spin: Array, mode: str) -> Array:
        """Return Mω in every branch, for arguments whose first axis is the branch or has length 1.

        It is NaN where the mode does not exist or does not decay.
        """
        if mode not in self.modes:
            known = ", ".join(self.modes)
            raise InputError(f"{self.name} does not predict the mode {mode}, only {known}")
        branch_count = len(self.branches)
        couplings = np.broadcast_to(coupling, (branch_count, *coupling.shape[1:]))
        spins = np.broadcast_to(spin, (branch_count, *spin.shape[1:]))
        omega = np.empty(np.broadcast_shapes(couplings.shape, spins.shape), complex)
        for index, shift in enumerate(self.branches.values()):
            branch_coupling = np.array(couplings[index])
            branch_spin = np.array(spins[index])
            with np.errstate(invalid="ignore"):
                omega[index] = kerr.compute_omega(branch_spin, mode) + shift(
                    branch_coupling, branch_spin, mode
                )
        is_damped = (omega.real > 0) & (omega.imag < 0)
        return np.where(is_damped, omega, complex(np.nan, np.nan))

    def omega(self, coupling: ArrayLike, spin: ArrayLike, mode: str = "220") -> Array:
        """Return Mω (Eq. 2.4), which is NaN where the mode does not exist or does not decay."""
        if len(self.branches) > 1:
            raise InputError(f"{self.name} has several branches: choose one with .branch(name)")
        return self.by_branch(np.array([coupling], float), np.array([spin], float), mode)[0]

    def frequencies(
        self, coupling: ArrayLike, mass_detector: ArrayLike, spin: ArrayLike, mode: str = "220"
    ) -> tuple[Array, Array]:
        """Return f in Hz and τ in ms, for a detector-frame mass in solar masses."""
        return kerr.to_frequencies(self.omega(coupling, spin, mode), mass_detector)

    def percent_shift(self, coupling: ArrayLike, spin: ArrayLike, mode: str = "220") -> Array:
        """Return how far f and γ = 1/τ lie from Kerr's, in per cent."""
        omega = self.omega(coupling, spin, mode)
        reference = kerr.compute_omega(spin, mode)
        return 100 * np.array([omega.real / reference.real - 1, omega.imag / reference.imag - 1])

    def weight(self, spin: Array, sigma: float) -> Array:
        """Return the soft truncation w_σ(χ) of Eq. 3.5. σ = 0 is a hard cut, and σ = ∞ is none."""
        excess = np.maximum(spin - self.max_spin, 0)
        if sigma == 0:
            return (excess == 0).astype(float)
        return np.exp(-((excess / sigma) ** 2) / 2)


def _is_valid_coupling_range(limits: Interval) -> bool:
    """Return whether `limits` is a finite, increasing pair whose closed interval contains 0."""
    if np.shape(limits) != (2,):
        return False
    low, high = limits
    return -np.inf < low <= 0 <= high < np.inf and low < high


def interpolate_shift(modes: Array, spins: Array, shifts: Array, power: float) -> Shift:
    """Return the shift coupling^power × (a spline in spin), from the columns of a table.

    Each mode has its own spline. Beyond the table's ends the shift keeps its last value.
    """
    splines = {}
    for mode in np.unique(modes):
        rows = np.flatnonzero(modes == mode)
        rows = rows[np.argsort(spins[rows])]
        if len(rows) < 2 or np.any(np.diff(spins[rows]) <= 0):
            raise InputError(f"the mode {mode} needs two or more rows, each with its own spin")
        if spins[rows].min() > MAX_FIRST_SPIN:
            raise InputError(f"the mode {mode} needs a row at spin 0, where the priors start")
        splines[str(mode)] = CubicSpline(spins[rows], shifts[rows])

    def shift(coupling: Array, spin: Array, mode: str) -> Array:
        spline = splines[mode]
        within_table = np.clip(spin, spline.x[0], spline.x[-1])
        return _compute_signed_power(coupling, power) * spline(within_table)

    return shift


def _compute_signed_power(coupling: Array, power: float) -> Array:
    """Return coupling^power. A fractional power of a negative coupling keeps the sign."""
    if power == round(power):
        return coupling**power
    return np.sign(coupling) * np.abs(coupling) ** power


def interpolate_branch_shifts(
    branches: Array, modes: Array, spins: Array, shifts: Array, power: Array | float
) -> dict[str, Shift]:
    """Return each branch's shift by name, in the table's order: a sum over the rows' powers."""
    powers = np.broadcast_to(power, len(spins))
    by_name = {}
    for name in dict.fromkeys(branches.tolist()):
        terms = []
        for value in np.unique(powers[branches == name]):
            rows = (branches == name) & (powers == value)
            term = interpolate_shift(modes[rows], spins[rows], shifts[rows], value)
            terms.append((set(modes[rows].tolist()), term))
        by_name[name] = _add_shifts(terms)
    return by_name


def _add_shifts(terms: Sequence[tuple[set[str], Shift]]) -> Shift:
    """Return the sum of these shifts, each of which has only the modes beside it."""

    def shift(coupling: Array, spin: Array, mode: str) -> Array:
        values = [term(coupling, spin, mode) for modes, term in terms if mode in modes]
        return reduce(np.add, values)

    return shift
