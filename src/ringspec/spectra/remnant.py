"""What is known of the remnant beforehand, and the priors on its mass and spin (App. G).

IMR stands for inspiral–merger–ringdown: an analysis of the whole signal, which assumes general
relativity. Masses are in solar masses. A detector-frame mass is (1 + z) times the source-frame one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from ringspec import kerr
from ringspec.errors import InputError, UnavailableError, validate_choice
from ringspec.stats.density import QUANTILES
from ringspec.stats.mixture import GaussianMixture
from ringspec.units import MAX_SPIN, SOLAR_MASS_S, Array, Interval

PRIORS = (
    "rd-uniform",
    "inspiral",
    "imr-extended",
    "imr-posterior",
    "imr-posterior-source",
    "imr-fixed",
)
FROM_QUANTILES = "a Gaussian through published quantiles"  # the label of such an IMR result
MATCHED_FILTER_LABEL = "our matched filter"  # in files of format 2: an estimate by the peak finder

# The paper's ranges (Table 5), with masses as multiples of GW250114's.
MIN_SPIN = 0.01
BROAD_MASSES = (0.32, 1.6)  # RD-uniform
EXTENDED_MASS_HALF_WIDTH = 0.12  # half the width of IMR-extended
EXTENDED_SPIN_HALF_WIDTH = 0.075
# A Gaussian reaches to negative masses, and a range must not.
MIN_MASS = 1e-3
MIN_EXTENDED_MASS = 0.1  # times the median

SHAPED_RANGE_SIGMAS = (
    6  # standard deviations that a shaped prior's region holds; all but 2e-9 of it
)
QUANTILE_RANGE_SIGMAS = 5  # standard deviations that are searched for a quantile
QUANTILE_NODES = 4001  # 400 for each standard deviation


@dataclass(frozen=True)
class Region:
    """A range of source-frame mass and of spin."""

    mass_source: Interval
    spin: Interval

    @classmethod
    def broad(cls, mass_source: float) -> "Region":
        """Return the paper's RD-uniform range, scaled to a remnant of this mass."""
        min_factor, max_factor = BROAD_MASSES
        return cls((min_factor * mass_source, max_factor * mass_source), (MIN_SPIN, MAX_SPIN))


@dataclass(frozen=True, eq=False)
class RemnantPrior:
    """A prior on source-frame mass and spin: flat in `region`, or shaped there by `density`."""

    region: Region
    density: GaussianMixture | None = None

    @classmethod
    def fixed(cls, mass_source: float, spin: float) -> "RemnantPrior":
        """Return the prior that allows only this mass and spin."""
        return cls(Region((mass_source, mass_source), (spin, spin)))

    @classmethod
    def from_density(cls, density: GaussianMixture) -> "RemnantPrior":
        """Return the prior with this density in (mass, spin), over the values that are physical."""
        masses, spins = density.span(SHAPED_RANGE_SIGMAS)
        masses = np.maximum(masses, MIN_MASS)
        spins = np.clip(spins, 0, MAX_SPIN)
        return cls(Region(tuple(masses), tuple(spins)), density)

    @property
    def is_fixed(self) -> bool:
        """Whether it allows only one mass and one spin."""
        return bool(np.ptp(self.region.mass_source) == 0 and np.ptp(self.region.spin) == 0)

    def __call__(self, mass_source: Array, spin: Array) -> Array:
        """Return the density relative to its peak, at points that must lie inside `region`."""
        points = np.stack(np.broadcast_arrays(mass_source, spin), axis=-1)
        if self.density is None:
            return np.ones(points.shape[:-1])
        log_peak = self.density.log_density(self.density.means).max()
        return np.exp(self.density.log_density(points) - log_peak)


def make_gaussian(
    mean: Sequence[float], width: Sequence[float], correlation: float = 0
) -> GaussianMixture:
    """Return one Gaussian in (mass, spin), with these means and standard deviations."""
    covariance = np.outer(width, width) * np.array([[1, correlation], [correlation, 1]])
    return GaussianMixture(np.ones(1), np.array([mean]), covariance[None])


def to_source_frame(detector: GaussianMixture, redshift: float) -> GaussianMixture:
    """Return a density in (detector-frame mass, spin) as one in (source-frame mass, spin)."""
    scale = np.array([1 / (1 + redshift), 1])
    covariances = detector.covariances * np.outer(scale, scale)
    return GaussianMixture(detector.weights, detector.means * scale, covariances)


