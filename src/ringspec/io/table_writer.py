"""Writing a table as CSV, Markdown and LaTeX, with the name of its data."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ringspec.errors import InputError, validate_choice
from ringspec.io.files import write_text

_LATEX = str.maketrans(
    {c: "\\" + c for c in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "−": "$-$", "–": "--", "±": r"$\pm$", "²": "$^2$"}
    | {"ζ": r"$\zeta$", "χ": r"$\chi$", "τ": r"$\tau$", "σ": r"$\sigma$", "ℓ": r"$\ell$"}
    | {"∞": r"$\infty$", "☉": r"$_\odot$", "γ": r"$\gamma$", "δ": r"$\delta$", "Δ": r"$\Delta$"}
)
# A symbol with a subscript, as in t_M or ζ_90, once `_LATEX` has been applied to it.
_SUBSCRIPT = re.compile(r"(\b[DRt]|\$\\(?:zeta|ell)\$)\\_(\w+)")
# What Markdown would act on: a special character, the middle of a link, or a word's opening "_".
_MARKUP = re.compile(r"([\\`*|<>$&]|\](?=[(\[])|(?<!\w)_)")
_FORMULA_START = re.compile(r"[=+\-@\s]")  # a spreadsheet would run a cell that starts so


@dataclass(frozen=True)
class CredibleInterval:
    """A median with its 90% interval. CSV gives it three columns."""

    quantiles: Sequence[float]  # 5%, 50%, 95%
    digits: int = 2

    def format_parts(self) -> tuple[str, ...]:
        """Return the median, the upper error and the lower error, as text."""
        low, median, high = self.quantiles
        return tuple(f"{x:.{self.digits}f}" for x in (median, high - median, median - low))

    def __str__(self) -> str:
        return "{} +{} −{}".format(*self.format_parts())


def write_all_formats(frame: pd.DataFrame, stem: Path, caption: str, data: str) -> None:
    """Write the table to `stem` as .csv, .md and .tex. Each names the `data` that it shows."""
    caption = f"{caption} Data: {data}."
    write_text(stem.with_suffix(".csv"), _format_csv(frame, data))
    write_text(stem.with_suffix(".md"), format_markdown(frame, caption))
    write_text(stem.with_suffix(".tex"), _format_latex(frame, caption))


def write_table(
    rows: list[dict[str, Any]], path: Path, caption: str, data: str, notes: Sequence[str] = ()
) -> None:
    """Write these rows as one table, in the format that the path's suffix names.

    The `notes`, such as warnings, follow the caption. CSV has them in a column of the first row.
    """
    frame = pd.DataFrame(rows)
    caption = " ".join([caption, f"Data: {data}.", *notes])
    formats = {
        ".csv": lambda: _format_csv(frame, data, " ".join(notes)),
        ".md": lambda: format_markdown(frame, caption),
        ".tex": lambda: _format_latex(frame, caption),
    }
    validate_choice("kind of table", path.suffix.lower(), formats)
    if frame.empty:
        raise InputError(" ".join([f"there is nothing to write to {path}.", *notes]))
    write_text(path, formats[path.suffix.lower()]())


def format_markdown(frame: pd.DataFrame, caption: str) -> str:
    """Return the table under its caption, as Markdown in which every cell stays plain text."""
    table = frame.map(_escape_markdown).to_markdown(index=False, disable_numparse=True)
    return f"{_escape_markdown(caption)}\n\n{table}\n"


def _format_csv(frame: pd.DataFrame, data: str, notes: str = "") -> str:
    """Return the table as CSV, with last columns that name the data and hold any `notes`."""
    columns = {}
    for name, cells in frame.items():
        if any(isinstance(cell, CredibleInterval) for cell in cells):
            for index, suffix in enumerate(("5%", "median", "95%")):
                columns[f"{name} {suffix}"] = [_format_quantile(cell, index) for cell in cells]
        else:
            columns[name] = [_escape_formula(cell) if name == "event" else cell for cell in cells]
    columns["data"] = [_escape_formula(data)] * len(frame)
    if notes:
        columns["notes"] = [_escape_formula(notes)] + [""] * (len(frame) - 1)
    return pd.DataFrame(columns).to_csv(index=False)


def _format_latex(frame: pd.DataFrame, caption: str) -> str:
    """Return the table as a LaTeX float that spans the page."""
    alignment = "l" * len(frame.columns)
    lines = [
        r"\begin{table*}",
        rf"\caption{{{_format_latex_cell(caption)}}}",
        r"\centering",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\hline",
        _format_latex_row(frame.columns),
        r"\hline",
        *map(_format_latex_row, frame.to_numpy()),
        r"\hline",
        r"\end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _escape_formula(text: str) -> str:
    """Return a user's text in a form that a spreadsheet will not run as a formula."""
    return f"'{text}" if _FORMULA_START.match(text) else text


def _format_quantile(cell: object, index: int) -> str:
    return f"{cell.quantiles[index]:.{cell.digits}f}" if isinstance(cell, CredibleInterval) else ""


def _collapse_whitespace(cell: object) -> str:
    return " ".join(str(cell).split())


def _escape_markdown(cell: object) -> str:
    return _MARKUP.sub(r"\\\1", _collapse_whitespace(cell))


def _format_latex_row(cells: Iterable[object]) -> str:
    return " & ".join(map(_format_latex_cell, cells)) + r" \\"


def _format_latex_cell(cell: object) -> str:
    if isinstance(cell, CredibleInterval):
        return "${}^{{+{}}}_{{-{}}}$".format(*cell.format_parts())
    text = _collapse_whitespace(cell).translate(_LATEX)
    text = _SUBSCRIPT.sub(r"\1\\textsubscript{\2}", text)
    if text.startswith(("[", "*")):  # the \\ before it would take that as an option
        return "{}" + text
    return text
