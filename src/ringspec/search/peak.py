"""Finding a merger in the strain: the time of its peak, and the remnant that it leaves in GR.

Templates are matched to each detector's strain with a free time, amplitude and phase, so no sky
position is needed. A template's score is the sum of its SNR² over the detectors, and its
likelihood is exp(score / 2). A template's ringdown may differ from GR's, so that a merger whose
ringdown does is still timed and weighed rightly, by the signal up to its peak.

The posterior is integrated over cells, which are boxes in the templates' parameters. The search
starts with coarse cells, and splits those that fit best. Times are in seconds from the time that
the user gave, at which the strain was centred.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import lal
import numpy as np
from scipy import fft
from scipy.special import ndtri

from ringspec.search import matched_filter, template_bank
from ringspec.search.matched_filter import DURATION_S, FREQUENCIES, MatchedFilter
from ringspec.stats.density import QUANTILES, resample
from ringspec.units import SOLAR_MASS_S, Array

# This many seconds are searched on each side. A catalogue's time may be 0.1 s off, and the rest
# allows for the travel time to a detector and for a heavy merger's broad peak.
SEARCH_HALF_WIDTH_S = 0.17
MASSES = (9, 800)  # total, in the detector frame: the ringdown is then within 20 to 2000 Hz
MASS_STEP = 0.05  # the coarse cells' width in ln M
TIMING_SLACK_S = 0.003  # by which noise may put two arrivals further apart than light needs
MIN_DETECTOR_SNR = 5  # under this, a detector's best time may be a fluctuation of its noise

# The columns of a cell's coordinates. The last two are indices, held as floats, into the 9 shifts
# of the ringdown's f (to ±27%) and the 3 of its τ (to a factor of 1.6). So splits in three land on
# them.
LOG_MASS, F_SHIFT, TAU_SHIFT = range(3)
# The quick first pass matches GR's templates up to this frequency, and keeps this many cells.
COARSE_TOP_HZ = 512
CELLS_KEPT = 800
# Each split then divides this many of the best cells in three, along this coordinate.
SPLITS = (
    (800, F_SHIFT),
    (400, LOG_MASS),
    (300, F_SHIFT),
    (150, LOG_MASS),
    (150, TAU_SHIFT),
    (100, LOG_MASS),
)
BATCH = 64  # templates matched at once, which then stay in the processor's cache
DRAWS = 2000

# What is assumed of the templates, which lack higher modes, precession and a second spin.
# benchmarks/peaks.py measures how often the resulting interval holds the true peak.
TRUSTED_SNR = 16  # their errors match the noise's at this SNR
MIN_ERROR_T_M = 1.7  # definitions of a merger's peak, and models of it, differ by this much
# The templates' errors can pass for a shifted ringdown, above all in heavy, precessing mergers.
# So GR's ringdown is preferred, until the data say otherwise.
GR_PRIOR = 0.9
BANDS = 8  # into which the best template is cut, to see whether each part fits


@dataclass(frozen=True, eq=False)
class Peak:
    """A merger that was found: draws from its posterior, and its best template."""

    times: dict[str, Array]  # of the peak in each detector, in seconds
    snrs: dict[str, float]  # the best template's, in each detector
    mass_detector: Array  # the remnant's, as GR predicts it
    spin: Array
    models: dict[str, Array]  # the best template in each detector's searched strain, on FREQUENCIES
    # The mean and the standard deviation of its ln M, with only the templates' measured error.
    log_mass_estimate: tuple[float, float]

    @property
    def snr(self) -> float:
        """The network's SNR."""
        return float(np.linalg.norm(list(self.snrs.values())))

    @property
    def loudest_detector(self) -> str:
        """The detector with the loudest signal."""
        return max(self.snrs, key=lambda name: self.snrs[name])

    @property
    def timed_detectors(self) -> list[str]:
        """The detectors in which the signal is loud enough to time, and always the loudest."""
        return [
            name
            for name, snr in self.snrs.items()
            if snr >= MIN_DETECTOR_SNR or name == self.loudest_detector
        ]

    @property
    def t_m(self) -> float:
        """The remnant's median mass as a time, in seconds."""
        return float(np.median(self.mass_detector)) * SOLAR_MASS_S

    def arrival(self, name: str) -> tuple[float, float]:
        """Return the peak's time in one detector, and its standard error, in seconds."""
        time, error = estimate_median_and_error(self.times[name])
        return time, float(np.hypot(error, MIN_ERROR_T_M * self.t_m))

    def shift_times(self, time: float) -> "Peak":
        """Return the same merger, with its peak's times counting from `time`."""
        return replace(self, times={name: draws - time for name, draws in self.times.items()})


