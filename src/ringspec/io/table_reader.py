"""Reading a table of numbers as people save it: any separator, letter case or title rows."""

import csv
import io
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ringspec.errors import InputError, suggest_name
from ringspec.io.files import read_text
from ringspec.units import Array

if TYPE_CHECKING:
    import pandas as pd

SEPARATORS = "\t;,| "  # tried in turn: a file with tabs or semicolons may have decimal commas
HEADER_LINES = 200  # the header is looked for in this many lines
PREVIEW_CHARACTERS = 1_000_000  # the header and the rows' width are judged from this much text
TYPO_SIMILARITY = 0.8  # a name this like a known one is about one letter in five away from it
NAMES_SHOWN = 12  # in a message

_COMMENT = r"(?m)^[ \t]*#(?![A-Z/0]+[!?]|N/A).*$"  # but not a spreadsheet's #DIV/0! or #N/A
_NUMBER = r"[-+]?[\d.,]+(e[-+]?\d+)?"
_SPELLINGS = str.maketrans({"τ": "tau", "γ": "gamma", "χ": "chi"})


@dataclass(frozen=True)
class _Header:
    """A table's plain column names, their separator, and the number of lines before the rows."""

    names: list[str]
    separator: str
    lines_before_rows: int


def normalise_name(name: str) -> str:
    """Return a column's name in its plain form: `Tau [ms]` becomes `tau_ms`."""
    return re.sub(r"[\W_]+", "_", name.lower().translate(_SPELLINGS)).strip("_")


def find_column(columns: Collection[str], names: Collection[str]) -> str | None:
    """Return the first of `names` that is among the columns, or None."""
    return next((name for name in names if name in columns), None)


def read_columns(
    path: Path,
    known: Collection[str],
    sparse: Collection[str] = (),
    text_columns: Collection[str] = (),
    include_unknown: bool = False,
    unnamed: int = 0,
) -> dict[str, Array]:
    """Return a text table's columns, by their plain names.

    Args:
        path: The file. Its header is the first line that has two of the `known` names.
        known: The plain names of the columns to read. Each cell must be a finite number.
        sparse: Those of them that may have blank cells, which become NaN.
        text_columns: Those of them that hold text, which is put in lower case.
        include_unknown: Whether to return the other columns too, with NaN for any text.
            If not, a name that is nearly a known one is rejected as a typo.
        unnamed: A table of exactly this many columns needs no header. They are then called
            "column 1", "column 2" and so on.
    """
    text = read_text(path).replace("−", "-")
    preview = text[:PREVIEW_CHARACTERS].splitlines()
    header = _find_header(preview, known, unnamed)
    _validate_names(header.names, known, include_unknown)
    rows = _read_rows(text, preview, header)
    if rows.empty:
        raise InputError("it has a header but no rows")

    columns = {}
    for index, name in enumerate(header.names):
        cells = rows[index]
        if name in text_columns:
            # An accented or full-width letter can be stored in several ways.
            normalised = cells.fillna("").astype(str).str.normalize("NFKC")
            columns[name] = normalised.str.strip().str.lower().to_numpy(str)
        elif name in known or name.startswith("column "):
            columns[name] = _parse_finite_numbers(cells, name, blanks_allowed=name in sparse)
        elif include_unknown:
            columns[name] = _parse_numbers(cells)
    return columns


def _find_header(lines: list[str], known: Collection[str], unnamed: int) -> _Header:
    """Find the first line that has two known names, or that is a row of `unnamed` numbers."""
    for index, line in enumerate(lines[:HEADER_LINES]):
        for separator in SEPARATORS:
            cells = _split_line(line.lstrip("#").strip(" "), separator)
            names = [normalise_name(cell) for cell in cells]
            if sum(name in known for name in names) >= 2:
                return _Header(names, separator, lines_before_rows=index + 1)
            is_row = all(re.fullmatch(_NUMBER, cell.strip(), re.IGNORECASE) for cell in cells)
            if unnamed and len(cells) == unnamed and is_row and not line.startswith("#"):
                names = [f"column {number}" for number in range(1, unnamed + 1)]
                return _Header(names, separator, lines_before_rows=index)
    examples = ", ".join(list(known)[:NAMES_SHOWN])
    raise InputError(f"it has no header that names two columns such as {examples}")


def _split_line(line: str, separator: str) -> list[str]:
    """Return a line's cells. A space stands for any run of white space."""
    if separator == " ":
        return line.split()
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _validate_names(names: list[str], known: Collection[str], include_unknown: bool) -> None:
    """Reject a known name that comes twice and, unless `include_unknown` is set, a likely typo."""
    for name in names:
        if name in known and names.count(name) > 1:
            raise InputError(f"it has the column {name!r} twice")
    if include_unknown:
        return
    for name in names:
        suggestion = suggest_name(name, known, TYPO_SIMILARITY)
        if name not in known and suggestion:
            raise InputError(f"it has an unknown column {name!r}{suggestion}")


def _read_rows(text: str, preview: list[str], header: _Header) -> "pd.DataFrame":
    """Return the rows that are not blank, with columns numbered from 0 and indexed by line."""
    import pandas as pd  # slow to import, and a spectrum needs no table

    # Comments and repeated headers are blanked and not removed, so that lines keep their numbers.
    skipped = header.lines_before_rows
    body = text.split("\n", skipped)[-1]
    if skipped:
        heading = preview[skipped - 1]
        body = body.replace(f"{heading}\n", "\n")  # as when files are joined
    if "#" in body:
        body = re.sub(_COMMENT, "", body)
    if header.separator != ",":
        body = body.replace(",", ".")  # decimal commas

    by_spaces = header.separator == " "
    widths = [
        len(line.split(None if by_spaces else header.separator)) for line in preview[skipped:]
    ]
    try:
        with warnings.catch_warnings(action="ignore"):
            rows = pd.read_csv(
                io.BytesIO(body.encode()),
                sep=r"\s+" if by_spaces else header.separator,
                names=range(max([len(header.names), *widths])),
                index_col=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                na_values=[""],
            )
    except ValueError as error:
        raise InputError("a row has more values than the header has names") from error
    rows.index += skipped + 1
    rows = rows.dropna(how="all")

    too_long = rows.iloc[:, len(header.names) :].notna().any(axis=1)
    if too_long.any():
        raise InputError(
            f"line {rows.index[too_long][0]} has more values than the header has names"
        )
    return rows


def _parse_numbers(cells: "pd.Series") -> Array:
    """Return a column as floats, with NaN for each cell that is not a number."""
    import pandas as pd

    return pd.to_numeric(cells, errors="coerce").to_numpy(float)


def _parse_finite_numbers(cells: "pd.Series", name: str, blanks_allowed: bool) -> Array:
    """Return a column as floats, or reject its first cell that is not a finite number."""
    values = _parse_numbers(cells)
    invalid = ~np.isfinite(values)
    if blanks_allowed:
        invalid &= cells.notna().to_numpy()
    if invalid.any():
        line = cells.index[invalid][0]
        cell_text = "" if cells.isna()[line] else str(cells[line])
        raise InputError(f"line {line}: {name} is {cell_text!r}, not a number")
    return values
