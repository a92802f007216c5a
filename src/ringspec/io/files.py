"""Where the project's files are, and how a file is read or replaced safely."""

import errno
import fcntl
import gzip
import hashlib
import importlib.util
import io
import json
import math
import os
import shutil
import tempfile
import traceback
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ringspec.errors import InputError, UnavailableError, prefix_errors
from ringspec.io.interrupts import defer_signals

if TYPE_CHECKING:
    import h5py

_PACKAGE = Path(__file__).resolve().parents[1]
INSTALLED = (
    _PACKAGE / "share"
).is_dir()  # a wheel holds the data and notebooks; a checkout has them
ROOT = _PACKAGE / "share" if INSTALLED else _PACKAGE.parents[1]
DATA = ROOT / "data"
MAX_TEXT_BYTES = 200_000_000  # text is read whole, and parsing it takes several times this
TEXT_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
STAGING_PREFIX = ".partial-"  # begins the name of each directory that holds unfinished work
# What h5py, NumPy, json and LAL raise on a file that is not what it should be.
_DECODING_ERRORS = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)
OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
OPEN_FOR_WRITING = "already open for write"  # in HDF5's message, if its lock does not show that


def get_workspace() -> Path:
    """Return the directory that holds `figures/` and `data/strain/`: the checkout, or else here."""
    return Path.cwd() if INSTALLED else ROOT


def get_strain_directory() -> Path:
    """Return the directory for downloaded strain, which RINGSPEC_DATA can name."""
    return Path(os.environ.get("RINGSPEC_DATA") or get_workspace() / "data" / "strain").resolve()


def get_pyring_directory() -> Path:
    """Return the directory in which pyRing is installed, without importing it."""
    spec = importlib.util.find_spec("pyRing")
    if spec is None or spec.origin is None:
        raise UnavailableError(
            "pyRing is missing: run `pip install pyRingGW==2.11.2`, or `make pyring`"
        )
    return Path(spec.origin).parent


@contextmanager
def translate_read_errors(path: Path) -> Iterator[None]:
    """Turn a failure to open or decode the file into an InputError that names it.

    Any other exception is a bug, and propagates.
    """
    with prefix_errors(path):
        try:
            yield
        except InputError:
            raise
        except KeyError as error:
            if not _is_raised_by_h5py(error):
                raise
            raise InputError(f"it is damaged or of another kind ({error.args[0]})") from error
        except _DECODING_ERRORS as error:
            raise InputError(_describe_read_error(error)) from error


def _is_raised_by_h5py(error: Exception) -> bool:
    """Return whether h5py raised this error, as it does for an object that a file lacks."""
    return "h5py" in Path(traceback.extract_tb(error.__traceback__)[-1].filename).parts


def _describe_read_error(error: Exception) -> str:
    """Return why a file could not be read."""
    if isinstance(error, BlockingIOError) or OPEN_FOR_WRITING in str(error):
        return "another process has it open for writing: close it there, or read a copy"
    if isinstance(error, PermissionError | FileNotFoundError | IsADirectoryError) and error.errno:
        return f"it cannot be opened: {os.strerror(error.errno)}"
    return f"it is truncated, damaged or of another kind ({error})"


def reject_overwritten_inputs(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Raise an InputError if an output is one of the `inputs`, or is given twice."""
    existing_inputs = [path for path in inputs if path.is_file()]
    seen = set()
    for output in outputs:
        if output.is_file() and any(map(output.samefile, existing_inputs)):
            raise InputError(f"the output {output} is also an input: choose another name")
        if output.resolve() in seen:
            raise InputError(f"the output {output} is given twice: choose another name")
        seen.add(output.resolve())


@contextmanager
def create_hdf5(path: Path, **options: Any) -> Iterator["h5py.File"]:
    """Yield a new HDF5 file, which replaces `path` only if the block finishes.

    It is built in memory, as HDF5 can crash on a full disk. Signals are deferred meanwhile, as h5py
    would discard the exception that their handlers raise.
    """
    import h5py  # slow to import, and `ringspec --help` does not need it

    buffer = io.BytesIO()
    with defer_signals(), h5py.File(buffer, "w", **options) as file:
        yield file
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(buffer.getbuffer())


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` only if the block finishes."""
    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            directory = stack.enter_context(create_staging_directory(path.parent))
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from error
        temporary_path = directory / path.name
        try:
            yield temporary_path
        except OSError as error:
            if error.errno not in OUT_OF_SPACE:
                raise
            raise InputError(f"cannot write {path}: {error.strerror}") from error
        temporary_path.replace(path)


@contextmanager
def create_staging_directory(parent: Path) -> Iterator[Path]:
    """Yield a new directory in `parent` for unfinished work, and remove it when the block ends.

    It is locked meanwhile, and the system frees a lock however its process ends. That is how
    `remove_stale_directories` tells it from one that was left behind.
    """
    with (
        tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=parent) as name,
        _open_directory(Path(name)) as descriptor,
    ):
        with suppress(OSError):  # some clusters' disks have no locks, and nothing is cleared there
            fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield Path(name)


def remove_stale_directories(parent: Path) -> None:
    """Remove the directories of unfinished work that killed processes have left in `parent`."""
    for directory in parent.glob(f"{STAGING_PREFIX}*"):
        with suppress(OSError), _open_directory(directory) as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)  # fails if it is in use
            shutil.rmtree(directory)


@contextmanager
def _open_directory(directory: Path) -> Iterator[int]:
    """Yield a descriptor of the directory, on which a lock can be held."""
    descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text, replacing any earlier file only once the new one is whole."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")


def write_json(path: Path, value: object) -> None:
    """Write `value` as JSON, in the same way. NumPy's numbers become plain ones."""
    write_text(path, json.dumps(value, indent=1, default=float, ensure_ascii=False) + "\n")


def read_text(path: Path) -> str:
    """Return a file's text, in any usual encoding, with each line ended by a plain newline.

    A file whose name ends in .gz is unpacked.
    """
    from charset_normalizer import from_bytes  # imported lazily: a spectrum needs no text

    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
        content = stream.read(MAX_TEXT_BYTES + 1)
    if len(content) > MAX_TEXT_BYTES:
        raise InputError(f"it is over the limit of {MAX_TEXT_BYTES // 10**6} MB for text")
    text = from_bytes(content, cp_isolation=TEXT_ENCODINGS, threshold=math.inf).best()
    return str(text or "").replace("\r\n", "\n").replace("\r", "\n") + "\n"


def hash_file(path: Path) -> str:
    """Return the hexadecimal SHA-256 hash of a file's bytes."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
