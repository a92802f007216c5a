"""Reading a notebook's source, and running it in this interpreter."""

import ast
import logging
import os
import signal
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import jupytext
import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync

from ringspec import errors
from ringspec.errors import InputError
from ringspec.io.files import ROOT

PAPER_NUMBERS = range(1, 11)  # the notebooks that make the paper's figures and tables
# A socket's path has at most 103 bytes on macOS, and 107 on Linux.
MAX_SOCKET_DIRECTORY_BYTES = 103 - len("/tmp12345678/k-5")
FALLBACK_SOCKET_DIRECTORY = "/tmp"  # for sockets, where TMPDIR is longer than that


class Kernels(set[AsyncKernelManager]):
    """The kernels that a run's notebooks are using."""

    def kill(self) -> None:
        """Kill each that has started, with its children. Its notebook then fails."""
        for kernel in self.copy():
            with suppress(RuntimeError):  # it has not started yet, or has just ended
                run_sync(kernel.signal_kernel)(signal.SIGKILL)


@dataclass(frozen=True)
class Notebook:
    """A notebook's .py file. The order of a run follows from what each `reads` and `writes`."""

    path: Path

    @property
    def number(self) -> int:
        """The number with which the file's name begins."""
        digits, _, _ = self.path.name.partition("_")
        return int(digits)

    @cached_property
    def source(self) -> nbformat.NotebookNode:
        """Its cells and header, with no outputs."""
        return jupytext.read(self.path)

    @property
    def reads(self) -> list[str]:
        """What its header says that it needs: "strain", or other notebooks' outputs."""
        return self.source.metadata.ringspec.reads.split()

    @property
    def writes(self) -> list[str]:
        """The patterns, without suffixes, of the files that its header says that it writes."""
        return self.source.metadata.ringspec.writes.split()

    @cached_property  # so it is parsed before any thread starts: `ast` is not safe in threads
    def parameters(self) -> set[str]:
        """The names that its parameters cell sets. papermill only warns about any other."""
        names = set()
        for cell in self.source.cells:
            if "parameters" in cell.metadata.get("tags", ()):
                for node in ast.walk(ast.parse(cell.source)):
                    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                        names.add(node.id)
        return names

    def execute(
        self, parameters: Mapping[str, Any], kernels: Kernels | None = None, **env: str
    ) -> nbformat.NotebookNode:
        """Run it with those of `parameters` that it has, and return it with its outputs.

        Its kernel joins `kernels`, and has `env` added to its environment. Any failure becomes an
        InputError.
        """
        own_parameters = {key: value for key, value in parameters.items() if key in self.parameters}
        # papermill would also log each kernel that dies, even one that was killed on purpose.
        logging.getLogger("papermill").setLevel(logging.CRITICAL)
        with _create_kernel(env) as kernel:
            if kernels is not None:
                kernels.add(kernel)
            try:
                return papermill.execute_notebook(
                    nbformat.from_dict(self.source),
                    output_path=None,
                    parameters=own_parameters,
                    kernel_name="python3",
                    language="python",
                    km=kernel,
                    extra_arguments=["--log-level=CRITICAL"],
                    progress_bar=False,
                    coalesce_streams=True,
                    stderr_file=sys.stderr,
                )
            except RuntimeError as error:
                raise InputError("its kernel died, possibly out of memory") from error
            except papermill.PapermillExecutionError as error:
                error_class = getattr(errors, error.ename, None)
                if error_class:
                    raise error_class(error.evalue) from error
                raise InputError(f"{error.ename}: {error.evalue}") from error


def find_dependencies(reader: Notebook, notebooks: Sequence[Notebook]) -> list[Notebook]:
    """Return those of `notebooks` that write a file which `reader` reads."""
    return [writer for writer in notebooks if set(reader.reads) & set(writer.writes)]


def collect_parameters(notebook: Notebook, notebooks: Sequence[Notebook]) -> set[str]:
    """Return the notebook's parameter names, with those of its transitive dependencies."""
    names = set(notebook.parameters)
    for dependency in find_dependencies(notebook, notebooks):
        names |= collect_parameters(dependency, notebooks)
    return names


@contextmanager
def _create_kernel(env: Mapping[str, str]) -> Iterator[AsyncKernelManager]:
    """Yield a kernel of this interpreter that shares nothing with any other, and then stop it."""
    # With no directories to search, the only kernel is this interpreter's.
    kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    is_short_enough = len(os.fsencode(tempfile.gettempdir())) <= MAX_SOCKET_DIRECTORY_BYTES
    with tempfile.TemporaryDirectory(
        dir=None if is_short_enough else FALLBACK_SOCKET_DIRECTORY
    ) as directory:
        # Socket files of its own: kernels that start side by side can pick the same TCP port.
        kernel.transport = "ipc"
        kernel.ip = f"{directory}/k"
        env = {**env, "IPYTHONDIR": directory, "MPLBACKEND": "inline"}
        spec = cast(KernelSpec, kernel.kernel_spec)
        spec.env = {key: value.replace("$", "$$") for key, value in env.items()}  # no expansion
        try:
            yield kernel
        finally:
            if kernel.has_kernel:
                run_sync(kernel.shutdown_kernel)(now=True)


NOTEBOOKS = [Notebook(path) for path in sorted((ROOT / "notebooks").glob("[0-9][0-9]_*.py"))]
REPORT = Notebook(ROOT / "notebooks" / "19_report.py")
# Notebook 00 is only for reading, and belongs to neither of these.
PAPER = [notebook for notebook in NOTEBOOKS if notebook.number in PAPER_NUMBERS]
EXTRAS = [
    notebook
    for notebook in NOTEBOOKS
    if notebook.number > max(PAPER_NUMBERS) and notebook != REPORT
]
