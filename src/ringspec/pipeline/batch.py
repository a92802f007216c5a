"""`scan_many`: one spectrum file for each of many analyses, on every core or on a Dask cluster."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from joblib import Parallel, delayed, parallel_config

from ringspec.concurrency import show_progress
from ringspec.config import Analysis, flatten_overrides, load_analysis
from ringspec.errors import InputError, UnavailableError
from ringspec.io.files import hash_file
from ringspec.pipeline.scan import scan
from ringspec.spectra.loading import expand_catalogue, read_spectrum
from ringspec.spectra.saving import save_if_valid
from ringspec.spectra.spectrum import Spectrum
from ringspec.spectra.spectrum_file import validate_output_path

SCAN_OPTIONS = (
    "sinusoids",
    "engine",
    "live_points",
    "size",
)  # any other keyword is an analysis key
CACHE_KEY = "cache_key"  # its name in a spectrum's provenance


@dataclass(frozen=True)
class ScanOutcome:
    """What became of one analysis in `scan_many`.

    Attributes:
        analysis: Its file or shipped name, as given.
        path: Its spectrum's file.
        status: "fitted"; "unchanged" if the file was already up to date; or "failed".
        error: Why it failed.
    """

    analysis: str
    path: Path
    status: Literal["fitted", "unchanged", "failed"]
    error: str | None = None


def scan_many(
    analyses: Sequence[str | Path] | str,
    output_directory: str | Path,
    *,
    scheduler: str | None = None,
    **keys: Any,
) -> list[ScanOutcome]:
    """Scan each analysis in parallel, and save its spectrum under its own name.

    One failure does not stop the others. A spectrum is not remade if its analysis, its input
    files, the options and the version of ringspec are all unchanged.

    Args:
        analyses: TOML files and shipped analyses' names. ``"catalogue"`` is every shipped event.
        output_directory: It gets NAME.h5 for each analysis.
        scheduler: A Dask scheduler's address, in place of this machine's cores. Its workers need
            ringspec, and the same paths to the input files.
        **keys: As for `scan`. They apply to every analysis.

    Returns:
        Each one's outcome, in the order given.
    """
    given = [analyses] if isinstance(analyses, str | Path) else analyses
    names = [str(name) for item in given for name in expand_catalogue(item)]
    paths = _assign_output_paths(names, Path(output_directory))
    options = {name: keys.pop(name) for name in SCAN_OPTIONS if name in keys}
    changes = flatten_overrides(keys)

    outcomes = {}
    jobs = []
    for name, path in paths.items():
        try:
            validate_output_path(path)
            analysis = load_analysis(name, changes)
        except (InputError, OSError) as error:
            outcomes[name] = ScanOutcome(name, path, "failed", str(error))
            continue
        stored_key = _read_cache_key(path)
        pyring_directory = path.with_suffix(".pyring").resolve()
        jobs.append(delayed(_run_job)(name, analysis, options, stored_key, pyring_directory))

    with _select_backend(scheduler):
        results = Parallel(n_jobs=-1, return_as="generator_unordered", batch_size=1)(jobs)
        for name, result in show_progress(results, "events", total=len(jobs)):
            outcomes[name] = _store_result(name, paths[name], result)
    return [outcomes[name] for name in names]


def _assign_output_paths(names: Sequence[str], output_directory: Path) -> dict[str, Path]:
    """Return each analysis's spectrum file. Two analyses may not share one, in any letter case."""
    if output_directory.is_file() or output_directory.suffix.lower() == ".h5":
        raise InputError(f"several analyses need an output directory, not {output_directory}")
    stems = [Path(name).stem if Path(name).is_file() else Path(name).name.lower() for name in names]
    for stem, count in Counter(map(str.lower, stems)).items():
        if count > 1:
            raise InputError(f"{count} analyses would be saved as {stem}.h5: rename their files")
    return {name: output_directory / f"{stem}.h5" for name, stem in zip(names, stems)}


def _read_cache_key(path: Path) -> str | None:
    """Return the cache key of the spectrum at `path`, or None if none can be read."""
    try:
        return read_spectrum(path).provenance.get(CACHE_KEY)
    except InputError:
        return None


def _compute_cache_key(analysis: Analysis, options: Mapping[str, Any]) -> str:
    """Return a hash of all that determines the spectrum."""
    file_names = [*analysis.detectors.values(), analysis.remnant.samples]
    paths = [analysis.resolve_path(name) for name in file_names if name]
    file_hashes = [hash_file(path) if path.is_file() else None for path in paths]
    inputs = [analysis.model_dump(mode="json"), file_hashes, options, version("ringspec")]
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()


def _run_job(
    name: str,
    analysis: Analysis,
    options: Mapping[str, Any],
    stored_key: str | None,
    pyring_directory: Path,
) -> tuple[str, Spectrum | str | None]:
    """Return `name`, and the spectrum, an error message, or None if `stored_key` is current."""
    try:
        cache_key = _compute_cache_key(analysis, options)
        if cache_key == stored_key:
            return name, None
        spectrum = scan(analysis, keep=pyring_directory, **options)
    except (InputError, OSError) as error:
        return name, str(error)
    except Exception as error:  # a defect that one event meets must not discard the others
        return name, f"{type(error).__name__}: {error}"
    return name, replace(spectrum, provenance=spectrum.provenance | {CACHE_KEY: cache_key})


def _store_result(name: str, path: Path, result: Spectrum | str | None) -> ScanOutcome:
    """Save the result of `_run_job` if it is a spectrum, and return the outcome."""
    if result is None:
        return ScanOutcome(name, path, "unchanged")
    try:
        error = result if isinstance(result, str) else save_if_valid(result, path)
    except (InputError, OSError) as write_error:
        error = str(write_error)
    return ScanOutcome(name, path, "failed" if error else "fitted", error)


@contextmanager
def _select_backend(scheduler: str | None) -> Iterator[None]:
    """Within the block, send joblib's jobs to the Dask `scheduler`, if there is one."""
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise UnavailableError("a scheduler needs Dask: pip install 'ringspec[dask]'") from error
    try:
        client = Client(scheduler)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from error
    with client, parallel_config(backend="dask"):
        yield