def estimate_median_and_error(draws: Array) -> tuple[float, float]:
    """Return the median, and the σ of a Gaussian about it that covers the draws' 90% interval."""
    low, median, high = np.quantile(draws, QUANTILES)
    longer_side = max(median - low, high - median)
    return float(median), float(longer_side / ndtri(QUANTILES[-1]))


def get_detection_threshold(detectors: int) -> float:
    """Return the network SNR under which there is no signal.

    The formula is empirical. It lies above what Gaussian noise alone reaches, which grows with the
    number of detectors as each has its own time, amplitude and phase. benchmarks/peaks.py checks
    that.
    """
    return float(np.sqrt(46 + 15 * detectors))


def compute_template_variance(snr: float) -> float:
    """Return the variance of the templates' own errors at this SNR, in units of the noise's."""
    return (snr / TRUSTED_SNR) ** 2


@dataclass(frozen=True, eq=False)
class Cells:
    """Boxes in the templates' parameters, one a row. The template at its centre stands for each."""

    binary: Array  # an index into the bank of mass ratios and spins
    centre: Array  # columns LOG_MASS, F_SHIFT and TAU_SHIFT
    width: Array  # the same columns

    def __getitem__(self, rows: Array) -> "Cells":
        return Cells(self.binary[rows], self.centre[rows], self.width[rows])

    @property
    def total_mass(self) -> Array:
        return np.exp(self.centre[:, LOG_MASS])

    @property
    def remnant(self) -> tuple[Array, Array]:
        """The mass and the spin that each cell's binary leaves in GR."""
        bank = template_bank.build_bank()
        return self.total_mass * bank.mass_fraction[self.binary], bank.final_spin[self.binary]

    @property
    def prior(self) -> Array:
        """Each cell's prior weight, which is flat in ln M, in the spin and in m₂ / m₁.

        GR's own ringdown has GR_PRIOR of it, and the rest is spread evenly over the shifts.
        """
        f_shift = template_bank.F_SHIFTS[self.centre[:, F_SHIFT].astype(int)]
        tau_shift = template_bank.LOG_TAU_SHIFTS[self.centre[:, TAU_SHIFT].astype(int)]
        contains_gr = (f_shift == 0) & (tau_shift == 0)
        all_shifts = len(template_bank.F_SHIFTS) * len(template_bank.LOG_TAU_SHIFTS)
        share_of_shifts = self.width[:, F_SHIFT] * self.width[:, TAU_SHIFT] / all_shifts
        ringdown = GR_PRIOR * contains_gr + (1 - GR_PRIOR) * share_of_shifts
        # The bank's ratios m₁ / m₂ are evenly spaced in their logarithm.
        return (
            ringdown * self.width[:, LOG_MASS] / template_bank.build_bank().mass_ratio[self.binary]
        )

    def waves(self, top_hz: float) -> Array:
        """Return each cell's template, up to this frequency."""
        f_shift = self.centre[:, F_SHIFT].astype(int)
        tau_shift = self.centre[:, TAU_SHIFT].astype(int)
        return template_bank.generate_templates(
            self.binary, self.total_mass, f_shift, tau_shift, top_hz
        )

    def split(self, rows: Array, column: int) -> "Cells":
        """Return all the cells, with these rows cut in three along one coordinate.

        Each of those rows becomes its own middle third, and the outer thirds are added at the end.
        """
        width = self.width.copy()
        width[rows, column] /= 3
        offset = np.zeros((len(rows), width.shape[1]))
        offset[:, column] = width[rows, column]
        return Cells(
            np.concatenate([self.binary, self.binary[rows], self.binary[rows]]),
            np.concatenate([self.centre, self.centre[rows] - offset, self.centre[rows] + offset]),
            np.concatenate([width, width[rows], width[rows]]),
        )


