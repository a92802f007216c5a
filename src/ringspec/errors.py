"""Errors that a user can act on. The command prints each as one line."""

import difflib
from collections.abc import Collection, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file or a setting cannot be used. The message names the cause."""


class UnavailableError(InputError):
    """A step lacks strain, a program or IMR information. `reproduce` skips it and says why."""


class UninformativeError(UnavailableError):
    """An event cannot take part in a test. A combination names it, and goes on without it."""


class RailingError(InputError):
    """The remnant's posterior piles up against an end of its prior range."""


class NoOverlapError(InputError):
    """The theory cannot match the spectrum anywhere in the prior."""


@contextmanager
def prefix_errors(subject: object) -> Iterator[None]:
    """Put `subject` before the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{subject}: {error}") from error


def suggest_name(name: str, known: Collection[str], cutoff: float = 0.6) -> str:
    """Return a message's ending that suggests the known name most like `name`, if one is alike."""
    matches = difflib.get_close_matches(name, list(known), n=1, cutoff=cutoff)
    return f"; did you mean {matches[0]!r}?" if matches else ""


def validate_choice(kind: str, name: str, known: Collection[str]) -> None:
    """Reject a name that is not among the known ones of this kind, and list those."""
    if name not in known:
        raise InputError(f"unknown {kind} {name!r}: choose from {', '.join(known) or 'none'}")
