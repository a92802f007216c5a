"""The paper's printed numbers, and the rule by which ours are judged against them."""

import csv
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np

from ringspec.io.files import DATA
from ringspec.spectra.fit import Fit, Samples
from ringspec.spectra.likelihoods import GridLikelihood
from ringspec.spectra.posteriors import from_quantiles
from ringspec.spectra.remnant import Remnant
from ringspec.spectra.spectrum import Spectrum
from ringspec.stats.box import Box

GW250114_GPS = 1420878141.2
PAPERS_TIMES = (14, 14.5)  # the start times that it adopts, in t_M
PAPERS_BOX = Box(f_hz=(100, 500), tau_ms=(0.5, 20))  # its prior's ranges

MATCHED_ANALYSIS = "gw250114-matched"
FITTED_ITEM = "Table 3: 14 t_M: 1-mode: ln B"  # that analysis's PSD factor is fitted to this

CONTROL_SAMPLES = 4000  # a median of these is within about 1% of the range's middle
CONTROL_NODES = 20  # of a surface that is constant

# A row's verdicts. The last two are not counted as agreements or as misses.
AGREES = "agrees"
AGREES_WITHOUT_DATA = "agrees with no data too"
DIFFERS = "differs"
FLAT_POSTERIOR = "flat posterior"
FITTED = "fitted"

EPSILON = 1e-12  # allows for rounding, and stands for a divergence of zero in a logarithm
ERROR_BAR_FRACTION = 0.1  # an error bar may differ by this fraction of itself, or by its last digit
# The absolute tolerance for each other kind of number.
TOLERANCES = {
    "coupling": 0.002,
    "peak": 0.03,  # a tenth of the prior's range
    "length": 0.04,
    "Bayes factor": 0.01,
    "mass": 0.3,
    "spin": 0.015,
    "fraction": 0.02,
    "log evidence": 0.5,  # a nested sampler's scatter
    "start time": 0.72,  # one sample
    "claim": 0,  # 1 if it holds, 0 if not
    "divergence": 1,  # in factors of two
}


@dataclass(frozen=True)
class PaperValue:
    """One of the paper's numbers: its name, its `text` in print, its kind and its tolerance."""

    item: str
    text: str
    kind: str
    tolerance: float  # for a divergence, in factors of two

    @property
    def value(self) -> float:
        """The printed number."""
        return float(self.text)

    def matches(self, value: float) -> bool:
        """Return whether `value` is within the tolerance of the paper's. NaN never is."""
        if self.kind == "divergence":
            difference = np.log2(max(value, EPSILON) / max(self.value, EPSILON))
        else:
            difference = float(value) - self.value
        return bool(abs(difference) <= self.tolerance + EPSILON)

    def format_value(self, value: float | None) -> str:
        """Return a value of this kind as the scorecard writes it."""
        if value is None or np.isnan(value):
            return ""
        if self.kind == "claim":
            return "yes" if value else "no"
        if self.kind == "divergence":
            return f"{value:.1e}"
        return f"{value:.2f}" if value >= 2 else f"{value:.3f}"

    def format_tolerance(self) -> str:
        """Return the tolerance as the scorecard writes it."""
        descriptions = {"divergence": "a factor of 2", "claim": "exact"}
        return descriptions.get(self.kind, f"{self.tolerance:.3g}")