@dataclass(frozen=True, eq=False)
class IMRPosterior:
    """The IMR posterior of (mass, spin) in each frame.

    Attributes:
        source: Its density in source-frame mass and spin.
        detector: Its density in detector-frame mass and spin.
        label: Where it is from.
        has_correlation: False if only the two marginals are known.
    """

    source: GaussianMixture
    detector: GaussianMixture
    label: str
    has_correlation: bool = True

    @cached_property
    def quantiles(self) -> Array:
        """The 5%, 50% and 95% points of the source-frame mass (first row) and of the spin."""
        mixture = self.source
        rows = []
        for axis, (low, high) in enumerate(mixture.span(QUANTILE_RANGE_SIGMAS)):
            nodes = np.linspace(low, high, QUANTILE_NODES)
            sigmas = (nodes[:, None] - mixture.means[:, axis]) / mixture.widths[:, axis]
            cumulative = ndtr(sigmas) @ mixture.weights
            rows.append(np.interp(QUANTILES, cumulative, nodes))
        return np.array(rows)

    def draw(self, size: int) -> tuple[Array, Array]:
        """Return seeded draws of detector-frame mass and spin: `size`, less any unphysical ones."""
        mass, spin = self.detector.draw(size, np.random.default_rng(0)).T
        is_physical = (np.abs(spin) <= MAX_SPIN) & (mass > 0)
        return mass[is_physical], spin[is_physical]

    def draw_frequencies(self, size: int = 400_000) -> tuple[Array, Array]:
        """Return draws of the Kerr 220 mode's f in Hz and τ in ms."""
        return kerr.compute_frequencies(*self.draw(size))

    @property
    def mass_detector(self) -> float:
        """The mean of the detector-frame mass."""
        mass, _ = self.detector.mean
        return float(mass)

    def compute_extended_region(self) -> Region:
        """Return a range twice as wide as the 90% intervals, or the paper's if that is wider."""
        mass_low, mass, mass_high = self.quantiles[0]
        mass_half_width = max(mass_high - mass_low, EXTENDED_MASS_HALF_WIDTH * mass)
        min_mass = max(mass - mass_half_width, MIN_EXTENDED_MASS * mass)

        spin_low, spin, spin_high = self.quantiles[1]
        spin_half_width = max(spin_high - spin_low, EXTENDED_SPIN_HALF_WIDTH)
        min_spin = max(spin - spin_half_width, MIN_SPIN)
        max_spin = np.clip(spin + spin_half_width, min_spin, MAX_SPIN)
        return Region((min_mass, mass + mass_half_width), (min_spin, max_spin))


@dataclass(frozen=True, eq=False)
class Remnant:
    """All that is known of an event's remnant without the ringdown fit.

    Attributes:
        mass_detector: The reference mass, which sets the unit of time t_M.
        redshift: It is 0 if it is not known.
        rd_uniform: The range of the broad prior.
        imr_extended: The range of the narrow one, round the IMR result.
        imr: The IMR result.
        redshift_error: One standard deviation. It enters only lengths.
    """

    mass_detector: float
    redshift: float
    rd_uniform: Region
    imr_extended: Region | None = None
    imr: IMRPosterior | None = None
    redshift_error: float = 0.0

    @classmethod
    def of_mass(cls, mass_detector: float, redshift: float) -> "Remnant":
        """Return a remnant with no IMR information."""
        return cls(mass_detector, redshift, Region.broad(mass_detector / (1 + redshift)))

    @property
    def t_m(self) -> float:
        """t_M = (1 + z) G M / c³, in seconds."""
        return self.mass_detector * SOLAR_MASS_S

    def prior(self, name: str) -> RemnantPrior:
        """Return the prior of this name: one of PRIORS, but not "inspiral", which needs the fits.

        "imr-posterior" is the detector frame's result, which the redshift's error does not broaden.
        "imr-posterior-source" is the paper's form: source-frame masses, with one fixed redshift.
        """
        name = name.lower()
        validate_choice("prior", name, PRIORS)
        if name == "rd-uniform":
            return RemnantPrior(self.rd_uniform)
        if name == "imr-extended" and self.imr_extended and self.imr is None:
            return RemnantPrior(self.imr_extended)
        imr = self.get_imr(name, needs_correlation=name == "imr-posterior")
        if name == "imr-extended":
            return RemnantPrior(self.imr_extended or imr.compute_extended_region())
        if name == "inspiral":
            raise InputError("the prior inspiral needs the fits too: use Spectrum.prior")
        density = to_source_frame(imr.detector, self.redshift)
        if name == "imr-fixed":
            return RemnantPrior.fixed(*density.mean)
        return RemnantPrior.from_density(density if name == "imr-posterior" else imr.source)

    def get_imr(self, prior: str, needs_correlation: bool) -> IMRPosterior:
        """Return the IMR result, or raise an UnavailableError that names `prior`."""
        if self.imr is None:
            raise UnavailableError(
                f"the prior {prior} needs IMR samples or quantiles under [remnant]"
            )
        if self.imr.label == MATCHED_FILTER_LABEL:
            raise UnavailableError(
                "this spectrum's remnant came from from_merger, which is too rough for a prior: "
                "scan it again with IMR samples or quantiles under [remnant]"
            )
        if needs_correlation and not self.imr.has_correlation:
            raise UnavailableError(
                f"the prior {prior} needs the correlation of the remnant's mass and spin: give "
                "remnant.f_hz_quantiles or remnant.correlation with the quantiles, and scan again"
            )
        return self.imr

    @property
    def paper_prior_names(self) -> dict[str, str]:
        """Those of the paper's three priors that can be formed, from its names for them to ours."""
        names = {"RD-uniform": "rd-uniform"}
        if self.imr_extended:
            names["IMR-extended"] = "imr-extended"
        if self.imr:
            names["IMR-posterior"] = "imr-posterior-source"
        return names
