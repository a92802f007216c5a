"""Reading posterior samples by column name, from any code's file. A new format goes here."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ringspec.errors import InputError
from ringspec.io.files import read_text
from ringspec.io.table_reader import find_column, normalise_name, read_columns
from ringspec.stats.density import resample
from ringspec.stats.mixture import compute_effective_size
from ringspec.units import Array

# The names that codes give to the remnant's mass, by its frame, and to its spin.
SOURCE_MASS_COLUMNS = (
    "final_mass_source",
    "final_mass_source_non_evolved",
    "mass_source",
    "mf_source",
)
DETECTOR_MASS_COLUMNS = ("final_mass_detector", "mass_detector", "mf_detector")
AMBIGUOUS_MASS_COLUMNS = ("final_mass", "final_mass_non_evolved", "mass", "mf", "m")
SPIN_COLUMNS = ("final_spin", "final_spin_non_evolved", "spin", "af", "chi", "chif")

MIN_SAMPLES = 100  # with fewer, under five lie beyond a 5% point
MAX_ROWS_COUNTED = 100_000  # distinct samples are counted among these first rows, for speed
MAX_MODES = 20  # far more than any fit has
MAX_NAMES_SHOWN = 30  # in a message
RINGDOWN_220 = (b"1,-2,2,2,0", b"220")  # how `ringdown` labels the 220 mode
# A name that is surely a weight, or its logarithm; and one that may be.
WEIGHT_PATTERN = re.compile(r"(log_?|ln_?)?((importance|sample|posterior)_?)?(w|wts?|weights?)")
POSSIBLE_WEIGHT_PATTERN = re.compile(
    r".*(weight|wgt|multiplicity).*|(.*_)?(log10_?|log_?|ln_?)?(w|wts?)(_.*)?"
)


@dataclass(frozen=True, eq=False)
class SampleTable:
    """Posterior samples from a file.

    Attributes:
        columns: The columns that were asked for, by normalised name, with equally weighted rows.
        names: The normalised names of all the file's columns.
        code: The program that wrote the file, where its layout shows that.
        notes: The file's record of its own settings.
        priors: bilby's name for the kind of each sampled column's prior, such as "Uniform".
    """

    columns: dict[str, Array]
    names: list[str]
    code: str = ""
    notes: str = ""
    priors: dict[str, str] = field(default_factory=dict)

    def get_first_column(self, names: Collection[str]) -> Array | None:
        """Return the first column that has one of these names, or None if none has."""
        name = find_column(self.columns, names)
        return self.columns[name] if name else None

    @property
    def column_summary(self) -> str:
        """The end of a message that says which columns there are."""
        ellipsis = "…" if len(self.names) > MAX_NAMES_SHOWN else ""
        return f"its columns are {', '.join(self.names[:MAX_NAMES_SHOWN])}{ellipsis}"


@dataclass(frozen=True, eq=False)
class _RawTable:
    """All that a file holds, unchecked and under its own names. The rest is as in `SampleTable`."""

    columns: Mapping[str, Any]
    code: str = ""
    notes: str = ""
    priors: dict[str, str] = field(default_factory=dict)


def read_sample_table(
    path: Path, required_columns: Collection[str], label: str | None = None
) -> SampleTable:
    """Return those of `required_columns` that the file has, resampled by any weights.

    `label` chooses among the analyses of a PESummary file.
    """
    contents = _read_raw_table(path, required_columns, label)
    all_columns = {}
    for name, values in contents.columns.items():
        normalised_name = normalise_name(name)
        if normalised_name in all_columns and normalised_name in required_columns:
            raise InputError(f"it has the column {normalised_name!r} twice")
        all_columns[normalised_name] = values
    weight_candidates = [
        name
        for name in all_columns
        if POSSIBLE_WEIGHT_PATTERN.fullmatch(name) or WEIGHT_PATTERN.fullmatch(name)
    ]
    needed = [name for name in all_columns if name in required_columns or name in weight_candidates]
    columns = {name: np.asarray(all_columns[name], float) for name in needed}

    row_count = max((values.size for values in columns.values()), default=0)
    for name, values in columns.items():
        if values.shape != (row_count,):
            raise InputError(
                f"{name} has the shape {values.shape}, where every column needs the same number "
                "of samples, as (samples,) or (samples, modes)"
            )
        # Beside a sinusoid's own columns, mass and spin are NaN where no Kerr black hole has it.
        may_be_nan = name in (*DETECTOR_MASS_COLUMNS, *SPIN_COLUMNS) and any(
            x.startswith("f_hz") for x in columns
        )
        if name in required_columns and not may_be_nan and not np.isfinite(values).all():
            raise InputError(f"{name} has a value that is not a finite number")

    weight = _find_weight_column(columns, weight_candidates)
    rows = _resample_rows(weight, columns[weight]) if weight else slice(None)
    columns = {name: values[rows] for name, values in columns.items() if name in required_columns}
    distinct_counts = [len(np.unique(values[:MAX_ROWS_COUNTED])) for values in columns.values()]
    if distinct_counts and max(distinct_counts) < MIN_SAMPLES:
        raise InputError(
            f"a posterior needs at least {MIN_SAMPLES} distinct samples, got {max(distinct_counts)}"
        )
    return SampleTable(columns, list(all_columns), contents.code, contents.notes, contents.priors)


def _find_weight_column(columns: Mapping[str, Array], weight_candidates: list[str]) -> str | None:
    """Return the name of the weights, or None if the rows are equal. Ambiguity is an error."""
    varying = [name for name in weight_candidates if not np.all(columns[name] == columns[name][:1])]
    if not varying:
        return None
    if len(varying) > 1 or not WEIGHT_PATTERN.fullmatch(varying[0]):
        names = " and ".join(varying)
        raise InputError(f"{names} may hold weights: keep one, named weight or log_weight, or none")
    return varying[0]


def _resample_rows(name: str, values: Array) -> Array:
    """Return the indices of equally weighted rows, as many as the effective sample size."""
    is_logarithm = name.startswith(("log", "ln"))
    with np.errstate(invalid="ignore"):
        weights = np.exp(values - values.max()) if is_logarithm else values / values.max()
    none_positive = not is_logarithm and values.max() <= 0
    if none_positive or not np.all(weights >= 0):
        raise InputError(f"{name} has a weight that is negative or not a number")
    return resample(weights, round(compute_effective_size(weights)), np.random.default_rng(0))


def _read_raw_table(path: Path, required_columns: Collection[str], label: str | None) -> _RawTable:
    """Read HDF5, NumPy's .npz, bilby's JSON, or else a text table. Text may be gzipped."""
    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            return _read_hdf5(file, label)
    name = path.name.lower().removesuffix(".gz")
    if name.endswith(".npz"):
        with np.load(path) as archive:
            return _RawTable(_split_by_mode(dict(archive)))
    if name.endswith(".json"):
        result = json.loads(read_text(path))
        posterior = result.get("posterior") if isinstance(result, dict) else None
        if not isinstance(posterior, dict) or not isinstance(posterior.get("content"), dict):
            raise InputError("it is JSON, but lacks the table posterior.content of a bilby result")
        return _RawTable(
            posterior["content"], "bilby", priors=_parse_bilby_priors(result.get("priors"))
        )
    sparse = (*DETECTOR_MASS_COLUMNS, *SPIN_COLUMNS) if "f_hz" in required_columns else ()
    return _RawTable(read_columns(path, required_columns, sparse, include_unknown=True))


def _split_by_mode(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Split each array of (samples, modes) or (chain, draw, modes) into a column for each mode.

    An array with a single column, such as a weight or a mass, keeps its name.
    """
    columns = {}
    for name, values in arrays.items():
        if values.ndim < 2 or values.shape[-1] > MAX_MODES:
            columns[name] = values
        elif values.shape[-1] == 1:
            columns[name] = values.ravel()
        else:
            for mode in range(values.shape[-1]):
                columns[f"{name}_{mode}"] = values[..., mode].ravel()
    return columns


