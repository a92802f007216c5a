"""A whole run: the notebooks, side by side where they can be, into one directory.

They write to a temporary directory. Only a finished run replaces the directory's earlier outputs.
"""

import json
import os
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, suppress
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import filelock
import nbformat

from ringspec.config import DEFAULT_ANALYSIS, Analysis, load_analysis
from ringspec.errors import InputError, UnavailableError, prefix_errors, validate_choice
from ringspec.io.files import (
    DATA,
    create_staging_directory,
    remove_stale_directories,
    write_json,
    write_text,
)
from ringspec.runner.notebook import (
    EXTRAS,
    PAPER,
    Kernels,
    Notebook,
    collect_parameters,
    find_dependencies,
)
from ringspec.runner.outputs import PARAMETERS_VARIABLE, find_stored_spectrum, get_output_directory

# The kinds of file that notebooks write. A run never removes any other kind.
SUFFIXES = (".png", ".pdf", ".csv", ".md", ".tex", ".h5", ".json", ".ipynb")
RUN_PARAMETERS = {"analysis", "out", "changes"}  # a run sets these itself, and a user cannot
MAX_CORES = 6  # each notebook has a kernel of its own, so this bounds the memory
KILL_INTERVAL_S = 0.1  # a kernel that was still starting is killed at the next try


def reproduce(
    name: str,
    out: Path | None = None,
    changes: Mapping[str, Any] | None = None,
    parameters: Mapping[str, Any] | None = None,
    extras: bool = False,
) -> Iterator[str]:
    """Run the notebooks for one analysis, and yield a status line as each one ends.

    Args:
        name: A shipped analysis or a TOML file.
        out: The directory for the results; by default figures/, or a directory in it.
        changes: Keys of the analysis to replace.
        parameters: Each is given to the notebooks that have it.
        extras: Whether to run the notebooks that go beyond the paper, in place of the paper's.
    """
    changes = dict(changes or {})
    parameters = dict(parameters or {})
    analysis = load_analysis(name, changes)
    notebooks = EXTRAS if extras else PAPER
    out = (out or get_output_directory(name, changes, parameters)).resolve()
    if extras:
        out /= "extras"
    known = {key for notebook in notebooks for key in notebook.parameters} - RUN_PARAMETERS
    for key in parameters:
        validate_choice("notebook parameter", key, sorted(known))

    skipped: dict[Notebook, str] = {}  # with the reason for each
    if name.lower() != DEFAULT_ANALYSIS or changes:
        for notebook in notebooks:
            if notebook.writes and "analysis" not in notebook.parameters:
                skipped[notebook] = "it is about other data"
    if not analysis.has_strain:
        need_strain = [notebook for notebook in notebooks if "strain" in notebook.reads]
        refit = any(notebook.parameters & parameters.keys() for notebook in need_strain)
        _require_shipped_spectra(analysis, refit)
        skipped |= dict.fromkeys(need_strain, "it needs the strain")
        yield "No strain on disk: using the shipped spectra. `make data` downloads the strain."

    pyring_directory = out / "runs.pyring"
    with _lock_directory(out), create_staging_directory(out) as staging_directory:
        remove_stale_directories(out)
        remove_stale_directories(pyring_directory)
        given = {
            "analysis": name,
            "out": str(staging_directory),
            "changes": changes,
            "keep": str(pyring_directory),
        }
        yield from _run_notebooks(notebooks, skipped, given | parameters, parameters)
        keys = analysis.model_dump(mode="json", exclude_unset=True)
        write_json(staging_directory / "run.json", {"analysis": keys, "parameters": parameters})
        yield from _publish_outputs(notebooks, staging_directory, out)
    yield f"Results are in {out}"


def _require_shipped_spectra(analysis: Analysis, refit: bool) -> None:
    """Reject a run with no strain if it asks for new fits, or the shipped spectra do not serve."""
    if not refit:
        with suppress(UnavailableError):
            find_stored_spectrum(analysis, DATA, "one_mode")
            return
    paths = map(analysis.resolve_path, analysis.detectors.values())
    missing = next(path for path in paths if not path.is_file())
    remedy = "`make data` downloads it" if analysis.download else "check its path"
    raise InputError(f"these settings need the strain, and {missing} is missing: {remedy}")


