"""Our results against the paper's: by conclusion, by figure and table, and row by row."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from ringspec.config import load_analysis
from ringspec.errors import UnavailableError
from ringspec.inference.coupling.posterior import MIN_BAYES_FACTOR, MIN_INFORMATION
from ringspec.io import table_writer
from ringspec.io.files import DATA, write_text
from ringspec_paper import scorecard
from ringspec_paper.run import Run
from ringspec_paper.scorecard import (
    AGREES,
    AGREES_WITHOUT_DATA,
    DIFFERS,
    FITTED,
    FLAT_POSTERIOR,
    MATCHED_ANALYSIS,
    PaperValue,
)

RECORDS = ("scores_04", "scores_05", "scores_06", "scores_07", "scores_09")
# Limits on ζ within a tenth of the prior's range lead to the same conclusion.
LIMIT_TOLERANCE = 0.03
MAX_JS = 0.007  # a hundredth of ln 2, the divergence of two posteriors that do not overlap

# What each figure and table shows, and a pattern for the names of the rows that test it.
OUTPUTS = {
    "Figure 1": ("the posterior of ζ", r"Sec\. IV\.1"),
    "Figure 2": ("mass and spin, broad prior", "Table 2: RD-uniform: (GR|EdGB)"),
    "Figure 3": ("injections, remnant known", r"Sec\. IV\.2: (?!with a Kerr)"),
    "Figure 4": ("injection, remnant fitted in GR", r"Sec\. IV\.2: with a Kerr"),
    "Figure 5": ("stability scores", r"App\. C"),
    "Figure 6": ("f and τ by start time", None),
    "Figure 7": ("f and τ at the adopted times", "Table 3: .*1-mode: [fτ]"),
    "Figure 8": ("the amplitude's decay", r"App\. D: the amplitude"),
    "Figure 9": ("the effect of the cut on spin", r"App\. F"),
    "Figure 10": ("mass and spin, IMR priors", r"Table 2: IMR-\w+: (GR|EdGB)"),
    "Figure 11": ("injection, four remnant priors", r"App\. H"),
    "Table 1": ("limits on ζ", "Table 1"),
    "Table 2": ("Bayes factors, mass and spin", "Table 2"),
    "Table 3": ("one sinusoid and two", "Table 3"),
    "Table 4": ("the cut on spin", "Table 4"),
    "Table 5": ("the priors' ranges", None),
}
NOT_COMPARED = "Not compared"  # the paper prints no result of it as a number
HEADINGS = {
    "item": "quantity",
    "matched": "with matched noise",
    "no_data": "with no data",
    "matched_verdict": "verdict with matched noise",
}

INTRODUCTION = """\
This page sets Guo and Miao's results beside ours. They fit a damped sinusoid, of frequency f and
damping time τ, to the ringdown of GW250114. From those they infer ζ, the coupling of
Einstein-dilaton-Gauss-Bonnet (EdGB) gravity, which is 0 in general relativity (GR). That needs a
prior on the remnant black hole's mass and spin, and they try three. Two of them draw on the
analysis of the whole signal: inspiral, merger and ringdown (IMR). An injection is a simulated
signal in real noise. Times count from the signal's peak, in units of the remnant's mass, t_M.
Notebook 10 has the rules by which every verdict here is computed."""
MATCHED_INTRODUCTION = """\
Each result is given twice. **Ours** is the independent reproduction, with nothing fitted. **With
matched noise** is the analysis `gw250114-matched`: pyRing's conditioning, with one factor on
Hanford's noise PSD that was fitted to the paper's ln B from 14 t_M.
[Notebook 18](../notebooks/18_the_papers_evidence.ipynb) derives that factor, and
[Differences from the paper](../docs/differences.md) goes through the misses that remain."""
APPENDIX = """\
"With no data" replaces our likelihood by a constant. A number that matches even then would have
matched whatever the strain. A "fitted" number, and the peak of a "flat posterior", are not counted.
The notebook that makes each table defines its symbols."""


@dataclass(frozen=True)
class Conclusion:
    """One of the paper's conclusions, whether our results support it, and what those are."""

    statement: str
    holds: bool
    evidence: str


