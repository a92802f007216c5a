"""The spectrum's HDF5 file. docs/files.md gives the layout."""

import json
from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np

from ringspec.errors import InputError
from ringspec.io.files import DATA, create_hdf5, translate_read_errors
from ringspec.spectra.fit import Fit, Samples
from ringspec.spectra.likelihoods import GridLikelihood, MixtureLikelihood, ProbitTransform
from ringspec.spectra.mode_deviations import AddedMode
from ringspec.spectra.remnant import IMRPosterior, Region, Remnant
from ringspec.stats.box import Box
from ringspec.stats.mixture import GaussianMixture
from ringspec.units import Interval

if TYPE_CHECKING:
    from ringspec.spectra.spectrum import Spectrum

FORMAT = "ringspec-spectrum"
VERSION = 4
SHIPPED_DIRECTORY = DATA / "spectra"
# The extensions of the other formats that ringspec reads or writes.
OTHER_FORMATS = {".csv", ".tsv", ".dat", ".txt", ".gz", ".json", ".toml", ".py", ".npz", ".nc"}
OTHER_FORMATS |= {".gwf", ".md", ".tex", ".html", ".png", ".pdf", ".svg"}

NON_JSON_FIELDS = ("label", "fits")  # every other field of a spectrum is stored as JSON
HEADER_ATTRIBUTES = ("format", "version", "label")
# Each fit's fields that are stored as attributes.
FIT_FLOAT_FIELDS = (
    "log_bayes",
    "log_bayes_error",
    "t0",
    "first_sample",
    "residual_p",
    "range_effect",
)
FIT_STRING_FIELDS = ("sampled_flat_in", "kind")
# ln L is stored to 2⁻²⁰, or about a millionth. The zero bits that follow then compress.
LOG_LIKELIHOOD_BITS = 20
# In a dataset with fewer elements, HDF5's chunk index costs more than compression saves.
MIN_COMPRESSED_SIZE = 500


def is_spectrum(path: Path) -> bool:
    """Return whether the file says that it is a spectrum."""
    if not h5py.is_hdf5(path):
        return False
    with translate_read_errors(path), h5py.File(path) as file:
        return bool(file.attrs.get("format") == FORMAT)


def validate_output_path(path: Path) -> None:
    """Raise an InputError if a file is there that is not a spectrum, or `path` is misnamed."""
    if path.suffix.lower() in OTHER_FORMATS:
        raise InputError(f"a spectrum is an HDF5 file: name it {path.stem}.h5, not {path.name}")
    if path.exists() and not is_spectrum(path):
        raise InputError(f"{path} exists and is not a spectrum, so it will not be replaced")


def write_spectrum(spectrum: "Spectrum", path: Path) -> None:
    """Save the spectrum. An existing one at `path` is replaced atomically."""
    validate_output_path(path)
    with create_hdf5(path, libver=("v110", "v110")) as file:
        file.attrs.update(format=FORMAT, version=VERSION, label=spectrum.label)
        for name in (column.name for column in fields(spectrum)):
            if name not in NON_JSON_FIELDS:
                file.attrs[name] = json.dumps(getattr(spectrum, name), default=_to_json_type)
        for index, fit in enumerate(spectrum.fits):
            _write_fit(file.create_group(f"fits/{index:04}"), fit)


def read_fields(path: Path) -> tuple[dict[str, Any], int]:
    """Return the fields of `Spectrum` that a file holds, and the version of its format."""
    with translate_read_errors(path), h5py.File(path) as file:
        version = file.attrs["version"]
        if version > VERSION:
            raise InputError(f"its format, {version}, is newer than {VERSION}: upgrade ringspec")
        stored = {
            name: json.loads(file.attrs[name])
            for name in file.attrs
            if name not in HEADER_ATTRIBUTES
        }
        for name in stored.keys() & {"modes", "adopted_times", "strain_warnings"}:
            stored[name] = None if stored[name] is None else tuple(stored[name])
        stored["remnant"] = _parse_remnant(**json.loads(file.attrs["remnant"]))
        fits = tuple(_read_fit(group) for group in file["fits"].values())
        return stored | {"label": file.attrs["label"], "fits": fits}, int(version)


def _to_json_type(value: Any) -> Any:
    """Return an array or a dataclass as the lists and dictionaries that JSON can hold."""
    return value.tolist() if hasattr(value, "tolist") else asdict(value)


def _write_fit(group: h5py.Group, fit: Fit) -> None:
    """Store one fit in this group of the file."""
    group.attrs.update({name: getattr(fit, name) for name in FIT_FLOAT_FIELDS + FIT_STRING_FIELDS})
    group.attrs["boxes"] = _list_ranges(fit.boxes)
    group.attrs["log10_amplitude"] = fit.log10_amplitude
    group.attrs["mode_sets"] = json.dumps(fit.mode_sets)
    samples = {name: x for name, x in vars(fit.samples).items() if name != "vectors"}
    _write_arrays(group.create_group("samples"), samples, "float32")
    _write_likelihood(group, fit.likelihood)
    if fit.added_modes:
        group.attrs["added_modes"] = json.dumps(fit.added_modes, default=_to_json_type)
    for mode, likelihood in fit.deviations.items():
        _write_likelihood(group.create_group(f"deviations/{mode}"), likelihood)
    for mode, joint in fit.free_likelihoods.items():
        subgroup = group.create_group(f"free_likelihoods/{mode}")
        subgroup.attrs["boxes"] = _list_ranges(joint.transform.boxes)
        _write_likelihood(subgroup, joint)