# How a template fits one detector: its SNR² at the best time, that time, and the time's error.
FIT = np.dtype([("power", float), ("time", float), ("error", float)])


def find_merger(filters: Mapping[str, MatchedFilter], near: float = 0) -> Peak | None:
    """Return the merger within REACH of the time `near`, or None if there is none loud enough."""
    cells, fits = _search_cells(filters, near)
    scores = fits["power"].sum(axis=1)
    best = scores.argmax()
    if scores[best] < get_detection_threshold(len(filters)) ** 2:
        return None
    (wave,) = cells[np.array([best])].waves(FREQUENCIES[-1])
    models = {}
    snrs = {}
    for (name, detector), time in zip(filters.items(), fits["time"][best]):
        models[name] = detector.fit_waveform(wave, time)
        snrs[name] = float(detector.norm(models[name]))

    # What the templates miss is treated as more noise: some is assumed, and some is measured.
    reduced_chi_squared = _compute_reduced_chi_squared(filters, models)
    variance = reduced_chi_squared + compute_template_variance(np.sqrt(scores[best]))
    losses = scores[best] - scores
    rng = np.random.default_rng(0)
    drawn = resample(cells.prior * np.exp(-losses / (2 * variance)), DRAWS, rng)
    times = rng.normal(fits["time"][drawn], fits["error"][drawn] * np.sqrt(variance))
    mass, spin = cells.remnant
    weights = cells.prior * np.exp(-losses / (2 * reduced_chi_squared))
    log_mass = np.average(np.log(mass), weights=weights)
    log_mass_error = np.sqrt(np.average((np.log(mass) - log_mass) ** 2, weights=weights))
    return Peak(
        times=dict(zip(filters, times.T)),
        snrs=snrs,
        mass_detector=mass[drawn],
        spin=spin[drawn],
        models=models,
        log_mass_estimate=(float(log_mass), float(log_mass_error)),
    )


def _search_cells(filters: Mapping[str, MatchedFilter], near: float) -> tuple[Cells, Array]:
    """Return cells that cover the posterior, and how each one's template fits each detector.

    A quick pass discards most coarse cells. The middle third of a cell that is split keeps its
    row, its centre and so its fit, and only the outer thirds need matching.
    """
    cells = _build_coarse_cells()
    coarse_fits = _match_templates(filters, cells, near, COARSE_TOP_HZ, oversampling=1)
    cells = cells[_select_best_rows(coarse_fits, CELLS_KEPT)]
    fits = _match_templates(filters, cells, near)
    for count, column in SPLITS:
        cells = cells.split(_select_best_rows(fits, count), column)
        added = cells[np.arange(len(fits), len(cells.binary))]
        fits = np.concatenate([fits, _match_templates(filters, added, near)])
    return cells, fits