@dataclass(frozen=True)
class Comparison:
    """The paper's numbers and one analysis's, by item name."""

    paper: dict[str, PaperValue]
    values: dict[str, float]
    no_data_values: dict[str, float]  # for the items that have a control
    fitted_item: str | None = None  # the item to which the analysis was fitted

    @classmethod
    def from_run(cls, run: Run) -> "Comparison":
        """Return the comparison of the numbers that the run's notebooks stored."""
        analysis = run.analysis
        if analysis.name != "GW250114" or analysis.adopted_times != scorecard.PAPERS_TIMES:
            raise UnavailableError("the paper's numbers are for GW250114 at 14 and 14.5 t_M")
        values: dict[str, float] = {}
        no_data_values: dict[str, float] = {}
        for name in RECORDS:
            # The shipped records were computed with the notebooks' default parameters.
            record = run.load_values(name, shipped=not run.parameters)
            values |= record["ours"]
            no_data_values |= record.get("no_data", {})
        paper = scorecard.load_paper_values()
        missing = paper.keys() - values.keys()
        if missing:
            raise UnavailableError(f"these settings do not give the paper's {min(missing)}")
        fitted_scale = load_analysis(MATCHED_ANALYSIS).conditioning.psd_scale
        is_fitted = analysis.conditioning.psd_scale == fitted_scale
        return cls(paper, values, no_data_values, scorecard.FITTED_ITEM if is_fitted else None)

    @cached_property
    def verdicts(self) -> dict[str, str]:
        """The verdict on each number or claim."""
        verdicts = {}
        for item, paper in self.paper.items():
            control = self.no_data_values.get(item)
            verdicts[item] = scorecard.compute_verdict(paper, self.values[item], control)
        if self.fitted_item:
            verdicts[self.fitted_item] = FITTED
        return verdicts

    def count_verdicts(self, pattern: str = "") -> Counter[str]:
        """Count the verdicts on the items whose names start with a match of `pattern`."""
        return Counter(self.verdicts[item] for item in self.paper if re.match(pattern, item))

    def select_values(self, pattern: str) -> list[float]:
        """Return our value of each item whose whole name fits the pattern."""
        return [self.values[item] for item in self._select_items(pattern)]

    def format_comparison(self, pattern: str, format_spec: str) -> str:
        """Return the range of our values of those items, and of the paper's, in this format."""
        paper_values = [self.paper[item].value for item in self._select_items(pattern)]
        our_range = _format_range(self.select_values(pattern), format_spec)
        return f"{our_range} (paper: {_format_range(paper_values, format_spec)})"

    def _select_items(self, pattern: str) -> list[str]:
        return [item for item in self.paper if re.fullmatch(pattern, item)]

    def _all_match(self, pattern: str) -> bool:
        """Return whether our value of every such item is within its tolerance of the paper's."""
        pairs = zip(self._select_items(pattern), self.select_values(pattern))
        return all(self.paper[item].matches(value) for item, value in pairs)

    def _intervals_contain_imr(self) -> bool:
        """Return whether every 90% interval of mass and spin holds the IMR median."""
        for item in self._select_items("Table 2: .*: (GR|EdGB) (mass|spin)"):
            quantity = item.split()[-1]
            (imr,) = self.select_values(f"Table 2: IMR reference: {quantity}")
            median, above, below = self.select_values(f"{item}(: upper error|: lower error)?")
            if not median - below <= imr <= median + above:
                return False
        return True

    @cached_property
    def conclusions(self) -> list[Conclusion]:
        """The conclusions of the paper's abstract and Sec. V, each judged by our own results."""
        factors = "Table 2: .*: B"
        gains = "Table 2: .*: D_KL"
        limits = "Table 1: .*: ζ_90"
        divergences = "Table 4: σ = (?!inf).*: D_JS"
        window = r"App\. C: .* time of the best window.*"
        peaks = r"Sec\. IV\.2: MAP for a true ζ of 0\.\d+"
        no_data = self.no_data_values["Table 1: RD-uniform: ζ_90"]
        one_mode, two_modes = self.select_values("Table 3: 14 t_M: .-mode: ln B")
        absorbed = self._all_match(r"Sec\. IV\.2: with a Kerr-fit remnant.*")
        max_gain = max(self.select_values(gains))
        max_divergence = max(self.select_values(divergences))
        masses = self.format_comparison("Table 2: .*(GR|EdGB) mass", ".1f")
        imr_mass = self.format_comparison(".*IMR reference: mass", ".1f")
        return [
            Conclusion(
                "GW250114's ringdown favours neither EdGB nor GR",
                all(
                    1 / MIN_BAYES_FACTOR < factor < MIN_BAYES_FACTOR
                    for factor in self.select_values(factors)
                ),
                f"The Bayes factor is {self.format_comparison(factors, '.2f')}.",
            ),
            Conclusion(
                "It says almost nothing about ζ",
                max_gain < MIN_INFORMATION,
                f"The information gained is at most {max_gain:.4f} nats. With no "
                f"data at all, the 90% limit on ζ would be {no_data:.2f}.",
            ),
            Conclusion(
                "The prior on the remnant hardly changes that",
                max(self.select_values(limits)) - min(self.select_values(limits)) < LIMIT_TOLERANCE,
                f"Under the three priors the limit is {self.format_comparison(limits, '.3f')}.",
            ),
            Conclusion(
                "Nor does the cut on spins where the theory fails",
                max_divergence < MAX_JS,
                f"It moves the posterior by a divergence of {max_divergence:.4f} at "
                "most, on a scale from 0 to 0.69.",
            ),
            Conclusion(
                "The remnant agrees with the whole signal's, with or without ζ",
                self._intervals_contain_imr(),
                f"The median mass is {masses} solar masses, and the IMR one {imr_mass}.",
            ),
            Conclusion(
                "The data do not ask for a second mode",
                self._all_match(r"App\. D: the evidence does not favour two modes"),
                f"A second sinusoid changes the log evidence by {two_modes - one_mode:.1f}.",
            ),
            Conclusion(
                "The stability score picks start times of 14 to 14.5 t_M",
                self._all_match(window),
                f"On our fits it picks {_format_range(self.select_values(window), 'g')} t_M.",
            ),
            Conclusion(
                "An injected coupling is recovered if the remnant is known exactly",
                self._all_match(peaks),
                "True values of 0.15 and 0.25 give peaks at {:.2f} and {:.2f}. As in the paper, "
                "the signal is one sinusoid, not a merger.".format(*self.select_values(peaks)),
            ),
            Conclusion(
                "A remnant fitted in GR can hide that coupling",
                absorbed,
                f"For a true ζ of 0.25, the 90% interval {'holds' if absorbed else 'omits'} 0.",
            ),
        ]

    @property
    def headline(self) -> str:
        """How many of the conclusions hold."""
        hold_count = sum(conclusion.holds for conclusion in self.conclusions)
        return f"{hold_count} of the paper's {len(self.conclusions)} conclusions hold"

    @cached_property
    def output_verdicts(self) -> dict[str, str]:
        """The verdict on each figure and table."""
        verdicts = {}
        for name, (_, pattern) in OUTPUTS.items():
            verdicts[name] = (
                _compute_output_verdict(self.count_verdicts(pattern)) if pattern else NOT_COMPARED
            )
        return verdicts

    def describe_outputs(self) -> list[str]:
        """Return each figure's and table's verdict, with the counts behind it."""
        descriptions = []
        for name, (_, pattern) in OUTPUTS.items():
            counts = f": {_format_counts(self.count_verdicts(pattern))}" if pattern else ""
            descriptions.append(self.output_verdicts[name] + counts)
        return descriptions