def _list_ranges(boxes: Sequence[Box]) -> list[tuple[Interval, Interval]]:
    """Return each box's ranges of f and of τ."""
    return [(box.f_hz, box.tau_ms) for box in boxes]


def _write_likelihood(group: h5py.Group, likelihood: GridLikelihood | MixtureLikelihood) -> None:
    """Store the likelihood as the subgroup "surface" or "mixture"."""
    if isinstance(likelihood, GridLikelihood):
        step = 2.0**-LOG_LIKELIHOOD_BITS
        arrays = {"f_hz": likelihood.f_hz, "tau_ms": likelihood.tau_ms}
        arrays["log_likelihood"] = step * np.round(likelihood.log_likelihood / step)
        _write_arrays(group.create_group("surface"), arrays, "float64")
    else:
        _write_arrays(group.create_group("mixture"), asdict(likelihood.mixture), "float64")


def _write_arrays(group: h5py.Group, arrays: dict[str, Any], dtype: str) -> None:
    """Store each array under its name, and compress the large ones."""
    for name, values in arrays.items():
        compression = {"compression": "gzip", "shuffle": True, "chunks": values.shape}
        options = compression if values.size >= MIN_COMPRESSED_SIZE else {}
        group.create_dataset(name, data=values, dtype=dtype, **options)


def _read_arrays(group: h5py.Group) -> dict[str, Any]:
    """Return each of the group's arrays by name."""
    return {name: dataset[()].astype(float) for name, dataset in group.items()}


def _read_fit(group: h5py.Group) -> Fit:
    """Return the fit in this group of the file. What an earlier version lacks has its default."""
    stored = dict(group.attrs)
    likelihood = _read_surface(group) if "surface" in group else _read_mixture(group)
    fit_fields: dict[str, Any] = {
        name: float(stored[name]) for name in FIT_FLOAT_FIELDS if name in stored
    }
    fit_fields |= {name: stored[name] for name in FIT_STRING_FIELDS if name in stored}
    fit_fields["log10_amplitude"] = tuple(stored["log10_amplitude"].tolist())
    fit_fields["mode_sets"] = json.loads(stored.get("mode_sets", "{}"))
    added_modes = json.loads(stored.get("added_modes", "{}"))
    fit_fields["added_modes"] = {mode: AddedMode(**x) for mode, x in added_modes.items()}
    deviations = group.get("deviations", {})
    fit_fields["deviations"] = {mode: _read_surface(x) for mode, x in deviations.items()}
    free_likelihoods = group.get("free_likelihoods", {})
    fit_fields["free_likelihoods"] = {
        mode: _read_mixture(x) for mode, x in free_likelihoods.items()
    }
    samples = Samples(**_read_arrays(group["samples"]))
    return Fit(likelihood, _read_boxes(group), samples, **fit_fields)


def _read_boxes(group: h5py.Group) -> tuple[Box, ...]:
    """Return the boxes in the group's attribute of that name."""
    return tuple(Box(tuple(f_hz), tuple(tau_ms)) for f_hz, tau_ms in group.attrs["boxes"].tolist())


def _read_surface(group: h5py.Group) -> GridLikelihood:
    """Return the likelihood in the subgroup "surface"."""
    return GridLikelihood(**_read_arrays(group["surface"]))


def _read_mixture(group: h5py.Group) -> MixtureLikelihood:
    """Return the likelihood in the subgroup "mixture", over the group's boxes."""
    mixture = GaussianMixture(**_read_arrays(group["mixture"]))
    return MixtureLikelihood(ProbitTransform(_read_boxes(group)), mixture)


def _parse_remnant(rd_uniform: Any, imr_extended: Any, imr: Any, **numbers: float) -> Remnant:
    """Return the remnant with these fields, as JSON held them."""
    if imr:
        imr = IMRPosterior(
            **imr | {frame: _parse_mixture(imr[frame]) for frame in ("source", "detector")}
        )
    narrow = _parse_region(imr_extended) if imr_extended else None
    return Remnant(rd_uniform=_parse_region(rd_uniform), imr_extended=narrow, imr=imr, **numbers)


def _parse_region(stored: dict[str, list[float]]) -> Region:
    """Return a range of mass and spin, from its JSON."""
    min_mass, max_mass = stored["mass_source"]
    min_spin, max_spin = stored["spin"]
    return Region((min_mass, max_mass), (min_spin, max_spin))


def _parse_mixture(stored: dict[str, Any]) -> GaussianMixture:
    """Return a Gaussian mixture, from its JSON."""
    return GaussianMixture(**{name: np.array(values) for name, values in stored.items()})