def _build_coarse_cells() -> Cells:
    """Return a cell for each binary and step of mass, centred on GR and as wide as all shifts."""
    log_masses = np.arange(np.log(MASSES[0]), np.log(MASSES[1]), MASS_STEP)
    binary, log_mass = np.meshgrid(np.arange(len(template_bank.build_bank().spectra)), log_masses)
    width = np.array([MASS_STEP, len(template_bank.F_SHIFTS), len(template_bank.LOG_TAU_SHIFTS)])
    centre = np.tile(width // 2, (binary.size, 1))  # the middle shifts, which are zero
    centre[:, LOG_MASS] = log_mass.ravel()
    return Cells(binary.ravel(), centre, np.tile(width, (binary.size, 1)))


def _select_best_rows(fits: Array, count: int) -> Array:
    """Return the rows of this many templates with the highest scores."""
    return np.argsort(-fits["power"].sum(axis=1), kind="stable")[:count]


def _match_templates(
    filters: Mapping[str, MatchedFilter],
    cells: Cells,
    near: float,
    top_hz: float = FREQUENCIES[-1],
    oversampling: int = 2,
) -> Array:
    """Return how each cell's template (rows) fits each detector (columns), as an array of FIT.

    The detector in which a template is loudest takes its best time within REACH of `near`. Each
    other takes its best among the times that light could reach from there. `oversampling` is how
    many times are tried for each frequency that the template has.
    """
    locations = np.array([lal.cached_detector_by_prefix[name].location for name in filters])
    travel_s = np.linalg.norm(locations[:, None] - locations, axis=2) / lal.C_SI + TIMING_SLACK_S
    fits = np.empty((len(cells.binary), len(filters)), FIT)
    by_mass = np.argsort(cells.total_mass, kind="stable")  # heavy batches need few frequencies
    for rows in np.array_split(by_mass, len(by_mass) // BATCH + 1):
        waves = cells[rows].waves(top_hz)
        size = fft.next_fast_len(oversampling * waves.shape[1], real=True)
        step = DURATION_S / size
        span = slice(
            *np.searchsorted(
                matched_filter.get_lag_times(size),
                [near - SEARCH_HALF_WIDTH_S, near + SEARCH_HALF_WIDTH_S],
            )
        )
        times = matched_filter.get_lag_times(size)[span].astype(np.float32)
        power = np.array([each.snr_squared(waves, size, span) for each in filters.values()])

        # `power` is SNR² by detector, template and time. `lead` is each one's loudest detector.
        lead = power.max(axis=2).argmax(axis=0)
        lead_time = times[power[lead, np.arange(len(rows))].argmax(axis=1)]
        lag = np.abs(times - lead_time[:, None])
        for column, series in enumerate(power):
            reachable = lag <= travel_s[column, lead, None].astype(np.float32) + step / 2
            height, centre, width = matched_filter.interpolate_peak(
                series, (series * reachable).argmax(axis=1)
            )
            fits["power"][rows, column] = height
            fits["time"][rows, column] = times[0] + step * centre
            # `width` is the σ of a Gaussian through SNR² against time, in steps.
            # Near its maximum, ln L = SNR² / 2 falls as height × (t / width)² / 4.
            fits["error"][rows, column] = np.minimum(
                step * width * np.sqrt(2 / height), SEARCH_HALF_WIDTH_S
            )
    return fits


def _compute_reduced_chi_squared(
    filters: Mapping[str, MatchedFilter], models: Mapping[str, Array]
) -> float:
    """Return the reduced χ² of the best template, and at least 1.

    In each detector the template is cut into BANDS of frequency with equal power. If it is the
    signal, then what it leaves has a complex SNR in each band that is only noise (Allen's χ²,
    arXiv:gr-qc/0405045). The detectors count in proportion to their SNR², as they do in the fit.
    """
    reduced = []
    powers = []
    for name, detector in filters.items():
        model = models[name]
        cumulative = np.cumsum(np.abs(model) ** 2 * detector.weights)
        power = cumulative[-1]
        starts = np.searchsorted(cumulative, np.arange(BANDS) * power / BANDS)
        overlaps = np.add.reduceat(
            detector.subtract_waveform(model).weighted * model.conj(), starts
        )
        chi_squared = np.sum(np.abs(overlaps) ** 2) / (power / BANDS)
        reduced.append(chi_squared / (2 * BANDS - 2))
        powers.append(power)
    return max(1.0, float(np.average(reduced, weights=powers)))