@dataclass(frozen=True)
class Scorecard:
    """A run's comparison as tables, beside that of the matched analysis if there is one."""

    ours: Comparison
    matched: Comparison | None = None

    @classmethod
    def from_run(cls, run: Run) -> "Scorecard":
        """Return the run's scorecard. Only the default run is set beside the matched analysis."""
        ours = Comparison.from_run(run)
        if run.parameters or run.analysis != load_analysis():
            return cls(ours)
        matched_run = Run(load_analysis(MATCHED_ANALYSIS), DATA)
        return cls(ours, Comparison.from_run(matched_run))

    @property
    def comparisons(self) -> dict[str, Comparison]:
        """The comparisons, by column heading."""
        comparisons = {"ours": self.ours}
        if self.matched:
            comparisons[HEADINGS["matched"]] = self.matched
        return comparisons

    @cached_property
    def rows(self) -> pd.DataFrame:
        """One row for each number or claim, with its values and verdicts."""
        rows = []
        for item, paper in self.ours.paper.items():
            row = {"item": item}
            row["paper"] = paper.format_value(paper.value) if paper.kind == "claim" else paper.text
            row["ours"] = paper.format_value(self.ours.values[item])
            if self.matched:
                row["matched"] = paper.format_value(self.matched.values[item])
            row["no_data"] = paper.format_value(self.ours.no_data_values.get(item))
            row["tolerance"] = paper.format_tolerance()
            row["verdict"] = self.ours.verdicts[item]
            if self.matched:
                row["matched_verdict"] = self.matched.verdicts[item]
            rows.append(row)
        return pd.DataFrame(rows)

    def format_totals(self) -> str:
        """Return the number of rows with each verdict, as Markdown."""
        verdicts = [AGREES, AGREES_WITHOUT_DATA, DIFFERS, FLAT_POSTERIOR, FITTED]
        columns: dict[str, list[str]] = {"verdict": verdicts}
        for heading, comparison in self.comparisons.items():
            counts = comparison.count_verdicts()
            columns[heading] = [str(counts[verdict]) for verdict in verdicts]
        caption = f"The paper's {len(self.ours.paper)} numbers and claims, by verdict."
        return table_writer.format_markdown(pd.DataFrame(columns), caption)

    def format_conclusions(self) -> str:
        """Return a row for each conclusion, as Markdown."""
        columns = {"the paper concludes": [each.statement for each in self.ours.conclusions]}
        for heading, comparison in self.comparisons.items():
            columns[heading] = [
                f"{'Holds' if each.holds else 'Fails'}. {each.evidence}"
                for each in comparison.conclusions
            ]
        caption = f"{self.ours.headline}."
        if self.matched:
            caption += f" With matched noise, {self.matched.headline}."
        return table_writer.format_markdown(pd.DataFrame(columns), caption)

    def format_outputs(self) -> str:
        """Return a row for each figure and table, as Markdown."""
        columns = {"output": list(OUTPUTS), "shows": [shows for shows, _ in OUTPUTS.values()]}
        for heading, comparison in self.comparisons.items():
            columns[heading] = comparison.describe_outputs()
        caption = (
            "Each is judged by the numbers and claims that the paper prints for it, so a figure "
            "can differ here and still look like the printed one."
        )
        return table_writer.format_markdown(pd.DataFrame(columns), caption)

    def save(self, output_directory: Path, data: str) -> None:
        """Write scorecard.md and scorecard.csv. `data` names what "ours" was computed from."""
        write_text(output_directory / "scorecard.md", self.format_page(data))
        write_text(
            output_directory / "scorecard.csv", self.rows.assign(data=data).to_csv(index=False)
        )

    def format_page(self, data: str) -> str:
        """Return the scorecard as Markdown. `data` names what "ours" was computed from."""
        parts = ["# Scorecard", INTRODUCTION, f"Data: {data}."]
        if self.matched:
            parts.append(MATCHED_INTRODUCTION)
        parts.append(self.format_totals())
        parts += ["## The paper's conclusions", self.format_conclusions()]
        parts += ["## Its figures and tables", self.format_outputs()]
        parts += ["## Appendix: every number and claim", APPENDIX]
        names = self.rows["item"].str.split(": ", n=1)
        for section, rows in self.rows.assign(item=names.str[1]).groupby(names.str[0], sort=False):
            nonempty = rows.loc[:, (rows != "").any()].rename(columns=HEADINGS)
            parts += [f"### {section}", table_writer.format_markdown(nonempty, f"Data: {data}.")]
        return "\n\n".join(part.strip() for part in parts) + "\n"


def _format_range(values: Iterable[float], format_spec: str) -> str:
    """Return "lowest to highest", or the one value if they look the same in this format."""
    ordered = sorted(values)
    low, high = format(ordered[0], format_spec), format(ordered[-1], format_spec)
    return low if low == high else f"{low} to {high}"


def _compute_output_verdict(counts: Counter[str]) -> str:
    """Return the verdict on a figure or table, from the counts of its rows' verdicts."""
    if not counts[DIFFERS]:
        return "Matches"
    return "Matches in part" if counts[AGREES] or counts[AGREES_WITHOUT_DATA] else "Differs"


def _format_counts(counts: Counter[str]) -> str:
    """Return how many of the compared rows match, and how many of those need no data."""
    match_count = counts[AGREES] + counts[AGREES_WITHOUT_DATA]
    text = f"{match_count} of {match_count + counts[DIFFERS]}"
    if counts[AGREES_WITHOUT_DATA]:
        text += f" ({counts[AGREES_WITHOUT_DATA]} with no data too)"
    return text
