"""Verdicts on single values, and the stored outputs that show them."""

import re

import numpy as np
import pandas as pd
import pytest

from ringspec.config import load_analysis
from ringspec.io.files import ROOT
from ringspec_paper import scorecard
from ringspec_paper.scorecard import MATCHED_ANALYSIS


def test_table_1_rows_do_not_count_as_agreement():
    card = pd.read_csv(ROOT / "figures" / "scorecard.csv")
    assert "agrees" not in set(card.verdict[card["item"].str.startswith("Table 1")])


@pytest.mark.parametrize(
    ("value", "no_data_value", "expected"),
    [
        (0.271, 0.3, "agrees"),
        (0.271, None, "agrees"),
        (0.271, 0.27, "agrees with no data too"),
        (np.nan, 0.27, "flat posterior"),
        (0.273, 0.27, "differs"),
    ],
)
def test_compute_verdict(exact_comparison, value, no_data_value, expected):
    paper = exact_comparison.paper["Table 1: RD-uniform: ζ_90"]
    assert scorecard.compute_verdict(paper, value, no_data_value) == expected


def test_matched_analysis_differs_only_in_conditioning():
    matched = load_analysis(MATCHED_ANALYSIS)
    assert matched.with_changes({"conditioning": {}, "note": ""}) == load_analysis()


def test_matched_tables_state_fitted_noise():
    paths = list((ROOT / "figures" / MATCHED_ANALYSIS).glob("table*"))
    assert len(paths) == 15
    assert all("was fitted to the paper" in path.read_text() for path in paths)


def test_docs_show_each_figure_once():
    pages = "\n".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    shown = re.findall(r"!\[.*?\]\(\.\./figures/(fig\d\d)", pages)
    assert sorted(shown) == [f"fig{number:02}" for number in range(1, 12)]