def load_paper_values() -> dict[str, PaperValue]:
    """Return all the paper's numbers and claims, by name."""
    with (DATA / "published" / "paper_values.csv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    texts = {row["item"]: row["paper"] for row in rows}
    numbers = {}
    for row in rows:
        item = row["item"]
        tolerance = _compute_tolerance(item, row["kind"], texts)
        numbers[item] = PaperValue(item, row["paper"], row["kind"], tolerance)
    return numbers


def _compute_tolerance(item: str, kind: str, texts: Mapping[str, str]) -> float:
    """Return how far our value may lie from the paper's, given every item's text in print."""
    last_digit = 10.0 ** int(Decimal(texts[item]).as_tuple().exponent)
    if kind == "measured median":  # it must lie inside the printed 90% interval
        return min(float(texts[f"{item}: {side} error"]) for side in ("upper", "lower"))
    if kind == "error bar":
        return max(ERROR_BAR_FRACTION * float(texts[item]), last_digit)
    if kind == "rounded":
        return last_digit / 2
    return TOLERANCES[kind]


def expand_quantiles(item: str, quantiles: Iterable[float]) -> dict[str, float]:
    """Return 5%, 50% and 95% points as a median and two error bars, under the scorecard's names."""
    low, median, high = quantiles
    return {
        item: median,
        f"{item}: upper error": high - median,
        f"{item}: lower error": median - low,
    }


def is_paper_event(spectrum: Spectrum) -> bool:
    """Return whether this is the paper's event at its start times, with IMR information."""
    is_the_event = spectrum.peak_gps and abs(spectrum.peak_gps - GW250114_GPS) < 1
    return bool(is_the_event and spectrum.remnant.imr and spectrum.adopted_times == PAPERS_TIMES)


def remove_data(spectrum: Spectrum) -> Spectrum:
    """Return the control: the same spectrum with no data, so that every posterior is its prior."""
    return replace(spectrum, fits=tuple(map(_remove_fit_data, spectrum.fits)))


def _remove_fit_data(fit: Fit) -> Fit:
    """Return the fit with a constant likelihood, and with samples drawn from its prior."""
    rng = np.random.default_rng(0)
    box = fit.boxes[0]
    shape = CONTROL_SAMPLES, len(fit.boxes)
    f_hz = np.sort(rng.uniform(*box.f_hz, shape))  # modes that share a box sort by frequency
    tau_ms = rng.uniform(*box.tau_ms, shape)
    amplitude = 10 ** rng.uniform(*fit.log10_amplitude, shape)
    samples = Samples(
        f_hz,
        tau_ms,
        amplitude,
        phase=np.zeros(shape),
        mode_snr=amplitude * np.sqrt(tau_ms),  # in white noise, up to a constant
        snr=np.zeros(CONTROL_SAMPLES),
    )
    surface = GridLikelihood(
        np.linspace(*box.f_hz, CONTROL_NODES),
        np.geomspace(*box.tau_ms, CONTROL_NODES),
        np.zeros((CONTROL_NODES, CONTROL_NODES)),
    )
    return replace(fit, likelihood=surface, samples=samples, log_bayes=0)


def build_table3_spectrum(remnant: Remnant) -> Spectrum:
    """Return an approximation of the paper's spectrum, from the one-mode rows of its Table 3."""
    numbers = load_paper_values()

    def get_quantiles(item: str) -> list[float]:
        median = numbers[item].value
        low = median - numbers[f"{item}: lower error"].value
        high = median + numbers[f"{item}: upper error"].value
        return [low, median, high]

    fits = []
    for t0 in PAPERS_TIMES:
        f_hz = get_quantiles(f"Table 3: {t0} t_M: 1-mode: f [Hz]")
        tau_ms = get_quantiles(f"Table 3: {t0} t_M: 1-mode: τ [ms]")
        fits.append(from_quantiles(f_hz, tau_ms, t0, PAPERS_BOX))
    return Spectrum("the paper's Table 3", remnant, tuple(fits), adopted_times=PAPERS_TIMES)


def compute_verdict(paper: PaperValue, value: float, no_data_value: float | None = None) -> str:
    """Return the verdict on our `value`, given the control's value if the item has a control.

    `value` is NaN for the peak of a flat posterior.
    """
    if np.isnan(value):
        return FLAT_POSTERIOR
    if not paper.matches(value):
        return DIFFERS
    if no_data_value is not None and paper.matches(no_data_value):
        return AGREES_WITHOUT_DATA
    return AGREES