def _parse_bilby_priors(record: Mapping[str, Any] | None) -> dict[str, str]:
    """Return each prior's class by its column. bilby writes a dictionary, or else the `repr`."""
    kinds = {}
    for name, prior in (record or {}).items():
        if isinstance(prior, dict):
            kinds[normalise_name(name)] = prior.get("__name__", "")
        elif isinstance(prior, str) and not name.startswith("__"):
            kinds[normalise_name(name)] = prior.partition("(")[0]
    return kinds


def _read_hdf5(file: h5py.File, label: str | None) -> _RawTable:
    """Read `ringdown`'s, bilby's or PESummary's layout, or else a dataset for each column."""
    posterior = file.get("posterior")
    if isinstance(posterior, h5py.Group):
        if "draw" in posterior:
            is_ours = posterior.attrs.get("inference_library") in ("ringspec", b"ringspec")
            code = "ringspec" if is_ours else "ringdown"
            return _RawTable(_read_arviz(posterior), code, str(file.attrs.get("config", "")))
        record = file.get("priors")
        priors = json.loads(record[()]) if isinstance(record, h5py.Dataset) else None
        return _RawTable(_read_datasets(posterior), "bilby", priors=_parse_bilby_priors(priors))

    group = _select_analysis_group(file, label)
    table = group.get("posterior_samples", group.get("posterior", group))
    if isinstance(table, h5py.Dataset):
        rows = table[()]
        if table.dtype.names is None:
            raise InputError(f"its dataset {table.name} has no column names")
        return _RawTable({name: rows[name] for name in rows.dtype.names}, "PESummary")
    if "parameter_names" in table:
        names = table["parameter_names"].asstr()
        return _RawTable(dict(zip(names, table["samples"][()].T)), "PESummary")
    return _RawTable(_split_by_mode(_read_datasets(table)))


def _read_arviz(posterior: h5py.Group) -> dict[str, Array]:
    """Flatten ArviZ's arrays of (chain, draw), and split those of (chain, draw, mode) by mode.

    The modes are numbered as in the file, except that one which is labelled as the 220 is first.
    """
    labels = posterior["mode"][()] if "mode" in posterior else []
    is_220 = [label in RINGDOWN_220 for label in labels]
    first = is_220.index(True) if any(is_220) else 0
    columns = {}
    for name, data in posterior.items():
        if data.ndim == 2:
            columns[name] = data[()].ravel()
        elif data.ndim == 3:
            order = sorted(range(data.shape[-1]), key=lambda mode: mode != first)
            for number, mode in enumerate(order):
                columns[f"{name}_{number}"] = data[..., mode].ravel()
    return columns


def _select_analysis_group(file: h5py.File, label: str | None) -> h5py.Group:
    """Return the group of one of a PESummary file's analyses, or the whole of any other file."""
    labels = [name for name in file if f"{name}/posterior_samples" in file]
    if not labels:
        return file
    if not label and len(labels) == 1:
        return file[labels[0]]
    if label not in labels:
        raise InputError(
            f"it has several analyses; set label to one of {', '.join(labels)}, got {label!r}"
        )
    return file[label]


def _read_datasets(group: h5py.Group) -> dict[str, Array]:
    """Return each of the group's datasets that is a column, or a column for each mode."""
    return {name: item[()] for name, item in group.items() if getattr(item, "ndim", 0) in (1, 2)}