def _lock_directory(out: Path) -> AbstractContextManager[Any]:
    """Make the directory and lock it until the block ends. One that is in use is rejected."""
    out.mkdir(parents=True, exist_ok=True)
    try:
        return filelock.FileLock(out / ".lock").acquire(timeout=0)
    except filelock.Timeout as error:
        raise InputError(f"another run is writing to {out}: wait, or choose an --out") from error


def _run_notebooks(
    notebooks: list[Notebook],
    skipped: dict[Notebook, str],
    parameters: dict[str, Any],
    overrides: dict[str, Any],
) -> Iterator[str]:
    """Start each notebook once those that it reads from have ended, and yield status lines.

    `overrides` are those of `parameters` that the user set.
    """
    dependencies = {reader: find_dependencies(reader, notebooks) for reader in notebooks}
    used_overrides = {}
    for notebook in notebooks:
        names = collect_parameters(notebook, notebooks)
        used_overrides[notebook] = {key: x for key, x in overrides.items() if key in names}

    def get_chain_length(notebook: Notebook) -> int:
        """Return how many notebooks must run one after another, starting with this one."""
        readers = [reader for reader in notebooks if notebook in dependencies[reader]]
        return 1 + max(map(get_chain_length, readers), default=0)

    def get_priority(notebook: Notebook) -> tuple[int, int]:
        return get_chain_length(notebook), len(notebook.writes)

    order = TopologicalSorter(dependencies)
    order.prepare()
    running: dict[Future[str], Notebook] = {}
    kernels = Kernels()
    finished_count = 0
    cores = min(os.cpu_count() or 1, MAX_CORES)
    pool = ThreadPoolExecutor(cores + 1)  # one more, to use the time that a kernel takes to start
    try:
        while order.is_active():
            for notebook in sorted(order.get_ready(), key=get_priority, reverse=True):
                reason = skipped.get(notebook)
                used = used_overrides[notebook]
                future = pool.submit(_run_notebook, notebook, reason, parameters, used, kernels)
                running[future] = notebook
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                order.done(running.pop(future))
                finished_count += 1
                yield f"[{finished_count}/{len(notebooks)}] {future.result()}"
    finally:
        # After a failure or a signal, nothing that is still running would be kept.
        pool.shutdown(wait=False, cancel_futures=True)
        while not all(future.done() for future in running):
            kernels.kill()
            time.sleep(KILL_INTERVAL_S)
        pool.shutdown()


def _run_notebook(
    notebook: Notebook,
    reason_to_skip: str | None,
    parameters: dict[str, Any],
    used_overrides: dict[str, Any],
    kernels: Kernels,
) -> str:
    """Run one notebook and keep its executed copy. Return its time, or why it was skipped."""
    stem = notebook.path.stem
    if reason_to_skip:
        return f"{stem}: skipped: {reason_to_skip}"
    started = time.perf_counter()
    environment = {
        PARAMETERS_VARIABLE: json.dumps(used_overrides, default=str),
        "OPENBLAS_NUM_THREADS": "1",
    }
    with prefix_errors(stem):
        try:
            executed = notebook.execute(parameters, kernels, **environment)
        except UnavailableError as error:
            return f"{stem}: skipped: {error}"
    write_text(Path(parameters["out"], "notebooks", f"{stem}.ipynb"), nbformat.writes(executed))
    return f"{stem}: {time.perf_counter() - started:.1f} s"


def _publish_outputs(
    notebooks: list[Notebook], staging_directory: Path, out: Path
) -> Iterator[str]:
    """Move the new files in, and remove any that an earlier run made and this one did not."""
    created = {
        path.relative_to(staging_directory)
        for path in staging_directory.rglob("*")
        if path.is_file()
    }
    outputs = [name for notebook in notebooks for name in notebook.writes]
    patterns = [f"{name}.*" for name in outputs]
    patterns += [f"notebooks/{notebook.path.stem}.ipynb" for notebook in notebooks]
    for pattern in patterns:
        for path in out.glob(pattern):
            if path.relative_to(out) not in created and path.suffix in SUFFIXES:
                path.unlink()
    for path in created:
        (out / path).parent.mkdir(exist_ok=True)
        (staging_directory / path).replace(out / path)

    final_outputs = [
        name for name in outputs if "/" not in name
    ]  # the rest are for later notebooks
    missing = [
        name for name in final_outputs if not any(path.match(f"{name}.*") for path in created)
    ]
    if missing:
        yield f"Not made in this run: {', '.join(missing)}"
