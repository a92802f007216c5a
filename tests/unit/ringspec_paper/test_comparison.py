"""The comparison with the paper, and the pages that are generated from it."""

import re
from dataclasses import replace

import pandas as pd
import pytest

import ringspec as rs
from ringspec.config import load_analysis
from ringspec.errors import UnavailableError
from ringspec.io.files import DATA, ROOT
from ringspec_paper.comparison import OUTPUTS, Comparison, Scorecard
from ringspec_paper.run import Run
from ringspec_paper.scorecard import FITTED_ITEM, MATCHED_ANALYSIS


@pytest.fixture(scope="module")
def shipped_scorecard():
    return Scorecard.from_run(Run(load_analysis(), DATA))


def read_prose(path):
    return " ".join((ROOT / path).read_text().replace("**", "").split())


def replace_values(comparison, changes):
    return replace(comparison, values=comparison.values | changes)


def get_failed_conclusions(comparison):
    return {x.statement for x in comparison.conclusions if not x.holds}


def test_paper_values_support_every_conclusion(exact_comparison):
    assert not get_failed_conclusions(exact_comparison)
    assert set(exact_comparison.output_verdicts.values()) == {"Matches", "Not compared"}


@pytest.mark.parametrize(
    ("item", "value", "expected_phrase"),
    [
        ("Table 2: IMR-posterior: B", 10, "favours neither"),
        ("Table 2: RD-uniform: B", 0.1, "favours neither"),
        ("Table 2: IMR-extended: D_KL", 0.69, "almost nothing"),
        ("Table 1: IMR-posterior: ζ_90", 0.15, "prior on the remnant"),
        ("Table 4: σ = 0.05: D_JS", 0.1, "cut on spins"),
        ("Table 2: IMR-extended: EdGB mass", 70, "agrees with the whole signal"),
        ("Table 2: RD-uniform: GR spin", 0.5, "agrees with the whole signal"),
        ("App. D: the evidence does not favour two modes", False, "second mode"),
        ("App. C: last time of the best window [t_M]", 16, "stability score"),
        ("Sec. IV.2: MAP for a true ζ of 0.15", 0, "is recovered"),
        ("Sec. IV.2: with a Kerr-fit remnant ζ = 0.25 is compatible with GR", False, "can hide"),
    ],
)
def test_contrary_value_fails_only_its_conclusion(exact_comparison, item, value, expected_phrase):
    (statement,) = get_failed_conclusions(replace_values(exact_comparison, {item: value}))
    assert expected_phrase in statement


def test_failed_claim_changes_only_its_figure_verdict(exact_comparison):
    changes = {
        "App. D: the amplitude follows the expected decay": False,  # the figure's only claim
        "App. C: S_bal falls at late times": False,
    }
    verdicts = replace_values(exact_comparison, changes).output_verdicts
    changed = {
        name: x for name, x in verdicts.items() if x != exact_comparison.output_verdicts[name]
    }
    assert changed == {"Figure 5": "Matches in part", "Figure 8": "Differs"}


def test_each_compared_output_has_rows(shipped_scorecard):
    for name, (_, pattern) in OUTPUTS.items():
        assert pattern is None or shipped_scorecard.ours.count_verdicts(pattern), name


def test_fitted_row_is_only_in_matched_analysis_and_not_counted(shipped_scorecard):
    assert shipped_scorecard.ours.count_verdicts()["fitted"] == 0
    assert [
        x for x, verdict in shipped_scorecard.matched.verdicts.items() if verdict == "fitted"
    ] == [FITTED_ITEM]
    table3 = list(OUTPUTS).index("Table 3")
    assert " of 28" in shipped_scorecard.ours.describe_outputs()[table3]
    assert " of 27" in shipped_scorecard.matched.describe_outputs()[table3]


def test_matched_psd_scale_gives_paper_evidence(shipped_scorecard, raw_strain):
    (fit,) = rs.scan(MATCHED_ANALYSIS, start_times=[14], adopted_times=[14]).fits
    # The factor is rounded to 0.01, and ln B changes by 4 for each unit of it.
    max_error = 0.03
    assert fit.log_bayes == pytest.approx(
        shipped_scorecard.ours.paper[FITTED_ITEM].value, abs=max_error
    )
    assert fit.log_bayes == pytest.approx(
        shipped_scorecard.matched.values[FITTED_ITEM], abs=max_error
    )


def test_shipped_scores_require_default_parameters(tmp_path):
    with pytest.raises(UnavailableError):
        Comparison.from_run(Run(load_analysis(), tmp_path, parameters={"zetas": [0.1]}))


def test_stored_scorecards_are_current(shipped_scorecard):
    for directory, expected in (
        ("", shipped_scorecard),
        (MATCHED_ANALYSIS, Scorecard(shipped_scorecard.matched)),
    ):
        stored = pd.read_csv(ROOT / "figures" / directory / "scorecard.csv")
        page = (ROOT / "figures" / directory / "scorecard.md").read_text()
        assert page == expected.format_page(stored.data[0])


def test_figures_page_matches_scorecard_verdicts(shipped_scorecard):
    page = (ROOT / "docs" / "figures.md").read_text()
    headings = re.findall(r"^## (.+)$", page, re.M)
    actual = re.findall(r"^\*\*(.+?)\.\*\*", page, re.M)
    matched = re.findall(r"^\[With matched noise\]\(.+?\): \*\*(.+?)\.\*\*", page, re.M)
    assert dict(zip(headings, actual, strict=True)) == shipped_scorecard.ours.output_verdicts
    assert matched == [
        verdict.lower() for verdict in shipped_scorecard.matched.output_verdicts.values()
    ]


def test_differences_page_matches_scorecard_values(shipped_scorecard):
    def format_f(comparison):
        median, upper, lower = comparison.select_values(r"Table 3: 14 t_M: 1-mode: f .*")
        return f"{median:.1f} +{upper:.1f} −{lower:.1f}"

    def format_window(comparison):
        return "{:g} to {:g}".format(*comparison.select_values(".* of the best window.*"))

    prose = read_prose("docs/differences.md")
    for format_cell in (
        format_f,
        format_window,
        lambda comparison: f"{comparison.values[FITTED_ITEM]:.1f}",
        lambda comparison: comparison.count_verdicts()["differs"],
    ):
        assert (
            f"| {format_cell(shipped_scorecard.ours)} | {format_cell(shipped_scorecard.matched)} "
            in prose
        )
    assert f"{shipped_scorecard.matched.count_verdicts()['agrees with no data too']} would" in prose
    assert f"by {load_analysis(MATCHED_ANALYSIS).conditioning.psd_scale['H1']}" in prose


def test_matched_analysis_supports_every_conclusion(shipped_scorecard):
    assert not get_failed_conclusions(shipped_scorecard.matched)


def test_default_analysis_supports_conclusions_other_than_stability(shipped_scorecard):
    failed = get_failed_conclusions(shipped_scorecard.ours)
    assert not [statement for statement in failed if "stability score" not in statement]


@pytest.mark.xfail(raises=AssertionError, reason="the stability score selects another window")
def test_default_analysis_supports_every_conclusion(shipped_scorecard):
    assert not get_failed_conclusions(shipped_scorecard.ours)
